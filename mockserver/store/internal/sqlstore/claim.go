package sqlstore

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"github.com/idemspec/idemspec/mockserver/store"
)

// A row in either of these states no longer holds its key.
const (
	abandoned = `(lease_until IS NOT NULL AND lease_until <= {now})`
	outlived  = `(response IS NOT NULL AND refuse = FALSE AND expires <= {clock})`
)

var errAgain = errors.New("things have changed since the key was looked up")

// Claim implements [store.Store]. Looking first only spares a replay the write: the insert alone decides
// who executes, and whoever loses it looks again.
func (s *Store) Claim(ctx context.Context, claim store.Claim) (store.Record, error) {
	ids := s.crypter.keyIDs(claim)
	for ctx.Err() == nil {
		record, err := s.lookUp(ids)
		if stale := errors.Is(err, errStale); stale || errors.Is(err, errNoRow) {
			record, err = s.take(ids[0], claim, stale)
		}
		if !errors.Is(err, errAgain) {
			return record, err
		}
	}
	return store.Record{}, ctx.Err()
}

// A claimRequest asks for a key that seemed free.
type claimRequest struct {
	store.Claim
	id, account, sealedFingerprint []byte

	started int64
	refusal error
}

func (s *Store) take(id []byte, claim store.Claim, stale bool) (store.Record, error) {
	if stale {
		if err := s.staleKeys.do(row{id}); err != nil {
			return store.Record{}, err
		}
	}
	request := &claimRequest{
		Claim: claim, id: id, account: s.crypter.accountID(claim.Account),
		sealedFingerprint: s.crypter.seal("fingerprint", id, claim.Fingerprint[:]),
	}
	err := s.claims.do(request)
	if err = cmp.Or(err, request.refusal); errors.Is(err, store.ErrQuota) {
		// Executions that died may be holding reservations.
		var found bool
		if err := s.abandonedKeys.do(&found); err != nil || found {
			return store.Record{}, cmp.Or(err, errAgain)
		}
	}
	if err != nil {
		return store.Record{}, err
	}
	return store.Record{
		State: store.New, Execution: claim.Execution, Fingerprint: claim.Fingerprint,
		Started: time.UnixMicro(request.started),
	}, nil
}

// claimAll takes keys and reserves their quota in one transaction, so nobody sees a key that is then refused.
func claimAll(tx session, requests []*claimRequest) error {
	if err := insertKeys(tx, requests); err != nil {
		return err
	}
	inserted := slices.DeleteFunc(slices.Clone(requests), func(r *claimRequest) bool { return r.refusal != nil })
	return checkQuotas(tx, inserted)
}

func insertKeys(tx session, requests []*claimRequest) error {
	byID := slices.SortedStableFunc(slices.Values(requests),
		func(a, b *claimRequest) int { return bytes.Compare(a.id, b.id) })
	var keys []row
	contenders := map[string]*claimRequest{}
	for _, r := range byID {
		r.refusal = errAgain
		if contenders[string(r.id)] != nil {
			continue
		}
		contenders[string(r.id)] = r
		keys = append(keys, row{
			r.id, []byte(r.Execution), r.sealedFingerprint, r.account, r.Key.Value != "", r.Lease.Microseconds(),
			r.Retention.TTL.Microseconds(), r.Retention.FromCompletion, r.Retention.Refuse, r.Quota, r.Reserve,
		})
	}
	return tx.eachWith(func(rows *sql.Rows) error {
		var id string
		var started int64
		if err := rows.Scan(&id, &started); err != nil {
			return err
		}
		contenders[id].started, contenders[id].refusal = started, nil
		return nil
	}, `
		WITH new (id, execution, fingerprint, account, keyed, lease, ttl, from_completion, refuse, quota, reserve)
			AS (VALUES {rows})
		INSERT INTO {keys} (id, execution, fingerprint, account, keyed, started, lease_until,
			ttl, from_completion, refuse, quota, charge)
		SELECT id, execution, fingerprint, account, keyed, {clock}, {now} + lease,
			ttl, from_completion, refuse, quota, reserve
		FROM new WHERE TRUE
		ON CONFLICT (id) DO NOTHING
		RETURNING id, started`, keys)
}

// checkQuotas admits new keys in the order of their arrival, and deletes those that their quota has no room for.
func checkQuotas(tx session, requests []*claimRequest) error {
	limited := balances{}
	for _, r := range requests {
		if r.Quota > 0 {
			limited[string(r.account)] = balance{}
		}
	}
	spent, err := usedOrReserved(tx, limited)
	if err != nil {
		return err
	}
	// The sums hold the new keys too.
	for _, r := range requests {
		spent[string(r.account)] -= r.Reserve
	}
	var refused []row
	for _, r := range requests {
		if r.Quota > 0 && spent[string(r.account)]+r.Reserve > r.Quota {
			r.refusal, refused = store.ErrQuota, append(refused, row{r.id})
		} else {
			spent[string(r.account)] += r.Reserve
		}
	}
	return tx.execWith(deleteKeys, refused)
}

const deleteKeys = `DELETE FROM {keys} WHERE id IN ({rows})`
