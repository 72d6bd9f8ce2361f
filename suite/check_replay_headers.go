package suite

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/witness"
)

// answersByKey returns, for each key of the baseline and of some experiments, its answers that come
// from an execution: successes, and errors of a request that was meant to fail.
func (t *trial) answersByKey(experiments ...*experiment) (keys [][]*exchange) {
	t.replayPair()
	for _, e := range experiments {
		t.glance(e)
	}
	places := map[*keyAccount]int{}
	for _, x := range t.exchanges {
		opener := t.ledger.opener(x.account)
		isStoredError := x.fails && t.contract.Errors.Execution == spec.Stored && x.Status != http.StatusBadRequest &&
			opener != nil && x.Status == opener.Status && !t.saysBusy(x)
		if !x.succeeded() && !isStoredError {
			continue
		}
		if _, known := places[x.account]; !known {
			places[x.account], keys = len(keys), append(keys, nil)
		}
		keys[places[x.account]] = append(keys[places[x.account]], x)
	}
	return keys
}

var replayMarker = &check{
	id: "replay.marker", quick: true, glances: []*experiment{spread, failing},
	footprint: footprint{needs: []need{promised(func(c *spec.Contract) bool { return c.Replay.Marker.Header != "" })}},
	run: func(t *trial) {
		marker := t.contract.Replay.Marker
		for _, answers := range t.answersByKey(spread, failing) {
			// In a race, any one of the requests may have been the first.
			first := answers[0]
			if i := slices.IndexFunc(answers, func(x *exchange) bool { return x.race != 0 && !t.markedReplay(x) }); i >= 0 {
				first = answers[i]
			}
			t.Expect(first).To(t.showing("a first answer with "+headerLine(marker.Header, marker.First), func(x *exchange) string {
				if value := x.Header.Get(marker.Header); t.markedReplay(x) || marker.First != "" && !strings.EqualFold(value, marker.First) {
					return headerLine(marker.Header, value)
				}
				return ""
			}))
			for _, x := range answers {
				// Whatever executed again is for other checks to report.
				if x != first && !t.markedReplay(x) && t.relate(first, x) != different && (x.succeeded() || t.sameError(first, x)) {
					t.Expect(x).To(t.haveHeader(marker.Header, marker.Repeat))
				}
			}
		}
	},
}

var replayEcho = &check{
	id: "replay.echo", quick: true, glances: []*experiment{spread, failing},
	footprint: footprint{needs: []need{promised(func(c *spec.Contract) bool { return c.Replay.Echo != "" })}},
	run: func(t *trial) {
		echo := t.contract.Replay.Echo
		for _, x := range slices.Concat(t.answersByKey(spread, failing)...) {
			if x.Header.Get(echo) != t.keys.spell(x.key) {
				t.Expect(x).To(t.haveHeader(echo, x.key))
			}
		}
	},
}

var replayNamesExecution = &check{
	id: "replay.names-execution", quick: true, glances: []*experiment{spread},
	run: func(t *trial) {
		place := witness.Witness{t.contract.Identity}
		if t.contract.Identity == "" {
			// An id in a header of the API's own is part of the result, though no contract says so.
			if place = t.witness; len(place) == 0 || t.keeperOfIdentity() != "replay.names-execution" {
				t.skip("not in this contract")
			}
		}
		for _, x := range slices.Concat(t.answersByKey(spread)...) {
			if t.pending(x) && !t.contract.InFlight.Pending {
				continue
			}
			t.Expect(x).To(t.showing("the execution named by "+place.String(), func(x *exchange) string {
				if len(place[:1].Read(x.Response)) == 0 {
					return fmt.Sprintf("a %d without it", x.Status)
				}
				return ""
			}))
		}
	},
}

var replayFrozenHeaders = &check{
	id: "replay.frozen-headers", quick: true,
	footprint: footprint{needs: []need{promised(func(c *spec.Contract) bool { return len(c.Replay.FrozenHeaders) > 0 })}},
	run: func(t *trial) {
		// The baseline's second key executed between these two, so live values would have moved.
		first, replay := t.replayPair()
		names := t.contract.Replay.FrozenHeaders
		for _, name := range names {
			t.inCase(name, func() { t.Expect(replay).To(t.haveHeader(name, first.Header.Get(name))) })
		}
		if !slices.ContainsFunc(names, func(name string) bool { return first.Header.Get(name) != t.baseline.second.Header.Get(name) }) {
			t.skip("executions do not move %s", list(names))
		}
	},
}

var replayExpiresHeader = &check{
	id: "replay.expires-header", quick: true,
	footprint: footprint{needs: []need{promised(func(c *spec.Contract) bool { return c.Replay.ExpiresHeader != "" })}},
	run: func(t *trial) {
		_, replay := t.replayPair()
		name := t.contract.Replay.ExpiresHeader
		t.Expect(replay).To(t.satisfy("the header "+name, func(x *exchange) bool { return x.Header.Get(name) != "" }))
		if !t.isAging(replay) {
			t.sleep(time.Second - time.Since(replay.Done)) // a time that slides shows only in the next second
			if later := t.ask(replay.retry()); t.relate(replay, later) == same {
				t.Expect(later).To(t.haveHeader(name, replay.Header.Get(name)))
			}
		}
		t.advisoryIf(true) // the format is only usual
		t.Expect(replay).To(t.showing("a time to come, as in RFC 3339", func(x *exchange) string {
			if expiry, err := time.Parse(time.RFC3339, x.Header.Get(name)); err != nil || expiry.Before(x.ServerTime().Add(-time.Minute)) {
				return headerLine(name, x.Header.Get(name))
			}
			return ""
		}))
	},
}
