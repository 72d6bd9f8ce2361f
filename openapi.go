// Package idemspec holds the bundled OpenAPI document: three APIs with three ideas of an idempotency key.
//
// The conformance suite is package suite, the mock server is package mockserver, and the contracts
// that both read are package spec.
package idemspec

import (
	_ "embed"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/spec"
)

//go:embed openapi.yaml
var openAPI string

// OpenAPI returns the text of the bundled document.
func OpenAPI() []byte { return []byte(openAPI) }

// Document returns the bundled document. A profile, if given, replaces the contract of its orders and
// refunds, which belong to no vendor: so any contract can be tried without writing a document.
func Document(profile *spec.Contract) (*spec.Document, error) {
	document, err := spec.ParseDocument("openapi.yaml", OpenAPI(), spec.LoadOptions{})
	if err != nil || profile == nil {
		return document, err
	}
	for _, operation := range document.Keyed() {
		if !slices.Contains(operation.OpenAPI.Tags, "orders") {
			continue
		}
		replaced := operation.Contract.Key.Name
		operation.Contract = new(*profile)
		operation.Parameters = slices.DeleteFunc(slices.Clone(operation.Parameters), func(p *openapi3.ParameterRef) bool {
			return p.Value.Name == replaced
		})
		if profile.Key.In == spec.InBody {
			member, _, _ := strings.Cut(profile.Key.Name, ".")
			for _, media := range operation.OpenAPI.RequestBody.Value.Content {
				if body := media.Schema.Value; body.Properties[member] == nil {
					schemas.AddProperty(body, member, openapi3.NewSchema().NewRef())
				}
			}
		}
	}
	return document, nil
}
