package schemas

import (
	"errors"
	"math"
	"net/netip"
	"strings"
	"unicode/utf8"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/google/uuid"
)

// listedChoices is how many values of an enum an error names.
const listedChoices = 12

func checkKind(schema *openapi3.Schema, value any) *Violation {
	kind := typeOf(value)
	if !schema.Type.Permits(kind) && (kind != openapi3.TypeNumber || !schema.Type.Permits(openapi3.TypeInteger)) {
		return &Violation{Reason: "must be of type " + strings.Join(schema.Type.Slice(), " or ") + ", not " + kind, wrongKind: true}
	}
	if len(schema.Enum) == 0 || contains(schema.Enum, value) {
		return nil
	}
	var choices []string
	for _, choice := range schema.Enum[:min(len(schema.Enum), listedChoices)] {
		choices = append(choices, string(AppendJSON(nil, choice, nil, nil)))
	}
	if len(schema.Enum) > listedChoices {
		choices = append(choices, "…")
	}
	return &Violation{Reason: "must be one of " + strings.Join(choices, ", "), wrongKind: true}
}

func checkNumber(schema *openapi3.Schema, value any) *Violation {
	number, ok := floatOf(value)
	if !ok || math.IsInf(number, 0) || math.IsNaN(number) {
		return violation("is beyond the range of numbers")
	}
	if isPlainlyValid(schema, number) {
		return nil
	}
	if broken, ok := errors.AsType[*openapi3.SchemaError](schema.VisitJSONNumber(number)); ok {
		if broken.SchemaField == "format" {
			return violation("does not fit in an %s", schema.Format)
		}
		_, reason, _ := strings.Cut(broken.Reason, " ") // "number must be…"
		return violation("%s", reason)
	}
	return nil
}

// isPlainlyValid spares the usual number the full check, which allocates.
func isPlainlyValid(schema *openapi3.Schema, number float64) bool {
	return (number == float64(int32(number)) || schema.Type.Is(openapi3.TypeNumber)) &&
		schema.MultipleOf == nil && !schema.ExclusiveMin.IsSet() && !schema.ExclusiveMax.IsSet() &&
		(schema.Min == nil || number >= *schema.Min) && (schema.Max == nil || number <= *schema.Max)
}

func checkString(schema *openapi3.Schema, text string) *Violation {
	// Characters are counted only if the bytes leave a doubt.
	if size := uint64(len(text)); size/utf8.UTFMax < schema.MinLength || schema.MaxLength != nil && size > *schema.MaxLength {
		if v := checkCount(utf8.RuneCountInString(text), schema.MinLength, schema.MaxLength, "characters"); v != nil {
			return v
		}
	}
	if schema.Pattern != "" && !matches(schema.Pattern, text) {
		return violation("must match the pattern %s", schema.Pattern)
	}
	if schema.Format != "" && !hasFormat(schema.Format, text) {
		return violation("must have the format %s", schema.Format)
	}
	return nil
}

// hasFormat is true for a format that it does not know.
func hasFormat(format, text string) bool {
	switch format {
	case "uuid":
		return len(text) == len(uuid.Nil.String()) && uuid.Validate(text) == nil
	case "email":
		at := strings.LastIndexByte(text, '@')
		return at > 0 && at < len(text)-1
	case "uri":
		return isURI(text)
	case "ipv4", "ipv6":
		address, err := netip.ParseAddr(text)
		return err == nil && address.Is4() == (format == "ipv4")
	case "byte":
		return isBase64(text)
	}
	validator := openapi3.SchemaStringFormats[format]
	return validator == nil || validator.Validate(text) == nil
}

// isURI asks for a scheme, and for no space or control character.
func isURI(text string) bool {
	scheme, rest, _ := strings.Cut(text, ":")
	return scheme != "" && strings.Trim(rest, "/") != "" && strings.Trim(scheme, alphanumerics+"+.-") == "" &&
		!strings.ContainsFunc(rest, func(r rune) bool { return r <= ' ' })
}

// isBase64 takes both alphabets. It stands in for a regular expression, which is slow on a whole file.
func isBase64(text string) bool {
	for _, c := range []byte(strings.TrimRight(text, "=\r\n")) {
		if !base64Bytes[c] {
			return false
		}
	}
	return true
}

var base64Bytes = func() (allowed [256]bool) {
	for _, c := range []byte(alphanumerics + "+/-_\r\n") {
		allowed[c] = true
	}
	return allowed
}()
