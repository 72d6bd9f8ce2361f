package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/idemspec/idemspec/mockserver/store"
)

// stillRunning finds the row of execution $1 only while that holds its lease.
const stillRunning = `execution = $1 AND lease_until > {now}`

type renewRequest struct {
	execution string
	lease     time.Duration

	renewed bool
}

// Renew implements [store.Store].
func (s *Store) Renew(_ context.Context, execution string, lease time.Duration) error {
	request := &renewRequest{execution: execution, lease: lease}
	err := s.renewals.do(request)
	if err == nil && !request.renewed {
		return store.ErrLost
	}
	return err
}

func renewAll(tx session, requests []*renewRequest) error {
	var leases []row
	for _, request := range requests {
		leases = append(leases, row{[]byte(request.execution), request.lease.Microseconds()})
	}
	renewed := map[string]bool{}
	err := tx.eachWith(func(rows *sql.Rows) error {
		var execution string
		err := rows.Scan(&execution)
		renewed[execution] = true
		return err
	}, `
		WITH new (execution, lease) AS (VALUES {rows})
		UPDATE {keys} AS k SET lease_until = {now} + (SELECT MAX(lease) FROM new WHERE new.execution = k.execution)
		WHERE `+lockedInOrder(`execution IN (SELECT execution FROM new) AND lease_until > {now}`)+`
		RETURNING execution`, leases)
	for _, request := range requests {
		request.renewed = renewed[request.execution]
	}
	return err
}

// Release implements [store.Store].
func (s *Store) Release(_ context.Context, execution string) error {
	return s.releases.do(row{[]byte(execution)})
}

func releaseAll(tx session, executions []row) error {
	running := lockedInOrder(`execution IN ({rows}) AND lease_until IS NOT NULL`)
	return tx.execWith(`DELETE FROM {keys} WHERE `+running, executions)
}

// lockedInOrder is a condition on keys for a statement that changes several, and would lock them in any order.
func lockedInOrder(condition string) string {
	return `id IN (SELECT id FROM {keys} WHERE ` + condition + ` ORDER BY id {for update})`
}

// pollInterval is how often a process polls an execution, however many of its requests wait for it.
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
