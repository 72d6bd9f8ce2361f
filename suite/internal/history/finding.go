package history

import (
	"fmt"
)

// A Symptom is the kind of a finding. Failures are grouped by it under their cause.
type Symptom uint

// The symptoms, which can be combined.
const (
	WrongDetail Symptom = 1 << iota
	// RanInParallel is a second execution that began before the first had ended.
	RanInParallel
	// ForgotKey is a second execution after the first had ended.
	ForgotKey
	GotOldResult
	WasRefused
	BrokeDown

	ExecutedAgain = RanInParallel | ForgotKey
	AnySymptom    = BrokeDown<<1 - 1
)

// A Finding is one way in which a history breaks a requirement.
type Finding struct {
	Expected, Got string
	Symptom       Symptom
	// On is the exchange that showed it, if one did, and With is one under another key that belongs to it.
	On, With *Exchange
	// Exchanges and Calls, if set, are all its evidence.
	Exchanges []*Exchange
	Calls     []DownstreamCall
}

// Saw returns a finding on an exchange, whose expectation the caller fills in.
func Saw(x *Exchange, symptom Symptom, format string, args ...any) *Finding {
	return &Finding{Got: fmt.Sprintf(format, args...), Symptom: symptom, On: x}
}

// Unexpected returns the finding of an answer that is not the expected one.
func Unexpected(x *Exchange) *Finding {
	switch {
	case x.Completed():
		return Saw(x, WrongDetail, "%s", x)
	case x.Crashed() || !x.Answered():
		return Saw(x, BrokeDown, "%s", x)
	}
	return Saw(x, WasRefused, "%s", x)
}

// SecondExecution returns the finding of an answer that came from another execution than the first's.
func SecondExecution(first, x *Exchange) *Finding {
	symptom := ForgotKey
	if first.Pending() || x.Sent.Before(first.FirstByte) && first.Sent.Before(x.FirstByte) {
		symptom = RanInParallel
	}
	return Saw(x, symptom, "a second execution, %s", x.Marks)
}

// CouldBeOutage reports a finding that a target in trouble would show too, whatever it does with keys.
func (f *Finding) CouldBeOutage() bool {
	return f.Symptom == BrokeDown || f.Symptom == WasRefused && !f.On.SaysConflict() && !f.On.SaysBusy()
}
