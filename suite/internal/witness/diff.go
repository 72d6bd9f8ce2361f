package witness

import (
	"fmt"
	"iter"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/internal/redact"
	"github.com/idemspec/idemspec/suite/internal/lexicon"
	"github.com/idemspec/idemspec/suite/internal/wire"
)

// A Weight says what a difference between an answer and its replay amounts to.
type Weight int

// The weights of a difference.
const (
	// Volatile is a time, a trace id, or something added.
	Volatile Weight = iota
	// Progress is a status or the like, which a replay of the current state may have moved on.
	Progress
	// Changed is a part of the result that is another now.
	Changed
	// Lost is a part of the result that is gone, or that named something else.
	Lost
)

// A Difference is one way in which a replay departs from the first answer.
type Difference struct {
	Weight Weight
	Text   string
}

var (
	markerName = lexicon.AnyWord(`replay|replayed|idempotent|idempotency|cached|duplicate|deduplicated|repeat` +
		`|repeated|retry|retried|existing|already|new`)
	stateName = lexicon.LastWord(`status|state|phase|stage|progress|attempts?|message|version|revision|balance` +
		`|remaining|count`)
)

// Differences compares a replay with the first answer. Other is the answer that another key got for the same
// request: what differs there too belongs to one answer, and is not what was asked for.
func Differences(first, replay, other *wire.Response) []Difference {
	if first.Digest == replay.Digest {
		return nil
	}
	before, after := Leaves(first.Body), Leaves(replay.Body)
	if len(before) == 0 || len(after) == 0 {
		text := fmt.Sprintf("%d bytes became %d other bytes", first.Size, replay.Size)
		if digest(first) == digest(replay) {
			return []Difference{{Volatile, text}}
		}
		return []Difference{{Lost, text}}
	}

	var differences []Difference
	replayed, others := byPointer(after), byPointer(Leaves(other.Body))
	for pointer, leaf := range inOrder(before) {
		now, kept := replayed[pointer]
		delete(replayed, pointer)
		switch {
		case kept && now.equals(leaf), leaf.isMarker():
		case !kept:
			differences = append(differences, Difference{leaf.weightOfLoss(), pointer + " is gone"})
		default:
			text := fmt.Sprintf("%s was %q and is %q", pointer, leaf.Value, now.Value)
			if redact.SecretField(leaf.Name()) {
				text = pointer + " is another"
			}
			differences = append(differences, Difference{leaf.weightOfChange(others[pointer]), text})
		}
	}
	for pointer, leaf := range inOrder(after) {
		if _, added := replayed[pointer]; added && !leaf.isMarker() {
			differences = append(differences, Difference{Volatile, pointer + " is new"})
		}
	}
	return differences
}

func (l Leaf) weightOfLoss() Weight {
	if l.incidental() || l.isEmpty() {
		return Volatile
	}
	return Lost
}

func (l Leaf) weightOfChange(inOther Leaf) Weight {
	switch {
	case l.incidental():
		return Volatile
	case l.namesResource():
		return Lost
	case stateName.MatchString(l.Name()) || l.isEmpty() || l.isSwitch():
		return Progress
	case !l.equals(inOther):
		return Volatile
	}
	return Changed
}

func (l Leaf) isSwitch() bool { return !l.IsText && (l.Value == "true" || l.Value == "false") }

func (l Leaf) isEmpty() bool {
	return l.Value == "" || !l.IsText && slices.Contains([]string{"null", "[]", "{}"}, l.Value)
}

// isMarker reports whether a leaf only says that its answer is, or is not, a replay.
func (l Leaf) isMarker() bool {
	return markerName.MatchString(l.Name()) || l.isSwitch() && l.Name() == "created"
}

// equals takes 1.0 for 1: a body that was stored as JSON, and not as bytes, is still the same.
func (l Leaf) equals(other Leaf) bool {
	if l.IsText != other.IsText {
		return false
	}
	if l.IsText || l.Value == other.Value {
		return l.Value == other.Value
	}
	const precision = 256
	a, _, errA := big.ParseFloat(l.Value, 10, precision, big.ToNearestEven)
	b, _, errB := big.ParseFloat(other.Value, 10, precision, big.ToNearestEven)
	return errA == nil && errB == nil && a.Cmp(b) == 0
}

// inOrder yields each leaf with its pointer, which is numbered where XML repeats it.
func inOrder(leaves []Leaf) iter.Seq2[string, Leaf] {
	return func(yield func(string, Leaf) bool) {
		seen := map[string]int{}
		for _, leaf := range leaves {
			pointer := leaf.Pointer
			if seen[leaf.Pointer]++; seen[leaf.Pointer] > 1 {
				pointer += fmt.Sprintf("[%d]", seen[leaf.Pointer])
			}
			if !yield(pointer, leaf) {
				return
			}
		}
	}
}

func byPointer(leaves []Leaf) map[string]Leaf { return maps.Collect(inOrder(leaves)) }

// Gist reduces an error to what makes it that error: its text without times, ids and the given echoes.
func Gist(answer *wire.Response, echoes []string) string {
	text := string(lexicon.Steady(answer.Body))
	if leaves := Leaves(answer.Body); len(leaves) > 0 {
		var kept []string
		for _, leaf := range leaves {
			if !leaf.incidental() && !lexicon.IDName(leaf.Name()) && leaf.Name() != "instance" {
				kept = append(kept, leaf.Value)
			}
		}
		text = strings.Join(kept, "\n")
	}
	for _, echo := range echoes {
		text = strings.ReplaceAll(text, echo, "")
	}
	return text
}
