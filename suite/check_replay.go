package suite

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/idemspec/idemspec/suite/internal/witness"
)

var replayChecks = []*check{
	replayExecutesOnce, replayAnswered, replayNoHiddenEffect, replayBody, replayVolatileFields, replayStatus,
	replayLocation, replayMediaType, replayHeaders, replayCookies, replayEncoding, replayLarge,
	replayMarker, replayEcho, replayNamesExecution, replayFrozenHeaders, replayExpiresHeader, replayRateLimited,
}

var replayExecutesOnce = &check{
	id: "replay.executes-once", quick: true,
	run: func(t *trial) {
		b := &t.baseline
		t.exchanges = b.exchanges
		if b.merged != "" {
			t.blockedBy("key.distinct")
		}
		t.Expect(episode{first: b.first, others: b.retries}).To(matcher[episode]{t, "1 execution", func(e episode) *breach {
			if t.relate(e.first, e.others[0]) != different {
				return nil
			}
			if n := len(t.distinct(e.all())); n > len(e.others) {
				return saw(e.others[0], executedAgain, "%d, one for each request: the key in the %s %s is ignored", n, t.contract.Key.In, t.contract.Key.Name)
			}
			return saw(e.others[0], executedAgain, "a second execution: %s after %s", e.others[0].marks, e.first.marks)
		}})
		if len(t.witness) == 0 {
			t.Expect(b.effect).To(t.haveNoExcess())
		}
		if first, replay := t.replayPair(); len(t.witness) > 0 && t.relate(first, replay) != same {
			t.blockedBy(t.keeperOfIdentity())
		}
	},
}

var replayAnswered = &check{
	id: "replay.answered", quick: true,
	run: func(t *trial) {
		t.exchanges = t.baseline.exchanges
		for _, retry := range t.baseline.retries {
			t.Expect(retry).To(t.beResult())
		}
		t.replayPair()
	},
}

// laterRetries repeats a complete key, one after another and then several at once.
var laterRetries = &experiment{
	counted: true,
	run: func(t *trial) []episode {
		first := t.shared(forReplays)
		return []episode{{first: first, others: append(t.transmit(true, t.copies(first.retry())[:pacedRaceWidth]...), t.ask(first.retry()))}}
	},
}

var replayNoHiddenEffect = &check{
	id: "replay.no-hidden-effect", quick: true,
	footprint: footprint{needs: []need{needsCounter}},
	uses:      []*experiment{laterRetries},
	run: func(t *trial) {
		t.replayPair()
		t.rely(cmp.Or(t.baseline.effect, effect{doubt: t.gauge.doubt}))
		t.observe(laterRetries)
		t.rely(t.effectOf(laterRetries))
	},
}

// expectNoDifferences holds a replay's body to the first's, in the differences of some weights.
func (t *trial) expectNoDifferences(first, replay *exchange, weights ...witness.Weight) {
	if first.accepted() != replay.accepted() {
		return // the work has ended in between
	}
	t.Expect(replay).To(t.showing("the first answer's body", func(*exchange) string {
		var found []string
		for _, difference := range witness.Differences(first.Response, replay.Response, t.baseline.second.Response) {
			if slices.Contains(weights, difference.Weight) {
				found = append(found, difference.Text)
			}
		}
		return list(found)
	}))
}

// showsCurrentState reports whether a replay may show how things are now. A 202 always may.
func (t *trial) showsCurrentState(first *exchange) bool {
	return t.contract.Replay.CurrentState || first.accepted()
}

func (t *trial) expectSameBody(first, replay *exchange) {
	if t.showsCurrentState(first) {
		t.expectNoDifferences(first, replay, witness.Lost)
		return
	}
	t.expectNoDifferences(first, replay, witness.Lost, witness.Changed)
}

var replayBody = &check{
	id: "replay.body", quick: true,
	run: func(t *trial) { t.expectSameBody(t.replayPair()) },
}

var replayVolatileFields = &check{
	id: "replay.volatile-fields", quick: true,
	run: func(t *trial) {
		first, replay := t.replayPair()
		if t.showsCurrentState(first) {
			t.skip("a replay may show the current state")
		}
		t.expectNoDifferences(first, replay, witness.Volatile, witness.Progress)
	},
}

var replayStatus = &check{
	id: "replay.status", quick: true,
	run: func(t *trial) {
		first, replay := t.replayPair()
		expected := cmp.Or(t.contract.Replay.Status, first.Status)
		t.Expect(replay).To(t.satisfy("status "+strconv.Itoa(expected), func(x *exchange) bool { return x.Status == expected }))
	},
}

var replayLocation = &check{
	id: "replay.location", quick: true,
	run: func(t *trial) {
		first, replay := t.replayPair()
		if first.Header.Get("Location") == "" {
			t.skip("the answer has no Location")
		}
		t.Expect(replay).To(t.haveHeader("Location", first.Header.Get("Location")))
	},
}

var replayMediaType = &check{
	id: "replay.media-type", quick: true,
	run: func(t *trial) {
		first, replay := t.replayPair()
		if first.MediaType() == "" || first.Size == 0 {
			t.skip("the answer has no media type")
		}
		t.Expect(replay).To(t.showing(first.MediaType(), func(x *exchange) string {
			if x.MediaType() == first.MediaType() {
				return ""
			}
			return headerLine("Content-Type", x.Header.Get("Content-Type"))
		}))
	},
}

// resultHeaders describe the result itself, so a client that needs the first's needs the replay's.
var resultHeaders = []string{"Content-Disposition", "Content-Language", "Content-Location", "Etag", "Last-Modified", "Link"}

var replayHeaders = &check{
	id: "replay.headers", quick: true,
	run: func(t *trial) {
		first, replay := t.replayPair()
		for _, name := range slices.Sorted(maps.Keys(first.Header)) {
			t.inCase(name, func() {
				t.Expect(replay).To(t.showing(headerLine(name, first.Header.Get(name)), func(x *exchange) string {
					switch lines := x.Header[name]; {
					case len(lines) == 0 && slices.Contains(resultHeaders, name):
						return "no " + name
					case len(lines) > len(first.Header[name]) && name != "Set-Cookie":
						return fmt.Sprintf("%d lines: %q", len(lines), lines)
					}
					return ""
				}))
			})
		}
	},
}

var replayCookies = &check{
	id: "replay.cookies", quick: true, glances: []*experiment{conflicts},
	run: func(t *trial) {
		first, replay := t.replayPair()
		if len(first.Header["Set-Cookie"]) == 0 {
			t.skip("the answer sets no cookie")
		}
		// A cookie that every answer sets, such as a load balancer's, was not stored.
		others := []*exchange{t.baseline.second}
		if proof := provenRefusal(t.glance(conflicts)); proof != nil {
			others = append(others, proof)
		}
		t.Expect(replay).To(t.showing("none of the first answer's cookies", func(x *exchange) string {
			for _, cookie := range x.Header["Set-Cookie"] {
				sets := func(other *exchange) bool { return slices.Contains(other.Header["Set-Cookie"], cookie) }
				if name, _, _ := strings.Cut(cookie, "="); sets(first) && count(others, sets) < len(others) {
					return "the cookie " + name + " again"
				}
			}
			return ""
		}))
	},
}
