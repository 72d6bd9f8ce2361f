package parents

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/suite/internal/payload"
	"github.com/idemspec/idemspec/suite/internal/witness"
)

// idOrLocation is the pointer for which the suite takes the end of Location, if an answer has no id.
const idOrLocation = "/id"

// idPointer returns where the creator's answer has the value that a request calls by a name.
func (c *collection) idPointer(name string) (string, error) {
	if c.creator.idPointer != "" {
		return c.creator.idPointer, nil
	}
	_, answer := successOf(c.creator.Operation)
	pointers := c.ownPointers(answer.Schema, "")
	examples := witness.Leaves(answer.Example)
	for _, leaf := range examples {
		if leaf.IsSingle() && c.isOwnPlace(strings.Split(path.Dir(leaf.Pointer), "/")) {
			pointers = append(pointers, leaf.Pointer)
		}
	}
	slices.SortStableFunc(pointers, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	wanted := c.idNames(name)
	for _, member := range wanted {
		for _, pointer := range pointers {
			if schemas.Folded(path.Base(pointer)) == member && !strings.ContainsAny(pointer, "{} ") {
				return pointer, nil
			}
		}
	}
	flat := cmp.Or(schemas.Flatten(answer.Schema, nil), &openapi3.Schema{})
	isUndescribed := len(flat.Properties)+len(examples) == 0 && flat.Items == nil
	hasLocation := slices.ContainsFunc(slices.Collect(maps.Keys(answer.Headers)), func(header string) bool {
		return strings.EqualFold(header, "Location")
	})
	if hasLocation || isUndescribed && slices.Contains(wanted, "id") {
		return idOrLocation, nil
	}
	return "", fmt.Errorf("the answer of %s has no %s", c.creator.ID, name)
}

// idNames lists the members, folded, that may hold what a request calls by a name. The likeliest comes first.
func (c *collection) idNames(name string) []string {
	exact, noun := schemas.Folded(name), lastOf(nounWords(name))
	isOwnNoun := strings.HasSuffix(c.noun(), noun)
	usual := []string{"id", c.noun() + "id", noun + "id", "uuid", "guid", "sid", "gid", "uid"}
	switch last := lastOf(schemas.Words(name)); {
	case last == "id" && isOwnNoun: // of a sub-account's id and account_id, the first is its own
		return slices.Concat([]string{"id", exact}, usual)
	case schemas.Mentions(name, "id", "uuid", "guid", "sid", "pk", "token", "identifier"):
		return slices.Concat([]string{exact, last}, usual)
	case isOwnNoun:
		return slices.Concat([]string{exact}, usual, []string{"key", "slug", "name"})
	default:
		return []string{exact, last}
	}
}

// isCalled reports whether a member of a request's body, folded, is what a path calls by that name.
func (c *collection) isCalled(name, member string) bool {
	if member == c.noun() { // the text of a message is not its id
		return false
	}
	isID := schemas.NamesID(name) || strings.HasSuffix(c.noun(), lastOf(nounWords(name)))
	return member == schemas.Folded(name) || member == lastOf(schemas.Words(name)) || isID && member == "id"
}

// ownPointers lists the single values of an answer that are those of the thing itself.
func (c *collection) ownPointers(schema *openapi3.Schema, at string) (pointers []string) {
	const deepest = 3
	flat := schemas.Flatten(schema, nil)
	if flat == nil || strings.Count(at, "/") == deepest {
		return nil
	}
	for _, name := range schemas.PropertyNames(flat) {
		member := schemas.Flatten(flat.Properties[name].Value, nil)
		if !schemas.IsCompound(schemas.TypeFor(member)) {
			pointers = append(pointers, at+"/"+name)
		} else if c.isOwnPlace([]string{name}) {
			pointers = append(pointers, c.ownPointers(member, at+"/"+name)...)
		}
	}
	return pointers
}

// isOwnPlace reports whether these members, one within the other, only wrap a thing of the collection: data, payment.
func (c *collection) isOwnPlace(members []string) bool {
	spelt := strings.Join(c.shape, "")
	return !slices.ContainsFunc(members, func(name string) bool {
		return !isEnvelope(name) && !strings.HasSuffix(spelt, strings.Join(singularWords(name), ""))
	})
}

// freshValue returns a placeholder for a name that nothing has yet, in a form that the schema admits. Things of one
// kind have different suffixes.
func freshValue(name string, schema *openapi3.Schema, suffix string) (string, error) {
	values := payload.Uniques(name)
	for i, placeholder := range []string{"{{unique}}" + suffix, "{{uuid}}", "{{number}}"} {
		if schemas.Request.Accepts(schema, schemas.FromText(schema, values[i])) {
			return placeholder, nil
		}
	}
	return "", fmt.Errorf("no new value fits the schema of %s", name)
}
