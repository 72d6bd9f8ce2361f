package sqlstore

import (
	"context"
	"database/sql"

	"github.com/idemspec/idemspec/mockserver/store"
)

const unexpired = `(expires IS NULL OR expires > {clock})`

// An objectWriter gathers changes to objects, to write many in one statement.
type objectWriter struct {
	tx      session
	crypter *crypter

	pending       map[string]bool // by id
	kept, deleted []row
}

func newObjectWriter(tx session, c *crypter) *objectWriter {
	return &objectWriter{tx: tx, crypter: c, pending: map[string]bool{}}
}

// add gives the objects the places from firstPlace on.
func (w *objectWriter) add(account []byte, objects []store.Object, firstPlace int64) error {
	for i, o := range objects {
		id := w.crypter.objectID(account, o.Collection, o.ID)
		// A statement can change a row only once.
		if w.pending[string(id)] {
			if err := w.flush(); err != nil {
				return err
			}
		}
		w.pending[string(id)] = true
		if o.Body == nil {
			w.deleted = append(w.deleted, row{id})
			continue
		}
		w.kept = append(w.kept, row{id, w.crypter.collectionID(account, o.Collection), firstPlace + int64(i),
			o.TTL.Microseconds(), w.crypter.seal("body", id, o.Body)})
	}
	return nil
}

func (w *objectWriter) flush() error {
	kept, deleted := w.kept, w.deleted
	w.kept, w.deleted = nil, nil
	clear(w.pending)
	if err := w.tx.execWith(`DELETE FROM {objects} WHERE id IN ({rows})`, deleted); err != nil {
		return err
	}
	return w.tx.execWith(`
		WITH new (id, collection, place, ttl, body) AS (VALUES {rows})
		INSERT INTO {objects} AS o (id, collection, place, expires, body)
		SELECT id, collection, place, CASE WHEN ttl > 0 THEN {clock} + ttl END, body FROM new WHERE TRUE
		ON CONFLICT (id) DO UPDATE SET expires = excluded.expires, body = excluded.body,
			place = CASE WHEN o.expires <= {clock} THEN excluded.place ELSE o.place END`, kept)
}

// An objectReader reads objects through the pool, or within a commit's transaction.
type objectReader struct {
	crypter *crypter
	run     func(context.Context, func(db session) error) error
}

// Object implements [store.ObjectReader].
func (r objectReader) Object(ctx context.Context, account, collection, id string) ([]byte, error) {
	accountID := r.crypter.accountID(account)
	row := r.crypter.objectID(accountID, collection, id)
	var sealed []byte
	var running bool
	// In one statement, so that a commit cannot come between the two questions.
	err := r.run(ctx, func(db session) error {
		return db.row(`
			SELECT EXISTS (SELECT 1 FROM {keys} WHERE `+stillRunning+` AND account = $2),
				(SELECT body FROM {objects} WHERE id = $3 AND `+unexpired+`)`,
			[]byte(id), accountID, row).Scan(&running, &sealed)
	})
	switch {
	case err != nil:
		return nil, err
	case sealed != nil:
		return r.crypter.open("body", row, sealed)
	case running:
		return nil, store.ErrRunning
	}
	return nil, store.ErrNotFound
}

// Objects implements [store.ObjectReader].
func (r objectReader) Objects(ctx context.Context, account, collection string) (bodies [][]byte, err error) {
	collect := func(rows *sql.Rows) error {
		var id, sealed []byte
		if err := rows.Scan(&id, &sealed); err != nil {
			return err
		}
		body, err := r.crypter.open("body", id, sealed)
		bodies = append(bodies, body)
		return err
	}
	const query = `SELECT id, body FROM {objects} WHERE collection = $1 AND ` + unexpired + ` ORDER BY place`
	err = r.run(ctx, func(db session) error {
		return db.each(collect, query, r.crypter.collectionID(r.crypter.accountID(account), collection))
	})
	return bodies, err
}
