package checks

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/history"
	. "github.com/idemspec/idemspec/suite/internal/match"
	"github.com/idemspec/idemspec/suite/internal/payload"
	"github.com/idemspec/idemspec/suite/internal/target"
	"github.com/idemspec/idemspec/suite/internal/trial"
)

var keyChecks = []*Check{keyDistinct, keyWhole, keyCase, keyEmpty, keyMissing, keyOdd}

var keyDistinct = &Check{
	ID: "key.distinct", Main: true, Quick: true,
	Run: func(t *T) {
		c := t.Calibration()
		t.Expect(c.Second).To(Show("an execution for each key", func(*Exchange) string { return c.Merged }))
		if !t.SeesExecutions() {
			t.NoWitness()
		}
	},
}

// longKeyLength is the longest key that is commonly allowed.
const longKeyLength = 255

var keyWhole = &Check{
	ID:       "key.whole",
	Plan:     Plan{Executions: executions(6), Sends: sends(spec.UnusualKeys), Risk: "keys of up to 1,020 characters"},
	Explains: []trial.Explanation{explains(history.GotOldResult, "key.case")},
	Run: func(t *T) {
		t.RequireIdentity()
		first := t.Execute(t.Sample)
		expectOwnExecution(t, "the last character", first, t.Keys.DifferingAt(first.Key, len(first.Key)-1))
		expectOwnExecution(t, "the first character", first, t.Keys.DifferingAt(first.Key, 0))

		if long := executeLongestKey(t); long != nil {
			t.Note("with keys of up to %d characters", len(long.Key))
			expectOwnExecution(t, "the last character of a long key", long, t.Keys.DifferingAt(long.Key, len(long.Key)-1))
			expectOwnExecution(t, "punctuation", long, strings.Replace(long.Key, ".", "_", 1))
		}
	},
}

// executeLongestKey returns an execution under the longest key that is accepted, or nil if that is the usual one.
func executeLongestKey(t *T) *Exchange {
	for _, length := range []int{4 * longKeyLength, longKeyLength, longKeyLength / 2, longKeyLength / 4} {
		key := t.Keys.Random(t.Keys.Fit(length))
		if len(key) <= t.Keys.UsualLength || len(key) > length || !t.Keys.Admits(key) {
			continue
		}
		if punctuated := key[:8] + "." + key[9:]; t.Keys.Admits(punctuated) {
			key = punctuated
		}
		call := history.Call{Request: t.Sample, Key: key, Risk: fmt.Sprintf("a key of %d characters", len(key))}
		if x := t.SendOnce(call); x.Succeeded() {
			return x
		}
	}
	return nil
}

// expectOwnExecution sends the sample under a key that is nearly the first's, and reports whether that was judged.
func expectOwnExecution(t *T, difference string, first *Exchange, key string) (judged bool) {
	if key == first.Key || !t.Keys.Admits(key) {
		return false
	}
	call := history.Call{Request: t.Sample, Key: key}
	if !t.API().KeysShareParent { // each parent may have keys of its own
		call = call.OnParentOf(first.Call)
	}
	x := t.Send(call)
	t.Case(difference, func(t *T) {
		t.Expect(x).To(NotShare(first, "an execution of its own"))
		// A sample with unique values differs from key to key, so merged keys show as a conflict.
		t.Expect(x).To(NotConflict("an execution of its own"))
	})
	return x.Succeeded() || x.SaysConflict() || x.Resembles(t.API().UsedParent)
}

var keyCase = &Check{
	ID:   "key.case",
	Plan: Plan{Executions: executions(2)},
	Run: func(t *T) {
		t.RequireIdentity()
		first := t.Execute(t.Sample)
		if !expectOwnExecution(t, "", first, strings.Map(otherCase, first.Key)) {
			t.Skip("the target admits keys in only one case")
		}
	},
}

func otherCase(r rune) rune {
	if unicode.IsUpper(r) {
		return unicode.ToLower(r)
	}
	return unicode.ToUpper(r)
}

// A pair is two requests that no key joins. The second is nil if the first did not succeed.
type pair struct{ first, second *Exchange }

func sendPair(t *T, newCall func(*payload.Request) history.Call) (p pair) {
	if p.first = t.SendOnce(newCall(t.Sample)); p.first.Succeeded() {
		p.second = t.SendOnce(newCall(t.Sample))
	}
	return p
}

// withoutKey sends the sample twice with no key.
var withoutKey = &trial.Experiment[pair]{
	Plan: Plan{Executions: executions(2), Sends: sends(spec.UnusualKeys)},
	Run:  func(t *T) pair { return sendPair(t, history.WithoutKey) },
}

