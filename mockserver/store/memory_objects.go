package store

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"
)

type object struct {
	body    []byte
	place   int64
	expires instant
}

// Object implements [Store].
func (m *Memory) Object(ctx context.Context, account, collection, id string) ([]byte, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.contents.Object(ctx, account, collection, id)
}

// Objects implements [Store].
func (m *Memory) Objects(ctx context.Context, account, collection string) ([][]byte, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.contents.Objects(ctx, account, collection)
}

func (c *contents) Object(_ context.Context, account, collection, id string) ([]byte, error) {
	if o, found := c.collection(account, collection).get(digestOf(id)); found && !o.expires.passed(c.now()) {
		return o.body, nil
	}
	if e := c.running[id]; c.alive(e, time.Now()) && e.Account == account {
		return nil, ErrRunning
	}
	return nil, ErrNotFound
}

func (c *contents) Objects(_ context.Context, account, collection string) ([][]byte, error) {
	var live []object
	now := c.now()
	for _, o := range c.collection(account, collection).all() {
		if !o.expires.passed(now) {
			live = append(live, o)
		}
	}
	slices.SortFunc(live, func(a, b object) int { return cmp.Compare(a.place, b.place) })
	bodies := make([][]byte, len(live))
	for i, o := range live {
		bodies[i] = o.body
	}
	return bodies, nil
}

func (c *contents) collection(account, name string) *table[object] {
	if a := c.accounts[account]; a != nil && a.collections[name] != nil {
		return a.collections[name]
	}
	return &table[object]{}
}

func (c *contents) put(owner *account, o Object, now time.Time) {
	objects, id := owner.collections[o.Collection], digestOf(o.ID)
	if objects == nil {
		if o.Body == nil {
			return
		}
		objects = &table[object]{}
		owner.collections[strings.Clone(o.Collection)] = objects
		c.size += collectionOverhead + int64(len(o.Collection))
	}
	old, replaces := objects.get(id)
	if replaces {
		c.remove(objects, id, old)
	}
	if o.Body == nil {
		return
	}

	c.created++
	stored := object{body: o.Body, place: c.created, expires: never}
	if replaces && !old.expires.passed(now) {
		stored.place = old.place
	}
	if o.TTL > 0 {
		stored.expires = instantOf(now.Add(o.TTL))
	}
	objects.add(id, stored)
	c.size += entryOverhead + int64(len(o.Body))
	c.nextExpiry = min(c.nextExpiry, stored.expires)
}

// collectionOverhead is about the size of the smallest table of objects.
const collectionOverhead = 768

func (c *contents) remove(objects *table[object], id digest, o object) {
	c.size -= entryOverhead + int64(len(o.body))
	objects.delete(id)
}
