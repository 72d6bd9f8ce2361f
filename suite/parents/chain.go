package parents

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/target"
	"github.com/idemspec/idemspec/suite/settings"
)

// maxSteps bounds what is created for each key. Few paths are half as deep.
const maxSteps = 16

// A chain is the set-up of one target, as it grows.
type chain struct {
	*Planner
	given map[string]string

	steps  []settings.Step
	things map[thingKey]thing
	// open has the operations whose values are being worked out: the target, the step that it waits for, and so on.
	open       []*spec.Operation
	used, kept []string
}

// A thingKey names a thing that all the requests of a chain share. The role tells two of one collection apart, such
// as the accounts of a transfer.
type thingKey struct {
	*collection
	role string
}

// A thing is known by a value, or else by the answer of the step that makes it.
type thing struct {
	value string
	// step is an index, and maker the collection whose creator that step calls.
	step  int
	maker *collection
	// isOwn is set if the run makes it.
	isOwn bool
}

var errCircular = errors.New("to create one needs another of its kind")

// fill returns a target or a step with a value for each id, and adds the steps that make those.
func (c *chain) fill(given settings.Target) (settings.Target, error) {
	r, err := c.newRequest(given)
	if err != nil {
		return given, err
	}
	err = r.fill()
	return r.Target, err
}

func (c *chain) newRequest(given settings.Target) (*request, error) {
	samples, err := given.Operation.Samples()
	if err != nil && given.Body == nil {
		return nil, fmt.Errorf("needs your own sample (-d, or data in the config file): %w", err)
	}
	r := &request{chain: c, Target: given, isStep: len(c.open) > 0, hasSetup: len(given.Setup) > 0}
	r.samples = append(samples, spec.Sample{})[:max(1, min(len(samples), target.MaxSamples))]
	r.Params, r.Fields = map[string]string{}, map[string]string{}
	maps.Copy(r.Params, given.Params)
	maps.Copy(r.Fields, given.Fields)
	if r.isStep {
		r.samples = r.samples[:1]
	}
	return r, nil
}

// valueOf returns the id of a thing as a request calls it, and has the thing made if it is not yet.
func (c *chain) valueOf(key thingKey, name string) (string, error) {
	it, exists := c.things[key]
	if !exists {
		var err error
		if it, err = c.create(key, name); err != nil {
			return "", err
		}
		c.things[key] = it
	}
	if it.value != "" {
		return it.value, nil
	}
	pointer, err := it.maker.idPointer(name)
	return "{{" + c.steps[it.step].Name + pointer + "}}", err
}

// create adds the step that makes a thing, after those that it needs. If it fails, it adds none.
func (c *chain) create(key thingKey, name string) (_ thing, err error) {
	made := key.creator
	switch {
	case made == nil:
		return thing{}, fmt.Errorf("no operation is known to create one of %s", key.path)
	case slices.Contains(c.Never, made.Operation):
		return thing{}, fmt.Errorf("%s, which creates one, is skipped", made.ID)
	case slices.Contains(c.open, made.Operation):
		return thing{}, errCircular
	case len(c.open) > maxSteps || len(c.steps) >= maxSteps:
		return thing{}, fmt.Errorf("it would take more than %d steps", maxSteps)
	}
	before := *c
	before.things = maps.Clone(c.things)
	defer func() {
		if err != nil {
			*c = before
		}
	}()
	r, err := c.newRequest(c.sampleOf(made.Operation))
	if err == nil {
		r.makes, r.idName = key, name
		err = r.fill()
	}
	if err != nil {
		return thing{}, asCause(made.Operation, err)
	}
	return c.addStep(r)
}

// sampleOf returns what the user gives for an operation, which may be nothing.
func (c *chain) sampleOf(operation *spec.Operation) settings.Target {
	for _, sample := range c.Samples {
		if sample.Operation == operation {
			return sample
		}
	}
	return settings.Target{Operation: operation}
}

func (c *chain) addStep(r *request) (thing, error) {
	maps.DeleteFunc(r.Params, func(name, _ string) bool { return !declares(r.Operation, name) })
	c.steps = append(c.steps, r.Setup...)
	step := settings.Step{Name: c.stepName(r), Operation: r.Operation, Params: r.Params, Fields: r.Fields, Body: r.Body}
	if contentType := r.Header.Get("Content-Type"); contentType != "" {
		step.Header = http.Header{"Content-Type": {contentType}}
	}
	it := thing{step: len(c.steps), maker: r.makes.collection, isOwn: true}
	pointer, err := it.maker.idPointer(r.idName)
	switch {
	case r.chosenID != "" && (err != nil || r.makes.creator.way == byName || !r.answerIsDescribed()):
		it.value = r.chosenID
	case err != nil:
		return it, err
	case !r.isBeneathOwn: // there, each parent may number its things from one
		step.NewID = pointer
	}
	c.steps = append(c.steps, step)
	return it, nil
}

var usableName = regexp.MustCompile(`^[a-z]\w*$`)

// stepName returns a name that says what a step makes, and that no other step has.
func (c *chain) stepName(r *request) string {
	noun := singularWords(strings.TrimSuffix(lastOf(strings.Split(r.makes.path, "/")), ".json"))
	if r.makes.creator.way == byName && !isFreeName(r.idName) && len(nounWords(r.idName)) > 0 {
		noun = nounWords(r.idName)
	}
	base := strings.Trim(strings.TrimRight(r.makes.role, "0123456789")+"_"+strings.Join(noun, "_"), "_")
	if !usableName.MatchString(base) || base == target.ResultStep || base == target.DefaultStep {
		base = "parent"
	}
	name := base
	for n := 2; slices.ContainsFunc(c.steps, func(step settings.Step) bool { return step.Name == name }); n++ {
		name = base + strconv.Itoa(n)
	}
	return name
}

// givenValue returns the user's value for an id of that name. A bare "id" means another thing in each operation, so
// it holds only for the target's own parameters.
func (r *request) givenValue(name string, isParameter bool) (string, bool) {
	isBare := len(nounWords(name)) == 0
	if isBare && !isParameter {
		return "", false
	}
	own, isOwn := r.Params[name]
	shared, isShared := r.given[name]
	if isShared = isShared && !isBare; isShared {
		r.used = append(r.used, name)
	}
	return cmp.Or(own, shared), isOwn || isShared
}
