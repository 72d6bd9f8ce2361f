package store

// pageSize keeps a table from ever copying all its values to grow.
const pageSize = 4096

// A table is a map from digests that the garbage collector gets through several times faster: its index
// holds no pointers, and its values lie in the order of their allocation, not of their hashes.
// The zero table is empty, and a nil one can be read.
type table[V any] struct {
	index map[digest]uint32
	pages [][]V
	free  []uint32
}

func (t *table[V]) at(slot uint32) *V { return &t.pages[slot/pageSize][slot%pageSize] }

func (t *table[V]) get(key digest) (value V, found bool) {
	if t == nil {
		return value, false
	}
	slot, found := t.index[key]
	if !found {
		return value, false
	}
	return *t.at(slot), true
}

// add takes a key that is not in the table.
func (t *table[V]) add(key digest, value V) {
	if t.index == nil {
		t.index = map[digest]uint32{}
	}
	if last := len(t.free) - 1; last >= 0 {
		t.index[key], *t.at(t.free[last]) = t.free[last], value
		t.free = t.free[:last]
		return
	}
	slot := uint32(len(t.index))
	if slot%pageSize == 0 {
		t.pages = append(t.pages, nil)
	}
	t.index[key], t.pages[slot/pageSize] = slot, append(t.pages[slot/pageSize], value)
}

// remove takes a key that is in the table.
func (t *table[V]) remove(key digest) {
	var none V
	slot := t.index[key]
	*t.at(slot), t.free = none, append(t.free, slot)
	delete(t.index, key)
}

// all allows changes to the table between its steps, as a range over a map does.
func (t *table[V]) all(yield func(digest, V) bool) {
	if t == nil {
		return
	}
	for key, slot := range t.index {
		if !yield(key, *t.at(slot)) {
			return
		}
	}
}
