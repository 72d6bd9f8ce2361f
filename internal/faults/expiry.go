package faults

import (
	"context"
	"sync"
	"time"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/store"
	"github.com/idemspec/idemspec/spec"
)

const (
	cacheSize = 32
	// overstay is added to the retention of a record that is to outlast it.
	overstay = 10 * 365 * 24 * time.Hour
)

var expiryFaults = []Fault{
	{
		Name: "expires-early", Check: "expiry.kept", API: shotly,
		Symptom: "A key is forgotten half-way through its retention.",
		Cause:   "The store's time to live is not the documented one.",
		Cure:    "Take both from one setting.",
		Seed:    obeying(func(c *spec.Contract) { c.Retention.TTL /= 2 }),
	},
	{
		Name: "expires-hour-early", Check: "expiry.kept", API: shotly,
		Symptom: "A key is forgotten after 23 of its 24 hours.",
		Cause:   "The expiry is written in one time zone and read in another.",
		Cure:    "Use one clock, the store's.",
		Seed:    obeying(func(c *spec.Contract) { c.Retention.TTL -= c.Retention.TTL / 24 }),
	},
	{
		Name: "evicted", Check: "expiry.not-evicted", API: orders,
		Symptom: "A key is forgotten once 32 other keys have been used.",
		Cause:   "Records live in a bounded cache.",
		Cure:    "Use a store that refuses new keys when it is full.",
		Seed:    evicted,
	},
	{
		Name: "counted-from-start", Check: "expiry.starts-at-completion", API: pdfapi,
		Symptom: "The result of slow work is kept for less than the promised time.",
		Cause:   "The expiry is set with the claim.",
		Cure:    "Set it again with the result.",
		Seed: both(workingFor(300*time.Millisecond), obeying(func(c *spec.Contract) {
			c.Retention.From = spec.FromRequest
		})),
	},
	{
		Name: "never-expires", Check: "expiry.ends", API: pdfapi,
		Symptom: "A result is replayed after its retention.",
		Cause:   "Expiry is left to a background job, which does not run.",
		Cure:    "Check the time on each lookup.",
		Seed:    overstaying,
	},
	{
		Name: "refreshed-on-replay", Check: "expiry.not-refreshed", API: pdfapi,
		Symptom: "Each replay starts the retention anew.",
		Cause:   "The cache renews an entry when it is read.",
		Cure:    "Keep the first expiry.",
		Seed:    both(overstaying, refreshing),
	},
	{
		Name: "reruns-after-expiry", Check: "expiry.afterwards", API: pdfapi,
		Symptom: "An expired key executes and is billed again, where 410 is promised.",
		Cause:   "The clean-up deletes the whole record.",
		Cure:    "Delete the result, and keep the key.",
		Seed:    obeying(func(c *spec.Contract) { c.Retention.After = spec.ExpiredExecutes }),
	},
	{
		Name: "expired-race", Check: "expiry.race", API: shotly,
		Symptom: "A burst on an expired key executes more than once.",
		Cause:   "The expired record is found, deleted and replaced in separate steps.",
		Cure:    "Replace it in one atomic step.",
		Seed:    expiredRace,
	},
}

func evicted(s *seam.Steps) {
	var (
		mu     sync.Mutex
		cached []store.Key
	)
	forget := forgetting(s)
	after(s, seam.Executed, func(r *seam.Request, _ *seam.Response) {
		mu.Lock()
		defer mu.Unlock()
		if cached = append(cached, slotOf(s, r)); len(cached) > cacheSize {
			forget(cached[0])
			cached = cached[1:]
		}
	})
}

// overstaying keeps each record past its time, and still tells clients the promised one.
var overstaying = both(
	claiming(func(_ *seam.Request, claim *store.Claim) { claim.Retention.TTL += overstay }),
	editingReplayedRecord(func(_ *seam.Steps, _ *seam.Request, record *store.Record) {
		record.Expires = record.Expires.Add(-overstay)
	}),
)

// refreshing ends a record that overstays once nobody has asked for it for a whole retention.
func refreshing(s *seam.Steps) {
	var refreshed notes[string, time.Time]
	records := s.Store
	onHeldKey(s, func(ctx context.Context, claim store.Claim, held store.Record) (store.Record, error) {
		now, err := records.Now(ctx)
		if err != nil || held.State != store.Complete {
			return held, err
		}
		expires, wasRefreshed := refreshed.get(held.Execution)
		if !wasRefreshed {
			expires = held.Expires.Add(-overstay)
		}
		switch {
		case now.Before(expires):
			refreshed.set(held.Execution, now.Add(claim.Retention.TTL-overstay))
		case claim.Retention.Refuse:
			held.State = store.Expired
		default:
			claim.Key.Operation += "+"
			return s.Store.Claim(ctx, claim)
		}
		return held, nil
	})
}

func expiredRace(s *seam.Steps) {
	var (
		latest   notes[store.Key, store.Record]
		replaced notes[string, bool]
	)
	presenting(func(r *seam.Request, record store.Record, response *seam.Response) {
		if response.Outcome == seam.Executed {
			latest.set(slotOf(s, r), store.Record{Execution: record.Execution, Expires: record.Expires})
		}
	})(s)
	around(&s.Keyed, func(r *seam.Request, keyed seam.Step) *seam.Response {
		old, known := latest.get(slotOf(s, r))
		now, err := s.Store.Now(r.Context)
		if err != nil || !known || now.Before(old.Expires) || r.Contract.Retention.After == spec.ExpiredRefused {
			return keyed(r)
		}
		time.Sleep(roundTrips)
		if !replaced.add(old.Execution, true) {
			return s.Unkeyed(r)
		}
		return keyed(r)
	})
}
