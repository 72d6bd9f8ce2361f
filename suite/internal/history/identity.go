package history

import (
	"net/http"
	"slices"

	"github.com/idemspec/idemspec/internal/redact"
	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/witness"
)

// An API is what is known of a target's answers. Calibration fills it in, before any two requests overlap.
type API struct {
	Contract *spec.Contract
	Redactor *redact.Redactor
	// Witness is where answers name their execution. It may be empty.
	Witness witness.Witness
	// AcceptedIsFinal is set if 202 is all that the target ever answers.
	AcceptedIsFinal bool
	// A 202 may name a ticket and not the work. These say that the ids in two of them can be compared, and
	// that the id in one can be compared with that in the final answer.
	AcceptedNamesWork, AcceptedMatchesFinal bool
	// RetriesAreFree is set once a counter, or a parent that works only once, has shown that a retry executes nothing.
	RetriesAreFree bool
	// GraphQL and IsSigned tell of the requests.
	GraphQL, IsSigned bool

	// UsedParent is the refusal that a new key got on a parent that was used, if the operation works once for each.
	// HidesRaces is set if answers then name no more than the parent, so that two executions at once look like one.
	UsedParent *Exchange
	HidesRaces bool
	// KeysShareParent is set if such a key got the parent's first result instead.
	KeysShareParent bool
}

// Relation says whether two successes came from one execution. An answer that was cut may still name its own.
func (x *Exchange) Relation(other *Exchange) witness.Relation {
	if x.Status >= http.StatusBadRequest || other.Status >= http.StatusBadRequest {
		return witness.Unknown
	}
	if relation := x.Marks.Compare(other.Marks); relation != witness.Different {
		return relation
	}
	isSameFile := x.Marks[0].Place == spec.BodyIdentity &&
		(x.Digest == other.Digest || witness.Mangled(x.Body, other.Body) || witness.Mangled(other.Body, x.Body))
	ticketAndResult := x.Accepted() != other.Accepted() &&
		(!x.API.AcceptedMatchesFinal || x.Marks[0].Place != other.Marks[0].Place)
	twoTickets := x.Accepted() && other.Accepted() && !x.API.AcceptedNamesWork
	switch {
	case isSameFile:
		return witness.Same
	case ticketAndResult || twoTickets:
		return witness.Unknown
	}
	return witness.Different
}

// SameExecution reports whether two answers show that they came from one execution.
func (x *Exchange) SameExecution(other *Exchange) bool { return x.Relation(other) == witness.Same }

// OtherExecution reports whether two answers show that they came from two executions.
func (x *Exchange) OtherExecution(other *Exchange) bool {
	return x.Relation(other) == witness.Different
}

// Executions returns one exchange for each execution that the answers show.
func Executions(exchanges ...*Exchange) (found []*Exchange) {
	for _, x := range exchanges {
		namesOne := len(x.Marks) > 0 && x.Status < http.StatusBadRequest && (!x.Accepted() || x.API.AcceptedNamesWork)
		if namesOne && !slices.ContainsFunc(found, func(earlier *Exchange) bool { return !earlier.OtherExecution(x) }) {
			found = append(found, x)
		}
	}
	return found
}

// Alternation returns an answer that went back to an execution after another had answered, or nil. One store
// never does that, however late it saves.
func Alternation(answers []*Exchange) *Exchange {
	for i := 2; i < len(answers); i++ {
		if answers[i].OtherExecution(answers[i-1]) && slices.ContainsFunc(answers[:i-1], answers[i].SameExecution) {
			return answers[i]
		}
	}
	return nil
}

// Continues reports whether x is known to show the same execution as an earlier exchange with its key.
func (x *Exchange) Continues(earlier *Exchange) bool {
	if relation := earlier.Relation(x); relation != witness.Unknown {
		return relation == witness.Same
	}
	isRetry := earlier.Caller == x.Caller && earlier.Outgoing.URL.Path == x.Outgoing.URL.Path && !x.KeyExpired()
	// A 503 is nearly always given before the work, so it adds no execution to a key that has one.
	oneIs503 := x.Status == http.StatusServiceUnavailable || earlier.Status == http.StatusServiceUnavailable
	isSameWork := earlier.MarkedReplay() || x.Pending() || earlier.Accepted() || oneIs503 && !x.Fails
	if x.MarkedReplay() || isRetry && isSameWork {
		return true
	}
	isFree := x.API.RetriesAreFree && (x.Race == 0 || x.API.HidesRaces)
	return isRetry && isFree && earlier.Succeeded() && x.Succeeded()
}

// BySlot groups exchanges by their key, in the order of each key's first.
func BySlot(exchanges []*Exchange) (groups [][]*Exchange) {
	places := map[string]int{}
	for _, x := range exchanges {
		if _, known := places[x.Slot()]; !known {
			places[x.Slot()], groups = len(groups), append(groups, nil)
		}
		groups[places[x.Slot()]] = append(groups[places[x.Slot()]], x)
	}
	return groups
}
