package problem

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/go-openapi/jsonpointer"

	"github.com/idemspec/idemspec/internal/media"
	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/spec"
)

// A place is the part of a request that is at fault.
type place struct {
	// in is "body", or where a parameter travels. It is empty if the problem is not about what the request says.
	in    string
	path  []string
	field string
}

func placeOf(p *Problem, operation *spec.Operation) place {
	at := place{in: p.In, path: p.Path, field: p.Field}
	if at.path == nil && p.Field != "" {
		at.path = []string{p.Field}
	}
	// A client that sends forms knows a field by its name there.
	isForm := operation.BodySchema(media.Form) != nil && operation.BodySchema(media.JSON) == nil
	if len(at.path) > 1 && (isForm || at.in == openapi3.ParameterInQuery) {
		at.field = at.path[0] + "[" + strings.Join(at.path[1:], "][") + "]"
	}
	return at
}

// namesField reports whether a member of an error, by its name, says where the request is at fault.
func namesField(name string) bool {
	return slices.Contains([]string{"fieldname", "propertyname", "parametername", "paramname"}, schemas.Folded(name)) ||
		schemas.EndsIn(name, "param", "parameter", "field", "property", "pointer", "attribute", "target", "loc", "location",
			"in", "path", "header")
}

// spellings lists the values that a member for which [namesField] holds may have.
func (at place) spellings(member schemas.Part, name string, depth int) []any {
	example, _ := member.Value.(string)
	isPointer := schemas.EndsIn(name, "pointer") || strings.HasPrefix(strings.TrimPrefix(example, "#"), "/") ||
		member.Flat != nil && strings.Contains(strings.ToLower(member.Flat.Description), "json pointer")
	// Beside a pointer, which is for the body, stand members for the other places.
	isElsewhere := name == "header" && at.in != openapi3.ParameterInHeader ||
		name == "parameter" && depth > 3 && at.in != openapi3.ParameterInQuery
	switch {
	case at.field == "", isElsewhere, name == "path" && depth == 1: // that is the URL's
		return nil
	case schemas.EndsIn(name, "location", "in"):
		return []any{at.in}
	case isPointer && at.in == inBody:
		pointer := ""
		if strings.HasPrefix(example, "#") {
			pointer = "#"
		}
		for _, step := range at.path {
			pointer += "/" + jsonpointer.Escape(step)
		}
		return []any{pointer}
	case schemas.EndsIn(name, "pointer"):
		return nil
	}
	return []any{at.field}
}

// steps returns the place as a list, such as ["body", "items", 0, "qty"]. A path lacks the first step.
func (at place) steps(list schemas.Part, name string) (steps []any) {
	if at.in != "" && !schemas.EndsIn(name, "path") {
		steps = append(steps, at.in)
	}
	for _, step := range at.path {
		if index := json.Number(step); schemas.IsNumber(step) && list.At(schemas.FirstItem).Accepts(index) {
			steps = append(steps, index)
		} else {
			steps = append(steps, step)
		}
	}
	return steps
}
