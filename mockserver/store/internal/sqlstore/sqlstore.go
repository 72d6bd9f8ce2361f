// Package sqlstore is the logic of the SQL stores, written once for SQLite and PostgreSQL.
//
// It needs no more than READ COMMITTED. The primary key decides who gets a key, and a row lock on the
// account decides who gets the last of a quota. Transactions lock rows in one order, so that they cannot
// deadlock: keys by id, the store's row, accounts by id, objects. All times come from the database, so
// replicas agree on them whatever their own clocks say.
//
// Requests of one kind, such as claims or commits, run in batches, with a few statements for all of them.
package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/idemspec/idemspec/mockserver/store"
)

// Timeout is how long the database has for one operation before it counts as down.
const Timeout = 5 * time.Second

// A Dialect is all that differs between databases.
type Dialect struct {
	// Schema comes before the name of each table, which a statement writes as {store}, {keys}, {accounts} or {objects}.
	Schema string
	// Blob is the column type for bytes. It stands for {blob} in a statement.
	Blob string
	// Now is real time in Unix microseconds. It stands for {now}, and with the offset added for {clock}.
	Now string
	// ForUpdate ends a SELECT so that it locks its rows: {for update}.
	ForUpdate string
	// SkipLocked ends a SELECT so that it locks its rows and passes over those of others: {skip locked}.
	SkipLocked string
	// Empty, before a table's name, waits for those who are writing to it and deletes its rows: {empty}.
	Empty string
	// LockKeys, if there is any need, keeps all others from writing keys until the transaction ends.
	LockKeys string
	// LockSchema, if there is any need, keeps two processes from creating the tables at once, and makes Schema the
	// current one until the transaction ends.
	LockSchema string
	// CountTables counts the tables that a new store must not have, and those named idemspec_store.
	CountTables string
}

func (d Dialect) placeholders() *strings.Replacer {
	return strings.NewReplacer(
		"{store}", d.Schema+"idemspec_store",
		"{keys}", d.Schema+"idemspec_keys",
		"{accounts}", d.Schema+"idemspec_accounts",
		"{objects}", d.Schema+"idemspec_objects",
		"{blob}", d.Blob,
		"{now}", d.Now,
		"{clock}", "("+d.Now+" + (SELECT clock_offset FROM "+d.Schema+"idemspec_store))",
		"{for update}", d.ForUpdate,
		"{skip locked}", d.SkipLocked,
		"{empty}", d.Empty,
	)
}

// Store is a [store.Store] in a SQL database.
type Store struct {
	objectReader
	reads, writes *sql.DB
	dialect       Dialect
	placeholders  *strings.Replacer
	crypter       *crypter
	polls         singleflight.Group

	lookUps       *batcher[*lookUpRequest]
	claims        *batcher[*claimRequest]
	renewals      *batcher[*renewRequest]
	commits       *batcher[*commitRequest]
	releases      *batcher[row]
	staleKeys     *batcher[row]
	abandonedKeys *batcher[*bool]
}

var _ store.Store = (*Store)(nil)

// Open checks the schema and the secret, creating the tables if there are none. The two pools are
// the store's to close, even on an error.
func Open(ctx context.Context, reads, writes *sql.DB, dialect Dialect, secret SecretSource) (*Store, error) {
	s := &Store{reads: reads, writes: writes, dialect: dialect, placeholders: dialect.placeholders()}
	s.lookUps = newBatcher(s.read, lookUpAll)
	s.claims = newBatcher(s.write, claimAll)
	s.renewals = newBatcher(s.write, renewAll)
	s.commits = newBatcher(s.write, s.commitAll)
	s.releases = newBatcher(s.write, releaseAll)
	s.staleKeys = newBatcher(s.write, dropStale)
	s.abandonedKeys = newBatcher(s.write, dropAbandoned)
	if err := s.write(ctx, func(tx session) error { return s.setUp(tx, secret) }); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.objectReader = objectReader{s.crypter, s.read}
	return s, nil
}

// Close implements [store.Store].
func (s *Store) Close() error { return errors.Join(s.reads.Close(), s.writes.Close()) }

// read runs statements outside a transaction.
func (s *Store) read(ctx context.Context, do func(db session) error) error {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	return do(session{ctx, s.reads, s.placeholders})
}

// write runs a transaction. A caller who goes away does not cut it short, as nobody would then know
// whether it had committed.
func (s *Store) write(ctx context.Context, do func(tx session) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), Timeout)
	defer cancel()
	tx, err := s.writes.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // Too late after a commit, and of no account after an error.
	if err := do(session{ctx, tx, s.placeholders}); err != nil {
		return err
	}
	return tx.Commit()
}
