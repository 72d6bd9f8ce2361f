package suite

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/payload"
)

var expiryChecks = []*check{
	expiryKept, expiryNotEvicted, expiryStartsAtCompletion, expiryEnds, expiryNotRefreshed, expiryAfterwards, expiryRace,
}

// expiryMargin is how far from the end of a retention a key is tried. It allows for clocks that count
// whole seconds, and for ones that drift.
func expiryMargin(ttl time.Duration) time.Duration { return max(ttl/100, min(ttl/4, time.Second)) }

func hasClock(t *target) bool { return t.given.Advance != nil }

// canWait reports whether a retention can pass within this run.
func (t *target) canWait() bool { return hasClock(t) || t.contract.Retention.TTL <= t.config.MaxWait }

var (
	needsTTL  = given("--ttl", func(t *target) bool { return t.contract.Retention.TTL > 0 })
	needsTime = unless("the retention is too long to wait out", (*target).canWait)
	needsEnd  = promised(func(c *spec.Contract) bool { return c.Retention.After != "" && !c.Retention.AtLeast })
)

// reach lets time pass until a moment on the target's clock.
func (t *trial) reach(moment time.Time) {
	wait := moment.Sub(t.now())
	if !hasClock(t.target) || wait <= 0 {
		t.sleep(wait)
		return
	}
	if err := t.given.Advance(t.ctx, wait); err != nil {
		t.proceed()
		t.undecided("the target's clock did not move: %v", err)
	}
	t.advanced.Add(int64(wait))
}

// ready returns when, on the target's clock, an execution was surely complete.
func (x *exchange) ready() time.Time { return x.Done.Add(x.advanced) }

// The episodes of a retention.
const (
	justBefore = "just before"
	justAfter  = "just after"
	afterRetry = "just after, for a key that was retried just before"
	raceAfter  = "a race just after"
)

// retention follows keys to just before the end of their time, and just after.
var retention = &experiment{
	footprint: footprint{
		needs: []need{needsTTL, given("--state, or a --ttl within --max-wait", func(t *target) bool { return t.canWait() || t.config.StateFile != "" })},
		cost:  executions(6),
		action: func(t *target) string {
			switch {
			case hasClock(t):
				return "move the target's clock past its retention"
			case t.canWait():
				return fmt.Sprintf("wait out the retention of %s", t.contract.Retention.TTL)
			}
			return "plant keys in " + t.config.StateFile + ", and try those that earlier runs planted"
		},
	},
	run: func(t *trial) []episode {
		t.requireIdentity()
		if !t.canWait() {
			return t.tendPlants()
		}
		ttl := t.contract.Retention.TTL
		ended, raced, kept := t.execute(t.sample), t.execute(t.sample), t.execute(t.sample)

		t.reach(kept.account.opened.Add(ttl - expiryMargin(ttl)*5/4))
		early := episode{label: justBefore, first: kept, last: t.tryOld(kept.retry())}
		if t.outlived(early.last) && t.relate(kept, early.last) != same {
			t.disturbed("the retry came too late to show whether the key was kept")
		}

		t.reach(kept.ready().Add(ttl + expiryMargin(ttl)))
		episodes := []episode{early, {label: justAfter, first: ended, last: t.tryExpired(ended)}}
		if t.contract.Retention.After != "" && t.relate(kept, early.last) == same {
			episodes = append(episodes, episode{label: afterRetry, first: kept, last: t.tryOld(kept.retry())})
		}
		return append(episodes, episode{label: raceAfter, first: raced, others: t.transmit(true, t.copies(raced.retry().anew())...)})
	},
}

// tryOld retries a key that may have expired.
func (t *trial) tryOld(c call) *exchange {
	return t.askUntil(c, func(x *exchange) bool { return x.refused() && !t.saysBusy(x) })
}

// tryExpired retries a key that may execute again, which its unique values must not prevent.
func (t *trial) tryExpired(first *exchange) *exchange {
	x := t.tryOld(first.retry())
	if x.refused() && t.sample.HasUniques() && t.contract.Retention.After == spec.ExpiredExecutes {
		return t.tryOld(first.retry().anew())
	}
	return x
}

// expiryCheck makes a check that judges the episodes of a retention with one label.
func expiryCheck(id, label string, needs []need, judge func(*trial, episode)) *check {
	return &check{
		id: id, footprint: footprint{needs: append([]need{needsTTL}, needs...)}, alone: hasClock, uses: []*experiment{retention},
		run: func(t *trial) {
			t.expiring = true
			episodes := t.observe(retention)
			if _, found := labelled(episodes, label); !found {
				if !t.canWait() {
					t.skip("no planted key is due for this yet: %s", strings.Join(t.notes, "; "))
				}
				t.blockedBy("expiry.kept")
			}
			for _, e := range episodes {
				if e.label == label {
					judge(t, e)
				}
			}
		},
	}
}

