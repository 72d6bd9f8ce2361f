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
		var before int64
		err := tx.row(`UPDATE idemspec_store SET clock_offset = clock_offset + $1 RETURNING clock_offset - $1, {now} + clock_offset`,
			by.Microseconds()).Scan(&before, &now)
		if err != nil {
			return err
		}
		return store.CheckAdvance(time.Duration(before)*time.Microsecond, by)
	})
	if err != nil {
		return time.Time{}, err
	}
	return time.UnixMicro(now), nil
}
