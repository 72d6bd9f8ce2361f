// Package sqlite keeps the mock's records in a file, which survives a crash. It needs no cgo.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/idemspec/idemspec/mockserver/store"
	"github.com/idemspec/idemspec/mockserver/store/internal/sqlstore"
)

// A write transaction locks the whole file from its start, so rows need no locks of their own.
var dialect = sqlstore.Dialect{
	Blob:        "BLOB",
	Now:         "(CAST(round(unixepoch('subsec') * 1000) AS INTEGER) * 1000)",
	Empty:       "DELETE FROM",
	CountTables: "SELECT count(*), count(*) FILTER (WHERE name = 'idemspec_store') FROM sqlite_schema",
}

const readers = 4

// Open opens the store in a file, creating it if need be. Several processes on one machine may share it.
//
// With an empty secret it uses the one in path + ".secret", which it makes for a new store.
func Open(ctx context.Context, path, secret string) (store.Store, error) {
	if err := createPrivate(path); err != nil {
		return nil, err
	}
	// SQLite has one writer at a time. Waiting for it in the pool is fairer than SQLite's own retries.
	writes, err := pool(path, 1)
	if err != nil {
		return nil, err
	}
	reads, err := pool(path, readers)
	if err != nil {
		return nil, errors.Join(err, writes.Close())
	}
	s, err := sqlstore.Open(ctx, reads, writes, dialect, func(isNew bool) (string, error) {
		if secret != "" {
			return secret, nil
		}
		return secretFile(path+".secret", isNew)
	})
	if err != nil {
		return nil, err
	}
	// This changes the file for good, so it waits until the file is known to be ours.
	if err := useWriteAheadLog(ctx, writes); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// createPrivate makes a missing file, as SQLite would let everyone read it.
func createPrivate(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	switch {
	case err == nil:
		return file.Close()
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("there is no folder %s; create it first", filepath.Dir(path))
	case !errors.Is(err, fs.ErrExist):
		return err
	}
	info, err := os.Stat(path)
	if err == nil && info.IsDir() {
		return fmt.Errorf("it is a folder; name a file, such as %s", filepath.Join(path, "idemspec.db"))
	}
	return err
}

func pool(path string, size int) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: url.Values{
		"_txlock":       {"immediate"},
		"_busy_timeout": {strconv.FormatInt(sqlstore.Timeout.Milliseconds(), 10)},
		"_synchronous":  {"FULL"}, // a commit survives the loss of power, too
		"_pragma":       {"journal_size_limit(16777216)"},
	}.Encode()}
	plain, err := sqlite.NewConnector(address.String())
	if err != nil {
		return nil, err
	}
	db := sql.OpenDB(connector{plain})
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	return db, nil
}

// useWriteAheadLog lets replays be read while a commit is written. If another process is opening the new
// file at the same moment, SQLite refuses this switch at once, whatever its busy timeout.
func useWriteAheadLog(ctx context.Context, db *sql.DB) error {
	ctx, cancel := context.WithTimeout(ctx, sqlstore.Timeout)
	defer cancel()
	for {
		_, err := db.ExecContext(ctx, "PRAGMA journal_mode = WAL")
		if failure, ok := errors.AsType[*sqlite.Error](err); !ok || failure.Code() != sqlite3.SQLITE_BUSY {
			return err
		}
		time.Sleep(10 * time.Millisecond)
	}
}
