package sqlstore

import (
	"context"
	"database/sql"
	"maps"
	"slices"
)

// A sweep works in small transactions, and leaves rows that are in use to the next one.
const (
	batch = ` LIMIT 200 {skip locked})`

	deleteAbandoned = `DELETE FROM {keys} WHERE id IN (SELECT id FROM {keys} WHERE ` + abandoned + batch
	deleteOutlived  = `DELETE FROM {keys} WHERE id IN (SELECT id FROM {keys} WHERE ` + outlived + batch
	shortenRefused  = `UPDATE {keys} SET response = NULL WHERE id IN (
		SELECT id FROM {keys} WHERE response IS NOT NULL AND refuse = TRUE AND expires <= {clock}` + batch
	deleteObjects = `DELETE FROM {objects} WHERE id IN (
		SELECT id FROM {objects} WHERE expires <= {clock}` + batch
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
			dropped, err := s.drop(ctx, statement)
			if err != nil {
				return err
			}
			swept += dropped
		}
		if swept == 0 || ctx.Err() != nil {
			return ctx.Err()
		}
	}
}

// drop runs a statement that removes keys or their responses, and gives the space back to their accounts.
func (s *Store) drop(ctx context.Context, statement string, args ...any) (dropped int64, err error) {
	freed := map[string]int64{}
	count := func(rows *sql.Rows) error {
		var account string
		var size int64
		err := rows.Scan(&account, &size)
		freed[account] += size
		dropped++
		return err
	}
	err = s.write(ctx, func(tx session) error {
		if err := tx.each(count, statement+` RETURNING account, body_size`, args...); err != nil {
			return err
		}
		// Sorted, so that two sweeps take their locks in the same order.
		for _, account := range slices.Sorted(maps.Keys(freed)) {
			if _, err := add(tx, []byte(account), balance{stored: -freed[account]}); err != nil {
				return err
			}
		}
		return nil
	})
	return dropped, err
}
