package spec

import (
	"bytes"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/oasread"
	"github.com/idemspec/idemspec/internal/schemas"
)

// A Sample is a valid request, but for its key and credentials.
type Sample struct {
	// Name is that of its example, or "made from the schema".
	Name string
	// Path has the values of the path's variables, not yet escaped.
	Path   map[string]string
	Query  url.Values
	Header http.Header
	// ContentType is empty if there is no body.
	ContentType string
	Body        []byte
	// Needs lists the parameters whose value was made up but must name something real, such as an id in the path.
	Needs []string
}

// Samples returns a request for each valid example, in the document's order, or else one that is made from
// the schema. The first is the main one. They are the same on every call.
func (o *Operation) Samples() ([]Sample, error) {
	base, err := o.sampleParameters()
	if err != nil {
		return nil, err
	}
	_, media := o.body()
	if media == nil {
		return []Sample{base}, nil
	}
	var samples []Sample
	for _, example := range o.document.Examples[media] {
		if example.Kind != "" {
			continue
		}
		sample, err := o.withBody(base, example)
		if err == nil && !slices.ContainsFunc(samples, func(other Sample) bool { return bytes.Equal(other.Body, sample.Body) }) {
			samples = append(samples, sample)
		}
	}
	if len(samples) > 0 {
		return samples, nil
	}
	sample, err := o.withBody(base, oasread.Example{Name: base.Name, Value: o.inventBody()})
	if err != nil {
		return nil, fmt.Errorf("%s: no valid body could be made from its schema; add an example to the document, or give a body", o.ID)
	}
	return []Sample{sample}, nil
}

// SpecialSample returns the valid example that is marked with x-idemspec-sample: "failing", "slow" or "oversized".
func (o *Operation) SpecialSample(kind string) (Sample, bool) {
	base, err := o.sampleParameters()
	_, media := o.body()
	for _, example := range o.document.Examples[media] {
		if err == nil && example.Kind == kind {
			if sample, err := o.withBody(base, example); err == nil {
				return sample, true
			}
		}
	}
	return Sample{}, false
}

func (o *Operation) warnOfExamples() {
	_, media := o.body()
	for _, example := range o.document.Examples[media] {
		if _, err := o.bodyValue(unwrapped(example, schemaOf(media)).Value); err != nil {
			o.warn("example", "the request example %q is invalid, and is not used: %v", example.Name, err)
		}
	}
}

func (o *Operation) withBody(base Sample, example oasread.Example) (Sample, error) {
	mediaType, media := o.body()
	if isStructured(mediaType) {
		example = unwrapped(example, schemaOf(media))
	}
	value, err := o.bodyValue(example.Value)
	if err != nil {
		return Sample{}, err
	}
	sample := Sample{
		Name: example.Name, Path: maps.Clone(base.Path), Query: maps.Clone(base.Query),
		Header: base.Header.Clone(), Needs: slices.Clone(base.Needs),
	}
	sample.ContentType, sample.Body, err = encodeBody(mediaType, media, value, example.Layout)
	return sample, err
}

// bodyValue returns an example without its key, or says why it would not be valid with one.
func (o *Operation) bodyValue(example any) (any, error) {
	mediaType, media := o.body()
	schema := schemaOf(media)
	// Some examples are written as they travel.
	if text, isText := example.(string); isText && mediaType == oasread.Form {
		fields, _ := url.ParseQuery(text) // what is malformed is left out, and then missed
		example, _ = DecodeForm(schema, fields)
	} else if isText && !isStructured(mediaType) {
		return text, nil
	}
	if o.Contract == nil || o.Contract.Key.In != InBody {
		return example, Check(schema, example)
	}
	path := strings.Split(o.Contract.Key.Name, ".")
	unkeyed := withMember(example, path, func(parent map[string]any, name string) { delete(parent, name) })
	keySchema := schemaAt(schema, example, path)
	if keySchema == nil { // only the contract knows of the key
		return unkeyed, Check(schema, unkeyed)
	}
	keyed := withMember(example, path, func(parent map[string]any, name string) { parent[name], _ = Invent(keySchema, name, 0) })
	return unkeyed, Check(schema, keyed)
}

func schemaAt(schema *openapi3.Schema, value any, path []string) *openapi3.Schema {
	for _, name := range path {
		object, _ := value.(map[string]any)
		schema, value = schemas.Member(schema, object, name), object[name]
	}
	return schema
}

// withMember returns a copy of a value in which edit has had its way with the member at a path.
func withMember(value any, path []string, edit func(parent map[string]any, name string)) any {
	object, isObject := value.(map[string]any)
	if !isObject && value != nil {
		return value
	}
	edited := map[string]any{}
	maps.Copy(edited, object)
	if len(path) == 1 {
		edit(edited, path[0])
	} else {
		edited[path[0]] = withMember(object[path[0]], path[1:], edit)
	}
	return edited
}

func (o *Operation) inventBody() any {
	mediaType, media := o.body()
	schema := schemaOf(media)
	if isStructured(mediaType) && (schema == nil || schema.IsEmpty()) {
		return map[string]any{"description": "example"}
	}
	value, _ := Invent(schema, "body", 0)
	var key string
	if o.Contract != nil && o.Contract.Key.In == InBody {
		key = o.Contract.Key.Name
	}
	return schemas.WithChangeable(schema, value, key)
}
