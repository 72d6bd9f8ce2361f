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
func (m *Memory) Object(_ context.Context, account, collection, id string) ([]byte, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if o, found := m.collection(account, collection).get(digestOf(id)); found && !o.expires.passed(m.now()) {
		return o.body, nil
	}
	if e := m.running[id]; m.alive(e, time.Now()) && e.Account == account {
		return nil, ErrRunning
	}
	return nil, ErrNotFound
}

// Objects implements [Store].
func (m *Memory) Objects(_ context.Context, account, collection string) ([][]byte, error) {
	objects := m.liveObjects(account, collection)
	slices.SortFunc(objects, func(a, b object) int { return cmp.Compare(a.place, b.place) })
	bodies := make([][]byte, len(objects))
	for i, o := range objects {
		bodies[i] = o.body
	}
	return bodies, nil
}

func (m *Memory) liveObjects(account, collection string) (live []object) {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := m.now()
	for _, o := range m.collection(account, collection).all {
		if !o.expires.passed(now) {
			live = append(live, o)
		}
	}
	return live
}

func (c *contents) collection(account, name string) *table[object] {
	if a := c.accounts[account]; a != nil {
		return a.collections[name]
	}
	return nil
}

func (c *contents) put(owner *account, o Object, now time.Time) {
	objects, id := owner.collections[o.Collection], digestOf(o.ID)
	old, replaces := objects.get(id)
	if replaces {
		c.remove(objects, id, old)
	}
	if o.Body == nil {
		return
	}
	if objects == nil {
		if owner.collections == nil {
			owner.collections = map[string]*table[object]{}
		}
		objects = &table[object]{}
		owner.collections[strings.Clone(o.Collection)] = objects
		c.size += collectionOverhead + int64(len(o.Collection))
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

// collectionOverhead is about the size of the smallest table of objects, and of the map that holds it.
const collectionOverhead = 768

func (c *contents) remove(objects *table[object], id digest, o object) {
	c.size -= entryOverhead + int64(len(o.body))
	objects.remove(id)
}
