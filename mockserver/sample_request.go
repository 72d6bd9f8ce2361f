package mockserver

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/mockserver/internal/jsonbody"
	"github.com/idemspec/idemspec/spec"
)

const sampleCredential = "test-alice-1"

// Sample returns a valid request for an operation, with a test credential and, unless it is empty, that key.
// Its URL is only a path and a query.
func (s *Server) Sample(operationID, key string) (*http.Request, error) {
	operation, err := s.site.Load().document.Operation(operationID)
	if err != nil {
		return nil, err
	}
	samples, err := operation.Samples()
	if err != nil {
		return nil, err
	}
	sample := samples[0]
	if operation.Contract != nil && key != "" {
		if err := placeKey(&sample, &operation.Contract.Key, key); err != nil {
			return nil, err
		}
	}
	if len(operation.Security) > 0 {
		for _, scheme := range operation.Security[0] {
			placeCredential(&sample, scheme)
		}
	}
	if sample.ContentType != "" {
		sample.Header.Set("Content-Type", sample.ContentType)
	}
	target := variable.ReplaceAllStringFunc(operation.Path, func(name string) string { return url.PathEscape(sample.Path[name[1:len(name)-1]]) })
	request, err := http.NewRequest(operation.Method, target, bytes.NewReader(sample.Body))
	if err != nil {
		return nil, err
	}
	request.Header, request.URL.RawQuery = sample.Header, sample.Query.Encode()
	return request, nil
}

func placeCredential(sample *spec.Sample, scheme *openapi3.SecurityScheme) {
	request := http.Request{Header: sample.Header}
	switch {
	case scheme.In == openapi3.ParameterInQuery:
		sample.Query.Set(scheme.Name, sampleCredential)
	case scheme.In == openapi3.ParameterInCookie:
		request.AddCookie(&http.Cookie{Name: scheme.Name, Value: sampleCredential})
	case scheme.Type == "apiKey":
		sample.Header.Set(scheme.Name, sampleCredential)
	case scheme.Scheme == "basic":
		request.SetBasicAuth(sampleCredential, "")
	default:
		sample.Header.Set("Authorization", wordOf(scheme)+" "+sampleCredential)
	}
}

func placeKey(sample *spec.Sample, rules *spec.Key, key string) error {
	key = spell(rules, key)
	mediaType, parameters, _ := mime.ParseMediaType(sample.ContentType) // without a body it is empty
	outer, rest, nested := strings.Cut(rules.Name, ".")
	field := outer
	if nested {
		field += "[" + strings.ReplaceAll(rest, ".", "][") + "]"
	}
	switch {
	case rules.In == spec.InHeader:
		sample.Header.Set(rules.Name, key)
	case rules.In == spec.InQuery:
		sample.Query.Set(rules.Name, key)
	case mediaType == formType:
		sample.Body = fmt.Appendf(nil, "%s&%s", url.Values{field: {key}}.Encode(), sample.Body)
	case mediaType == multipartType:
		var part bytes.Buffer
		writer := multipart.NewWriter(&part)
		if err := errors.Join(writer.SetBoundary(parameters["boundary"]), writer.WriteField(field, key)); err != nil {
			return err
		}
		sample.Body = fmt.Appendf(part.Bytes(), "\r\n%s", sample.Body)
	default:
		body, _ := jsonbody.Decode(sample.Body) // without one, the key is all of it
		var err error
		sample.ContentType = cmp.Or(sample.ContentType, "application/json")
		sample.Body, err = json.Marshal(withMember(body, rules.Name, key))
		return err
	}
	return nil
}

func withMember(value any, name, text string) any {
	object, isObject := value.(map[string]any)
	if !isObject {
		object = map[string]any{}
	}
	if outer, rest, nested := strings.Cut(name, "."); nested {
		object[outer] = withMember(object[outer], rest, text)
	} else {
		object[name] = text
	}
	return object
}
