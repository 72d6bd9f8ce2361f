package schemas

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// A Violation says where and how a value breaks its schema.
type Violation struct {
	// Path leads to the field, and is empty for the value as a whole.
	Path   []string
	Reason string
	// In is where the parameter travels that Path starts with. It is empty for a body.
	In string
	// wrongKind is set if the value is not even of the right type, or among the allowed ones.
	wrongKind bool
}

// Field is the dotted name of the field: "items.0.qty".
func (v *Violation) Field() string { return strings.Join(v.Path, ".") }

func (v *Violation) Error() string {
	switch {
	case len(v.Path) == 0:
		return "the value " + v.Reason
	case v.In != "":
		return "the " + v.In + " parameter " + v.Field() + " " + v.Reason
	}
	return v.Field() + " " + v.Reason
}

func violation(format string, args ...any) *Violation {
	return &Violation{Reason: fmt.Sprintf(format, args...)}
}

func (v *Violation) under(path ...string) *Violation {
	if v == nil {
		return nil
	}
	return &Violation{Path: slices.Concat(path, v.Path), Reason: v.Reason, wrongKind: v.wrongKind}
}

// InParameter returns the result of a [Side.Check], or any other reason, as a violation by a parameter.
func InParameter(in, name string, err error) error {
	v, ok := errors.AsType[*Violation](err)
	if !ok {
		v = &Violation{Reason: err.Error()}
	}
	v = v.under(name)
	v.In = in
	return v
}

// progress ranks violations by how far the value got before it failed.
func (v *Violation) progress() int {
	if v.wrongKind {
		return 2 * len(v.Path)
	}
	return 2*len(v.Path) + 1
}

// describe words an error of the basic validator so that it follows the name of its field.
func describe(err *openapi3.SchemaError) *Violation {
	schema, got := err.Schema, typeOf(err.Value)
	switch keyword := err.SchemaField; {
	case schema == unknownField:
		return violation("is not a known field")
	case keyword == "type" && err.Origin != nil:
		return violation("is beyond the range of numbers")
	case keyword == "type" && got == openapi3.TypeNumber && schema.Type.Includes(openapi3.TypeInteger):
		return violation("must be an integer")
	case keyword == "type" || keyword == "nullable":
		wanted := strings.Join(schema.Type.Slice(), " or ")
		return &Violation{Reason: "must be of type " + wanted + ", not " + got, wrongKind: true}
	case keyword == "enum":
		return &Violation{Reason: "must be one of " + choicesOf(schema), wrongKind: true}
	case keyword == "format" && got == openapi3.TypeNumber:
		return violation("does not fit in an %s", schema.Format)
	case keyword == "format":
		return violation("must have the format %s", strings.TrimPrefix(schema.Format, formatPrefix))
	case keyword == "pattern":
		return violation("must match the pattern %s", schema.Pattern)
	case keyword == "uniqueItems":
		return violation("repeats an earlier item").under(firstRepeat(err.Value))
	case reasons[keyword] != "":
		return violation("%s", reasons[keyword])
	}
	switch value := err.Value.(type) {
	case string:
		return wrongCount(utf8.RuneCountInString(value), schema.MinLength, schema.MaxLength, "characters")
	case []any:
		return wrongCount(len(value), schema.MinItems, schema.MaxItems, "items")
	case map[string]any:
		return wrongCount(len(value), schema.MinProps, schema.MaxProps, "members")
	}
	return violation("%s", strings.TrimPrefix(err.Reason, "number ")) // "number must be at most 5"
}

var reasons = map[string]string{"required": "is required", "writeOnly": "is write-only", "boolean": "is not allowed"}

func firstRepeat(array any) (index string) {
	items, _ := array.([]any)
	seen := map[string]bool{}
	for i, item := range items {
		text := JSONText(item)
		if seen[text] {
			return strconv.Itoa(i)
		}
		seen[text] = true
	}
	return ""
}

func choicesOf(schema *openapi3.Schema) string {
	const listed = 12
	var choices []string
	for _, choice := range schema.Enum[:min(len(schema.Enum), listed)] {
		choices = append(choices, JSONText(choice))
	}
	if len(schema.Enum) > listed {
		choices = append(choices, "…")
	}
	return strings.Join(choices, ", ")
}

func wrongCount(count int, fewest uint64, most *uint64, what string) *Violation {
	if uint64(count) < fewest {
		return violation("has %d %s, and needs at least %d", count, what, fewest)
	}
	return violation("has %d %s, and may have at most %d", count, what, *most)
}

// describeModern words the first cause of an error of the modern validator.
func describeModern(err error) *Violation {
	outer, ok := errors.AsType[*openapi3.SchemaError](err)
	if ok && slices.Contains([]string{"contains", "minContains", "maxContains"}, outer.SchemaField) {
		return violation("has too few or too many items of the kind that it must contain")
	}
	cause, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return violation("does not fit its schema")
	}
	v := violation("does not fit its schema: %s", cause.ErrorKind.LocalizedString(message.NewPrinter(language.English)))
	switch broken := cause.ErrorKind.(type) {
	case *kind.Required:
		v = violation("is required").under(broken.Missing[0])
	case *kind.DependentRequired:
		v = violation("is required with %s", broken.Prop).under(broken.Missing[0])
	case *kind.AdditionalProperties:
		v = violation("is not a known field").under(slices.Min(broken.Properties))
	case *kind.FalseSchema:
		v = violation("is not allowed")
	}
	return v.under(cause.InstanceLocation...)
}
