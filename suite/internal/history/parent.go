package history

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/suite/internal/payload"
	"github.com/idemspec/idemspec/suite/internal/witness"
)

// A Parent is what the set-up made for one key.
type Parent struct {
	// ID is that of the calls which act on it, and the source of their unique values.
	ID    string
	Owner Caller
	// Answers are those of the steps, in order.
	Answers []StepAnswer
	// Used lists the values that the sample takes from them.
	Used []string
}

// A StepAnswer is what one step returned.
type StepAnswer struct {
	Step   string
	Leaves []witness.Leaf
}

// NewStepAnswer reads an answer. In one that has no id, the end of its Location stands for that.
func NewStepAnswer(step string, body []byte, location string) StepAnswer {
	leaves := witness.Leaves(body)
	if address, err := url.Parse(location); err == nil && location != "" && witness.Find(leaves, "/id") == "" {
		leaves = append(leaves, witness.Leaf{Pointer: "/id", Value: path.Base(address.Path), IsText: true})
	}
	return StepAnswer{step, leaves}
}

// Lookup finds a value in the last answer that has it. The parent may be nil.
func (p *Parent) Lookup(reference payload.Reference) (payload.Value, error) {
	var pointers []string
	for _, answer := range slices.Backward(cmp.Or(p, &Parent{}).Answers) {
		for _, leaf := range answer.Leaves {
			if answer.Step != reference.Step || !leaf.IsSingle() {
				continue
			}
			if leaf.Pointer == reference.Pointer {
				return payload.Value{Text: leaf.Value, IsLiteral: !leaf.IsText}, nil
			}
			pointers = append(pointers, leaf.Pointer)
		}
	}
	if len(pointers) == 0 {
		return payload.Value{}, fmt.Errorf("%s has no value: the step's answer is no JSON, or is empty", reference)
	}
	return payload.Value{}, fmt.Errorf("%s has no value: the step's answer has %s", reference, List(12, pointers))
}

// Differs reports whether another parent has another value for any of the references.
func (p *Parent) Differs(other *Parent, references []payload.Reference) bool {
	return slices.ContainsFunc(references, func(reference payload.Reference) bool {
		ours, _ := p.Lookup(reference) // a parent that lacks a value is never used
		theirs, _ := other.Lookup(reference)
		return ours != theirs
	})
}

// Translation turns a text that repeats values of this parent into one that repeats those of another.
func (p *Parent) Translation(other *Parent) *strings.Replacer {
	var pairs [][]string
	for i, answer := range p.Answers {
		theirs := map[string]string{}
		for _, leaf := range other.Answers[i].Leaves {
			theirs[leaf.Pointer] = leaf.Value
		}
		for _, leaf := range answer.Leaves {
			if their, has := theirs[leaf.Pointer]; has && their != leaf.Value && leaf.Value != "" {
				pairs = append(pairs, []string{leaf.Value, their})
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b []string) int { return len(b[0]) - len(a[0]) })
	return strings.NewReplacer(slices.Concat(pairs...)...)
}
