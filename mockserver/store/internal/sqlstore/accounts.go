package sqlstore

import (
	"context"
	"database/sql"
	"maps"
	"slices"
)

// A balance is the counters of an account, or a change to them.
type balance struct {
	used, stored, written int64
}

func (b balance) plus(other balance) balance {
	return balance{b.used + other.used, b.stored + other.stored, b.written + other.written}
}

func (b balance) minus(other balance) balance {
	return balance{b.used - other.used, b.stored - other.stored, b.written - other.written}
}

// balances are by the id of the account.
type balances map[string]balance

// add changes accounts, holds their locks to the end of the transaction, and returns how they then stand.
func add(tx session, changes balances) (balances, error) {
	var sorted []row
	for _, id := range slices.Sorted(maps.Keys(changes)) {
		sorted = append(sorted, row{[]byte(id), changes[id].used, changes[id].stored, changes[id].written})
	}
	after := balances{}
	return after, tx.eachWith(func(rows *sql.Rows) error {
		var id string
		var b balance
		err := rows.Scan(&id, &b.used, &b.stored, &b.written)
		after[id] = b
		return err
	}, `
		INSERT INTO {accounts} AS a (id, used, stored, written) VALUES {rows}
		ON CONFLICT (id) DO UPDATE
			SET used = a.used + excluded.used, stored = a.stored + excluded.stored, written = a.written + excluded.written
		RETURNING id, used, stored, written`, sorted)
}

// usedOrReserved sums the charges and reservations of accounts, which are given with zero balances. It takes their
// locks first, so the sums hold every claim that was admitted, and none is turning into a charge meanwhile.
func usedOrReserved(tx session, accounts balances) (map[string]int64, error) {
	locked, err := add(tx, accounts)
	if err != nil {
		return nil, err
	}
	var ids []row
	for id := range locked {
		ids = append(ids, row{[]byte(id)})
	}
	sums := map[string]int64{}
	return sums, tx.eachWith(func(rows *sql.Rows) error {
		var id string
		var reserved int64
		err := rows.Scan(&id, &reserved)
		sums[id] = locked[id].used + reserved
		return err
	}, `
		SELECT account, SUM(charge) FROM {keys}
		WHERE lease_until IS NOT NULL AND account IN ({rows}) GROUP BY account`, ids)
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
		return db.row(`SELECT used FROM {accounts} WHERE id = $1`, s.crypter.accountID(account)).Scan(&used)
	})
	return used, noRowMeans(nil, err)
}
