package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/idemspec/idemspec/mockserver/store/internal/pack"
)

// DefaultCapacity is how many bytes a [Memory] holds unless it is told otherwise.
const DefaultCapacity = 2 << 30

// entryOverhead is about what a key, an object or an account takes in its map.
const entryOverhead = 128

// Memory is a [Store] for one process. At its capacity it refuses new keys, and never forgets a live one.
type Memory struct {
	capacity int64
	full     error

	sweeping sync.Mutex // taken before mu
	mu       sync.Mutex
	*contents
}

// contents is all that a reset throws away.
type contents struct {
	running  map[string]*execution
	held     map[digest]*execution // the keyed ones among them
	results  table[result]
	accounts map[string]*account
	// namespaces lists the accounts of each one but the usual.
	namespaces map[string][]string

	size       int64 // all that counts against the capacity
	stored     int64 // the bytes of response bodies
	created    int64 // how many objects there have been, which orders them
	offset     time.Duration
	nextExpiry instant // a sweep before this would find nothing
}

type execution struct {
	Claim
	key        digest
	started    time.Time
	leaseUntil time.Time
	ended      chan struct{} // made by the first who waits
}

type account struct {
	used, stored int64
	collections  map[string]*table[object]
	// keys is nil outside a namespace. In one, it spares Forget a search of all results.
	keys map[digest]struct{}
}

// A digest stands for a key or an id. It has one size, and no pointer.
type digest [16]byte

func digestOf(parts ...string) digest {
	sum := sha256.Sum256(pack.Strings(make([]byte, 0, 256), parts...))
	return digest(sum[:])
}

// NewMemory returns an empty store that holds about capacity bytes, or [DefaultCapacity] if that is zero.
func NewMemory(capacity int64) *Memory {
	if capacity == 0 {
		capacity = DefaultCapacity
	}
	return &Memory{
		capacity: capacity,
		full:     fmt.Errorf("%w: the memory store holds %d MiB; reset it, or shorten the retention", ErrFull, capacity>>20),
		contents: newContents(),
	}
}

func newContents() *contents {
	return &contents{
		running:    map[string]*execution{},
		held:       map[digest]*execution{},
		accounts:   map[string]*account{},
		namespaces: map[string][]string{},
		nextExpiry: never,
	}
}

// Claim implements [Store].
func (m *Memory) Claim(_ context.Context, claim Claim) (Record, error) {
	keyed := claim.Key.Value != ""
	var key digest
	if keyed {
		key = digestOf(NamespaceOf(claim.Account), claim.Key.Owner, claim.Key.Operation, claim.Key.Value)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	realNow := time.Now()
	now := realNow.Add(m.offset)

	if keyed {
		if holder := m.held[key]; m.alive(holder, realNow) {
			return holder.record(Running), nil
		}
		if old, found := m.results.get(key); found {
			if !old.expires.passed(now) || old.refuse {
				return old.record(now), nil
			}
			m.expire(key, old)
		}
		if m.size >= m.capacity {
			return Record{}, m.full
		}
	}
	if claim.Quota > 0 && m.usedOrReserved(claim.Account, realNow)+claim.Reserve > claim.Quota {
		return Record{}, ErrQuota
	}

	e := &execution{Claim: claim, key: key, started: now, leaseUntil: realNow.Add(claim.Lease)}
	m.running[claim.Execution] = e
	if keyed {
		m.held[key] = e
	}
	return e.record(New), nil
}

// Renew implements [Store].
func (m *Memory) Renew(_ context.Context, id string, lease time.Duration) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	e, realNow := m.running[id], time.Now()
	if !m.alive(e, realNow) {
		return ErrLost
	}
	e.leaseUntil = realNow.Add(lease)
	return nil
}

