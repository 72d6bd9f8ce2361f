package sqlstore

import (
	"context"
	"time"

	"github.com/idemspec/idemspec/mockserver/store"
)

// Commit implements [store.Store].
func (s *Store) Commit(ctx context.Context, execution string, outcome store.Outcome) (store.Record, error) {
	var held heldKey
	err := s.write(ctx, func(tx session) (err error) {
		if held, err = s.endLease(tx, execution); err != nil {
			return err
		}
		if outcome.Redo != nil {
			if outcome, err = s.redo(tx, held, outcome); err != nil {
				return err
			}
		}
		after, err := bill(tx, held, outcome)
		if err != nil {
			return err
		}
		held.record.Bill.Charge, held.record.Bill.Used = outcome.Charge, after.used
		held.record.Response = outcome.Response
		if err := s.keepResult(tx, held); err != nil {
			return err
		}
		return s.writeObjects(tx, held.account, outcome.Objects, after.written)
	})
	if err != nil {
		return store.Record{}, err
	}
	return held.record, nil
}

// A heldKey is a key whose row this transaction has locked.
type heldKey struct {
	id, account []byte
	keyed       bool
	record      store.Record
}

// endLease proves that an execution still owns its key, and locks the row so that it cannot lose it now.
func (s *Store) endLease(tx session, execution string) (held heldKey, err error) {
	var (
		fingerprint       []byte
		started, now, ttl int64
		retention         store.Retention
	)
	record := store.Record{State: store.Complete, Execution: execution}
	err = tx.row(`
		UPDATE {keys} SET lease_until = NULL WHERE `+stillRunning+`
		RETURNING id, account, keyed, fingerprint, started, {clock}, ttl, from_completion, quota`, []byte(execution),
	).Scan(&held.id, &held.account, &held.keyed, &fingerprint, &started, &now, &ttl,
		&retention.FromCompletion, &record.Bill.Quota)
	if err != nil {
		return heldKey{}, noRowMeans(store.ErrLost, err)
	}
	retention.TTL = time.Duration(ttl) * time.Microsecond
	record.Started = time.UnixMicro(started)
	record.Expires = retention.ExpiresAt(record.Started, time.UnixMicro(now))
	record.Fingerprint, err = s.vault.openFingerprint(held.id, fingerprint)
	held.record = record
	return held, err
}

// redo makes an outcome again under its account's lock, which every commit takes before it writes an object.
func (s *Store) redo(tx session, held heldKey, outcome store.Outcome) (store.Outcome, error) {
	if held.keyed && outcome.Limits.Total > 0 {
		// The store's row is always locked before an account's.
		if _, err := lockTotal(tx); err != nil {
			return outcome, err
		}
	}
	if _, err := add(tx, held.account, balance{}); err != nil {
		return outcome, err
	}
	return outcome.Redo(objectReader{s.vault, func(_ context.Context, do func(session) error) error { return do(tx) }})
}

// bill charges the account and counts the result against the storage limits.
func bill(tx session, held heldKey, outcome store.Outcome) (after balance, err error) {
	change := balance{used: outcome.Charge, written: int64(len(outcome.Objects))}
	if !held.keyed {
		return add(tx, held.account, change)
	}
	var total int64
	if outcome.Limits.Total > 0 {
		if total, err = lockTotal(tx); err != nil {
			return balance{}, err
		}
	}
	change.stored = int64(len(outcome.Response.Body))
	after, err = add(tx, held.account, change)
	if err == nil && !outcome.Limits.Admit(change.stored, after.stored-change.stored, total) {
		return balance{}, store.ErrFull
	}
	return after, err
}

func (s *Store) keepResult(tx session, held heldKey) error {
	if !held.keyed {
		return tx.exec(`DELETE FROM {keys} WHERE id = $1`, held.id)
	}
	r := held.record
	return tx.exec(`
		UPDATE {keys} SET charge = $2, used = $3, expires = $4, body_size = $5, response = $6 WHERE id = $1`,
		held.id, r.Bill.Charge, r.Bill.Used, r.Expires.UnixMicro(), len(r.Response.Body),
		s.vault.sealResponse(held.id, r.Response))
}
