package checks

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/suite/internal/history"
	. "github.com/idemspec/idemspec/suite/internal/match"
	"github.com/idemspec/idemspec/suite/internal/trial"
	"github.com/idemspec/idemspec/suite/internal/witness"
)

var replayContentChecks = []*Check{
	replayBody, replayVolatileFields, replayStatus, replayLocation, replayMediaType, replayHeaders, replayCookies,
}

// showsCurrentState reports whether a replay may show how things are now. A 202 always may.
func showsCurrentState(first *Exchange) bool {
	return first.API.Contract.Replay.CurrentState || first.Accepted()
}

var replayBody = &Check{
	ID: "replay.body", Quick: true,
	Explains: []trial.Explanation{
		explains(history.WrongDetail, "replay.volatile-fields", "replay.large", "replay.encoding", "replay.each-sample"),
	},
	Run: func(t *T) {
		first, replay := firstAndReplay(t)
		weights := []witness.Weight{witness.Lost, witness.Changed}
		if showsCurrentState(first) {
			weights = weights[:1]
		}
		t.Expect(replay).To(KeepBodyOf(first, t.Calibration().Second, weights...))
	},
}

var replayVolatileFields = &Check{
	ID: "replay.volatile-fields", Quick: true,
	Run: func(t *T) {
		first, replay := firstAndReplay(t)
		if showsCurrentState(first) {
			t.Skip("a replay may show the current state")
		}
		t.Expect(replay).To(KeepBodyOf(first, t.Calibration().Second, witness.Volatile, witness.Progress))
	},
}

var replayStatus = &Check{
	ID: "replay.status", Quick: true,
	Run: func(t *T) {
		first, replay := firstAndReplay(t)
		switch promised := t.Contract.Replay; {
		case promised.Status == 0 && promised.CurrentState:
			t.Skip("a replay may show the current state, with any status of success")
		case promised.Status == 0:
			t.Expect(replay).To(HaveStatus(first.Status))
		case t.Contract.Assumes("replay.status"):
			t.Expect(replay).To(HaveStatus(promised.Status, first.Status))
		default:
			t.Expect(replay).To(HaveStatus(promised.Status))
		}
	},
}

var replayLocation = &Check{
	ID: "replay.location", Quick: true,
	Explains: []trial.Explanation{explains(history.WrongDetail, "replay.headers", "replay.names-execution")},
	Run: func(t *T) {
		first, replay := firstAndReplay(t)
		if first.Header.Get("Location") == "" {
			t.Skip("the answer has no Location")
		}
		// A replay of the current state may be a plain 200, which needs no Location.
		if t.Contract.Replay.CurrentState && replay.Status != first.Status && replay.Header.Get("Location") == "" &&
			first.SameExecution(replay) {
			t.Skip("the replay shows the current state, and names the result in another way")
		}
		t.Expect(replay).To(HaveHeader("Location", first.Header.Get("Location")))
	},
}

var replayMediaType = &Check{
	ID: "replay.media-type", Quick: true,
	Run: func(t *T) {
		first, replay := firstAndReplay(t)
		if first.MediaType() == "" || first.Size == 0 {
			t.Skip("the answer has no media type")
		}
		t.Expect(replay).To(Show(first.MediaType(), func(x *Exchange) string {
			if x.MediaType() == first.MediaType() {
				return ""
			}
			return HeaderLine("Content-Type", x.Header.Get("Content-Type"))
		}))
	},
}

// resultHeaders describe the result itself, so a client that needs the first's needs the replay's.
var resultHeaders = []string{
	"Content-Disposition", "Content-Language", "Content-Location", "Etag", "Last-Modified", "Link",
}

var replayHeaders = &Check{
	ID: "replay.headers", Quick: true,
	Run: func(t *T) {
		first, replay := firstAndReplay(t)
		for _, name := range slices.Sorted(maps.Keys(first.Header)) {
			t.Case(name, func(t *T) {
				t.Expect(replay).To(Show(HeaderLine(name, first.Header.Get(name)), func(x *Exchange) string {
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

var replayCookies = &Check{
	ID: "replay.cookies", Quick: true,
	Plan: Plan{MayUse: uses(conflicts)},
	Run: func(t *T) {
		first, replay := firstAndReplay(t)
		if len(first.Header["Set-Cookie"]) == 0 {
			t.Skip("the answer sets no cookie")
		}
		// A cookie that every answer sets, such as a load balancer's, was not stored.
		others := []*Exchange{t.Calibration().Second}
		if refusal := conflicts.ResultIfAny(t).refusal; refusal != nil {
			others = append(others, refusal)
		}
		t.Expect(replay).To(Show("none of the first answer's cookies", func(x *Exchange) string {
			for _, cookie := range x.Header["Set-Cookie"] {
				sets := func(other *Exchange) bool { return slices.Contains(other.Header["Set-Cookie"], cookie) }
				if name, _, _ := strings.Cut(cookie, "="); sets(first) && history.HowMany(others, sets) < len(others) {
					return "the cookie " + name + " again"
				}
			}
			return ""
		}))
	},
}
