package sqlstore

import (
	"context"
	"database/sql"

	"github.com/idemspec/idemspec/mockserver/store"
)

const unexpired = `(expires IS NULL OR expires > {clock})`

// writeObjects gives the objects the places up to lastPlace.
func (s *Store) writeObjects(tx session, account []byte, objects []store.Object, lastPlace int64) error {
	for i, o := range objects {
		if err := s.writeObject(tx, account, o, lastPlace-int64(len(objects)-1-i)); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) writeObject(tx session, account []byte, o store.Object, place int64) error {
	id := s.vault.objectID(account, o.Collection, o.ID)
	if o.Body == nil {
		return tx.exec(`DELETE FROM {objects} WHERE id = $1`, id)
	}
	ttl := sql.NullInt64{Int64: o.TTL.Microseconds(), Valid: o.TTL > 0}
	return tx.exec(`
		INSERT INTO {objects} AS o (id, collection, place, expires, body) VALUES ($1, $2, $3, {clock} + $4, $5)
		ON CONFLICT (id) DO UPDATE SET expires = excluded.expires, body = excluded.body,
			place = CASE WHEN o.expires <= {clock} THEN excluded.place ELSE o.place END`,
		id, s.vault.collectionID(account, o.Collection), place, ttl, s.vault.seal("body", id, o.Body))
}

// An objectReader reads objects through the pool, or within a commit's transaction.
type objectReader struct {
	vault *vault
	run   func(context.Context, func(db session) error) error
}

// Object implements [store.ObjectReader].
func (r objectReader) Object(ctx context.Context, account, collection, id string) ([]byte, error) {
	accountID := r.vault.accountID(account)
	row := r.vault.objectID(accountID, collection, id)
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
		return r.vault.open("body", row, sealed)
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
		body, err := r.vault.open("body", id, sealed)
		bodies = append(bodies, body)
		return err
	}
	const query = `SELECT id, body FROM {objects} WHERE collection = $1 AND ` + unexpired + ` ORDER BY place`
	err = r.run(ctx, func(db session) error {
		return db.each(collect, query, r.vault.collectionID(r.vault.accountID(account), collection))
	})
	return bodies, err
}
