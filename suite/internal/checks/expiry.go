package checks

import (
	"slices"
	"time"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/client"
	"github.com/idemspec/idemspec/suite/internal/history"
	. "github.com/idemspec/idemspec/suite/internal/match"
	"github.com/idemspec/idemspec/suite/internal/payload"
	"github.com/idemspec/idemspec/suite/internal/trial"
)

var expiryChecks = []*Check{
	expiryKept, expiryNotEvicted, expiryStartsAtCompletion, expiryEnds, expiryNotRefreshed, expiryAfterwards, expiryRace,
}

// canWait reports whether a retention can pass within this run. One that is not known is taken to be long.
func canWait(t *Target) bool {
	ttl := t.Contract.Retention.TTL
	return t.HasClock() || ttl > 0 && ttl <= t.Config.MaxWait
}

const tooLongToWait = "only a retention within --max-wait is waited out; needs "

var (
	needsTTL  = given("--ttl", func(t *Target) bool { return t.Contract.Retention.TTL > 0 })
	needsTime = unless(tooLongToWait+"--clock", "--clock", canWait)
	needsEnd  = promised("retention.after", func(c *spec.Contract) bool { return c.Retention.After != "" })
	endIsSet  = unless("keys may be kept longer than their retention", "", func(t *Target) bool {
		return !t.Contract.Retention.AtLeast
	})
)

var expiryKept = &Check{
	ID: "expiry.kept", Main: true, Turn: trial.AfterAll, TurnIf: (*Target).HasClock, TestsExpiry: true,
	Plan: Plan{Uses: uses(retention)},
	Explains: []trial.Explanation{
		{Of: []string{"*"}, Showing: history.ForgotKey, Rank: 4},
		explains(history.AnySymptom, "expiry.starts-at-completion"),
	},
	Run: func(t *T) {
		r := retention.Result(t)
		for _, key := range slices.Concat(r.young, r.nearEnd) {
			t.Note("tried after %s of %s", key.age(), history.Roughly(t.Contract.Retention.TTL))
			t.Expect(key.retry).To(BeReplayOf(key.first))
		}
		r.require(t, r.nearEnd)
	},
}

func expectNoReplay(t *T, keys []agedKey) {
	for _, key := range keys {
		t.Expect(key.retry).To(NotShare(key.first, "no replay after "+key.age()))
	}
}

var expiryEnds = &Check{
	ID: "expiry.ends", Turn: trial.AfterAll, TurnIf: (*Target).HasClock, TestsExpiry: true,
	Plan:     Plan{Needs: needs(endIsSet, needsTTL, needsEnd), Uses: uses(retention)},
	Explains: []trial.Explanation{explains(history.AnySymptom, "expiry.not-refreshed", "expiry.afterwards")},
	Run: func(t *T) {
		r := retention.Result(t)
		expectNoReplay(t, r.require(t, r.expired))
	},
}

var expiryNotRefreshed = &Check{
	ID: "expiry.not-refreshed", Turn: trial.AfterAll, TurnIf: (*Target).HasClock, TestsExpiry: true,
	Plan: Plan{Needs: needs(endIsSet, needsTTL, needsEnd), Uses: uses(retention)},
	Run: func(t *T) {
		r := retention.Result(t)
		expectNoReplay(t, r.require(t, r.expiredAfterRetry))
	},
}

var expiryAfterwards = &Check{
	ID: "expiry.afterwards", Turn: trial.AfterAll, TurnIf: (*Target).HasClock, TestsExpiry: true,
	Plan:     Plan{Needs: needs(needsTTL, needsEnd), Uses: uses(retention)},
	Explains: []trial.Explanation{explains(history.AnySymptom, "expiry.race")},
	Run: func(t *T) {
		r, rules := retention.Result(t), t.Contract.Retention
		for _, key := range r.require(t, r.expired) {
			switch isKept := key.first.SameExecution(key.retry); {
			case isKept && rules.AtLeast:
				t.Skip("the key is still kept, as it may be")
			case isKept:
				t.BlockedBy("expiry.ends")
			case rules.After == spec.ExpiredExecutes:
				t.Expect(key.retry).To(Execute("a new execution"))
			default:
				t.Expect(key.retry).To(Satisfy("a refusal, and no new execution", (*Exchange).Refused))
				expectAnswer(t, key.retry, rules.Refusal, "retention.refusal")
			}
		}
	},
}

