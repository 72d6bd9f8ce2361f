package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// An Event is one message between the client, which is the suite, the service and a downstream.
type Event struct {
	// AtMS is counted from the first event.
	AtMS     float64
	From, To string
	// Text says what was sent, and Fate what came of a call.
	Text, Fate string
	// Broken is set if the suite broke the call, and Repeated if it added to an earlier effect on the same path.
	Broken, Repeated bool
}

// The parties of an event, beside the hosts of downstreams.
const (
	ClientParty  = "client"
	ServiceParty = "service"
)

// Timeline tells the result's exchanges and calls in their order. It is empty if there are no calls.
func (r Result) Timeline() (events []Event) {
	if len(r.Calls) == 0 {
		return nil
	}
	var keyStarts []float64
	for i, e := range r.Exchanges {
		if !slices.ContainsFunc(r.Exchanges[:i], func(earlier Exchange) bool { return earlier.Key == e.Key }) {
			keyStarts = append(keyStarts, e.SentMS)
		}
		events = append(events,
			Event{AtMS: e.SentMS, From: ClientParty, To: ServiceParty, Text: fmt.Sprintf("#%d, key %s", e.Number, short(e.Key))},
			Event{AtMS: e.DoneMS, From: ServiceParty, To: ClientParty, Text: strings.TrimSpace(
				fmt.Sprintf("#%d: %s %s", e.Number, e.Answer(), e.Identity))})
	}
	for i, call := range r.Calls {
		// A new key of the suite's is due effects of its own.
		isRepeated := call.Effect && slices.ContainsFunc(r.Calls[:i], func(earlier Call) bool {
			isBetween := func(start float64) bool { return earlier.SentMS < start && start <= call.SentMS }
			return earlier.Effect && earlier.Downstream == call.Downstream && earlier.Path == call.Path &&
				!slices.ContainsFunc(keyStarts, isBetween)
		})
		events = append(events, Event{
			AtMS: call.SentMS, From: ServiceParty, To: call.Downstream, Text: call.text(), Fate: call.fate(isRepeated),
			Broken: call.Broken != "", Repeated: isRepeated,
		})
	}
	slices.SortStableFunc(events, func(a, b Event) int { return cmp.Compare(a.AtMS, b.AtMS) })
	start := events[0].AtMS
	for i := range events {
		events[i].AtMS -= start
	}
	return events
}

// Answer says in a word or two how the exchange ended.
func (e Exchange) Answer() string {
	switch {
	case e.Cut != "":
		return "cut"
	case e.Status == 0:
		return "no answer"
	}
	return fmt.Sprint(e.Status)
}

func (c Call) text() string {
	name := "no key"
	if c.Key != "" {
		name = "key " + short(c.Key)
	} else if c.Event != "" {
		name = "id " + short(c.Event)
	}
	return fmt.Sprintf("call %d, %s %s, %s", c.Number, c.Method, c.Path, name)
}

var breakWords = map[string]string{
	"drop-response": "its answer was lost", "504": "a 504 came in place of its answer", "timeout": "its answer was held",
}

func (c Call) fate(isRepeated bool) string {
	fate := "no new effect"
	switch {
	case c.Broken == "drop-request":
		return "lost on the way"
	case isRepeated:
		fate = "took a further effect"
	case c.Effect:
		fate = "took effect"
	}
	if c.Broken != "" {
		fate += ", and " + cmp.Or(breakWords[c.Broken], "met "+c.Broken)
	}
	return fate
}

// short keeps both ends of a key, since keys that a service derives often start alike.
func short(key string) string {
	const end = 6
	if letters := []rune(key); len(letters) > 3*end {
		return string(letters[:end]) + "…" + string(letters[len(letters)-end:])
	}
	return key
}

func (e Event) String() string {
	text := fmt.Sprintf("%5.0f ms  %s → %s: %s", e.AtMS, e.From, e.To, e.Text)
	if e.Fate != "" {
		text += ": " + e.Fate
	}
	return text
}
