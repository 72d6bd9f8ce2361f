package sqlstore

import (
	"context"
	"database/sql"
)

// A sweep works in small transactions, and leaves rows that are in use to the next one.
const (
	aFew = ` LIMIT 200 {skip locked})`

	deleteAbandoned = `DELETE FROM {keys} WHERE id IN (SELECT id FROM {keys} WHERE ` + abandoned + aFew
	deleteOutlived  = `DELETE FROM {keys} WHERE id IN (SELECT id FROM {keys} WHERE ` + outlived + aFew
	shortenRefused  = `UPDATE {keys} SET response = NULL WHERE id IN (
		SELECT id FROM {keys} WHERE response IS NOT NULL AND refuse = TRUE AND expires <= {clock}` + aFew
	deleteObjects = `DELETE FROM {objects} WHERE id IN (
		SELECT id FROM {objects} WHERE expires <= {clock}` + aFew
)

// Sweep implements [store.Store].
func (s *Store) Sweep(ctx context.Context) error {
	for {
		var swept int64
		err := s.write(ctx, func(tx session) (err error) {
			swept, err = tx.change(deleteObjects)
			return err
		})
		if err != nil {
			return err
		}
		for _, statement := range []string{deleteAbandoned, deleteOutlived, shortenRefused} {
			err := s.write(ctx, func(tx session) error {
				dropped, err := drop(tx, statement)
				swept += dropped
				return err
			})
			if err != nil {
				return err
			}
		}
		if swept == 0 || ctx.Err() != nil {
			return ctx.Err()
		}
	}
}

// dropStale judges each row again as it deletes it, since another claim may have replaced it by now.
func dropStale(tx session, ids []row) error {
	list, args := parameters(ids)
	stale := lockedInOrder(`id IN (` + list + `) AND (` + abandoned + ` OR ` + outlived + `)`)
	_, err := drop(tx, `DELETE FROM {keys} WHERE `+stale, args...)
	return err
}

// dropAbandoned tells each request whether there were any such rows.
func dropAbandoned(tx session, found []*bool) error {
	dropped, err := drop(tx, deleteAbandoned)
	for _, answer := range found {
		*answer = dropped > 0
	}
	return err
}

// drop runs a statement that removes keys or their responses, and gives the space back to their accounts.
func drop(tx session, statement string, args ...any) (dropped int64, err error) {
	freed := balances{}
	err = tx.each(func(rows *sql.Rows) error {
		var account string
		var size int64
		err := rows.Scan(&account, &size)
		freed[account] = freed[account].minus(balance{stored: size})
		dropped++
		return err
	}, statement+` RETURNING account, body_size`, args...)
	if err != nil {
		return 0, err
	}
	_, err = add(tx, freed)
	return dropped, err
}
