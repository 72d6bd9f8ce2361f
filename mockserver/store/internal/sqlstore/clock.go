package sqlstore

import (
	"context"
	"time"

	"github.com/idemspec/idemspec/mockserver/store"
)

// Now implements [store.Store].
func (s *Store) Now(ctx context.Context) (time.Time, error) {
	var now int64
	err := s.read(ctx, func(db session) error { return db.row(`SELECT {clock}`).Scan(&now) })
	if err != nil {
		return time.Time{}, err
	}
	return time.UnixMicro(now), nil
}

// Advance implements [store.Store].
func (s *Store) Advance(ctx context.Context, by time.Duration) (time.Time, error) {
	var now int64
	err := s.write(ctx, func(tx session) error {
		return tx.row(`
			UPDATE {store} SET clock_offset = clock_offset + $1 WHERE $2 AND clock_offset <= $3
			RETURNING {now} + clock_offset`, by.Microseconds(), by >= 0, (store.MaxOffset - by).Microseconds(),
		).Scan(&now)
	})
	if err != nil {
		return time.Time{}, noRowMeans(store.ErrClock, err)
	}
	return time.UnixMicro(now), nil
}
