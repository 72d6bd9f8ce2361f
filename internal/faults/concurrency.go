package faults

import (
	"fmt"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/store"
	"github.com/idemspec/idemspec/spec"
)

const (
	// roundTrip is how long one call to a nearby database takes, and roundTrips a transaction of several.
	roundTrip  = time.Millisecond
	roundTrips = 10 * time.Millisecond

	lockTime = 150 * time.Millisecond
	saveTime = 100 * time.Millisecond
)

var concurrencyFaults = []Fault{
	{
		Name: "check-then-act", Check: "concurrency.executes-once", API: orders,
		Symptom: "Requests that arrive within a millisecond of each other all execute.",
		Cause:   "The key is looked up, and then stored.",
		Cure:    "Claim it in one atomic step, such as an insert under a unique index.",
		Seed: func(s *seam.Steps) {
			lookingFirst(s, roundTrip, s.Unkeyed)
		},
	},
	{
		Name: "claim-at-end", Check: "concurrency.whole-execution", API: orders,
		Symptom: "A duplicate that arrives during the work executes too.",
		Cause:   "The key is stored with the result, and not before.",
		Cure:    "Claim the key before the work.",
		Seed: both(slowly, func(s *seam.Steps) {
			overlooking(s, func(_ store.Claim, held store.Record, _ time.Time) bool { return held.State == store.Running })
		}),
	},
	{
		Name: "short-lock", Check: "concurrency.whole-execution", API: orders,
		Symptom: "A duplicate that arrives late in the work executes too.",
		Cause:   "The lock expires before the work ends.",
		Cure:    "Renew the lease while the work goes on.",
		Seed: both(workingFor(2*lockTime), func(s *seam.Steps) {
			overlooking(s, func(_ store.Claim, held store.Record, now time.Time) bool {
				return held.State == store.Running && now.Sub(held.Started) > lockTime
			})
		}),
	},
	{
		Name: "answer-before-save", Check: "concurrency.first-byte", API: orders,
		Symptom: "A retry that is sent as soon as the answer starts executes again.",
		Cause:   "The answer is sent and the lock freed, and then the result is saved.",
		Cure:    "Save first.",
		Seed:    both(slowly, answerBeforeSave),
	},
	{
		Name: "merged-in-flight", Check: "concurrency.distinct-keys", API: orders,
		Symptom: "Equal requests that overlap get one result, though their keys differ.",
		Cause:   "Requests in flight are merged by their caller and their content.",
		Cure:    "Merge them by the key alone.",
		Seed:    both(slowly, mergedInFlight),
	},
	{
		Name: "last-writer-wins", Check: "concurrency.different-requests", API: orders,
		Symptom: "Two different requests with one key both succeed, if they overlap.",
		Cause:   "The lock is named after the key and the body.",
		Cure:    "Lock the key, and store the fingerprint with the claim.",
		Seed: both(slowly, func(s *seam.Steps) {
			overlooking(s, func(claim store.Claim, held store.Record, _ time.Time) bool {
				return held.State == store.Running && held.Fingerprint != claim.Fingerprint
			})
		}),
	},
	{
		Name: "loser-5xx", Check: "concurrency.no-server-error", API: orders,
		Symptom: "Some requests of a burst get 500.",
		Cause:   "The violation of the unique index is not caught.",
		Cure:    "Answer it as any duplicate in flight.",
		Seed: func(s *seam.Steps) {
			lookingFirst(s, roundTrips, func(r *seam.Request) *seam.Response {
				return s.Refuse(r, serverError, "A duplicate key violates a unique constraint.")
			})
		},
	},
	{
		Name: "busy-stored", Check: "concurrency.settles", API: orders,
		Symptom: "After a duplicate was told to come back, the key is in progress for good.",
		Cause:   "The layer stores every answer, its own refusal too.",
		Cure:    "Store only what the execution returned.",
		Seed:    both(slowly, busyStored),
	},
	{
		Name: "busy-as-conflict", Check: "concurrency.in-flight-answer", API: orders,
		Symptom: "A duplicate in flight gets the conflict's code, so its client gives up.",
		Cause:   "One error serves both cases.",
		Cure:    "Give \"in progress\" its own.",
		Seed: both(slowly, obeying(func(c *spec.Contract) {
			c.InFlight.Duplicate, c.InFlight.Refusal = spec.DuplicateRefused, c.Conflict
		})),
	},
	{
		Name: "never-waits", Check: "concurrency.in-flight-answer", API: shotly,
		Symptom: "A duplicate in flight is refused, where it should wait.",
		Cause:   "The lock is only tried.",
		Cure:    "Wait for the first request, and then replay it.",
		Seed:    both(slowly, obeying(func(c *spec.Contract) { c.InFlight.Duplicate = spec.DuplicateRefused })),
	},
	{
		Name: "no-retry-after", Check: "concurrency.retry-after", API: pdfapi,
		Symptom: "A refused duplicate lacks the promised `Retry-After`.",
		Cause:   "The error handler drops the headers of an error.",
		Cure:    "Send them.",
		Seed:    both(slowly, obeying(func(c *spec.Contract) { c.InFlight.Refusal.RetryAfter = 0 })),
	},
}

// lookingFirst looks for a key, and records it after a gap. The loser step gets those who came within the gap.
func lookingFirst(s *seam.Steps, gap time.Duration, loser seam.Step) {
	var recorded notes[store.Key, bool]
	around(&s.Keyed, func(r *seam.Request, keyed seam.Step) *seam.Response {
		if slot := slotOf(s, r); !recorded.has(slot) {
			time.Sleep(gap)
			if !recorded.add(slot, true) {
				return loser(r)
			}
		}
		return keyed(r)
	})
}

func busyStored(s *seam.Steps) {
	var stored notes[store.Key, *seam.Response]
	around(&s.Keyed, func(r *seam.Request, keyed seam.Step) *seam.Response {
		if busy, found := stored.get(slotOf(s, r)); found {
			return clone(busy)
		}
		response := keyed(r)
		if response.Outcome == seam.InProgress || response.Outcome == seam.Pending {
			stored.add(slotOf(s, r), clone(response))
		}
		return response
	})
}

func answerBeforeSave(s *seam.Steps) {
	var answered notes[string, time.Time]
	presenting(func(_ *seam.Request, record store.Record, _ *seam.Response) {
		answered.add(record.Execution, time.Now())
	})(s)
	overlooking(s, func(_ store.Claim, held store.Record, _ time.Time) bool {
		at, _ := answered.get(held.Execution)
		return time.Since(at) < saveTime
	})
}

func mergedInFlight(s *seam.Steps) {
	var flights singleflight.Group
	around(&s.Keyed, func(r *seam.Request, keyed seam.Step) *seam.Response {
		shared, _, _ := flights.Do(fmt.Sprint(s.Scope(r), s.Fingerprint(r)), func() (any, error) { return keyed(r), nil })
		return clone(shared.(*seam.Response))
	})
}
