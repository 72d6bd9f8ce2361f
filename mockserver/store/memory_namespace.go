package store

import "context"

// Forget implements [Store].
func (m *Memory) Forget(_ context.Context, namespace string) error {
	if namespace == "" {
		return ErrNoNamespace
	}
	// A sweep that has paused must not go on in the objects that are dropped here.
	m.sweeping.Lock()
	defer m.sweeping.Unlock()
	m.mu.Lock()
	defer m.mu.Unlock()

	for _, e := range m.running {
		if NamespaceOf(e.Account) == namespace {
			m.end(e)
		}
	}
	for _, name := range m.namespaces[namespace] {
		m.dropAccount(name)
	}
	delete(m.namespaces, namespace)
	return nil
}

func (c *contents) dropAccount(name string) {
	a := c.accounts[name]
	for key := range a.keys {
		r, _ := c.results.get(key)
		c.drop(key, r)
	}
	for collection, objects := range a.collections {
		for id, o := range objects.all() {
			c.remove(objects, id, o)
		}
		c.size -= collectionOverhead + int64(len(collection))
	}
	c.size -= entryOverhead + int64(len(name))
	delete(c.accounts, name)
}
