package faults

import (
	"strconv"
	"strings"
	"sync"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/store"
)

// notes are what a fault remembers beside the store.
type notes[K comparable, V any] struct{ all sync.Map }

func (n *notes[K, V]) get(key K) (value V, found bool) {
	stored, found := n.all.Load(key)
	value, _ = stored.(V)
	return value, found
}

func (n *notes[K, V]) has(key K) bool {
	_, found := n.all.Load(key)
	return found
}

func (n *notes[K, V]) set(key K, value V) { n.all.Store(key, value) }

// add reports whether the key was new, and only then keeps the value.
func (n *notes[K, V]) add(key K, value V) bool {
	_, found := n.all.LoadOrStore(key, value)
	return !found
}

// slotOf returns the place of a keyed request's record.
func slotOf(s *seam.Steps, r *seam.Request) store.Key {
	return store.Key{Owner: s.Scope(r), Operation: r.Operation.ID, Value: r.Key}
}

// headerKey returns the key of a request that has not been read yet.
func headerKey(r *seam.Request) string {
	if r.Contract == nil {
		return ""
	}
	return strings.Trim(r.HTTP.Header.Get(r.Contract.Key.Name), `"`)
}

// forgetting returns a function that loses a record. No store can do that, so the key moves to a new place.
func forgetting(s *seam.Steps) (forget func(store.Key)) {
	var losses notes[store.Key, int]
	claiming(func(r *seam.Request, claim *store.Claim) {
		if lost, _ := losses.get(slotOf(s, r)); lost > 0 {
			claim.Key.Operation += "#" + strconv.Itoa(lost)
		}
	})(s)
	return func(slot store.Key) {
		lost, _ := losses.get(slot)
		losses.set(slot, lost+1)
	}
}

// sticking returns a function that leaves a key in progress for good.
func sticking(s *seam.Steps) (stick func(store.Key)) {
	var stuck notes[store.Key, bool]
	around(&s.Keyed, func(r *seam.Request, keyed seam.Step) *seam.Response {
		if stuck.has(slotOf(s, r)) {
			return refuse(s, r, seam.InProgress, r.Contract.InFlight.Refusal, stillRunning)
		}
		return keyed(r)
	})
	return func(slot store.Key) { stuck.set(slot, true) }
}

const stillRunning = "The first request with this key is still running. Send this one again later, with the same key."

// burning stores what the given steps refuse a new key with, as if it were the key's result.
func burning(s *seam.Steps, steps ...*seam.Step) {
	var refusals notes[string, *seam.Response]
	for _, step := range steps {
		around(step, func(r *seam.Request, step seam.Step) *seam.Response {
			refusal := step(r)
			if key := headerKey(r); refusal != nil && key != "" {
				refusals.add(key, clone(refusal))
			}
			return refusal
		})
	}
	around(&s.Keyed, func(r *seam.Request, keyed seam.Step) *seam.Response {
		refusals.add(r.Key, nil)
		if refusal, _ := refusals.get(r.Key); refusal != nil {
			return clone(refusal)
		}
		return keyed(r)
	})
}

func clone(response *seam.Response) *seam.Response {
	copied := *response
	copied.Header = response.Header.Clone()
	return &copied
}
