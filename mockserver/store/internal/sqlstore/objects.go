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
		return tx.exec(`DELETE FROM idemspec_objects WHERE id = $1`, id)
	}
	ttl := sql.NullInt64{Int64: o.TTL.Microseconds(), Valid: o.TTL > 0}
	return tx.exec(`
		INSERT INTO idemspec_objects AS o (id, collection, place, expires, body) VALUES ($1, $2, $3, {clock} + $4, $5)
		ON CONFLICT (id) DO UPDATE SET expires = excluded.expires, body = excluded.body,
			place = CASE WHEN o.expires <= {clock} THEN excluded.place ELSE o.place END`,
		id, s.vault.collectionID(account, o.Collection), place, ttl, s.vault.seal("body", id, o.Body))
}

// Object implements [store.Store].
func (s *Store) Object(ctx context.Context, account, collection, id string) ([]byte, error) {
	accountID := s.vault.accountID(account)
	row := s.vault.objectID(accountID, collection, id)
	var sealed []byte
	var running bool
	// In one statement, so that a commit cannot come between the two questions.
	err := s.read(ctx, func(db session) error {
		return db.row(`
			SELECT EXISTS (SELECT 1 FROM idemspec_keys WHERE `+stillRunning+` AND account = $2),
				(SELECT body FROM idemspec_objects WHERE id = $3 AND `+unexpired+`)`,
			[]byte(id), accountID, row).Scan(&running, &sealed)
	})
	switch {
	case err != nil:
		return nil, err
	case sealed != nil:
		return s.vault.open("body", row, sealed)
	case running:
		return nil, store.ErrRunning
	}
	return nil, store.ErrNotFound
}

// Objects implements [store.Store].
func (s *Store) Objects(ctx context.Context, account, collection string) (bodies [][]byte, err error) {
	collect := func(rows *sql.Rows) error {
		var id, sealed []byte
		if err := rows.Scan(&id, &sealed); err != nil {
			return err
		}
		body, err := s.vault.open("body", id, sealed)
		bodies = append(bodies, body)
		return err
	}
	err = s.read(ctx, func(db session) error {
		return db.each(collect, `SELECT id, body FROM idemspec_objects WHERE collection = $1 AND `+unexpired+` ORDER BY place`,
			s.vault.collectionID(s.vault.accountID(account), collection))
	})
	if err != nil {
		return nil, err
	}
	return bodies, nil
}
