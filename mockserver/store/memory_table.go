package store

import "iter"

// pageSize is how many values lie together. A table grows by pages, so that it never copies all that it has.
const pageSize = 512

// A table is a map whose values lie in the order in which they came. The garbage collector then follows their
// pointers through memory from one end to the other, which is several times as fast as in a map's random order.
// The zero table is empty.
type table[V any] struct {
	places map[digest]int32
	pages  [][]V
	free   []int32
}

func (t *table[V]) at(place int32) *V { return &t.pages[place/pageSize][place%pageSize] }

func (t *table[V]) get(key digest) (value V, found bool) {
	place, found := t.places[key]
	if found {
		value = *t.at(place)
	}
	return value, found
}

// add takes a key that the table does not have.
func (t *table[V]) add(key digest, value V) {
	if t.places == nil {
		t.places, t.pages = map[digest]int32{}, make([][]V, 1) // most tables stay far smaller than a page
	}
	if last := len(t.free) - 1; last >= 0 {
		place := t.free[last]
		t.free = t.free[:last]
		t.places[key], *t.at(place) = place, value
		return
	}
	place := int32(len(t.places))
	page := int(place / pageSize)
	if page == len(t.pages) {
		t.pages = append(t.pages, make([]V, 0, pageSize))
	}
	t.places[key] = place
	t.pages[page] = append(t.pages[page], value)
}

// delete takes a key that the table has.
func (t *table[V]) delete(key digest) {
	var none V
	place := t.places[key]
	*t.at(place) = none
	t.free = append(t.free, place)
	delete(t.places, key)
}

// all yields the entries in no order. As with a map, the table may change meanwhile.
func (t *table[V]) all() iter.Seq2[digest, V] {
	return func(yield func(digest, V) bool) {
		for key, place := range t.places {
			if !yield(key, *t.at(place)) {
				return
			}
		}
	}
}
