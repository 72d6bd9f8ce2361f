package parents

import (
	"cmp"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/payload"
)

// A field is a text or a number in a sample's body.
type field struct {
	payload.Field
	// own is its last name, and holders are those of the objects around it.
	own     string
	holders []string
}

func fieldsOf(operation *spec.Operation, sample spec.Sample) (fields []field) {
	header := http.Header{"Content-Type": {sample.ContentType}}
	parsed, err := payload.Parse(operation.Method, "/", header, sample.Body, operation)
	if err != nil {
		return nil // the suite reports that
	}
	for _, f := range parsed.Fields() {
		names := slices.DeleteFunc(strings.Split(f.Name, "."), schemas.IsNumber)
		isNote := slices.ContainsFunc(names, func(name string) bool { return schemas.Folded(name) == "metadata" })
		if f.Part == payload.Body && (f.Kind == payload.Text || f.Kind == payload.Number) && len(names) > 0 && !isNote {
			fields = append(fields, field{Field: f, own: lastOf(names), holders: names[:len(names)-1]})
		}
	}
	return fields
}

// fillBody gives a value to each id of a sample's body.
func (r *request) fillBody(sample spec.Sample) {
	fields := fieldsOf(r.Operation, sample)
	// Two values in one role, as in a list of ids, are two things.
	values := map[thingKey][]string{}
	for _, f := range fields {
		key, name := r.thingIn(f, fields)
		if key.collection != nil {
			if !slices.Contains(values[key], f.Value) {
				values[key] = append(values[key], f.Value)
			}
			if i := slices.Index(values[key], f.Value); i > 0 {
				key.role += strconv.Itoa(i + 1)
			}
		}
		if _, isFilled := r.Fields[f.Name]; !isFilled {
			r.fillField(f, key, name)
		}
	}
}

// parameter is the name by which the user gives the field a value.
func (f field) parameter() string {
	if len(nounWords(f.own)) == 0 && len(f.holders) > 0 {
		return lastOf(f.holders) + "." + f.own
	}
	return f.own
}

func (r *request) fillField(f field, key thingKey, name string) {
	switch {
	case len(f.Choices()) > 0:
	case key.collection == nil && r.isOwnID(f):
		// No --param applies: one for /pets/{name} names an old pet, which POST /pets must not overwrite.
		if err := r.fillOwnID(f); err != nil {
			r.lacks = append(r.lacks, lack{name: f.Name, cause: err, needsBody: true})
		}
	case key.collection != nil || schemas.NamesID(f.own):
		if value, isGiven := r.givenValue(f.parameter(), false); isGiven {
			r.Fields[f.Name] = value
		} else if key.collection != nil {
			r.note(f.parameter(), r.fillReference(f, key, name))
		}
	}
}

// fillReference fills a field that names another thing.
func (r *request) fillReference(f field, key thingKey, name string) error {
	_, isKnown := r.things[key]
	value, err := "", errOwnSetup
	if isKnown || !r.hasSetup {
		value, err = r.valueOf(key, name)
	}
	switch cannotExist := key.creator == nil || errors.Is(err, errCircular); {
	case err == nil:
		r.Fields[f.Name] = value
	case (cannotExist || r.hasSetup) && r.mayKeep(f):
		r.kept = append(r.kept, f.parameter())
	default:
		return err
	}
	return nil
}

// mayKeep reports whether an id that cannot be made may be sent as the document has it: if it names nothing, or if the
// request only mentions it, as an order does its product.
func (r *request) mayKeep(f field) bool {
	nouns := nounWords(f.parameter())
	isSubject := slices.Contains(shapeOf(r.Operation.Path), lastOf(nouns))
	return placeholder.MatchString(f.Value) || isReferenceData(strings.Join(nouns, " ")) && !isSubject
}

// subject returns the collection of the thing that the request creates or changes, and what its id is called.
func (r *request) subject() (_ *collection, idName string, isInPath bool) {
	if item, isItem := itemVariable(r.Operation.Path); isItem {
		return r.collectionAt(item.prefix), item.name, true
	}
	c := cmp.Or(r.filled[r.Operation], r.collectionAt(r.Operation.Path))
	return c, cmp.Or(r.idName, c.variable, "id"), false
}

// isOwnID reports whether a field names the very thing that the request creates or changes.
func (r *request) isOwnID(f field) bool {
	c, idName, _ := r.subject()
	member := schemas.Folded(f.own)
	return c.isOwnPlace(f.holders) && (member == "id" || c.isCalled(idName, member))
}

// fillOwnID fills such a field. With the example's id, the request could overwrite an old thing.
func (r *request) fillOwnID(f field) (err error) {
	c, idName, isInPath := r.subject()
	isTheID, isCreator := c.isCalled(idName, schemas.Folded(f.own)), r.filled[r.Operation] != nil
	switch {
	case isInPath:
		if value := r.Params[idName]; isTheID && value != "" {
			r.Fields[f.Name] = value
		}
	case !isCreator && c.creator != nil && isTheID && !r.hasSetup: // as in PUT /pets
		r.Fields[f.Name], err = r.valueOf(thingKey{collection: c}, idName)
	case c.holdsThings() && (isCreator || !placeholder.MatchString(f.Value)):
		if r.Fields[f.Name], err = freshValue(f.own, f.Schema(), schemas.Folded(r.makes.role)); isTheID {
			r.chosenID = r.Fields[f.Name]
		}
	}
	return err
}

var speaksOfID = regexp.MustCompile(`\b(ID|[Ii]d|[Ii]dentifier)s?\b`)

// thingIn returns the thing that a field plainly names, if it does, and what its id is called without its role.
func (r *request) thingIn(f field, siblings []field) (_ thingKey, name string) {
	if linked := r.linked[input{r.Operation, f.Name}]; linked != nil {
		return thingKey{collection: linked}, f.own
	}
	words, isID := nounWords(f.own), schemas.NamesID(f.own)
	if len(words) == 0 { // as in customer: {id: …}
		words = singularWords(lastOf(f.holders))
	}
	c, role := r.named(words, r.Operation.Path)
	if c == nil && isID {
		c, role = r.named(singularWords(kindBeside(f, siblings)), r.Operation.Path)
	}
	own, _, _ := r.subject()
	if c == nil || isForeign(role) || len(role) == 0 && c == own && c.isOwnPlace(f.holders) {
		return thingKey{}, ""
	}
	// Some APIs call an id by its noun alone, and then do so in their paths too.
	description := cmp.Or(f.Schema(), &openapi3.Schema{}).Description
	if !isID && (f.Kind != payload.Text || c.variable != f.own && !speaksOfID.MatchString(description)) {
		return thingKey{}, ""
	}
	if name = c.variable; isID {
		name = c.noun() + "_" + strings.TrimSuffix(lastOf(schemas.Words(f.own)), "s")
	}
	return thingKey{c, strings.Join(role, "_")}, cmp.Or(name, "id")
}

// kindBeside returns the value of target_type for target_id, or "".
func kindBeside(f field, siblings []field) string {
	wanted := strings.Join(nounWords(f.own), "") + "type"
	for _, sibling := range siblings {
		isBeside := strings.TrimSuffix(sibling.Name, sibling.own) == strings.TrimSuffix(f.Name, f.own)
		if isBeside && schemas.Folded(sibling.own) == wanted {
			return sibling.Value
		}
	}
	return ""
}
