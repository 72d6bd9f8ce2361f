// Package postgres keeps the mock's records in PostgreSQL, where any number of replicas can share them.
//
// A pooler such as PgBouncer may run each transaction on another connection, which other programs use too. So nothing
// here outlasts a transaction: no named prepared statement, no setting and no lock.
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
	config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	// A pooler refuses this parameter. Each statement names the schema instead.
	searchPath := config.RuntimeParams["search_path"]
	delete(config.RuntimeParams, "search_path")

	writes := pool(config, writers)
	schema, err := findSchema(ctx, writes, searchPath)
	if err != nil {
		return nil, errors.Join(err, writes.Close())
	}
	s, err := sqlstore.Open(ctx, pool(config, readers), writes, dialectIn(schema),
		func(bool) (string, error) { return secret, nil })
	if err != nil {
		return nil, err
	}
	return s, nil
}

func pool(config *pgx.ConnConfig, size int) *sql.DB {
	db := sql.OpenDB(connector{stdlib.GetConnector(*config)})
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	return db
}

// findSchema returns the quoted name of the first schema of a search path, or else of the server's own.
func findSchema(ctx context.Context, db *sql.DB, searchPath string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, sqlstore.Timeout)
	defer cancel()
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return "", err
	}
	defer tx.Rollback() //nolint:errcheck // The transaction only reads.
	if searchPath != "" {
		if _, err := tx.ExecContext(ctx, "SELECT set_config('search_path', $1, true)", searchPath); err != nil {
			return "", err
		}
	}
	var schema sql.NullString
	err = tx.QueryRowContext(ctx, "SELECT quote_ident(current_schema()), current_setting('search_path')").
		Scan(&schema, &searchPath)
	if err == nil && !schema.Valid {
		err = fmt.Errorf("the search_path %s names no schema that this user may use; create one with CREATE SCHEMA",
			searchPath)
	}
	return schema.String, err
}

func dialectIn(schema string) sqlstore.Dialect {
	return sqlstore.Dialect{
		Schema:     schema + ".",
		Blob:       "BYTEA",
		Now:        "CAST(extract(epoch FROM statement_timestamp()) * 1000000 AS BIGINT)",
		ForUpdate:  "FOR UPDATE",
		SkipLocked: "FOR UPDATE SKIP LOCKED",
		Empty:      "TRUNCATE",
		LockKeys:   "LOCK TABLE " + schema + ".idemspec_keys IN EXCLUSIVE MODE",
		LockSchema: "SET LOCAL search_path = " + schema + "; SELECT pg_advisory_xact_lock(hashtext('idemspec_store'))",
		CountTables: `SELECT count(*), count(*) FILTER (WHERE tablename = 'idemspec_store')
			FROM pg_tables WHERE schemaname = current_schema() AND starts_with(tablename, 'idemspec_')`,
	}
}
