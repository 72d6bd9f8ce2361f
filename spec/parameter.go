package spec

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/schemas"
)

// sampleParameters returns a sample that has the required parameters, and no body.
func (o *Operation) sampleParameters() (Sample, error) {
	sample := Sample{Name: "made from the schema", Path: map[string]string{}, Query: url.Values{}, Header: http.Header{}}
	for _, ref := range o.Parameters {
		p := ref.Value
		if !p.Required || o.isKey(p) || o.isCredential(p) {
			continue
		}
		value, ok := p.Example, p.Example != nil && Check(p.Schema.Value, p.Example) == nil
		if !ok {
			value, ok = Invent(p.Schema.Value, p.Name, 0)
		}
		if !ok {
			return sample, fmt.Errorf("%s: no valid value could be made for the parameter %s; add an example to the document", o.ID, p.Name)
		}
		flat := schemas.Flatten(p.Schema.Value, value)
		if (p.In == openapi3.ParameterInPath || schemas.NamesID(p.Name) && !schemas.NamesTrace(p.Name)) && len(flat.Enum) == 0 && flat.Default == nil {
			sample.Needs = append(sample.Needs, p.Name)
		}
		sample.set(p, value)
	}
	return sample, nil
}

func (o *Operation) isKey(p *openapi3.Parameter) bool {
	return o.Contract != nil && o.Contract.Key.isAt(Place(p.In), p.Name)
}

func (o *Operation) isCredential(p *openapi3.Parameter) bool {
	return slices.ContainsFunc(slices.Concat(o.Security...), func(scheme *openapi3.SecurityScheme) bool {
		return scheme.In == p.In && strings.EqualFold(scheme.Name, p.Name)
	})
}

func (s *Sample) set(p *openapi3.Parameter, value any) {
	text := schemas.Text(value)
	array, isArray := value.([]any)
	object, isObject := value.(map[string]any)
	if isArray {
		texts := make([]string, len(array))
		for i, item := range array {
			texts[i] = schemas.Text(item)
		}
		text = strings.Join(texts, delimiter(p))
	}
	switch {
	case p.In == openapi3.ParameterInPath:
		s.Path[p.Name] = text
	case p.In == openapi3.ParameterInHeader:
		s.Header.Set(p.Name, text)
	case p.In == openapi3.ParameterInCookie:
		(&http.Request{Header: s.Header}).AddCookie(&http.Cookie{Name: p.Name, Value: text})
	case isArray && !explodes(p):
		s.Query.Set(p.Name, text)
	case isObject && len(object) > 0 && explodes(p) && p.Style != openapi3.SerializationDeepObject:
		for name, member := range object {
			formStyle{repeats: true, add: s.Query.Add}.write(name, member, Member(p.Schema.Value, object, name), nil)
		}
	default:
		formStyle{repeats: p.Style != openapi3.SerializationDeepObject, add: s.Query.Add}.write(p.Name, value, p.Schema.Value, nil)
	}
}

// explodes reports whether each item of an array is a field of its own.
func explodes(p *openapi3.Parameter) bool {
	if p.Explode != nil {
		return *p.Explode && p.In == openapi3.ParameterInQuery
	}
	return p.In == openapi3.ParameterInQuery && delimiter(p) == ","
}

func delimiter(p *openapi3.Parameter) string {
	switch p.Style {
	case openapi3.SerializationSpaceDelimited:
		return " "
	case openapi3.SerializationPipeDelimited:
		return "|"
	}
	return ","
}

// CheckParameters says why a request's parameters are not valid, naming the one at fault, or returns nil.
// Path has the values of the path's variables. The key and credentials are not its business.
func (o *Operation) CheckParameters(request *http.Request, path map[string]string) error {
	var query url.Values
	for _, ref := range o.Parameters {
		p := ref.Value
		if o.isKey(p) {
			continue
		}
		if p.In == openapi3.ParameterInQuery && query == nil {
			query = request.URL.Query()
		}
		value, given, err := o.parameterValue(p, request, query, path)
		switch {
		case err == nil && given:
			err = schemas.Under(p.Name, Check(p.Schema.Value, value))
		case err == nil && p.Required && !o.isCredential(p):
			err = fmt.Errorf("%s is required", p.Name)
		}
		if err != nil {
			return fmt.Errorf("the %s parameter %w", p.In, err)
		}
	}
	return nil
}

func (o *Operation) parameterValue(p *openapi3.Parameter, request *http.Request, query url.Values, path map[string]string) (value any, given bool, err error) {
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
		if texts = query[p.Name]; texts == nil {
			return o.nestedValue(p, query)
		}
	}
	if len(texts) == 0 || p.AllowEmptyValue && texts[0] == "" {
		return nil, false, nil
	}
	if !explodes(p) && schemas.TypeFor(schemas.Flatten(p.Schema.Value, nil)) == openapi3.TypeArray {
		texts = strings.Split(strings.Join(texts, delimiter(p)), delimiter(p))
		for i := range texts {
			texts[i] = strings.TrimSpace(texts[i])
		}
	}
	return schemas.FromText(p.Schema.Value, texts...), true, nil
}

// nestedValue reads a parameter that is spread over several fields: filter[status]=open, or just status=open.
func (o *Operation) nestedValue(p *openapi3.Parameter, query url.Values) (value any, given bool, err error) {
	fields := url.Values{}
	for name, texts := range query {
		if strings.HasPrefix(name, p.Name+"[") {
			fields[name] = texts
		} else if p.Style != openapi3.SerializationDeepObject && p.Schema.Value.Properties[name] != nil && o.Parameters.GetByInAndName(p.In, name) == nil {
			fields[p.Name+"["+name+"]"] = texts
		}
	}
	if len(fields) == 0 {
		return nil, false, nil
	}
	object, err := DecodeForm(&openapi3.Schema{Properties: openapi3.Schemas{p.Name: p.Schema}}, fields)
	if err != nil {
		return nil, false, fmt.Errorf("%s is malformed: %w", p.Name, err)
	}
	value, given = object[p.Name]
	return value, given, nil
}
