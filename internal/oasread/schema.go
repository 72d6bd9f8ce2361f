package oasread

import (
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"go.yaml.in/yaml/v3"

	"github.com/idemspec/idemspec/internal/schemas"
)

// An unreadSchema is one that is known by its address, and whose keywords are still to be read.
// A queue in place of recursion keeps cycles and long chains of references off the stack.
type unreadSchema struct {
	at     place
	schema *openapi3.Schema
}

// annotations may stand beside a $ref before 3.1. The standard ignores them there, but their authors mean them.
var annotations = []string{"nullable", "x-nullable", "readOnly", "writeOnly", "default", "example", "examples"}

// schema returns the one Schema of a node. What is missing or malformed accepts anything.
func (r *reader) schema(at place) *openapi3.SchemaRef {
	ref := at.text("$ref")
	for hops := 0; hops < maxDepth && r.isBareReference(at.Node); hops++ {
		at = r.target(at.at("$ref"))
	}
	schema := r.schemas[at.Node]
	if schema == nil {
		schema = &openapi3.Schema{}
		r.schemas[at.Node] = schema
		r.unread = append(r.unread, unreadSchema{at, schema})
	}
	return &openapi3.SchemaRef{Ref: ref, Value: schema}
}

func (r *reader) isBareReference(node *yaml.Node) bool {
	for keyword := range members(node) {
		isProse := keyword == "$ref" || keyword == "description" || keyword == "summary" || keyword == "title"
		if slices.Contains(annotations, keyword) || r.siblings && !isProse {
			return false
		}
	}
	return text(get(node, "$ref")) != ""
}

func (r *reader) readSchemas() {
	for len(r.unread) > 0 {
		at, schema := r.unread[0].at, r.unread[0].schema
		r.unread = r.unread[1:]
		if isFalse(at.Node) {
			schema.Always = new(false)
		}
		onlyAnnotations := at.text("$ref") != "" && !r.siblings
		schema.Extensions = extensionsOf(at.Node)
		for keyword, node := range members(at.Node) {
			if !onlyAnnotations || keyword == "$ref" || slices.Contains(annotations, keyword) {
				r.describe(schema, keyword, node)
				r.bound(schema, keyword, at.with(node))
				r.nest(schema, keyword, at.with(node))
			}
		}
		r.settle(schema, at)
	}
}

// describe reads the keywords that say what kind of value it is.
func (r *reader) describe(s *openapi3.Schema, keyword string, node *yaml.Node) {
	switch keyword {
	case "type":
		setType(s, texts(node))
	case "format":
		s.Format = text(node)
	case "contentEncoding":
		s.ContentEncoding = text(node)
	case "contentMediaType":
		s.ContentMediaType = text(node)
	case "title":
		s.Title = text(node)
	case "description":
		s.Description = text(node)
	case "default":
		s.Default = valueOf(node)
	case "enum":
		for _, item := range list(node) {
			s.Enum = append(s.Enum, valueOf(item))
		}
	case "nullable", "x-nullable":
		s.Nullable = s.Nullable || isTrue(node)
	case "readOnly":
		s.ReadOnly = isTrue(node)
	case "writeOnly":
		s.WriteOnly = isTrue(node)
	case "xml":
		s.XML = &openapi3.XML{Name: text(get(node, "name")), Attribute: isTrue(get(node, "attribute")), Wrapped: isTrue(get(node, "wrapped"))}
	case "deprecated":
		s.Deprecated = isTrue(node)
	}
}

func setType(s *openapi3.Schema, names []string) {
	var types openapi3.Types
	for _, name := range names {
		switch name = strings.ToLower(name); name {
		case "file":
			types, s.Format = append(types, openapi3.TypeString), "binary"
		case openapi3.TypeNull:
			s.Nullable = true
			if len(names) == 1 {
				types = append(types, name)
			}
		case openapi3.TypeString, openapi3.TypeInteger, openapi3.TypeNumber, openapi3.TypeBoolean, openapi3.TypeArray, openapi3.TypeObject:
			types = append(types, name)
		}
	}
	if len(types) > 0 {
		s.Type = &types
	}
}

