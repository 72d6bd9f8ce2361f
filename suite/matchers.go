package suite

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/onsi/gomega/types"

	"github.com/idemspec/idemspec/internal/redact"
	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/payload"
	"github.com/idemspec/idemspec/suite/internal/witness"
)

// A symptom is the kind of a breach. Failures are grouped by it under their cause.
type symptom uint

const (
	wrongDetail symptom = 1 << iota
	executedAgain
	gotOldResult
	wasRefused
	broke
	anySymptom = 1<<iota - 1
)

// A breach is a finding, with what the suite needs to weigh it.
type breach struct {
	Finding
	symptom symptom
	level   spec.Level
	// on is the exchange that showed it, if one did, and with is one under another key that belongs to it.
	on, with *exchange
}

func (t *trial) record(b breach) {
	if x := b.on; x != nil && x.account != nil && !t.expiring {
		if t.outlived(x) {
			t.disturbed("the key outlived its retention before the check was over")
		}
		opener := t.ledger.opener(x.account)
		if opener != nil && opener.token != x.token && b.symptom == executedAgain {
			if t.contract.Scope == spec.PerCredential {
				t.disturbed("the token was refreshed, and keys belong to one token")
			}
			b.Got += " (the token had been refreshed in between)"
		}
	}
	b.Subject, b.level = t.subject, cmp.Or(b.level, t.level)
	t.breaches = append(t.breaches, b)
}

// outlived reports whether an exchange came so late that its key may fairly have been forgotten.
func (s *session) outlived(x *exchange) bool {
	ttl := s.contract.Retention.TTL
	return ttl > 0 && x.account != nil && x.age(x.Done) > ttl-expiryMargin(ttl)
}

// A matcher is a Gomega matcher whose failure is a breach.
type matcher[T interface{ *exchange | episode | effect }] struct {
	trial    *trial
	expected string
	// judge returns nil if all is well.
	judge func(T) *breach
}

func (m matcher[T]) Match(actual any) (bool, error) {
	m.trial.noticed = m.judge(actual.(T))
	if m.trial.noticed != nil {
		m.trial.noticed.Expected = m.expected
	}
	return m.trial.noticed == nil, nil
}

func (m matcher[T]) FailureMessage(any) string        { return "expected " + m.expected }
func (m matcher[T]) NegatedFailureMessage(any) string { return "did not expect " + m.expected }

func saw(x *exchange, s symptom, format string, args ...any) *breach {
	return &breach{Finding: Finding{Got: fmt.Sprintf(format, args...)}, symptom: s, on: x}
}

// unexpected is the breach of an answer that is not the expected one.
func (t *trial) unexpected(x *exchange) *breach {
	switch {
	case x.succeeded() && !t.pending(x):
		return saw(x, wrongDetail, "%s", t.describe(x))
	case x.crashed() || !x.answered():
		return saw(x, broke, "%s", t.describe(x))
	}
	return saw(x, wasRefused, "%s", t.describe(x))
}

// satisfy matches an exchange of which a condition holds.
func (t *trial) satisfy(expected string, holds func(*exchange) bool) types.GomegaMatcher {
	return matcher[*exchange]{t, expected, func(x *exchange) *breach {
		if holds(x) {
			return nil
		}
		return t.unexpected(x)
	}}
}

// beResult matches the answer of a key that has settled.
func (t *trial) beResult() types.GomegaMatcher {
	return matcher[*exchange]{t, "a result", func(x *exchange) *breach {
		if x.succeeded() && (!t.pending(x) || t.ledger.opener(x.account).accepted() && !t.contract.InFlight.Pending) {
			return nil
		}
		b := t.unexpected(x)
		if waited := x.age(x.Done); waited > longPause {
			b.Got += fmt.Sprintf(", %s after the key's first use", waited.Round(time.Second/10))
		}
		return b
	}}
}

func (t *trial) beReplayOf(first *exchange) types.GomegaMatcher {
	return matcher[*exchange]{t, strings.TrimSuffix("the first result, "+first.marks.String(), ", "), func(x *exchange) *breach {
		switch relation := t.relate(first, x); {
		case !x.succeeded():
			return t.unexpected(x)
		case relation == different:
			return t.secondExecution(x)
		case relation == witness.Unknown && len(first.marks) > 0 && first.accepted() == x.accepted():
			return saw(x, wrongDetail, "an answer that names no execution: %s", t.describe(x))
		case t.pending(x) && !first.accepted():
			return t.unexpected(x)
		}
		return nil
	}}
}

// secondExecution is as grave in an advisory check as anywhere.
func (t *trial) secondExecution(x *exchange) *breach {
	b := saw(x, executedAgain, "a second execution, %s", x.marks)
	if t.escalates {
		b.level = t.contract.Level(requirementOf("replay.executes-once"))
	}
	return b
}

