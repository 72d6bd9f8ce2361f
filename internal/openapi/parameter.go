package openapi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"

	"github.com/idemspec/idemspec/internal/schemas"
)

// Parameters are those of an operation, with what it takes to tell its key and credentials from the rest.
type Parameters struct {
	Declared       openapi3.Parameters
	Security       [][]*openapi3.SecurityScheme
	KeyIn, KeyName string
}

// IsKey reports whether the idempotency key travels under this name.
func (ps Parameters) IsKey(in, name string) bool {
	ignoresCase := in == openapi3.ParameterInHeader
	return in == ps.KeyIn && (name == ps.KeyName || ignoresCase && strings.EqualFold(name, ps.KeyName))
}

// IsCredential reports whether a credential travels under this name.
func (ps Parameters) IsCredential(in, name string) bool {
	return slices.ContainsFunc(slices.Concat(ps.Security...), func(scheme *openapi3.SecurityScheme) bool {
		return scheme.In == in && strings.EqualFold(scheme.Name, name)
	})
}

// Check says why a request's parameters are not valid, and names the one at fault. It leaves the key, and a missing
// credential, to the steps that have their own answers for them.
//
// Path has the values of the path's variables. Check removes the prefixes of their styles, so that ";id=5" is "5".
func (ps Parameters) Check(request *http.Request, query url.Values, path map[string]string) error {
	for _, ref := range ps.Declared {
		p := ref.Value
		if ps.IsKey(p.In, p.Name) {
			continue
		}
		value, given, err := ps.read(p, request, query, path)
		switch {
		case err != nil:
		case given:
			err = schemas.Request.Check(p.Schema.Value, value)
		case p.Required && !ps.IsCredential(p.In, p.Name):
			err = errors.New("is required")
		}
		if err != nil {
			return schemas.InParameter(p.In, p.Name, err)
		}
		if prefix := prefixOf(p, false); prefix != "" {
			path[p.Name] = strings.TrimPrefix(path[p.Name], prefix)
		}
	}
	return nil
}

func (ps Parameters) read(
	p *openapi3.Parameter, request *http.Request, query url.Values, path map[string]string,
) (value any, given bool, err error) {
	var texts []string
	switch p.In {
	case openapi3.ParameterInPath:
		texts = []string{path[p.Name]}
	case openapi3.ParameterInHeader:
		texts = request.Header.Values(p.Name)
	case openapi3.ParameterInCookie:
		for _, cookie := range request.CookiesNamed(p.Name) {
			texts = append(texts, cookie.Value)
		}
	default:
		if texts = query[p.Name]; texts == nil && len(query) > 0 {
			return nested(p, membersAmong(p, query, ps.claims))
		}
	}
	if len(texts) == 0 || p.AllowEmptyValue && texts[0] == "" {
		return nil, false, nil
	}
	if holdsJSON(p) && len(texts) == 1 {
		if value, ok := schemas.ParseJSON([]byte(texts[0])); ok {
			return value, true, nil
		}
	}
	fields, err := split(p, texts)
	if texts, isPlain := fields[p.Name]; isPlain || err != nil {
		return schemas.FromText(p.Schema.Value, texts...), true, err
	}
	return nested(p, fields)
}

// claims reports whether a field of the query is a parameter of its own.
func (ps Parameters) claims(name string) bool {
	const in = openapi3.ParameterInQuery
	return ps.Declared.GetByInAndName(in, name) != nil || ps.IsKey(in, name) || ps.IsCredential(in, name)
}

func nested(p *openapi3.Parameter, fields url.Values) (value any, given bool, err error) {
	if len(fields) == 0 {
		return nil, false, nil
	}
	object, err := schemas.FromForm(&openapi3.Schema{Properties: openapi3.Schemas{p.Name: p.Schema}}, fields)
	if err != nil {
		return nil, false, fmt.Errorf("is malformed: %w", err)
	}
	value, given = object[p.Name]
	return value, given, nil
}

