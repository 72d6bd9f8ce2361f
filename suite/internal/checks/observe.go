package checks

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/history"
	"github.com/idemspec/idemspec/suite/internal/witness"
)

// ProbeIDs are the checks that a probe runs. What they find is unsafe, and what they leave is observed.
var ProbeIDs = []string{
	"key.distinct", "replay.executes-once", "replay.answered", "replay.no-hidden-effect", "replay.body",
	"replay.location", "replay.media-type", "conflict.refused", "conflict.keeps-record", "concurrency.executes-once",
	"concurrency.no-server-error", "concurrency.settles",
}

// Observe writes into a contract what the target was seen to do, where the checks on that have passed.
func Observe(t *T, passed func(id string) bool, contract *spec.Contract) {
	if passed("replay.executes-once") {
		observeReplay(t, contract)
	}
	if passed("conflict.refused") {
		contract.Conflict = observedAnswer(provenConflict(t).refusal)
	}
	if passed("concurrency.executes-once") && passed("concurrency.no-server-error") {
		// A duplicate that is told the same as a conflict may give up, which no contract should ask for.
		if refusals := refusalsIn(t, bursts.Result(t)...); len(refusals) > 0 && !refusals[0].SaysConflict() {
			contract.InFlight = spec.InFlight{Duplicate: spec.DuplicateRefused, Refusal: observedAnswer(refusals[0])}
		}
	}
	if t.Contract.Forbids(spec.UnusualKeys) {
		return
	}
	if x := t.SendOnce(history.WithoutKey(t.Sample)); x.Succeeded() {
		contract.Key.Missing = spec.MissingExecutes
	} else if x.Refused() {
		contract.Key.Missing, contract.Key.Rejection = spec.MissingRejected, observedAnswer(x)
	}
}

var (
	markerHeader = regexp.MustCompile(`(?i)replay|idempot`)
	codeName     = regexp.MustCompile(`^(code|error_code|error|type|reason)$`)
	codeValue    = regexp.MustCompile(`^[A-Za-z][A-Za-z_.-]{1,60}$`)
)

func observeReplay(t *T, contract *spec.Contract) {
	first, replay := firstAndReplay(t)
	// A declared identity is promised of every success, which was not seen of a 202.
	if places := t.Witness(); len(places) > 0 && places[0] != spec.BodyIdentity && !first.Opener.Accepted() &&
		isPublic(first, string(places[0])) {
		contract.Identity = places[0]
	}
	for _, name := range slices.Sorted(maps.Keys(replay.Header)) {
		value, firstValue := replay.Header.Get(name), first.Opener.Header.Get(name)
		isMarker := markerHeader.MatchString(name) && codeValue.MatchString(value) && isPublic(first, value+" "+firstValue)
		switch {
		case value == firstValue && strings.Trim(value, `"`) == first.Key:
			contract.Replay.Echo = name
		case value != firstValue && isMarker:
			contract.Replay.Marker = spec.Marker{Header: name, First: firstValue, Repeat: value}
		}
	}
}

func observedAnswer(x *Exchange) spec.Answer {
	var answer spec.Answer
	if x.SuccessStatus == 0 {
		answer.Status = []int{x.Status}
	}
	for _, leaf := range witness.Leaves(x.Body) {
		isCode := codeName.MatchString(leaf.Name()) && codeValue.MatchString(leaf.Value) && isPublic(x, leaf.Value)
		if isCode && (answer.Code == "" || leaf.Name() == "code") {
			answer.Code = leaf.Value
		}
	}
	return answer
}

// isPublic reports whether a text from an exchange holds no secret.
func isPublic(x *Exchange, text string) bool { return x.API.Redactor.Text(text) == text }
