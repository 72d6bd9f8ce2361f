package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/idemspec/idemspec/mockserver/store"
)

// A row in either of these states no longer holds its key.
const (
	abandoned = `(lease_until IS NOT NULL AND lease_until <= {now})`
	outlived  = `(response IS NOT NULL AND refuse = FALSE AND expires <= {clock})`
)

var (
	errNoRow = errors.New("the key has no row")
	errStale = errors.New("the key's row no longer holds it")
	errAgain = errors.New("things have changed since the key was looked up")
)

// Claim implements [store.Store]. Looking first only spares a replay the write: the insert alone decides
// who executes, and whoever loses it looks again.
func (s *Store) Claim(ctx context.Context, claim store.Claim) (store.Record, error) {
	ids := s.vault.keyIDs(claim)
	for {
		record, err := s.lookUp(ctx, ids)
		if stale := errors.Is(err, errStale); stale || errors.Is(err, errNoRow) {
			record, err = s.take(ctx, ids[0], claim, stale)
		}
		if !errors.Is(err, errAgain) {
			return record, err
		}
	}
}

func (s *Store) take(ctx context.Context, id []byte, claim store.Claim, stale bool) (store.Record, error) {
	if err := s.toWrite.enter(ctx); err != nil {
		return store.Record{}, err
	}
	defer s.toWrite.leave()

	if stale {
		// The row is judged again as it is deleted, since another claim may have replaced it by now.
		_, err := s.drop(ctx, `DELETE FROM {keys} WHERE id = $1 AND (`+abandoned+` OR `+outlived+`)`, id)
		if err != nil {
			return store.Record{}, err
		}
	}
	record, err := s.insert(ctx, id, claim)
	if errors.Is(err, store.ErrQuota) {
		// Executions that died may be holding reservations.
		if dropped, err := s.drop(ctx, deleteAbandoned); err != nil || dropped > 0 {
			return store.Record{}, cmp.Or(err, errAgain)
		}
	}
	return record, err
}

// lookUp reads the row that holds a key under one of its ids.
func (s *Store) lookUp(ctx context.Context, ids [][]byte) (record store.Record, err error) {
	if err := s.toRead.enter(ctx); err != nil {
		return store.Record{}, err
	}
	defer s.toRead.leave()

	var (
		id, fingerprint, response []byte
		started, expires          int64
		running, stale            bool
	)
	places, args := make([]string, len(ids)), make([]any, len(ids))
	for i := range ids {
		places[i], args[i] = "$"+strconv.Itoa(i+1), ids[i]
	}
	err = s.read(ctx, func(db session) error {
		return db.row(`
			SELECT id, execution, fingerprint, started, expires, charge, used, quota,
				lease_until IS NOT NULL, `+abandoned+` OR `+outlived+` AS stale,
				CASE WHEN expires > {clock} THEN response END
			FROM {keys} WHERE id IN (`+strings.Join(places, ", ")+`) ORDER BY stale, started LIMIT 1`, args...,
		).Scan(&id, &record.Execution, &fingerprint, &started, &expires,
			&record.Bill.Charge, &record.Bill.Used, &record.Bill.Quota, &running, &stale, &response)
	})
	if err != nil {
		return store.Record{}, noRowMeans(errNoRow, err)
	}
	if stale {
		return store.Record{}, errStale
	}
	if record.Fingerprint, err = s.vault.openFingerprint(id, fingerprint); err != nil {
		return store.Record{}, err
	}
	record.Started = time.UnixMicro(started)
	switch {
	case running:
		record.State, record.Bill = store.Running, store.Bill{}
	case response == nil:
		record.State, record.Expires = store.Expired, time.UnixMicro(expires)
	default:
		record.State, record.Expires = store.Complete, time.UnixMicro(expires)
		if record.Response, err = s.vault.openResponse(id, response); err != nil {
			return store.Record{}, err
		}
	}
	return record, nil
}

// insert takes a key and reserves its quota in one transaction, so nobody sees a key that is then refused.
func (s *Store) insert(ctx context.Context, id []byte, claim store.Claim) (store.Record, error) {
	account, retention := s.vault.accountID(claim.Account), claim.Retention
	var started int64
	err := s.write(ctx, func(tx session) error {
		err := tx.row(`
			INSERT INTO {keys} (id, execution, fingerprint, account, keyed, started, lease_until,
				ttl, from_completion, refuse, quota, charge)
			VALUES ($1, $2, $3, $4, $5, {clock}, {now} + $6, $7, $8, $9, $10, $11)
			ON CONFLICT (id) DO NOTHING
			RETURNING started`,
			id, []byte(claim.Execution), s.vault.seal("fingerprint", id, claim.Fingerprint[:]), account,
			claim.Key.Value != "", claim.Lease.Microseconds(),
			retention.TTL.Microseconds(), retention.FromCompletion, retention.Refuse, claim.Quota, claim.Reserve,
		).Scan(&started)
		if err != nil || claim.Quota == 0 {
			return noRowMeans(errAgain, err)
		}
		return checkQuota(tx, account, claim.Quota)
	})
	if err != nil {
		return store.Record{}, err
	}
	return store.Record{
		State: store.New, Execution: claim.Execution, Fingerprint: claim.Fingerprint, Started: time.UnixMicro(started),
	}, nil
}

// Renew implements [store.Store].
func (s *Store) Renew(ctx context.Context, execution string, lease time.Duration) error {
	return s.write(ctx, func(tx session) error {
		renewed, err := tx.change(`UPDATE {keys} SET lease_until = {now} + $2 WHERE `+stillRunning,
			[]byte(execution), lease.Microseconds())
		if err == nil && renewed == 0 {
			return store.ErrLost
		}
		return err
	})
}

// stillRunning is the fence: it finds the row of execution $1 only while that holds its lease.
const stillRunning = `execution = $1 AND lease_until > {now}`

// Release implements [store.Store].
func (s *Store) Release(ctx context.Context, execution string) error {
	return s.write(ctx, func(tx session) error {
		return tx.exec(`DELETE FROM {keys} WHERE execution = $1 AND lease_until IS NOT NULL`, []byte(execution))
	})
}

// pollInterval is how often a process asks after an execution, however many of its requests wait for it.
const pollInterval = 20 * time.Millisecond

// Wait implements [store.Store].
func (s *Store) Wait(ctx context.Context, execution string) error {
	poll := func() (any, error) {
		err := s.read(context.WithoutCancel(ctx), func(db session) error {
			return db.row(`SELECT 1 FROM {keys} WHERE `+stillRunning, []byte(execution)).Scan(new(int))
		})
		if err == nil {
			time.Sleep(pollInterval)
		}
		return nil, err
	}
	for {
		select {
		case polled := <-s.polls.DoChan(execution, poll):
			if errors.Is(polled.Err, sql.ErrNoRows) {
				return nil
			} else if polled.Err != nil {
				return polled.Err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
