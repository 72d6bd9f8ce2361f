package history

import (
	"slices"
)

// An Effect is what the counters say of some exchanges. It is empty if nothing was counted.
type Effect []Count

// A Count is what one counter says.
type Count struct {
	Counter string
	// Counted is set if the counter was read. Moved is then how far it went, and Least and Most are how far it
	// should have. All three are in steps, and Step is how far one execution moves it.
	Counted                  bool
	Moved, Least, Most, Step float64
	// InAttempts says that they count the attempts that moved it instead.
	InAttempts bool
	// InRace is set if the exchanges overlapped.
	InRace bool
	// Doubt says why a count that is not exact proves nothing.
	Doubt string
	// Calls are those that a downstream got, and Exchanges are the suite's own in the same time.
	Calls     []DownstreamCall
	Exchanges []*Exchange
}

// Exact reports whether the counter stands where it should.
func (c Count) Exact() bool { return c.Counted && c.Least <= c.Moved && c.Moved <= c.Most }

// Off reports whether it was read, and does not.
func (c Count) Off() bool { return c.Counted && !c.Exact() }

// Exceeds reports whether it shows more effects than there should be.
func (c Count) Exceeds() bool { return c.Counted && c.Doubt == "" && c.Moved > c.Most }

// Exact reports whether every counter stands where it should.
func (e Effect) Exact() bool {
	return len(e) > 0 && !slices.ContainsFunc(e, func(c Count) bool { return !c.Exact() })
}

// Off reports whether a counter that was read does not.
func (e Effect) Off() bool { return slices.ContainsFunc(e, Count.Off) }

// Exceeds reports whether any counter shows more effects than there should be.
func (e Effect) Exceeds() bool { return slices.ContainsFunc(e, Count.Exceeds) }

// Doubt says why the effect is not known, or is "".
func (e Effect) Doubt() string {
	if i := slices.IndexFunc(e, func(c Count) bool { return c.Doubt != "" && !c.Exact() }); i >= 0 {
		return e[i].Doubt
	}
	return ""
}

// Due says how many executions some exchanges should have caused: one for each key that they opened, and one more
// for each further execution that the answers show anyway. Keys that were opened by the request with the number
// since, or earlier, count only for those further ones. Weight is what one execution of a request counts.
func Due(exchanges []*Exchange, since int, weight func(*Exchange) float64) (least, most float64) {
	for _, uses := range BySlot(exchanges) {
		switch opener := uses[len(uses)-1].Opener; {
		case opener == nil:
		case opener.Number <= since:
			most += weight(opener) * float64(max(len(Executions(append(uses, opener)...))-1, 0))
		default:
			most += weight(opener) * float64(max(len(Executions(uses...)), 1))
			if slices.ContainsFunc(uses, (*Exchange).Succeeded) {
				least += weight(opener)
			}
		}
	}
	return least, most
}

// CallsDuring returns the calls that all downstreams got during some exchanges. A count that was confirmed later has
// other exchanges than the rest.
func (e Effect) CallsDuring(exchanges []*Exchange) (calls []DownstreamCall) {
	for _, count := range e {
		if slices.Equal(count.Exchanges, exchanges) {
			calls = append(calls, count.Calls...)
		}
	}
	return calls
}
