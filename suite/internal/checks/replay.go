package checks

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/calibration"
	"github.com/idemspec/idemspec/suite/internal/client"
	"github.com/idemspec/idemspec/suite/internal/history"
	. "github.com/idemspec/idemspec/suite/internal/match"
	"github.com/idemspec/idemspec/suite/internal/payload"
	"github.com/idemspec/idemspec/suite/internal/target"
	"github.com/idemspec/idemspec/suite/internal/trial"
	"github.com/idemspec/idemspec/suite/internal/witness"
)

var replayChecks = []*Check{
	replayExecutesOnce, replayEachSample, replayAnswered, replayNoHiddenEffect, replayEncoding, replayLarge,
}

var replayExecutesOnce = &Check{
	ID: "replay.executes-once", Main: true, Quick: true, Essential: true,
	Explains: []trial.Explanation{{Of: []string{"*"}, Showing: history.ExecutedAgain, Rank: 5}},
	Run: func(t *T) {
		c := t.Calibration()
		if c.Merged != "" {
			t.BlockedBy("key.distinct")
		}
		t.Expect(c.Retries).To(ExecuteOnlyAs(c.First))
		if len(t.Witness()) == 0 {
			t.Expect(c.Effect).To(HaveNoExcess())
		}
		if first, replay := firstAndReplay(t); len(t.Witness()) > 0 && !first.SameExecution(replay) {
			t.BlockedBy(calibration.KeeperOfIdentity(first.API))
		}
	},
}

// firstAndReplay returns the calibration's first answer and its replay.
func firstAndReplay(t *T) (first, replay *Exchange) {
	c, hasWitness := t.Calibration(), len(t.Witness()) > 0
	switch {
	case c.Merged != "":
		t.BlockedBy("key.distinct")
	case !c.IsAnswered(c.Retries[0]):
		t.BlockedBy("replay.answered")
	case c.Replay == nil || !hasWitness && c.Effect.Exceeds():
		t.BlockedBy("replay.executes-once")
	case !hasWitness && !c.First.API.RetriesAreFree:
		t.NoWitness()
	}
	return c.First, c.Replay
}

// furtherSamples returns the user's requests beside the main one, each with its name.
func furtherSamples(t *Target) (samples []payload.Change) {
	if t.OtherData != nil {
		samples = append(samples, payload.Change{Subject: "--other-data", Request: t.OtherData})
	}
	for i, sample := range t.Samples[1:] {
		samples = append(samples, payload.Change{Subject: fmt.Sprint("example ", i+2), Request: sample})
	}
	return samples
}

var replayEachSample = &Check{
	ID: "replay.each-sample",
	Plan: Plan{
		Needs:      needs(given("--other-data", func(t *Target) bool { return len(furtherSamples(t)) > 0 })),
		Executions: func(t *Target) int { return len(furtherSamples(t)) },
	},
	Run: func(t *T) {
		t.RequireIdentity()
		var refused []string
		for _, sample := range furtherSamples(t.Target) {
			first := t.Send(t.NewCall(sample.Request))
			if !first.Succeeded() {
				refused = append(refused, fmt.Sprintf("%s was not accepted: %s", sample.Subject, first))
				t.Note("%s", refused[len(refused)-1])
				continue
			}
			t.Sleep(calibration.SettlingTime)
			t.Case(sample.Subject, func(t *T) { t.Expect(t.Retry(first.Call)).To(BeReplayOf(first)) })
		}
		switch {
		case t.OtherData != nil && len(refused) > 0 && strings.HasPrefix(refused[0], "--other-data"):
			t.Undecided("%s", refused[0])
		case len(refused) == len(furtherSamples(t.Target)):
			t.Lacks("--other-data", "%s", refused[0])
		}
	},
}

var replayAnswered = &Check{
	ID: "replay.answered", Quick: true, OneKeyIsEnough: true,
	Run: func(t *T) {
		for _, retry := range t.Calibration().Retries {
			t.Expect(retry).To(BeResult())
		}
		if t.SpareKey() != nil {
			firstAndReplay(t)
		}
	},
}

