package checks

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/calibration"
	"github.com/idemspec/idemspec/suite/internal/history"
	. "github.com/idemspec/idemspec/suite/internal/match"
	"github.com/idemspec/idemspec/suite/internal/witness"
)

var replayMarkChecks = []*Check{
	replayMarker, replayEcho, replayNamesExecution, replayFrozenHeaders, replayExpiresHeader,
}

// resultsByKey returns, for each key that the trial has looked at, its answers that come from an execution:
// successes, and stored errors of a request that was meant to fail. A key that met a gateway's error is left out,
// since its first answer may be lost.
func resultsByKey(t *T) (keys [][]*Exchange) {
	for _, uses := range history.BySlot(t.Exchanges()) {
		results := history.Where(uses, func(x *Exchange) bool {
			isStoredError := x.Fails && t.Contract.Errors.Execution == spec.Stored && x.Status != http.StatusBadRequest &&
				x.Opener != nil && x.Resembles(x.Opener) && !x.SaysBusy()
			return x.Succeeded() || isStoredError
		})
		isLost := func(x *Exchange) bool { return x.GatewayError() && !slices.Contains(results, x) }
		if len(results) > 0 && !slices.ContainsFunc(uses, isLost) {
			keys = append(keys, results)
		}
	}
	return keys
}

var replayMarker = &Check{
	ID: "replay.marker", Quick: true,
	Plan: Plan{
		Needs:  needs(promised("replay.marker", func(c *spec.Contract) bool { return c.Replay.Marker.Header != "" })),
		MayUse: uses(spread, failing),
	},
	Run: func(t *T) {
		marker := t.Contract.Replay.Marker
		firstAndReplay(t)
		spread.ResultIfAny(t)
		if !marker.SuccessOnly {
			failing.ResultIfAny(t)
		}
		for _, answers := range resultsByKey(t) {
			// In a race, any one of the requests may have been the first.
			wonRace := func(x *Exchange) bool { return x.Race != 0 && !x.MarkedReplay() }
			first := answers[max(slices.IndexFunc(answers, wonRace), 0)]
			t.Expect(first).To(Show("a first answer with "+HeaderLine(marker.Header, marker.First), func(x *Exchange) string {
				value := x.Header.Get(marker.Header)
				if x.MarkedReplay() || marker.First != "" && !strings.EqualFold(value, marker.First) {
					return HeaderLine(marker.Header, value)
				}
				return ""
			}))
			for _, x := range answers {
				// Whatever executed again is for other checks to report.
				isReplay := x != first && !first.OtherExecution(x) && (x.Succeeded() || isSameError(first, x))
				if isReplay && !x.MarkedReplay() {
					t.Expect(x).To(HaveHeader(marker.Header, marker.Repeat))
				}
			}
		}
	},
}

var replayEcho = &Check{
	ID: "replay.echo", Quick: true,
	Plan: Plan{
		Needs:  needs(promised("replay.echo", func(c *spec.Contract) bool { return c.Replay.Echo != "" })),
		MayUse: uses(spread, failing),
	},
	Run: func(t *T) {
		echo := t.Contract.Replay.Echo
		firstAndReplay(t)
		spread.ResultIfAny(t)
		failing.ResultIfAny(t)
		for _, x := range slices.Concat(resultsByKey(t)...) {
			if x.Header.Get(echo) != t.Keys.Spell(x.Key) {
				t.Expect(x).To(HaveHeader(echo, x.Key))
			}
		}
	},
}

var replayNamesExecution = &Check{
	ID: "replay.names-execution", Quick: true,
	Plan: Plan{MayUse: uses(spread)},
	Run: func(t *T) {
		place := witness.Witness{t.Contract.Identity}
		if t.Contract.Identity == "" {
			// An id in a header of the API's own is part of the result, though no contract says so.
			if len(t.Witness()) == 0 || calibration.KeeperOfIdentity(t.SpareKey().API) != "replay.names-execution" {
				t.Lacks("--identity", "nothing says where an answer names its execution")
			}
			place = t.Witness()[:1]
		}
		firstAndReplay(t)
		spread.ResultIfAny(t)
		for _, x := range slices.Concat(resultsByKey(t)...) {
			t.Expect(x).To(Show("the execution named by "+place.String(), func(x *Exchange) string {
				if isPromised := !x.Pending() || t.Contract.InFlight.Pending; isPromised && len(place.Read(x.Response)) == 0 {
					return fmt.Sprintf("a %d without it", x.Status)
				}
				return ""
			}))
		}
	},
}

var replayFrozenHeaders = &Check{
	ID: "replay.frozen-headers", Quick: true,
	Plan: Plan{Needs: needs(
		promised("replay.frozenHeaders", func(c *spec.Contract) bool { return len(c.Replay.FrozenHeaders) > 0 }),
	)},
	Run: func(t *T) {
		// The second key executed between these two, so live values would have moved.
		first, replay := firstAndReplay(t)
		names, second := t.Contract.Replay.FrozenHeaders, t.Calibration().Second
		for _, name := range names {
			t.Case(name, func(t *T) { t.Expect(replay).To(HaveHeader(name, first.Header.Get(name))) })
		}
		if !slices.ContainsFunc(names, func(name string) bool { return first.Header.Get(name) != second.Header.Get(name) }) {
			t.CannotTest("executions do not move %s", list(names))
		}
	},
}

var replayExpiresHeader = &Check{
	ID: "replay.expires-header", Quick: true,
	Plan: Plan{Needs: needs(
		promised("replay.expiresHeader", func(c *spec.Contract) bool { return c.Replay.ExpiresHeader != "" }),
	)},
	Run: func(t *T) {
		_, replay := firstAndReplay(t)
		name := t.Contract.Replay.ExpiresHeader
		t.Expect(replay).To(Satisfy("the header "+name, func(x *Exchange) bool { return x.Header.Get(name) != "" }))
		if !t.IsAging(t.SpareKey()) {
			earlier := t.Send(t.SpareKey().Retry())
			t.Sleep(time.Second) // a time that slides shows only in the next second
			if later := t.Send(earlier.Retry()); earlier.SameExecution(later) {
				t.Expect(later).To(HaveHeader(name, earlier.Header.Get(name)))
			}
		}
		// The format is only usual.
		t.At(spec.Advisory).Expect(replay).To(Show("a time to come, as in RFC 3339", func(x *Exchange) string {
			expiry, err := time.Parse(time.RFC3339, x.Header.Get(name))
			if err != nil || expiry.Before(x.ServerTime().Add(-time.Minute)) {
				return HeaderLine(name, x.Header.Get(name))
			}
			return ""
		}))
	},
}