// bound reads the keywords that limit a value.
func (r *reader) bound(s *openapi3.Schema, keyword string, at place) {
	switch node := at.Node; keyword {
	case "minimum":
		s.Min = floatOf(node)
	case "maximum":
		s.Max = floatOf(node)
	case "multipleOf":
		if step := floatOf(node); step != nil && *step > 0 {
			s.MultipleOf = step
		}
	case "minLength":
		s.MinLength = countOrZero(node)
	case "maxLength":
		s.MaxLength = countOf(node)
	case "pattern":
		s.Pattern = r.pattern(at, text(node))
	case "minItems":
		s.MinItems = countOrZero(node)
	case "maxItems":
		s.MaxItems = countOf(node)
	case "uniqueItems":
		s.UniqueItems = isTrue(node)
	case "minContains":
		s.MinContains = countOf(node)
	case "maxContains":
		s.MaxContains = countOf(node)
	case "minProperties":
		s.MinProps = countOrZero(node)
	case "maxProperties":
		s.MaxProps = countOf(node)
	case "required":
		if node.Kind == yaml.SequenceNode {
			s.Required = texts(node)
		}
	case "dependentRequired":
		s.DependentRequired = map[string][]string{}
		for name, others := range members(node) {
			s.DependentRequired[name] = texts(others)
		}
	}
}

// javaScriptLiteral matches a pattern such as /^\d+$/i, which could match nothing if its slashes were meant.
var javaScriptLiteral = regexp.MustCompile(`^/(\^.*)/([gimsu]*)$`)

func (r *reader) pattern(at place, pattern string) string {
	if parts := javaScriptLiteral.FindStringSubmatch(pattern); parts != nil {
		if pattern = parts[1]; strings.Contains(parts[2], "i") {
			pattern = "(?i)" + pattern
		}
	}
	if !schemas.IsPattern(pattern) {
		r.warn(at, "pattern", "the pattern %q is no regular expression, and is not enforced", pattern)
		return ""
	}
	return pattern
}

// nest reads the keywords that hold other schemas.
func (r *reader) nest(s *openapi3.Schema, keyword string, at place) {
	switch keyword {
	case "$ref", "$dynamicRef":
		s.AllOf = append(s.AllOf, &openapi3.SchemaRef{Ref: at.Value, Value: r.schema(r.target(at)).Value})
	case "allOf":
		s.AllOf = append(s.AllOf, r.schemaList(at)...)
	case "anyOf":
		s.AnyOf = r.schemaList(at)
	case "oneOf":
		s.OneOf = r.schemaList(at)
	case "not":
		s.Not = r.schema(at)
	case "if":
		s.If = r.schema(at)
	case "then":
		s.Then = r.schema(at)
	case "else":
		s.Else = r.schema(at)
	case "items", "prefixItems":
		if at.Kind == yaml.SequenceNode {
			s.PrefixItems = r.schemaList(at)
		} else {
			s.Items = r.schema(at)
		}
	case "contains":
		s.Contains = r.schema(at)
	case "properties":
		all := r.follow(at)
		for name, node := range members(all.Node) {
			schemas.AddProperty(s, name, r.schema(all.with(node)))
		}
	case "additionalProperties":
		s.AdditionalProperties = r.boolSchema(at)
	case "unevaluatedProperties":
		s.UnevaluatedProperties = r.boolSchema(at)
	case "propertyNames":
		s.PropertyNames = r.schema(at)
	case "patternProperties":
		s.PatternProperties = openapi3.Schemas{}
		for pattern, node := range members(at.Node) {
			s.PatternProperties[r.pattern(at, pattern)] = r.schema(at.with(node))
		}
	case "dependentSchemas":
		s.DependentSchemas = openapi3.Schemas{}
		for name, node := range members(at.Node) {
			s.DependentSchemas[name] = r.schema(at.with(node))
		}
	}
}

func (r *reader) schemaList(at place) openapi3.SchemaRefs {
	var all openapi3.SchemaRefs
	for _, node := range list(at.Node) {
		all = append(all, r.schema(at.with(node)))
	}
	return all
}

