package sqlite

import (
	"context"
	"database/sql/driver"
	"errors"
)

// A connector makes connections that compile each query only once. Compiling one often takes as long as running it.
type connector struct{ driver.Connector }

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	opened, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return conn{opened.(driverConn), map[string]driver.Stmt{}}, nil
}

// driverConn is what the driver promises of its connections.
type driverConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.SessionResetter
	driver.Validator
}

type conn struct {
	driverConn
	// compiled stays small: the store has few queries, each for a bounded number of rows.
	compiled map[string]driver.Stmt
}

func (c conn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	if c.compiled[query] == nil {
		statement, err := c.PrepareContext(ctx, query)
		if err != nil {
			return nil, err
		}
		c.compiled[query] = statement
	}
	return c.compiled[query].(driver.StmtQueryContext).QueryContext(ctx, args)
}

func (c conn) Close() (err error) {
	for _, statement := range c.compiled {
		err = errors.Join(err, statement.Close())
	}
	return errors.Join(err, c.driverConn.Close())
}
