package suite

import (
	"slices"

	"github.com/idemspec/idemspec/spec"
)

// drainRequests is how many requests in a row are sent to meet a rate limit. None of them executes.
const drainRequests = 12

// unpaced sends a call at once, whatever the target has asked, and does not repeat it.
func (t *trial) unpaced(c call) *exchange {
	t.hurried = true
	defer func() { t.hurried = false }()
	x := t.transmit(false, c)[0]
	if !x.answered() {
		t.unanswered(x)
	}
	return x
}

const limitedKey, limitedReplays = "limited key", "replays"

// atRateLimit meets the rate limit with invalid requests, and then tries a new key and replays.
var atRateLimit = &experiment{
	footprint: footprint{
		needs: []need{
			unless("--rate forbids meeting the rate limit", func(t *target) bool { return t.config.Rate == 0 }),
			needsInvalidRequest,
		},
		cost:    executions(errorTries),
		changes: (*target).invalidRequests,
	},
	run: func(t *trial) []episode {
		first, invalid := t.shared(forReplays), t.invalidRequests()[0].Request
		isLimited := func() bool {
			x := t.unpaced(t.fresh(invalid))
			if !x.refused() {
				t.skip("the target does not reject an invalid request, so its rate limit cannot be met without executions")
			}
			return t.limited(x)
		}
		drain := func() {
			for sent := 1; !isLimited(); sent++ {
				if sent == drainRequests {
					t.skip("no rate limit was met in %d quick requests", drainRequests)
				}
			}
		}
		// The limit may let up at any moment, so each of these has several tries.
		key, replays := episode{label: limitedKey}, episode{label: limitedReplays}
		for try := 0; try < errorTries && (key.first == nil || !t.limited(key.first)); try++ {
			drain()
			key.first = t.unpaced(t.fresh(t.sample))
		}
		// A replay shows that it passes the limit only between requests that do not.
		for try := 0; try < drainRequests && len(replays.others) < errorTries; try++ {
			drain()
			if x := t.unpaced(first.retry()); t.limited(x) || isLimited() {
				replays.others = append(replays.others, x)
			}
		}
		return []episode{key, replays}
	},
}

var failureRateLimitTakesNoKey = &check{
	id: "failure.rate-limit-takes-no-key", alone: always, uses: []*experiment{atRateLimit},
	run: func(t *trial) {
		e, _ := labelled(t.observe(atRateLimit), limitedKey)
		if !t.limited(e.first) {
			t.skip("the rate limit let up before a new key met it")
		}
		t.advisoryIf(!t.contract.Errors.RejectionsTakeNoKey)
		t.expectFree(e.first)
	},
}

var replayRateLimited = &check{
	id: "replay.rate-limited", alone: always, uses: []*experiment{atRateLimit},
	footprint: footprint{needs: []need{promised(func(c *spec.Contract) bool { return c.Replay.RateLimited })}},
	run: func(t *trial) {
		e, _ := labelled(t.observe(atRateLimit), limitedReplays)
		if slices.ContainsFunc(e.others, t.limited) {
			return
		}
		if len(e.others) < errorTries {
			t.skip("the rate limit let up before a replay met it")
		}
		t.Expect(e.others[0]).To(t.satisfy("429, as the requests before and after it got", t.limited))
	},
}
