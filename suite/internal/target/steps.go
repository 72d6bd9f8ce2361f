package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/history"
	"github.com/idemspec/idemspec/suite/internal/payload"
	"github.com/idemspec/idemspec/suite/settings"
)

const (
	// DefaultStep is the name of a step that was given none.
	DefaultStep = "setup"
	// ResultStep is the name under which the steps of --between see the answer that they follow.
	ResultStep = "result"
	// maxSteps is far above the depth of any API's paths.
	maxSteps = 32
)

// A Step is a request that is made around those of the operation, or a function in its place.
type Step struct {
	// Name is that of its answer, and Label is what messages call it.
	Name, Label string
	Request     *payload.Request
	Keys        Keys
	// NewID points to a value of its answer that must be new each time, if one must.
	NewID string
	// IsFromDocument is set if no user wrote its request.
	IsFromDocument bool
	Func           func(ctx context.Context, forOtherTenant bool) ([]byte, error)
}

// Executes reports whether the step may change something.
func (s Step) Executes() bool { return s.Func != nil || s.Request.Method != http.MethodGet }

// HasSetup reports whether each key acts on a parent of its own.
func (t *Target) HasSetup() bool { return len(t.Setup) > 0 }

// ParentReferences lists the values that the sample takes from the set-up, but for those that only sign it in.
func (t *Target) ParentReferences() []payload.Reference {
	header := t.Sample.Header.Clone()
	maps.DeleteFunc(header, func(name string, _ []string) bool { return t.isCredential(name) })
	return append(t.Sample.FieldReferences(), payload.References(fmt.Sprint(header))...)
}

func (t *Target) readSteps() (err error) {
	if t.Setup, err = t.stepsOf("--setup", t.Given.Setup, nil); err != nil {
		return err
	}
	if t.Between, err = t.stepsOf("--between", t.Given.Between, append(t.Setup, Step{Name: ResultStep})); err != nil {
		return err
	}
	if references := payload.References(fmt.Sprint(t.Counters)); len(references) > 0 {
		return fmt.Errorf("--counter: %s differs from key to key; name a counter of all of them", references[0])
	}
	for _, request := range slices.Concat(t.Samples, []*payload.Request{
		t.OtherData, t.Failing, t.Slow, t.Oversized, t.OtherOperation,
	}) {
		if request != nil && (request.HasUniques() || request == t.OtherOperation) {
			t.References = append(t.References, request.References()...)
		}
	}
	t.References = history.Unique(append(t.References, payload.References(fmt.Sprint(t.addresses["--cleanup"]))...))
	return requireSteps(t.Setup, t.References)
}

func requireSteps(steps []Step, references []payload.Reference) error {
	for _, reference := range references {
		if !slices.ContainsFunc(steps, func(step Step) bool { return step.Name == reference.Step }) {
			return fmt.Errorf("%s names no earlier step; give one with --setup 'METHOD URL BODY'", reference)
		}
	}
	return nil
}

func (t *Target) stepsOf(flag string, given []settings.Step, earlier []Step) (steps []Step, err error) {
	for _, g := range given {
		step := Step{Name: cmp.Or(g.Name, DefaultStep), Func: g.Func, NewID: g.NewID}
		step.IsFromDocument = g.Operation != nil && g.Body == nil
		if step.Label = "the command or function " + strconv.Quote(step.Name); g.Func == nil {
			if err = t.readRequest(g, &step); err == nil {
				err = requireSteps(slices.Concat(earlier, steps), step.Request.References())
			}
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", flag, err)
		}
		steps = append(steps, step)
	}
	return steps, nil
}

// readRequest reads a step as if it were a target of its own, which has none of this one's credentials.
func (t *Target) readRequest(g settings.Step, step *Step) error {
	own := &Target{Config: t.Config, Given: settings.Target{
		Method: g.Method, URL: t.base().String(), Header: g.Header, Body: g.Body,
		Operation: g.Operation, Params: g.Params, Fields: g.Fields, Contract: t.contractOf(g.Operation),
	}}
	if g.Operation == nil {
		address, err := Resolve("its URL", t.Sample.URL(), g.URL)
		if err != nil || g.URL == "" {
			return cmp.Or(err, errors.New("a step needs a URL"))
		}
		contract := spec.Contract{Key: t.Contract.Key}
		own.Given.URL, own.Given.Contract = address.String(), &contract
	}
	if err := own.readContract(); err != nil {
		return err
	}
	drafts, err := own.drafts()
	if err != nil {
		return err
	}
	samples, err := own.samplesOf(drafts[:1])
	if err != nil {
		return err
	}
	step.Request = samples[0]
	// The sample's own values of these reach the step as its credentials do.
	for _, name := range []string{"User-Agent", "Accept"} {
		if g.Header.Get(name) == "" {
			step.Request.Header.Del(name)
		}
	}
	step.Keys, step.Label = own.Keys, step.Request.Method+" "+payload.Shown(step.Request.URL().Path)
	return nil
}

// contractOf returns the contract of a step's operation. If the user has moved the target's key from the place that
// the document gives to both, the step's moves too.
func (t *Target) contractOf(step *spec.Operation) *spec.Contract {
	if step == nil || step.Contract == nil || t.Given.Operation == nil || t.Given.Operation.Contract == nil {
		return nil
	}
	contract, stated := *step.Contract, t.Given.Operation.Contract.Key
	if contract.Key.In == stated.In && contract.Key.Name == stated.Name {
		contract.Key.In, contract.Key.Name = t.Contract.Key.In, t.Contract.Key.Name
	}
	return &contract
}

// SetupActions words the set-up of so many keys, and the fields that take values from it. Steps with names get a line
// each, since a document may lead to many.
func (t *Target) SetupActions(keys int) (actions []string) {
	if t.HasSetup() && !slices.ContainsFunc(t.Setup, func(step Step) bool { return step.Name != DefaultStep }) {
		actions = []string{fmt.Sprintf("set up each of up to %d keys with %s", keys, Describe(t.Setup))}
	} else {
		for i, step := range t.Setup {
			action := fmt.Sprintf("set up each of up to %d keys with %s", keys, step.Label)
			if step.Func == nil {
				action += fmt.Sprintf(", as %q", step.Name)
			}
			if fields := t.Given.Setup[i].Fields; len(fields) > 0 {
				action += ", with " + describeFields(fields)
			}
			actions = append(actions, action)
		}
	}
	if len(t.Given.Fields) > 0 {
		actions = append(actions, "send the sample with "+describeFields(t.Given.Fields))
	}
	return actions
}

func describeFields(fields map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		pairs = append(pairs, name+"="+fields[name])
	}
	return strings.Join(pairs, ", ")
}

// Describe words some steps.
func Describe(steps []Step) string {
	var labels []string
	for _, step := range steps {
		labels = append(labels, step.Label)
	}
	return strings.Join(labels, ", then ")
}
