package schemas

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/getkin/kin-openapi/openapi3"
)

// notesKey is the extension in which a schema keeps its notes, so that they live exactly as long as it does.
const notesKey = "x-idemspec-notes"

// notes hold what kin-openapi's model has no field for.
type notes struct {
	order []string
	// basic is the schema as [basicOf] gives it, once [Prepare] has made that.
	basic *openapi3.Schema
	// modern has a *modernSchema for each Side, made when it is first needed.
	modern sync.Map

	// A combined schema keeps the flat ones that were made of it, and each of those lists its parts.
	mu     sync.Mutex
	flats  []*openapi3.Schema
	shapes atomic.Pointer[[]*openapi3.Schema]
	parts  []*openapi3.Schema
}

func notesOf(schema *openapi3.Schema) *notes {
	known, _ := schema.Extensions[notesKey].(*notes)
	return known
}

func addNotes(schema *openapi3.Schema) *notes {
	if notesOf(schema) == nil {
		if schema.Extensions == nil {
			schema.Extensions = map[string]any{}
		}
		schema.Extensions[notesKey] = &notes{}
	}
	return notesOf(schema)
}

// AddProperty declares a member, after those that the schema has. The schema must not be shared yet.
func AddProperty(schema *openapi3.Schema, name string, member *openapi3.SchemaRef) {
	n := addNotes(schema)
	if schema.Properties[name] == nil {
		n.order = append(n.order, name)
	}
	n.flats = nil
	n.shapes.Store(nil)
	schema.WithPropertyRef(name, member)
	if n.basic != nil {
		*n.basic = makeBasic(schema)
	}
}

// PropertyNames lists a schema's own properties as they were declared.
func PropertyNames(schema *openapi3.Schema) []string {
	if n := notesOf(schema); n != nil && len(n.order) == len(schema.Properties) {
		return n.order
	}
	return slices.Sorted(maps.Keys(schema.Properties))
}