var (
	expiryKept = expiryCheck("expiry.kept", justBefore, nil, func(t *trial, e episode) {
		t.note("tried after %s of %s", roughly(e.last.age(e.last.Sent)), roughly(t.contract.Retention.TTL))
		t.Expect(e.last).To(t.beReplayOf(e.first))
	})
	expiryEnds = expiryCheck("expiry.ends", justAfter, []need{needsEnd}, func(t *trial, e episode) {
		t.Expect(e.last).To(t.notShare(e.first, "no replay after "+roughly(e.last.age(e.last.Sent))))
	})
	expiryNotRefreshed = expiryCheck("expiry.not-refreshed", afterRetry, []need{needsEnd}, func(t *trial, e episode) {
		t.Expect(e.last).To(t.notShare(e.first, "no replay after "+roughly(e.last.age(e.last.Sent))))
	})
	expiryAfterwards = expiryCheck("expiry.afterwards", justAfter,
		[]need{promised(func(c *spec.Contract) bool { return c.Retention.After != "" })}, (*trial).expectExpired)
	expiryRace = expiryCheck("expiry.race", raceAfter, []need{needsTime}, func(t *trial, e episode) {
		if !t.wasRace(e) {
			t.undecided(noRace)
		}
		anew := slices.DeleteFunc(slices.Clone(e.others), func(x *exchange) bool { return t.relate(e.first, x) == same })
		t.Expect(episode{others: anew}).To(t.executeOnce())
	})
)

func (t *trial) expectExpired(e episode) {
	rules := t.contract.Retention
	switch {
	case t.relate(e.first, e.last) == same && rules.AtLeast:
		t.skip("the key is still kept, as it may be")
	case t.relate(e.first, e.last) == same:
		t.blockedBy("expiry.ends")
	case rules.After == spec.ExpiredExecutes:
		t.Expect(e.last).To(t.satisfy("a new execution", (*exchange).succeeded))
	default:
		t.Expect(e.last).To(t.satisfy("a refusal, and no new execution", (*exchange).refused))
		t.expectAnswer(e.last, rules.Refusal, "retention.refusal")
	}
}

func roughly(duration time.Duration) string {
	if duration < time.Minute {
		return duration.Round(time.Second / 10).String()
	}
	return strings.TrimSuffix(strings.Replace(duration.Round(time.Minute).String(), "h0m", "h", 1), "0s")
}

var expiryStartsAtCompletion = &check{
	id: "expiry.starts-at-completion", alone: hasClock,
	footprint: footprint{
		needs: []need{
			promised(func(c *spec.Contract) bool { return c.Retention.From == spec.FromCompletion }), needsTTL,
			needsTime,
		},
		cost: executions(1), timed: true,
	},
	run: func(t *trial) {
		t.requireIdentity()
		t.expiring = true
		request, ttl := t.lengthy(), t.contract.Retention.TTL
		if t.timing.work < 2*plainWork {
			t.skip(tooFast)
		}
		// The retry falls after the end as counted from the request, and before it as counted from the
		// result. A busy machine can miss that window, so a refusal is believed only when it repeats.
		var first, retry *exchange
		for range errorTries {
			var window time.Duration
			first, window = t.executeAtLength(request)
			t.reach(first.account.opened.Add(ttl + window/3))
			if retry = t.tryOld(first.retry()); t.relate(first, retry) == same {
				return
			}
			if retry.age(retry.Sent) > ttl+window*2/3 {
				t.disturbed("the retry came too late to show when the retention starts")
			}
		}
		t.Expect(retry).To(t.beReplayOf(first))
	},
}

// executeAtLength executes a slow request, and says how long that took on the target's clock. If that clock
// can be moved, hours pass in the middle of the work.
func (t *trial) executeAtLength(request *payload.Request) (*exchange, time.Duration) {
	if !hasClock(t.target) {
		return t.execute(request), t.timing.work
	}
	hours := t.contract.Retention.TTL / 4
	var moved time.Time
	first := t.sideBySide(2, func(t *trial, i int) episode {
		if i == 0 {
			return episode{first: t.execute(request)}
		}
		t.sleep(t.timing.work / 3)
		t.reach(t.now().Add(hours))
		moved = time.Now()
		return episode{}
	})[0].first
	if opener := t.ledger.opener(first.account); opener.advanced == time.Duration(t.advanced.Load()) || moved.After(first.FirstByte) {
		t.disturbed("the clock was not moved while the work went on")
	}
	return first, hours
}

// evictionKeys is how many other keys must have been used before an old one is tried.
const evictionKeys = 40

func (t *target) hasShortRetention() bool {
	return t.contract.Retention.TTL > 0 && t.contract.Retention.TTL < time.Minute
}

var expiryNotEvicted = &check{
	id: "expiry.not-evicted", alone: always,
	footprint: footprint{cost: func(t *target) int {
		if t.hasShortRetention() {
			return evictionKeys // the run's own keys will have expired
		}
		return 0
	}},
	run: func(t *trial) {
		t.requireIdentity()
		first, since := t.ledger.leastRecent(func(x *exchange) bool { return x.succeeded() && len(x.key) == t.keys.usual && !t.isAging(x) })
		const tooShort = "the retention is too short to tell eviction from expiry"
		if t.hasShortRetention() && (t.pacer.Paced() || t.timing.whole*evictionKeys/raceWidth > t.contract.Retention.TTL/2) {
			t.skip(tooShort)
		}
		if first == nil {
			first, since = t.execute(t.sample), 0
		}
		for ; since < evictionKeys; since += min(raceWidth, evictionKeys-since) {
			t.sideBySide(min(raceWidth, evictionKeys-since), func(t *trial, _ int) episode { return episode{first: t.execute(t.sample)} })
		}
		t.note("after %d other keys", since)
		// A cache drops what it has not been asked for in the longest time, or else what came first.
		for _, old := range []*exchange{first, t.shared(forReplays)} {
			t.exchanges = append(t.exchanges, old)
			x := t.ask(old.retry())
			if t.outlived(x) {
				t.skip(tooShort)
			}
			t.Expect(x).To(t.beReplayOf(old))
		}
	},
}