func (r *reader) boolSchema(at place) openapi3.BoolSchema {
	if isMapping(at.Node) {
		return openapi3.BoolSchema{Schema: r.schema(at)}
	}
	return openapi3.BoolSchema{Has: new(!isFalse(at.Node))}
}

// settle reads the keywords that depend on others, and gives those that differ by version the form of 3.0.
func (r *reader) settle(s *openapi3.Schema, at place) {
	if only := get(at.Node, "const"); only != nil {
		s.Enum = []any{valueOf(only)}
	}
	s.Min, s.ExclusiveMin = exclusive(s.Min, get(at.Node, "exclusiveMinimum"), 1)
	s.Max, s.ExclusiveMax = exclusive(s.Max, get(at.Node, "exclusiveMaximum"), -1)
	switch {
	case s.Format != "":
	case s.ContentEncoding == "base64":
		s.Format = "byte"
	case s.ContentMediaType != "" && s.ContentEncoding == "" && !strings.Contains(s.ContentMediaType, "json"):
		s.Format = "binary"
	}
	for _, example := range examplesOf(at.Node) {
		s.Examples = append(s.Examples, retype(s, valueOf(example)))
		s.Example = s.Examples[0]
	}
	s.Default = retype(s, s.Default)
	for i, value := range s.Enum {
		s.Enum[i] = retype(s, value)
	}
	if discriminator := at.at("discriminator"); discriminator.text("propertyName") != "" {
		s.Discriminator = r.discriminator(s, discriminator)
	}
}

// exclusive turns a bound that is a number of its own into a flag on the inclusive one. Inward is its direction.
func exclusive(inclusive *float64, node *yaml.Node, inward float64) (*float64, openapi3.ExclusiveBound) {
	bound := floatOf(node)
	switch {
	case bound != nil && (inclusive == nil || (*bound-*inclusive)*inward >= 0):
		return bound, openapi3.ExclusiveBound{Bool: new(true)}
	case inclusive != nil && isTrue(node):
		return inclusive, openapi3.ExclusiveBound{Bool: new(true)}
	}
	return inclusive, openapi3.ExclusiveBound{}
}

// retype mends the commonest slip in YAML: quotes that are missing around a string, or stand around a number.
func retype(s *openapi3.Schema, value any) any {
	switch typed := value.(type) {
	case json.Number, bool:
		if s.Type.Is(openapi3.TypeString) {
			return schemas.Text(typed)
		}
	case string:
		if s.Type.Is(openapi3.TypeInteger) || s.Type.Is(openapi3.TypeNumber) || s.Type.Is(openapi3.TypeBoolean) {
			return schemas.FromText(&openapi3.Schema{Type: s.Type}, typed)
		}
	}
	return value
}

func examplesOf(schema *yaml.Node) []*yaml.Node {
	var all []*yaml.Node
	if example := get(schema, "example"); !isNull(example) {
		all = append(all, example)
	}
	if examples := get(schema, "examples"); !isMapping(examples) {
		all = append(all, list(examples)...)
	}
	return all
}

// discriminator maps each value to its branch, also those that are only implied by a branch's name.
func (r *reader) discriminator(s *openapi3.Schema, at place) *openapi3.Discriminator {
	mapping := map[string]openapi3.MappingRef{}
	mapped := map[*openapi3.Schema]bool{}
	for value, node := range members(get(at.Node, "mapping")) {
		target, err := r.resolve(r.main, "#/components/schemas/"+node.Value)
		if err != nil {
			target = r.target(at.with(node))
		}
		if target.Node != nil {
			mapping[value] = openapi3.MappingRef{Ref: node.Value, Value: r.schema(target).Value}
			mapped[mapping[value].Value] = true
		}
	}
	for _, branch := range slices.Concat(s.OneOf, s.AnyOf) {
		if name := path.Base(branch.Ref); branch.Ref != "" && !mapped[branch.Value] && mapping[name].Value == nil {
			mapping[name] = openapi3.MappingRef{Ref: branch.Ref, Value: branch.Value}
		}
	}
	return &openapi3.Discriminator{PropertyName: at.text("propertyName"), Mapping: mapping}
}