var expiryRace = &Check{
	ID: "expiry.race", Turn: trial.AfterAll, TurnIf: (*Target).HasClock, TestsExpiry: true, ShowsRace: true,
	Plan: Plan{Needs: needs(needsTTL, needsTime), Uses: uses(retention), Sends: sends(spec.SimultaneousDuplicates)},
	Run: func(t *T) {
		r := retention.Result(t)
		if !history.Overlapped(r.racers) {
			t.Undecided(noRace)
		}
		t.Expect(slices.DeleteFunc(slices.Clone(r.racers), r.raced.SameExecution)).To(ExecuteOnce())
	},
}

var expiryStartsAtCompletion = &Check{
	ID: "expiry.starts-at-completion", Turn: trial.AfterAll, TurnIf: (*Target).HasClock, TestsExpiry: true,
	Plan: Plan{
		Needs: needs(
			promised("retention.from", func(c *spec.Contract) bool { return c.Retention.From == spec.FromCompletion }),
			needsTTL, needsTime,
		),
		Executions: executions(1), Timed: true,
	},
	Run: func(t *T) {
		t.RequireIdentity()
		request, ttl := lengthy(t), t.Contract.Retention.TTL
		if t.Timing().Work < 2*plainWork {
			skipTooFast(t)
		}
		// The retry falls after the end as counted from the request, and before it as counted from the
		// result. A busy machine can miss that window, so a refusal is believed only when it repeats.
		for try := 1; ; try++ {
			first, window := executeAtLength(t, request)
			t.AdvanceTo(first.KeyFirstSent.Add(ttl + window/3))
			retry := retryOld(t, first.Call)
			if !first.SameExecution(retry) && retry.KeyAge(retry.Sent) > ttl+window*2/3 {
				t.TryLater("the retry came too late to show when the retention starts")
			}
			if first.SameExecution(retry) || try == client.Tries {
				t.Expect(retry).To(BeReplayOf(first))
				return
			}
		}
	},
}

// executeAtLength executes a slow request, and says how long that took on the target's clock. If that clock can be
// moved, hours pass in the middle of the work.
func executeAtLength(t *T, request *payload.Request) (*Exchange, time.Duration) {
	if !t.HasClock() {
		return t.Execute(request), t.Timing().Work
	}
	call := t.SetUp(t.NewCall(request))
	hours, shiftBefore := t.Contract.Retention.TTL/4, time.Until(t.Now())
	var moved time.Time
	first := trial.SideBySide(t, 2, func(t *T, i int) *Exchange {
		if i == 0 {
			return t.ExecuteCall(call)
		}
		t.Sleep(t.Timing().Work / 3)
		t.AdvanceTo(t.Now().Add(hours))
		moved = time.Now()
		return nil
	})[0]
	if first.Opener.ClockShift > shiftBefore+hours/2 || moved.After(first.FirstByte) {
		t.TryLater("the clock was not moved while the work went on")
	}
	return first, hours
}

// evictionKeys is how many other keys must have been used before an old one is tried.
const evictionKeys = 40

func hasShortRetention(t *Target) bool {
	return t.Contract.Retention.TTL > 0 && t.Contract.Retention.TTL < time.Minute
}

var expiryNotEvicted = &Check{
	ID: "expiry.not-evicted", Turn: trial.BeforeKeysAge,
	Plan: Plan{
		// Some executions are no step toward eviction: the first ones, those without a key, and another tenant's.
		FillsRunTo: evictionKeys + 16,
		Executions: func(t *Target) int {
			if hasShortRetention(t) {
				return evictionKeys + 1 // the run's other keys will have expired
			}
			return 0
		},
	},
	Explains: []trial.Explanation{{Of: []string{"*"}, Showing: history.ForgotKey, Rank: 3}},
	Run: func(t *T) {
		t.RequireIdentity()
		const tooShort = "the retention is too short to tell eviction from expiry"
		filling := t.Timing().Whole * evictionKeys / client.UsualWidth
		if hasShortRetention(t.Target) && (t.Paced() || filling > t.Contract.Retention.TTL/2) {
			t.CannotTest(tooShort)
		}
		// A cache drops what came first, or what it has not been asked for in the longest time. This key is both.
		oldest, _ := firstAndReplay(t)
		if t.IsAging(oldest) {
			oldest = t.Execute(t.Sample)
		}
		for missing := evictionKeys - t.KeysSince(oldest); missing > 0; missing -= client.UsualWidth {
			trial.SideBySide(t, min(missing, client.UsualWidth), func(t *T, _ int) *Exchange { return t.Execute(t.Sample) })
		}
		t.Note("after %d other keys", t.KeysSince(oldest))
		retry := t.Send(oldest.Retry())
		if retry.KeyExpired() {
			t.CannotTest(tooShort)
		}
		t.Expect(retry).To(BeReplayOf(oldest))
	},
}
