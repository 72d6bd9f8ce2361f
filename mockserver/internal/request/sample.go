package request

import (
	"bytes"
	"cmp"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"strings"

	"github.com/idemspec/idemspec/internal/media"
	"github.com/idemspec/idemspec/internal/openapi"
	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/mockserver/internal/accounts"
	"github.com/idemspec/idemspec/spec"
)

const sampleCredential = "test-alice-1"

// Sample returns a valid request for an operation, with a test credential and, unless it is empty, that key.
// Its URL is only a path and a query.
func Sample(operation *spec.Operation, key string) (*http.Request, error) {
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
	if sample.ContentType != "" {
		sample.Header.Set("Content-Type", sample.ContentType)
	}
	target := openapi.FillPath(operation.Path, operation.Parameters, sample.Path)
	request, err := http.NewRequest(operation.Method, target, bytes.NewReader(sample.Body))
	if err != nil {
		return nil, err
	}
	request.Header, request.URL.RawQuery = sample.Header, media.EncodeQuery(sample.Query)
	if len(operation.Security) > 0 {
		for _, scheme := range operation.Security[0] {
			accounts.Present(request, scheme, sampleCredential)
		}
	}
	return request, nil
}

func placeKey(sample *spec.Sample, rules *spec.Key, key string) error {
	key = SpellKey(rules, key)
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
	case mediaType == media.Form:
		sample.Body = fmt.Appendf(nil, "%s&%s", url.Values{field: {key}}.Encode(), sample.Body)
	case mediaType == media.Multipart:
		parts, err := media.ReadParts(sample.Body, parameters["boundary"])
		if err == nil {
			parts = append(parts, media.Part{Name: field, Content: []byte(key)})
			sample.Body, err = media.WriteParts(parts, parameters["boundary"])
		}
		return err
	default:
		body, _ := schemas.ParseJSON(sample.Body) // without one, the key is all of it
		keyed := schemas.WithMember(body, strings.Split(rules.Name, "."), key)
		sample.ContentType = cmp.Or(sample.ContentType, media.JSON)
		sample.Body = schemas.AppendJSON(nil, keyed, nil, schemas.LayoutOf(sample.Body))
	}
	return nil
}