// laterRetries repeats a finished key, several times at once and then once more.
var laterRetries = &trial.Experiment[[]*Exchange]{
	Plan: Plan{Executions: finishedKey(0)}, Counted: true,
	Run: func(t *T) []*Exchange {
		first := t.FinishedKey()
		all := []*Exchange{first}
		if !t.Contract.Forbids(spec.SimultaneousDuplicates) {
			all = append(all, t.Together(client.OnLastByte, t.Copies(first.Retry(), client.NarrowWidth)...)...)
		}
		return append(all, t.Send(first.Retry()))
	},
}

var replayNoHiddenEffect = &Check{
	ID: "replay.no-hidden-effect", Quick: true,
	Plan: Plan{Needs: needs(needsCounter), Uses: uses(laterRetries)},
	Run: func(t *T) {
		firstAndReplay(t)
		t.RequireExactCount(t.Calibration().Effect)
		t.Expect(laterRetries.Result(t)).To(ExecuteOnce())
		t.RequireExactCount(laterRetries.Effect(t))
	},
}

// worthCompressing returns a request whose answer may be long enough for a server to compress, and then the sample.
func worthCompressing(t *Target) []payload.Change {
	const modest = 10_000
	for _, pair := range t.LongValues() {
		if len(pair.First.Request.Body()) < len(t.Sample.Body())+modest && !t.Contract.Forbids(spec.LongValues) {
			return []payload.Change{pair.First, {Request: t.Sample}}
		}
	}
	return []payload.Change{{Request: t.Sample}}
}

var replayEncoding = &Check{
	ID:   "replay.encoding",
	Plan: Plan{Executions: executions(1), Changes: worthCompressing},
	Run: func(t *T) {
		plain, _ := firstAndReplay(t)
		var first *Exchange
		for _, change := range worthCompressing(t.Target) {
			call := t.NewCall(change.Request)
			call.ExtraHeader = http.Header{"Accept-Encoding": {"gzip"}}
			if first = t.Send(call); first.Succeeded() {
				break
			}
		}
		if !first.Succeeded() || !isEncoded(first) || isEncoded(plain) {
			t.Skip("the target does not compress on request")
		}
		replay := t.Retry(first.Call)
		if replay.SaysConflict() {
			t.Skip("the target compares Accept-Encoding")
		}
		t.Expect(replay).To(Show("a plain body, since the retry did not ask for gzip", func(x *Exchange) string {
			gzipMagic := []byte{0x1f, 0x8b}
			if isEncoded(x) || bytes.HasPrefix(x.Body, gzipMagic) && !bytes.HasPrefix(first.Body, gzipMagic) {
				return "gzip, or its header, with " + HeaderLine("Content-Encoding", x.Header.Get("Content-Encoding"))
			}
			return ""
		}))
		t.Expect(replay).To(BeReplayOf(first))
	},
}

func isEncoded(x *Exchange) bool { return x.Header.Get("Content-Encoding") != "" }

// A longText is an execution of the longest text that the target accepts.
type longText struct {
	first, retry *Exchange
	changedEnd   payload.Change
}

var longValue = &trial.Experiment[longText]{
	Plan: Plan{
		Needs:      needs(needsField("text field", payload.Policy.Long)),
		Executions: executions(2), Sends: sends(spec.LongValues), Risk: "a text of up to 300,000 characters",
		Changes: planToChange(func(t *Target) []target.ChangeSet { return target.EachAlone(t.LongValues()...) }).Changes,
	},
	Run: func(t *T) longText {
		for _, pair := range t.LongValues() {
			call := t.NewCall(pair.First.Request)
			call.Risk = pair.First.To
			first := t.SendOnce(call)
			if !first.Succeeded() {
				continue
			}
			if first.Pending() {
				if first = t.Retry(call); !first.Succeeded() {
					t.TryLater("a request that was accepted got no result: %s", first)
				}
			}
			t.Note("with %s, whose answer had %d bytes", pair.First.To, first.Size)
			return longText{first, t.Retry(call), pair.Others[0]}
		}
		t.CannotTest("the target accepts no long text")
		return longText{}
	},
}

var replayLarge = &Check{
	ID:       "replay.large",
	Plan:     Plan{Uses: uses(longValue)},
	Explains: []trial.Explanation{explains(history.ExecutedAgain, "replay.encoding")},
	Run: func(t *T) {
		t.RequireIdentity()
		long := longValue.Result(t)
		t.Expect(long.retry).To(BeReplayOf(long.first))
		t.Expect(long.retry).To(KeepBodyOf(long.first, t.SpareKey(), witness.Lost))
	},
}