// beRefusedAfter matches the refusal of a changed request.
func (t *trial) beRefusedAfter(first *exchange, change payload.Change) types.GomegaMatcher {
	shown := t.shownChange(change)
	expected := fmt.Sprintf("a refusal (4xx), since %s became %s", shown.From, shown.To)
	return matcher[*exchange]{t, expected, func(x *exchange) *breach {
		switch relation := t.relate(first, x); {
		case x.refused():
			return nil
		case !x.succeeded():
			return t.unexpected(x)
		case relation == different:
			return t.secondExecution(x)
		case relation == same:
			return saw(x, gotOldResult, "the first request's result, %s", x.marks)
		}
		return saw(x, gotOldResult, "%s", t.describe(x))
	}}
}

// notShare matches an answer that is not the first's result.
func (t *trial) notShare(first *exchange, expected string) types.GomegaMatcher {
	return matcher[*exchange]{t, expected, func(x *exchange) *breach {
		isQuoted := x.refused() && x.as != nil && x.as != t.sibling && x.leaks(first)
		if t.relate(first, x) != same && !isQuoted {
			return nil
		}
		b := saw(x, gotOldResult, "the first request's result, %s, in a %d", first.marks, x.Status)
		b.with = first
		return b
	}}
}

func (t *trial) executeOnce() types.GomegaMatcher {
	t.showsRace = true
	return matcher[episode]{t, "1 execution", func(e episode) *breach {
		executions := t.distinct(e.all())
		if len(executions) < 2 {
			return nil
		}
		var ids []string
		for _, x := range executions {
			ids = append(ids, x.marks.String())
		}
		apart := executions[1].Sent.Sub(executions[0].Sent).Abs()
		return saw(executions[1], executedAgain, "%d: %s, from requests sent %s apart", len(ids), listOf(3, ids), inMilliseconds(apart))
	}}
}

func inMilliseconds(duration time.Duration) string {
	if duration < time.Millisecond/10 {
		return fmt.Sprintf("%.2f ms", milliseconds(duration))
	}
	return fmt.Sprintf("%.1f ms", milliseconds(duration))
}

func (t *trial) haveNoExcess() types.GomegaMatcher {
	return matcher[effect]{t, "no effect beyond one execution for each key", func(e effect) *breach {
		if !e.exceeds() {
			return nil
		}
		return saw(nil, executedAgain, "the counter moved by %s where %s was due, %d times between quiet controls",
			number(e.moved*t.gauge.step), number(e.most*t.gauge.step), excessesToBelieve)
	}}
}

// haveHeader matches an answer with a header of that value, or with none if the value is "".
func (t *trial) haveHeader(name, value string) types.GomegaMatcher {
	return matcher[*exchange]{t, headerLine(name, value), func(x *exchange) *breach {
		if x.Header.Get(name) == value {
			return nil
		}
		return saw(x, wrongDetail, "%s, in a %d", headerLine(name, x.Header.Get(name)), x.Status)
	}}
}

func headerLine(name, value string) string {
	if value == "" {
		return "no " + name
	}
	if redact.SecretName(name) || redact.SecretField(name) {
		value = redact.Mask
	}
	return name + ": " + value
}

// showing matches an exchange in which a function finds nothing to tell.
func (t *trial) showing(expected string, flaw func(*exchange) string) types.GomegaMatcher {
	return matcher[*exchange]{t, expected, func(x *exchange) *breach {
		if got := flaw(x); got != "" {
			return saw(x, wrongDetail, "%s", got)
		}
		return nil
	}}
}

// expectAnswer holds an exchange to the answer that the contract promises under a fact, part by part,
// since each part may be only assumed.
func (t *trial) expectAnswer(x *exchange, promised spec.Answer, fact string) {
	var statuses []string
	for _, status := range promised.Status {
		statuses = append(statuses, strconv.Itoa(status))
	}
	parts := []struct {
		name, expected string
		kept           bool
	}{
		{"status", "status " + strings.Join(statuses, " or "), len(statuses) == 0 || slices.Contains(promised.Status, x.Status)},
		{"code", "the code " + promised.Code, promised.Code == "" || x.hasCode(promised.Code)},
		{"documented", "a link to documentation, in the body or a Link header", !promised.Documented || x.documented()},
	}
	before := len(t.breaches)
	for _, part := range parts {
		if isRepeat := len(t.breaches) > before && t.breaches[before].level == spec.Required; !isRepeat {
			t.inCase(t.subject, func() {
				t.advisoryIf(t.contract.Assumes(fact + "." + part.name))
				t.Expect(x).To(t.satisfy(part.expected, func(*exchange) bool { return part.kept }))
			})
		}
	}
}
