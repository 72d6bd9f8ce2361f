package report

import (
	"slices"

	"github.com/idemspec/idemspec/suite"
)

// A sequence is the picture of what passed between the client, the service and its downstreams. Its positions are
// percentages of its width.
type sequence struct {
	Parties []string
	Arrows  []arrow
}

// An arrow is one event.
type arrow struct {
	suite.Event
	Left, Width float64
	// IsAnswer is set if it points back to the client.
	IsAnswer bool
}

// sequenceOf returns nil for a result that involves no downstream.
func sequenceOf(result suite.Result) *sequence {
	events := result.Timeline()
	if len(events) == 0 {
		return nil
	}
	s := &sequence{Parties: []string{suite.ClientParty, suite.ServiceParty}}
	for _, event := range events {
		s.Parties = including(s.Parties, event.To)
	}
	column := 100 / float64(len(s.Parties))
	for _, event := range events {
		from, to := slices.Index(s.Parties, event.From), slices.Index(s.Parties, event.To)
		left, right := float64(min(from, to)), float64(max(from, to))
		s.Arrows = append(s.Arrows, arrow{event, (left + 0.5) * column, (right - left) * column, to < from})
	}
	return s
}

// Kind is the arrow's colour, as of a lane.
func (a arrow) Kind() string {
	switch {
	case a.Repeated:
		return "extra"
	case a.Broken:
		return "error"
	case a.Fate != "":
		return "first"
	}
	return "none"
}
