package spec

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/media"
	"github.com/idemspec/idemspec/internal/openapi"
	"github.com/idemspec/idemspec/internal/schemas"
)

// A Sample is a valid request, but for its key and credentials. Each parameter is written in its style.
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
	_, body := o.body()
	if body == nil {
		return []Sample{base}, nil
	}
	var samples []Sample
	for _, example := range o.document.Examples[body] {
		sample, err := o.withBody(base, example)
		repeats := slices.ContainsFunc(samples, func(other Sample) bool { return bytes.Equal(other.Body, sample.Body) })
		if err == nil && example.Kind == "" && !repeats {
			samples = append(samples, sample)
		}
	}
	if len(samples) > 0 {
		return samples, nil
	}
	sample, err := o.withBody(base, openapi.Example{Name: base.Name, Value: o.inventBody()})
	if err != nil {
		return nil, fmt.Errorf(
			"%s: no valid body could be made from its schema; add an example to the document, or give a body", o.ID)
	}
	return []Sample{sample}, nil
}

// SpecialSample returns the valid example that is marked with x-idemspec-sample: "failing", "slow" or "oversized".
func (o *Operation) SpecialSample(kind string) (Sample, bool) {
	base, err := o.sampleParameters()
	if err != nil {
		return Sample{}, false
	}
	_, body := o.body()
	for _, example := range o.document.Examples[body] {
		if example.Kind == kind {
			if sample, err := o.withBody(base, example); err == nil {
				return sample, true
			}
		}
	}
	return Sample{}, false
}

func (o *Operation) warnOfExamples() {
	_, body := o.body()
	for _, example := range o.document.Examples[body] {
		if _, err := o.bodyValue(unwrapped(example, openapi.SchemaOf(body)).Value); err != nil {
			o.warn("example", "the request example %q is invalid, and is not used: %v", example.Name, err)
		}
	}
}

func isStructured(mediaType string) bool {
	return media.IsJSON(mediaType) || mediaType == media.Form || mediaType == media.Multipart
}

func (o *Operation) withBody(base Sample, example openapi.Example) (Sample, error) {
	mediaType, body := o.body()
	if isStructured(mediaType) {
		example = unwrapped(example, openapi.SchemaOf(body))
	}
	value, err := o.bodyValue(example.Value)
	if err != nil {
		return Sample{}, err
	}
	sample := Sample{
		Name: example.Name, Path: maps.Clone(base.Path), Query: maps.Clone(base.Query),
		Header: base.Header.Clone(), Needs: slices.Clone(base.Needs), ContentType: mediaType,
	}
	return sample, sample.encode(body, value, example.Layout)
}

// sampleBoundary is fixed, so that a sample is the same in every run.
const sampleBoundary = "idemspec-sample-boundary"

// encode sets the body to a value, written in the sample's media type.
func (s *Sample) encode(body *openapi3.MediaType, value any, layout *schemas.Layout) (err error) {
	object, isObject := value.(map[string]any)
	text, isText := value.(string)
	switch mediaType := s.ContentType; {
	case isObject && mediaType == media.Multipart:
		s.ContentType += "; boundary=" + sampleBoundary
		s.Body, err = media.WriteParts(openapi.Parts(body, object, layout), sampleBoundary)
	case isObject && mediaType == media.Form:
		s.Body = openapi.EncodeForm(body, object, layout)
	case mediaType == media.Multipart || mediaType == media.Form:
		err = errors.New("only an object can be written as a form")
	case isText && !media.IsJSON(mediaType):
		s.Body = []byte(text)
	case strings.HasSuffix(mediaType, "xml"):
		s.Body = schemas.XML(value, openapi.SchemaOf(body))
	default:
		s.Body = schemas.AppendJSON(nil, value, openapi.SchemaOf(body), layout)
	}
	return err
}

// bodyValue returns an example without its key, or says why it would not be valid with one.
func (o *Operation) bodyValue(example any) (any, error) {
	mediaType, body := o.body()
	schema := openapi.SchemaOf(body)
	// Some examples are written as they travel.
	if text, isText := example.(string); isText && mediaType == media.Form {
		fields, _ := media.ParseForm(text) // what is malformed is left out, and then missed
		example, _ = openapi.DecodeForm(body, fields)
	} else if isText && !isStructured(mediaType) {
		return text, nil
	}
	if o.bodyKey() == "" {
		return example, schemas.Request.Check(schema, example)
	}
	path := strings.Split(o.bodyKey(), ".")
	unkeyed := schemas.WithMember(example, path, nil)
	keySchema := schemaAt(schema, example, path)
	if keySchema == nil { // only the contract knows of the key
		return unkeyed, schemas.Request.Check(schema, unkeyed)
	}
	key, _ := schemas.Request.Invent(keySchema, path[len(path)-1], 0)
	return unkeyed, schemas.Request.Check(schema, schemas.WithMember(example, path, key))
}

// bodyKey returns the dotted name of the body's member that holds the key, if one does.
func (o *Operation) bodyKey() string {
	if o.Contract == nil || o.Contract.Key.In != InBody {
		return ""
	}
	return o.Contract.Key.Name
}

func schemaAt(schema *openapi3.Schema, value any, path []string) *openapi3.Schema {
	for _, name := range path {
		object, _ := value.(map[string]any)
		schema, value = schemas.Member(schema, object, name), object[name]
	}
	return schema
}

func (o *Operation) inventBody() any {
	mediaType, body := o.body()
	schema := openapi.SchemaOf(body)
	if isStructured(mediaType) && (schema == nil || schema.IsEmpty()) {
		return map[string]any{"description": "example"}
	}
	value, _ := schemas.Request.Invent(schema, "body", 0)
	return schemas.WithChangeable(schema, value, o.bodyKey())
}
