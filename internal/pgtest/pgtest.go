// Package pgtest gives each test a PostgreSQL schema of its own, on the server that scripts/with-postgres starts.
package pgtest

import (
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"os"
	"strings"

	"github.com/jackc/pgx/v5"
)

// serverVariable names the environment variable that holds the server's URL.
const serverVariable = "IDEMSPEC_TEST_POSTGRES"

// poolerVariable names the one that holds the URL of a PgBouncer in transaction mode, in front of that server.
const poolerVariable = "IDEMSPEC_TEST_PGBOUNCER"

// SingleConnection is the name under which that PgBouncer offers the same database over one connection.
const SingleConnection = "single"

// errNoServer says why the PostgreSQL tests are skipped.
var errNoServer = errors.New(serverVariable + " is not set; run this under scripts/with-postgres")

// NewSchema creates an empty schema, and returns a URL that leads to it and a function that drops it.
func NewSchema(ctx context.Context) (location string, drop func() error, err error) {
	server := os.Getenv(serverVariable)
	if server == "" {
		return "", nil, errNoServer
	}
	address, err := url.Parse(server)
	if err != nil {
		return "", nil, errors.New(serverVariable + " is no URL")
	}
	schema := "test_" + strings.ToLower(rand.Text())
	if err := execute(ctx, server, "CREATE SCHEMA "+schema); err != nil {
		return "", nil, err
	}
	query := address.Query()
	query.Set("search_path", schema)
	address.RawQuery = query.Encode()
	return address.String(), func() error {
		return execute(context.WithoutCancel(ctx), server, "DROP SCHEMA "+schema+" CASCADE")
	}, nil
}

// A T is a running test or spec.
type T interface {
	Skip(args ...any)
	Fatal(args ...any)
	Cleanup(func())
}

// Schema returns the URL of a schema that lasts as long as the test. Without a server it skips the test.
func Schema(t T) string {
	location, drop, err := NewSchema(context.Background())
	if errors.Is(err, errNoServer) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := drop(); err != nil {
			t.Fatal(err)
		}
	})
	return location
}

// PooledSchema is like [Schema], but its URL leads through PgBouncer.
func PooledSchema(t T) string {
	pooler := os.Getenv(poolerVariable)
	if pooler == "" {
		t.Skip(poolerVariable + " is not set; install PgBouncer, and run this under scripts/with-postgres")
	}
	address, err := url.Parse(pooler)
	if err != nil {
		t.Fatal(poolerVariable + " is no URL")
	}
	// The query names the schema.
	_, address.RawQuery, _ = strings.Cut(Schema(t), "?")
	return address.String()
}

func execute(ctx context.Context, server, statement string) error {
	conn, err := pgx.Connect(ctx, server)
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, statement)
	return errors.Join(err, conn.Close(ctx))
}