// Commit implements [Store].
func (m *Memory) Commit(_ context.Context, id string, outcome Outcome) (Record, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	e, realNow := m.running[id], time.Now()
	if !m.alive(e, realNow) {
		return Record{}, ErrLost
	}
	limits := outcome.Limits
	if outcome.Redo != nil {
		var err error
		if outcome, err = outcome.Redo(m.contents); err != nil {
			return Record{}, err
		}
	}
	now := realNow.Add(m.offset)
	keyed, body := e.Key.Value != "", outcome.Response.Body
	if growth := m.growth(e, outcome); growth > 0 && m.size+growth > m.capacity {
		return Record{}, m.full
	}
	payer := m.account(e.Account)
	if keyed && !limits.Admit(int64(len(body)), payer.stored, m.stored) {
		return Record{}, ErrFull
	}

	payer.used += outcome.Charge
	record := e.record(Complete)
	record.Expires = e.Retention.ExpiresAt(e.started, now)
	record.Bill = Bill{Charge: outcome.Charge, Used: payer.used, Quota: e.Quota}
	record.Response = outcome.Response

	var storedBody []byte
	if keyed {
		r := newResult(record, payer, e.Retention.Refuse)
		m.keep(e.key, r)
		storedBody = r.body()
		if len(body) > 0 {
			record.Response.Body = storedBody // so that whoever keeps the record holds no second copy
		}
	}
	for _, o := range outcome.Objects {
		// What was created is usually what was answered, and one copy serves both.
		if len(o.Body) > 0 && bytes.Equal(o.Body, storedBody) {
			o.Body = storedBody
		} else {
			o.Body = bytes.Clone(o.Body)
		}
		m.put(payer, o, now)
	}
	m.end(e)
	return record, nil
}

// growth is about how many bytes an outcome adds to the store.
func (c *contents) growth(e *execution, outcome Outcome) (size int64) {
	if e.Key.Value != "" || c.accounts[e.Account] == nil {
		size = entryOverhead + int64(len(outcome.Response.Body))
	}
	for _, object := range outcome.Objects {
		size += int64(len(object.Body))
	}
	return size
}

// Release implements [Store].
func (m *Memory) Release(_ context.Context, id string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if e := m.running[id]; e != nil {
		m.end(e)
	}
	return nil
}

// Wait implements [Store].
func (m *Memory) Wait(ctx context.Context, id string) error {
	for {
		ended, leaseLeft := m.watch(id)
		if ended == nil {
			return nil
		}
		select {
		case <-ended:
		case <-time.After(leaseLeft):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (m *Memory) watch(id string) (ended <-chan struct{}, leaseLeft time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	e, realNow := m.running[id], time.Now()
	if !m.alive(e, realNow) {
		return nil, 0
	}
	if e.ended == nil {
		e.ended = make(chan struct{})
	}
	return e.ended, e.leaseUntil.Sub(realNow)
}

// Used implements [Store].
func (m *Memory) Used(_ context.Context, account string) (int64, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.used(account), nil
}

// Now implements [Store].
func (m *Memory) Now(ctx context.Context) (time.Time, error) { return m.Advance(ctx, 0) }

// Advance implements [Store].
func (m *Memory) Advance(_ context.Context, by time.Duration) (time.Time, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if by < 0 || by > MaxOffset-m.offset {
		return time.Time{}, ErrClock
	}
	m.offset += by
	return m.now(), nil
}

// Reset implements [Store].
func (m *Memory) Reset(context.Context) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, e := range m.running {
		m.end(e)
	}
	m.contents = newContents()
	return nil
}

// Close implements [Store].
func (m *Memory) Close() error { return nil }

func (c *contents) now() time.Time { return time.Now().Add(c.offset) }

// alive reports whether there is such an execution, and ends it if its lease has run out.
func (c *contents) alive(e *execution, realNow time.Time) bool {
	if e != nil && !realNow.Before(e.leaseUntil) {
		c.end(e)
		return false
	}
	return e != nil
}

func (c *contents) end(e *execution) {
	delete(c.running, e.Execution)
	delete(c.held, e.key)
	if e.ended != nil {
		close(e.ended)
	}
}

func (c *contents) account(name string) *account {
	a := c.accounts[name]
	if a == nil {
		name = strings.Clone(name)
		a = &account{collections: map[string]*table[object]{}}
		c.accounts[name] = a
		c.size += entryOverhead + int64(len(name))
		if namespace := NamespaceOf(name); namespace != "" {
			a.keys = map[digest]struct{}{}
			c.namespaces[namespace] = append(c.namespaces[namespace], name)
		}
	}
	return a
}

func (c *contents) used(name string) int64 {
	if a := c.accounts[name]; a != nil {
		return a.used
	}
	return 0
}

// usedOrReserved is how much of its quota an account cannot spend any more.
func (c *contents) usedOrReserved(name string, realNow time.Time) int64 {
	sum := c.used(name)
	for _, e := range c.running {
		if e.Account == name && c.alive(e, realNow) {
			sum += e.Reserve
		}
	}
	return sum
}

func (e *execution) record(state State) Record {
	return Record{State: state, Execution: e.Execution, Fingerprint: e.Fingerprint, Started: e.started}
}
