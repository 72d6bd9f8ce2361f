package parents

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/settings"
)

// A request is the target or one of its steps, while its Params and Fields are filled in.
type request struct {
	*chain
	settings.Target
	samples          []spec.Sample
	isStep, hasSetup bool
	// makes is the thing that a step is for, and idName what the request that needs it calls its id.
	makes  thingKey
	idName string

	// chosenID is the new name that the request gives to what it creates, if it gives one.
	chosenID string
	// isBeneathOwn is set once the path has a thing that the run makes.
	isBeneathOwn bool
	lacks        lacks
}

var errOwnSetup = errors.New("its set-up is given, and no value names a step's answer, as {{setup/id}} does")

func (r *request) fill() error {
	r.open = append(r.open, r.Operation)
	defer func() { r.open = r.open[:len(r.open)-1] }()
	variables := variablesOf(r.Operation.Path)
	for i, v := range variables {
		r.note(v.name, r.fillVariable(v, variables[i+1:]))
	}
	for _, name := range r.samples[0].Needs {
		if _, inPath := r.samples[0].Path[name]; !inPath {
			r.note(name, r.fillParameter(name))
		}
	}
	if r.Body == nil {
		for _, sample := range r.samples {
			r.fillBody(sample)
		}
	}
	if len(r.lacks) > 0 {
		return r.lacks
	}
	return nil
}

func (r *request) note(name string, err error) {
	if err != nil {
		r.lacks = append(r.lacks, lack{name: name, cause: err})
	}
}

// fillVariable gives a value to a variable of the path, and notes the thing that it names for the requests to come.
func (r *request) fillVariable(v variable, later []variable) (err error) {
	key := thingKey{collection: r.collectionAt(v.prefix)}
	_, isKnown := r.things[key]
	isLast := len(later) == 0
	value, isGiven := r.givenValue(v.name, true)
	switch {
	case r.isStep && isLast && r.makes.creator.way == byName:
		err = r.chooseName(v)
	case isKnown && (r.isStep || !isGiven):
		r.Params[v.name], err = r.valueOf(key, v.name)
		r.isBeneathOwn = r.isBeneathOwn || r.things[key].isOwn
	case isGiven:
		r.Params[v.name], r.things[key] = value, thing{value: value}
	case !slices.Contains(r.samples[0].Needs, v.name) && r.samples[0].Path != nil: // one of a list, or a default
	case r.hasSetup:
		err = errOwnSetup
	default:
		err = cmp.Or(r.requireNoneGiven(later), r.makeVariable(v, key, isLast))
	}
	return err
}

// requireNoneGiven refuses to make a parent for a thing that the user names, which would not lie beneath a new one.
func (r *request) requireNoneGiven(later []variable) error {
	for _, v := range later {
		if _, isGiven := r.Params[v.name]; isGiven && !isFreeName(v.name) && slices.Contains(r.samples[0].Needs, v.name) {
			return fmt.Errorf("%s is given, and would not belong to a new one", v.name)
		}
	}
	return nil
}

func (r *request) makeVariable(v variable, key thingKey, isLast bool) (err error) {
	source := thingKey{collection: r.sourceOf(v, key.collection)}
	made := source.creator
	namesItself := isLast && made != nil && made.Operation == r.Operation && made.way == byName
	if namesItself || made == nil && r.isBeneathOwn && isFreeName(v.name) {
		err = r.chooseName(v)
		r.things[key] = thing{value: r.Params[v.name], isOwn: true}
		return err
	}
	if r.Params[v.name], err = r.valueOf(source, v.name); err == nil {
		r.things[key] = r.things[source]
		r.isBeneathOwn = r.isBeneathOwn || r.things[key].isOwn
	}
	return err
}

// chooseName gives a variable a value that names nothing yet.
func (r *request) chooseName(v variable) (err error) {
	r.chosenID, err = freshValue(v.name, r.schemaOf(v), schemas.Folded(r.makes.role))
	r.Params[v.name] = r.chosenID
	return err
}

func (r *request) schemaOf(v variable) *openapi3.Schema {
	return r.Operation.Parameters.GetByInAndName(openapi3.ParameterInPath, v.name).Schema.Value
}

// sourceOf returns the collection whose creator makes what a variable names. Most often that is the variable's own.
func (r *request) sourceOf(v variable, own *collection) *collection {
	if own.creator != nil && own.creator.way != byName {
		return own
	}
	if chosen := r.chooseKind(v); chosen != nil {
		return chosen
	}
	// The account of /linked_accounts/{account} is a linked one, and none of /accounts. Beneath a thing of the run's,
	// a wrong guess finds nothing, and so does no harm.
	words := ownerWords(v.name)
	if len(words) == 0 {
		words = []string{own.noun()}
	}
	if r.isBeneathOwn || !strings.HasSuffix(own.noun(), lastOf(words)) {
		start, _, _ := strings.Cut(r.Operation.Path, "{")
		if found := r.nearest(strings.Join(words, ""), shapeOf(start), own); found != nil && found.creator != nil {
			return found
		}
	}
	return own
}

// chooseKind reads /{kind}/{id}, where the kind is one of a list. It takes the first that can be created.
func (r *request) chooseKind(v variable) *collection {
	kind, followsVariable := itemVariable(v.prefix)
	if !followsVariable {
		return nil
	}
	given, isGiven := r.Params[kind.name]
	for _, choice := range schemas.Flatten(r.schemaOf(kind), nil).Enum {
		text := schemas.Text(choice)
		if c := r.collectionAt(kind.prefix + text); c.creator != nil && (!isGiven || text == given) {
			r.Params[kind.name] = text
			return c
		}
	}
	return nil
}

// fillParameter gives a value to an id in the query or in a header.
func (r *request) fillParameter(name string) (err error) {
	if value, isGiven := r.givenValue(name, true); isGiven {
		r.Params[name] = value
		return nil
	}
	if r.hasSetup {
		return errOwnSetup
	}
	words := slices.DeleteFunc(nounWords(name), func(word string) bool { return word == "x" }) // as in X-Account-Id
	c, role := r.named(words, r.Operation.Path)
	if linked := r.linked[input{r.Operation, name}]; linked != nil {
		c, role = linked, nil
	}
	if c == nil || isForeign(role) {
		return errors.New("no operation is known to create what it names")
	}
	r.Params[name], err = r.valueOf(thingKey{c, strings.Join(role, "_")}, c.noun()+"_id")
	return err
}

func (r *request) answerIsDescribed() bool {
	_, answer := successOf(r.Operation)
	return answer.Example != nil || len(r.makes.ownPointers(answer.Schema, "")) > 0
}
