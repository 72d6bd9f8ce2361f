package openapi

import (
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/media"
	"github.com/idemspec/idemspec/internal/schemas"
)

// annotations may stand beside a $ref before 3.1. The standard ignores them there, but their authors mean them.
var annotations = []string{"nullable", "x-nullable", "readOnly", "writeOnly", "default", "example", "examples"}

// repairComponents copies the schemas that the paths lead to.
func (r *reader) repairComponents() (copies []any) {
	for i := 0; i < len(r.components) && r.copied <= maxCopied; i++ { // the list grows meanwhile
		r.scope = r.components[i].scope
		copies = append(copies, r.repairSchema(r.components[i].place))
	}
	return copies
}

// reference makes a component of a schema, or of the one that it merely refers to, and returns a reference to that.
func (r *reader) reference(at place) object {
	for hops := 0; hops < maxDepth && r.isBareReference(at); hops++ {
		at = r.target(at.at("$ref"))
	}
	named := component{at, r.scope}
	index, known := r.names[named]
	if !known {
		index = len(r.components)
		r.names[named], r.components = index, append(r.components, named)
	}
	return object{"$ref": "#/components/schemas/" + strconv.Itoa(index)}
}

func (r *reader) isBareReference(at place) bool {
	for keyword := range at.members() {
		isProse := keyword == "$ref" || keyword == "description" || keyword == "summary" || keyword == "title"
		if slices.Contains(annotations, keyword) || r.modern && !isProse {
			return false
		}
	}
	return at.at("$ref").text() != ""
}

// keywords returns a schema without what is ignored beside its $ref.
func (r *reader) keywords(at place) place {
	if r.modern || at.at("$ref").text() == "" {
		return at
	}
	kept := slices.DeleteFunc(slices.Clone(at.Children), func(member *media.Node) bool {
		return member.Name != "$ref" && !slices.Contains(annotations, member.Name)
	})
	return place{&media.Node{Kind: media.Object, Children: kept}, at.file}
}

// subschema returns the copy of a schema inside another.
func (r *reader) subschema(at place) any {
	if r.isBareReference(at) {
		return r.reference(at)
	}
	return r.repairSchema(at)
}

func (r *reader) subschemas(at place) (list []any) {
	for _, item := range at.items() {
		list = append(list, r.subschema(item))
	}
	return list
}

// repairSchema copies a schema in the form of 3.0, with the keywords that 3.1 adds. What is malformed is left out.
func (r *reader) repairSchema(at place) any {
	if at.isFalse() {
		return false
	}
	defer func(outer *scope) { r.scope = outer }(r.scope)
	r.enter(at)
	at = r.keywords(at)
	schema := r.linkedCopyOf(at, "format", "contentEncoding", "contentMediaType", "deprecated")
	for keyword, value := range at.members() {
		r.copyLimit(schema, keyword, value)
		r.copySubschemas(schema, keyword, value)
	}
	copyType(schema, at)
	copyExclusive(schema, "minimum", "exclusiveMinimum", at, 1)
	copyExclusive(schema, "maximum", "exclusiveMaximum", at, -1)
	if at.at("discriminator").at("propertyName").text() != "" {
		schema["discriminator"] = r.repairDiscriminator(at)
	}
	return schema
}

func (r *reader) copyLimit(schema object, keyword string, value place) {
	switch keyword {
	case "readOnly", "writeOnly", "uniqueItems":
		schema[keyword] = value.isTrue()
	case "minimum", "maximum", "multipleOf":
		if number, ok := value.number(); ok && (number > 0 || keyword != "multipleOf") {
			schema[keyword] = number
		}
	case "minLength", "maxLength", "minItems", "maxItems", "minContains", "maxContains", "minProperties", "maxProperties":
		if number, ok := value.number(); ok && number >= 0 {
			schema[keyword] = int(min(number, math.MaxInt32))
		}
	case "pattern":
		schema[keyword] = r.repairPattern(value, value.text())
	case "required":
		if value.is(media.Array) {
			schema[keyword] = value.texts()
		}
	case "dependentRequired":
		lists := object{}
		for name, others := range value.members() {
			lists[name] = others.texts()
		}
		schema[keyword] = lists
	case "xml":
		schema[keyword] = r.copyOf(value, "name", "attribute", "wrapped")
	}
}

