package suite

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/witness"
)

// ErrUndecided is wrapped by the error of a [Probe] that the target did not let finish.
var ErrUndecided = errors.New("the target could not be observed")

// probeChecks are what a probe runs. What they find is unsafe, and what they leave is observed.
var probeChecks = []string{
	"key.distinct", "replay.executes-once", "replay.answered", "replay.no-hidden-effect", "replay.body", "replay.location", "replay.media-type",
	"conflict.refused", "conflict.keeps-record", "concurrency.executes-once", "concurrency.no-server-error", "concurrency.settles",
}

// ProbeConfig returns the configuration with which [Probe] runs, for a [NewPlan] of it.
func ProbeConfig(config Config) Config {
	config.Only, config.Skip, config.LabelFilter, config.Quick, config.Gate = probeChecks, nil, "", true, Gate{}
	config.Targets = config.Targets[:min(len(config.Targets), 1)]
	return config
}

// Probe observes the first target with a few executions, and returns the contract that it was seen to follow.
func Probe(ctx context.Context, config Config) (*Observation, error) {
	r, err := newRun(ProbeConfig(config))
	if err != nil {
		return nil, err
	}
	defer r.close()
	s := r.sessions[0]
	results := s.checkAll(ctx)
	defer s.cleanUp(ctx)
	if end := s.baseline.end; end != nil {
		return nil, fmt.Errorf("%w: %s", ErrUndecided, s.line(end.message))
	}

	observation := &Observation{Contract: spec.Contract{Key: s.contract.Key}}
	for _, result := range results {
		if result.broken() && result.CausedBy == "" {
			observation.Unsafe = append(observation.Unsafe, fmt.Sprintf("%s: expected %s, got %s", result.ID, result.Findings[0].Expected, result.Findings[0].Got))
		}
	}
	passed := func(id string) bool {
		return slices.ContainsFunc(results, func(r Result) bool { return r.ID == id && r.Status == Pass })
	}
	t := s.newTrial(ctx, spec.Required)
	t.attempt(func() {
		if passed("replay.executes-once") {
			t.observeReplay(&observation.Contract)
		}
		if passed("conflict.refused") {
			observation.Contract.Conflict = t.observedAnswer(t.proof())
		}
		if passed("concurrency.executes-once") && passed("concurrency.no-server-error") {
			t.observeInFlight(&observation.Contract)
		}
		t.observeMissingKey(&observation.Contract.Key)
	})
	observation.Executions = s.ledger.executions()
	return observation, nil
}

var markerHeader = regexp.MustCompile(`(?i)replay|idempot`)

func (t *trial) observeReplay(contract *spec.Contract) {
	first, replay := t.replayPair()
	// A declared identity is promised of every success, which was not seen of a 202.
	if len(t.witness) > 0 && t.witness[0] != spec.BodyIdentity && t.isPublic(string(t.witness[0])) && !t.ledger.opener(first.account).accepted() {
		contract.Identity = t.witness[0]
	}
	for _, name := range slices.Sorted(maps.Keys(replay.Header)) {
		value, firstValue := replay.Header.Get(name), t.ledger.opener(first.account).Header.Get(name)
		switch {
		case value == firstValue && strings.Trim(value, `"`) == first.key:
			contract.Replay.Echo = name
		case value != firstValue && markerHeader.MatchString(name) && codeValue.MatchString(value) && t.isPublic(value+" "+firstValue):
			contract.Replay.Marker = spec.Marker{Header: name, First: firstValue, Repeat: value}
		}
	}
}

func (t *trial) observeInFlight(contract *spec.Contract) {
	// A duplicate that is told the same as a conflict may give up, which no contract should ask for.
	if refusals := t.refusalsIn(t.observe(bursts)...); len(refusals) > 0 && !t.saysConflict(refusals[0]) {
		contract.InFlight = spec.InFlight{Duplicate: spec.DuplicateRefused, Refusal: t.observedAnswer(refusals[0])}
	}
}

func (t *trial) observeMissingKey(key *spec.Key) {
	if x := t.send(keyless(t.sample)); x.succeeded() {
		key.Missing = spec.MissingExecutes
	} else if x.refused() {
		key.Missing, key.Rejection = spec.MissingRejected, t.observedAnswer(x)
	}
}

var (
	codeName  = regexp.MustCompile(`^(code|error_code|error|type|reason)$`)
	codeValue = regexp.MustCompile(`^[A-Za-z][A-Za-z_.-]{1,60}$`)
)

func (t *trial) observedAnswer(x *exchange) spec.Answer {
	answer := spec.Answer{Status: []int{x.Status}}
	for _, leaf := range witness.Leaves(x.Body) {
		if codeName.MatchString(leaf.Name()) && codeValue.MatchString(leaf.Value) && t.isPublic(leaf.Value) && (answer.Code == "" || leaf.Name() == "code") {
			answer.Code = leaf.Value
		}
	}
	return answer
}

// isPublic reports whether a text from the target holds no secret.
func (t *trial) isPublic(text string) bool { return t.redactor.Text(text) == text }
