// Package parents works out from an OpenAPI document how to create the things that an operation acts on, such as the
// payment of a capture. It gives a target the set-up that a user would otherwise write, and sends nothing.
//
// An id comes only from an operation that creates. The suite then makes sure that each key gets a new one.
package parents

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/settings"
)

// Options say what the user knows better than the document.
type Options struct {
	// Never lists operations that must not be called to make a parent.
	Never []*spec.Operation
	// Samples replace the document's where their Operation makes a parent. Of each, Body, Params, Setup and the
	// Content-Type in Header are used.
	Samples []settings.Target
}

// A Planner plans for the operations of one document. It is not safe for concurrent use.
type Planner struct {
	Options
	*index
}

// New reads which operations of a document create what.
func New(document *spec.Document, options Options) *Planner {
	return &Planner{Options: options, index: newIndex(document)}
}

// A Plan is a target that has all that it needs.
type Plan struct {
	// Target has the Setup that makes its parents, and Params and Fields that name them. Of the given Params it keeps
	// those that its operation declares.
	Target settings.Target
	// Used names the given Params that the target or one of its steps takes. Any other may be misspelt.
	Used []string
	// Kept names the fields that are sent with the document's value, since nothing creates what they name.
	Kept []string
}

// Plan completes a target, whose Operation is one of the document's. What the target gives stays: a value in Params
// or Fields needs no parent, nor do the ids in a Body, and with a Setup none is added. Params may also hold values
// for the ids in a body, and for those of the steps.
//
// An error says what the operation lacks and how to give it, in words that follow "it". The plan then has only Used.
func (p *Planner) Plan(target settings.Target) (Plan, error) {
	c := &chain{Planner: p, given: target.Params, things: map[thingKey]thing{}}
	filled, err := c.fill(target)
	for name := range target.Params {
		if declares(target.Operation, name) {
			c.used = append(c.used, name)
		} else if err == nil {
			delete(filled.Params, name)
		}
	}
	if err != nil {
		return Plan{Used: sorted(c.used)}, err
	}
	filled.Setup = slices.Concat(target.Setup, c.steps)
	return Plan{Target: filled, Used: sorted(c.used), Kept: sorted(c.kept)}, nil
}

func sorted(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

func declares(operation *spec.Operation, name string) bool {
	for _, parameter := range operation.Parameters {
		if parameter.Value.Name == name {
			return true
		}
	}
	return false
}

// A lack is a value that could not be made.
type lack struct {
	name  string
	cause error
	// needsBody is set if no parameter can give it.
	needsBody bool
}

// lacks is the error of a request, with each value that it lacks.
type lacks []lack

func (l lacks) Error() string {
	flags := map[string]bool{}
	for _, each := range l {
		if each.needsBody {
			return fmt.Sprintf("needs your own sample (-d, or data in the config file) for %s, since %v", each.name, each.cause)
		}
		flags["--param "+each.name+"=VALUE"] = true
	}
	return fmt.Sprintf("needs %s, or a --setup, since %v", strings.Join(slices.Sorted(maps.Keys(flags)), " "), l[0].cause)
}

// asCause words why a step cannot be made, for the request that needs it.
func asCause(operation *spec.Operation, err error) error {
	if l, isLack := errors.AsType[lacks](err); isLack {
		return fmt.Errorf("%s needs %s, and %w", operation.ID, l[0].name, l[0].cause)
	}
	return fmt.Errorf("%s %w", operation.ID, err)
}