func (r *reader) copySubschemas(schema object, keyword string, value place) {
	allOf, _ := schema["allOf"].([]any)
	switch keyword {
	case "$dynamicRef":
		schema["allOf"] = append(allOf, r.reference(r.dynamicTarget(value)))
	case "$ref":
		schema["allOf"] = append(allOf, r.reference(r.target(value)))
	case "allOf":
		schema[keyword] = append(allOf, r.subschemas(value)...)
	case "anyOf", "oneOf":
		schema[keyword] = r.subschemas(value)
	case "not", "if", "then", "else", "contains", "propertyNames":
		schema[keyword] = r.subschema(value)
	case "items", "prefixItems":
		if value.is(media.Array) {
			schema["prefixItems"] = r.subschemas(value)
		} else {
			schema["items"] = r.subschema(value)
		}
	case "additionalProperties", "unevaluatedProperties", "unevaluatedItems":
		schema[keyword] = !value.isFalse()
		if value.is(media.Object) {
			schema[keyword] = r.subschema(value)
		}
	case "properties", "patternProperties", "dependentSchemas":
		byName, isShared := object{}, value.at("$ref").text() != ""
		for name, member := range r.follow(value).members() {
			if keyword == "patternProperties" {
				name = r.repairPattern(member, name)
			}
			if isShared {
				byName[name] = r.reference(member) // or the copy of a cycle would have no end
			} else {
				byName[name] = r.subschema(member)
			}
		}
		schema[keyword] = byName
	}
}

func copyType(schema object, at place) {
	var types []string
	nullable, names := at.at("nullable").isTrue() || at.at("x-nullable").isTrue(), at.at("type").texts()
	for _, name := range names {
		switch name = strings.ToLower(name); name {
		case "file":
			types, schema["format"] = append(types, openapi3.TypeString), "binary"
		case openapi3.TypeNull:
			// Unlike nullable, the type null does not add to an enum.
			choices := at.at("enum").items()
			nullable = nullable || len(choices) == 0 || slices.ContainsFunc(choices, place.isNull)
			if len(names) == 1 {
				types = append(types, name)
			}
		case openapi3.TypeString, openapi3.TypeInteger, openapi3.TypeNumber, openapi3.TypeBoolean,
			openapi3.TypeArray, openapi3.TypeObject:
			types = append(types, name)
		}
	}
	if len(types) > 0 {
		schema["type"] = types
	}
	if nullable {
		schema["nullable"] = true
	}
	encoding, content := at.at("contentEncoding").text(), at.at("contentMediaType").text()
	switch {
	case schema["format"] != nil:
	case encoding == "base64":
		schema["format"] = "byte"
	case content != "" && encoding == "" && !media.IsJSON(media.Bare(content)):
		schema["format"] = "binary"
	}
}

// copyExclusive writes an exclusive bound as 3.0 does, as a flag on the inclusive one. Inward is its direction.
func copyExclusive(schema object, inclusive, exclusive string, at place, inward float64) {
	limit, hasLimit := schema[inclusive].(float64)
	if bound, ok := at.at(exclusive).number(); ok && (!hasLimit || (bound-limit)*inward >= 0) {
		schema[inclusive], schema[exclusive] = bound, true
	} else if hasLimit && at.at(exclusive).isTrue() {
		schema[exclusive] = true
	}
}

// javaScriptLiteral matches a pattern such as /^\d+$/i, which could match nothing if its slashes were meant.
var javaScriptLiteral = regexp.MustCompile(`^/(\^.*)/([gimsu]*)$`)

func (r *reader) repairPattern(at place, pattern string) string {
	if parts := javaScriptLiteral.FindStringSubmatch(pattern); parts != nil {
		pattern = parts[1]
		if strings.Contains(parts[2], "i") {
			pattern = "(?i)" + pattern
		}
	}
	if !schemas.IsPattern(pattern) {
		r.warn(at, "pattern", "the pattern %q is no regular expression, and is not enforced", pattern)
		return ""
	}
	return pattern
}

// repairDiscriminator maps each value to its alternative, also those that only an alternative's name implies.
func (r *reader) repairDiscriminator(at place) object {
	discriminator := r.copyOf(at.at("discriminator"), "propertyName")
	mapping, isMapped := object{}, map[any]bool{}
	for value, name := range at.at("discriminator").at("mapping").members() {
		target, err := r.resolve(r.root, "#/components/schemas/"+name.text())
		if err != nil {
			target = r.target(name)
		}
		if target.exists() {
			mapping[value] = r.reference(target)["$ref"]
			isMapped[mapping[value]] = true
		}
	}
	for _, alternative := range slices.Concat(at.at("oneOf").items(), at.at("anyOf").items()) {
		if ref := alternative.at("$ref").text(); ref != "" && mapping[path.Base(ref)] == nil {
			if target := r.reference(alternative)["$ref"]; !isMapped[target] {
				mapping[path.Base(ref)] = target
			}
		}
	}
	discriminator["mapping"] = mapping
	return discriminator
}