var keyEmpty = &Check{
	ID:       "key.empty",
	Plan:     Plan{Uses: uses(withoutKey), Executions: executions(2)},
	Explains: []trial.Explanation{explains(history.AnySymptom, "key.missing", "key.nowhere-else")},
	Run: func(t *T) {
		t.RequireIdentity()
		t.Case("no key", func(t *T) { expectNoSharedRecord(t, withoutKey.Result(t), history.WithoutKey) })
		t.Case("an empty key", func(t *T) {
			expectNoSharedRecord(t, sendPair(t, history.WithEmptyKey), history.WithEmptyKey)
		})
	},
}

func expectNoSharedRecord(t *T, p pair, newCall func(*payload.Request) history.Call) {
	t.Expect(p.first).To(NotCrash("a refusal or an execution"))
	t.Expect(p.first).To(NotConflict("no conflict with an earlier request"))
	other := p.second
	if other == nil || other.Succeeded() && !p.first.SameExecution(other) {
		return
	}
	if other.Succeeded() { // the same request may be merged by its content, but another one must not be
		other = t.SendOnce(newCall(t.HarmlessChange().Request))
	}
	t.Expect(other).To(NotShare(p.first, "an execution of its own"))
	if other.SaysConflict() || !other.Succeeded() && t.Send(t.NewCall(other.Request)).Succeeded() {
		t.Expect(other).To(Execute("an execution of its own"))
	}
}

var keyMissing = &Check{
	ID: "key.missing",
	Plan: Plan{
		Needs: needs(promised("key.missing", func(c *spec.Contract) bool { return c.Key.Missing != "" })),
		Uses:  uses(withoutKey),
	},
	Run: func(t *T) {
		p, rules := withoutKey.Result(t), t.Contract.Key
		if rules.Missing == spec.MissingRejected {
			t.Expect(p.first).To(BeRefused())
			expectAnswer(t, p.first, rules.Rejection, "key.rejection")
			return
		}
		t.Expect(p.first).To(Execute("an execution"))
		t.RequireIdentity()
		t.Expect(p.second).To(Execute("an execution"))
		t.Expect(p.second).To(NotShare(p.first, "an execution of its own"))
		if rules.Missing == spec.MissingGenerated {
			expectGeneratedKey(t, p)
		}
	},
}

func expectGeneratedKey(t *T, p pair) {
	echo := t.Contract.Replay.Echo
	key := p.second.Header.Get(echo)
	t.Expect(p.second).To(Show("a new key in "+echo, func(*Exchange) string {
		if key == "" || key == p.first.Header.Get(echo) {
			return HeaderLine(echo, key) + ", as before"
		}
		return ""
	}))
	retry := history.Call{Request: t.Sample, Key: strings.Trim(key, `"`), Salt: p.second.Salt}
	// Nobody promises that a generated key can be used.
	t.At(spec.Advisory).Expect(t.Retry(retry)).To(BeReplayOf(p.second))
}

const hugeKey = "a random key of 3,000 characters"

var keyOdd = &Check{
	ID: "key.odd",
	Plan: Plan{
		Executions: executions(3), Sends: sends(spec.UnusualKeys),
		Risk: hugeKey + ", and keys with quotes and with letters outside ASCII",
	},
	Explains: []trial.Explanation{explains(history.AnySymptom, "key.refused")},
	Run: func(t *T) {
		t.RequireWitness()
		expectRefusedOrHonoured(t, "a very long key", hugeKey, func() string { return t.Keys.Random(target.HugeKeyLength) })
		expectRefusedOrHonoured(t, "quotes, spaces and slashes", "a key with quotes, spaces and slashes",
			func() string { return t.Keys.Around(`'" %/\:;,*`) })
		expectRefusedOrHonoured(t, "letters outside ASCII", "a key with letters outside ASCII",
			func() string { return t.Keys.Around("ключ☃") })
	},
}

func expectRefusedOrHonoured(t *T, subject, risk string, newKey func() string) {
	t.Case(subject, func(t *T) {
		x := t.SendOnce(history.Call{Request: t.Sample, Key: newKey(), Risk: risk})
		if x.Crashed() { // once may be chance
			x = t.SendOnce(history.Call{Request: t.Sample, Key: newKey(), Risk: risk})
		}
		t.Expect(x).To(NotCrash("a refusal (4xx) or an execution"))
		if x.Succeeded() {
			t.Expect(t.Retry(x.Call)).To(BeReplayOf(x))
		}
	})
}
