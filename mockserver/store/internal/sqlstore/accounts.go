package sqlstore

import (
	"context"

	"github.com/idemspec/idemspec/mockserver/store"
)

// A balance is the counters of an account, or a change to them.
type balance struct {
	used, stored, written int64
}

// add changes an account, holds its lock to the end of the transaction, and returns how it then stands.
func add(tx session, account []byte, change balance) (after balance, err error) {
	err = tx.row(`
		INSERT INTO {accounts} AS a (id, used, stored, written) VALUES ($1, $2, $3, $4)
		ON CONFLICT (id) DO UPDATE SET used = a.used + $2, stored = a.stored + $3, written = a.written + $4
		RETURNING used, stored, written`,
		account, change.used, change.stored, change.written,
	).Scan(&after.used, &after.stored, &after.written)
	return after, err
}

// checkQuota sums an account's reservations, the new one among them. It takes the account's lock first, so
// the sum holds every claim that was admitted, and none is turning into a charge meanwhile.
func checkQuota(tx session, account []byte, quota int64) error {
	locked, err := add(tx, account, balance{})
	if err != nil {
		return err
	}
	var reserved int64
	err = tx.row(`SELECT SUM(charge) FROM {keys} WHERE lease_until IS NOT NULL AND account = $1`, account).
		Scan(&reserved)
	if err == nil && locked.used+reserved > quota {
		return store.ErrQuota
	}
	return err
}

// lockTotal returns the bytes that all accounts have stored. Only commits with a limit on that take the
// lock; the others do not wait for one another.
func lockTotal(tx session) (total int64, err error) {
	if err := tx.exec(`UPDATE {store} SET version = version`); err != nil {
		return 0, err
	}
	err = tx.row(`SELECT COALESCE(SUM(stored), 0) FROM {accounts}`).Scan(&total)
	return total, err
}

// Used implements [store.Store].
func (s *Store) Used(ctx context.Context, account string) (used int64, err error) {
	err = s.read(ctx, func(db session) error {
		return db.row(`SELECT used FROM {accounts} WHERE id = $1`, s.vault.accountID(account)).Scan(&used)
	})
	return used, noRowMeans(nil, err)
}
