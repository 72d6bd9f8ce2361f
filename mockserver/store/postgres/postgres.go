// Package postgres keeps the mock's records in PostgreSQL, where any number of replicas can share them.
package postgres

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/idemspec/idemspec/mockserver/store"
	"github.com/idemspec/idemspec/mockserver/store/internal/sqlstore"
)

var dialect = sqlstore.Dialect{
	Blob:       "BYTEA",
	Now:        "CAST(extract(epoch FROM statement_timestamp()) * 1000000 AS BIGINT)",
	SkipLocked: "FOR UPDATE SKIP LOCKED",
	Empty:      "TRUNCATE",
	LockKeys:   "LOCK TABLE idemspec_keys IN EXCLUSIVE MODE",
	LockSchema: "SELECT pg_advisory_xact_lock(hashtext('idemspec_store'))",
	CountTables: `SELECT count(*), count(*) FILTER (WHERE tablename = 'idemspec_store')
		FROM pg_tables WHERE schemaname = current_schema() AND starts_with(tablename, 'idemspec_')`,
}

// Reads have connections of their own, so that a flood of replays cannot starve a commit.
const readers, writers = 4, 6

// Open connects to the database at a postgres:// URL, and creates its tables if they are not there.
// All replicas must be given the same secret. What the URL leaves out comes from the usual PG* variables.
func Open(ctx context.Context, url, secret string) (store.Store, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		// The driver's error quotes the URL, and cannot tell which part of a malformed one is the password.
		return nil, errors.New("the URL is not valid, or a file that it names cannot be read; " +
			"write postgres://USER:PASSWORD@HOST:PORT/DATABASE, and percent-encode the password")
	}
	s, err := sqlstore.Open(ctx, pool(config, readers), pool(config, writers), dialect,
		func(bool) (string, error) { return secret, nil })
	if err != nil {
		return nil, err
	}
	return s, nil
}

func pool(config *pgx.ConnConfig, size int) *sql.DB {
	db := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(setUpSession))
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	return db
}

// setUpSession also has the server end the transaction of a replica that hangs, which would hold its locks.
func setUpSession(ctx context.Context, conn *pgx.Conn) error {
	_, err := conn.Exec(ctx, fmt.Sprintf(
		"SET default_transaction_isolation = 'read committed'; SET idle_in_transaction_session_timeout = %d",
		sqlstore.Timeout.Milliseconds()))
	return err
}