// membersAmong picks the fields of a parameter that is spread over several, as filter[status]=open or just
// status=open. It returns them all in the first spelling.
func membersAmong(p *openapi3.Parameter, fields url.Values, claimed func(name string) bool) url.Values {
	flat := schemas.Flatten(p.Schema.Value, nil)
	spreads := explodes(p) && p.Style != openapi3.SerializationDeepObject && !holdsJSON(p) &&
		schemas.TypeFor(flat) == openapi3.TypeObject
	members := url.Values{}
	for name, texts := range fields {
		head, _, _ := strings.Cut(name, "[")
		switch {
		case strings.HasPrefix(name, p.Name+"["):
			members[name] = texts
		case spreads && !claimed(head) && !claimed(name) && (flat.Properties[head] != nil || len(flat.Properties) == 0):
			members[p.Name+"["+head+"]"+name[len(head):]] = texts
		}
	}
	return members
}

// textSchemas make kin-openapi split a parameter into texts, and leave their types to package schemas. Its own
// typing fails on a schema without a type, and on most that are combined.
//
// kin-openapi shows a decoded parameter only in the error that refuses it. So these schemas refuse everything.
var textSchemas = map[string]*openapi3.Schema{
	openapi3.TypeString: refusing(openapi3.NewStringSchema()),
	openapi3.TypeArray:  refusing(openapi3.NewArraySchema().WithItems(openapi3.NewStringSchema())),
	openapi3.TypeObject: refusing(openapi3.NewObjectSchema().WithAnyAdditionalProperties()),
}

func refusing(schema *openapi3.Schema) *openapi3.Schema {
	schema.Always = new(false)
	return schema
}

// split undoes a parameter's style, and returns its value as the fields of a form: "R,100" gives c[R]=100.
// What is no list or object in that style is returned as it is, for validation to name.
func split(p *openapi3.Parameter, texts []string) (url.Values, error) {
	kind, asGiven := kindOf(p.Schema.Value), url.Values{p.Name: texts}
	prefix := prefixOf(p, kind == openapi3.TypeObject)
	switch {
	case schemas.IsCompound(kind) && !strings.HasPrefix(texts[0], "{") &&
		(p.In != openapi3.ParameterInQuery || !explodes(p)):
	case prefix != "":
		kind = openapi3.TypeString
	default:
		return asGiven, nil
	}
	decoded, err := decode(p, kind, strings.Join(texts, separatorOf(p, false)))
	fields := url.Values{}
	switch decoded := decoded.(type) {
	case string:
		fields.Add(p.Name, decoded)
	case []any:
		for _, item := range decoded {
			fields.Add(p.Name, strings.TrimSpace(schemas.Text(item)))
		}
	case map[string]any:
		for name, member := range decoded {
			fields.Add(p.Name+"["+name+"]", schemas.Text(member))
		}
	default:
		if prefix != "" {
			return nil, fmt.Errorf("is not in the style %s: %w", p.Style, errors.Unwrap(err))
		}
		return asGiven, nil
	}
	return fields, nil
}

// decode has kin-openapi read one text in a parameter's style. A header's style is also a path's, and a cookie's
// a query's.
func decode(p *openapi3.Parameter, kind, text string) (any, error) {
	asText := &openapi3.Parameter{
		Name: p.Name, In: openapi3.ParameterInPath, Style: p.Style, Explode: new(explodes(p)),
		Schema: textSchemas[kind].NewRef(),
	}
	if p.In == openapi3.ParameterInQuery || p.In == openapi3.ParameterInCookie {
		asText.In = openapi3.ParameterInQuery
	}
	err := openapi3filter.ValidateParameter(context.Background(), &openapi3filter.RequestValidationInput{
		PathParams: map[string]string{p.Name: text}, QueryParams: url.Values{p.Name: {text}},
	}, asText)
	if refusal, ok := errors.AsType[*openapi3.SchemaError](err); ok {
		return refusal.Value, nil
	}
	return nil, err
}
