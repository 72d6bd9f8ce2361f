package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"time"

	"github.com/idemspec/idemspec/mockserver/store"
)

// maxSharedSize is the most bytes that a commit brings to a batch. A larger one would only keep the others waiting.
const maxSharedSize = 256 << 10

type commitRequest struct {
	execution string
	outcome   store.Outcome

	record  store.Record
	refusal error
}

// Commit implements [store.Store].
func (s *Store) Commit(_ context.Context, execution string, outcome store.Outcome) (store.Record, error) {
	do := s.commits.do
	if sizeOf(outcome) > maxSharedSize {
		do = s.commits.doAlone
	}
	request := &commitRequest{execution: execution, outcome: outcome}
	if err := do(request); err != nil || request.refusal != nil {
		return store.Record{}, cmp.Or(err, request.refusal)
	}
	return request.record, nil
}

func sizeOf(outcome store.Outcome) int {
	size := len(outcome.Response.Body)
	for _, o := range outcome.Objects {
		size += len(o.Body)
	}
	return size
}

// commitAll locks what the commits need, decides them in order, and then writes those that it admitted.
func (s *Store) commitAll(tx session, requests []*commitRequest) error {
	c := committer{tx: tx, crypter: s.crypter, objects: newObjectWriter(tx, s.crypter)}
	if err := c.lockKeys(requests); err != nil {
		return err
	}
	if err := c.lockAccounts(requests); err != nil {
		return err
	}
	for _, request := range requests {
		if err := c.decide(request); err != nil {
			return err
		}
	}
	return c.write()
}

// A committer is the state of one transaction of commits.
type committer struct {
	tx      session
	crypter *crypter

	held map[string]heldKey // by execution
	// inTable is what the accounts' rows say, and decided what they should say after the commits so far.
	inTable, decided balances
	total            int64 // the stored bytes of all accounts, if a commit has a limit on them

	results, unkeyed []row
	objects          *objectWriter
}

// A heldKey is a running key whose row this transaction has locked.
type heldKey struct {
	id, account, fingerprint []byte
	keyed, fromCompletion    bool
	started, now, ttl, quota int64
}

// lockKeys finds the executions that still own their keys, and locks the rows so that they cannot lose them now.
func (c *committer) lockKeys(requests []*commitRequest) error {
	var executions []row
	for _, request := range requests {
		executions = append(executions, row{[]byte(request.execution)})
	}
	c.held = map[string]heldKey{}
	return c.tx.eachWith(func(rows *sql.Rows) error {
		var execution string
		var k heldKey
		err := rows.Scan(&execution, &k.id, &k.account, &k.fingerprint, &k.keyed, &k.fromCompletion,
			&k.started, &k.now, &k.ttl, &k.quota)
		c.held[execution] = k
		return err
	}, `
		SELECT execution, id, account, fingerprint, keyed, from_completion, started, {clock}, ttl, quota
		FROM {keys} WHERE execution IN ({rows}) AND lease_until > {now} ORDER BY id {for update}`, executions)
}

// lockAccounts also keeps other commits away from the accounts' objects. It bills them as if every commit were
// admitted as it is, which usually spares a second statement.
func (c *committer) lockAccounts(requests []*commitRequest) (err error) {
	expected, needsTotal := balances{}, false
	for _, request := range requests {
		if key, held := c.held[request.execution]; held {
			expected[string(key.account)] = expected[string(key.account)].plus(key.cost(request.outcome))
			needsTotal = needsTotal || key.keyed && request.outcome.Limits.Total > 0
		}
	}
	if needsTotal {
		if c.total, err = lockTotal(c.tx); err != nil {
			return err
		}
	}
	if c.inTable, err = add(c.tx, expected); err != nil {
		return err
	}
	c.decided = balances{}
	for account, b := range c.inTable {
		c.decided[account] = b.minus(expected[account])
	}
	return nil
}

// decide refuses a commit, which then leaves no trace, or admits it.
func (c *committer) decide(request *commitRequest) error {
	key, held := c.held[request.execution]
	if !held {
		request.refusal = store.ErrLost
		return nil
	}
	outcome, err := c.currentOutcome(request.outcome)
	if err != nil {
		return err
	}
	before, change := c.decided[string(key.account)], key.cost(outcome)
	if key.keyed && !request.outcome.Limits.Admit(change.stored, before.stored, c.total) {
		request.refusal = store.ErrFull
		return nil
	}

	record, err := key.complete(c.crypter, request.execution)
	if err != nil {
		return err
	}
	record.Response = outcome.Response
	record.Bill = store.Bill{Charge: outcome.Charge, Used: before.used + outcome.Charge, Quota: key.quota}
	request.record, request.refusal = record, nil

	delete(c.held, request.execution)
	c.decided[string(key.account)] = before.plus(change)
	c.total += change.stored
	if key.keyed {
		c.results = append(c.results, row{key.id, record.Bill.Charge, record.Bill.Used, record.Expires.UnixMicro(),
			change.stored, c.crypter.sealResponse(key.id, record.Response)})
	} else {
		c.unkeyed = append(c.unkeyed, row{key.id})
	}
	return c.objects.add(key.account, outcome.Objects, before.written+1)
}

// currentOutcome makes an outcome again if it depends on objects, which those before it may have changed.
func (c *committer) currentOutcome(outcome store.Outcome) (store.Outcome, error) {
	if outcome.Redo == nil {
		return outcome, nil
	}
	if err := c.objects.flush(); err != nil {
		return outcome, err
	}
	return outcome.Redo(objectReader{c.crypter, func(_ context.Context, do func(session) error) error { return do(c.tx) }})
}

// cost is what an outcome adds to the key's account.
func (k heldKey) cost(outcome store.Outcome) balance {
	change := balance{used: outcome.Charge, written: int64(len(outcome.Objects))}
	if k.keyed {
		change.stored = int64(len(outcome.Response.Body))
	}
	return change
}

func (k heldKey) complete(c *crypter, execution string) (record store.Record, err error) {
	retention := store.Retention{TTL: time.Duration(k.ttl) * time.Microsecond, FromCompletion: k.fromCompletion}
	record = store.Record{State: store.Complete, Execution: execution, Started: time.UnixMicro(k.started)}
	record.Expires = retention.ExpiresAt(record.Started, time.UnixMicro(k.now))
	record.Fingerprint, err = c.openFingerprint(k.id, k.fingerprint)
	return record, err
}

func (c *committer) write() error {
	err := c.tx.execWith(`
		WITH new (id, charge, used, expires, body_size, response) AS (VALUES {rows})
		UPDATE {keys} AS k SET lease_until = NULL, charge = new.charge, used = new.used, expires = new.expires,
			body_size = new.body_size, response = new.response
		FROM new WHERE k.id = new.id`, c.results)
	if err != nil {
		return err
	}
	if err := c.tx.execWith(deleteKeys, c.unkeyed); err != nil {
		return err
	}
	corrections := balances{}
	for account, b := range c.decided {
		if b != c.inTable[account] {
			corrections[account] = b.minus(c.inTable[account])
		}
	}
	if _, err := add(c.tx, corrections); err != nil {
		return err
	}
	return c.objects.flush()
}
