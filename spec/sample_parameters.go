package spec

import (
	"fmt"
	"net/http"
	"net/url"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/openapi"
	"github.com/idemspec/idemspec/internal/schemas"
)

// sampleParameters returns a sample that has the required parameters, and no body.
func (o *Operation) sampleParameters() (Sample, error) {
	sample := Sample{Name: "made from the schema", Path: map[string]string{}, Query: url.Values{}, Header: http.Header{}}
	parameters := openapi.Parameters{Security: o.Security}
	if o.Contract != nil {
		parameters.KeyIn, parameters.KeyName = string(o.Contract.Key.In), o.Contract.Key.Name
	}
	for _, ref := range o.Parameters {
		p := ref.Value
		if !p.Required || parameters.IsKey(p.In, p.Name) || parameters.IsCredential(p.In, p.Name) {
			continue
		}
		value, ok := p.Example, p.Example != nil && schemas.Request.Accepts(p.Schema.Value, p.Example)
		if !ok {
			value, ok = schemas.Request.Invent(p.Schema.Value, p.Name, 0)
		}
		if value == "" && p.In == openapi3.ParameterInPath { // with which the path would be another
			value, ok = schemas.Request.Invent(p.Schema.Value, p.Name, 1)
		}
		if !ok {
			return sample, fmt.Errorf("%s: no valid value could be made for the parameter %s; add an example to the document",
				o.ID, p.Name)
		}
		namesSomething := p.In == openapi3.ParameterInPath || schemas.NamesID(p.Name) && !schemas.NamesTrace(p.Name)
		if flat := schemas.Flatten(p.Schema.Value, value); namesSomething && len(flat.Enum) == 0 && flat.Default == nil {
			sample.Needs = append(sample.Needs, p.Name)
		}
		sample.set(p, value)
	}
	return sample, nil
}

func (s *Sample) set(p *openapi3.Parameter, value any) {
	switch p.In {
	case openapi3.ParameterInPath:
		s.Path[p.Name] = openapi.Serialize(p, value, nil)
	case openapi3.ParameterInHeader:
		s.Header.Set(p.Name, openapi.Serialize(p, value, nil))
	case openapi3.ParameterInCookie:
		(&http.Request{Header: s.Header}).AddCookie(&http.Cookie{Name: p.Name, Value: openapi.Serialize(p, value, nil)})
	default:
		for _, field := range openapi.Fields(p, value, nil) {
			s.Query.Add(field.Name, field.Text)
		}
	}
}
