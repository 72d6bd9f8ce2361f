package model

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/media"
	"github.com/idemspec/idemspec/internal/openapi"
	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/spec"
)

// A Server is the one to check.
type Server struct {
	// Address is its URL, without a path.
	Address string
	// Sample returns a valid request for an operation, with a credential and a new key. Its URL has no host.
	Sample func(*spec.Operation) (*http.Request, error)
}

// A call is one request. What it leaves at zero is as in the operation's sample.
type call struct {
	operation *spec.Operation
	// values are those of the path's variables, in their order.
	values []string
	query  url.Values
	// writes says that the body is to have random values.
	writes bool
	// id is that of the thing which it is about.
	id string
}

// An answer is a response, with the fields that its request wrote.
type answer struct {
	status  int
	header  http.Header
	body    schemas.Part
	written map[string]any
}

func (s *sequence) send(ctx context.Context, c call) (answer, error) {
	o := c.operation
	request, err := s.Sample(o)
	if err != nil {
		return answer{}, fmt.Errorf("%w: %w", ErrUnfit, err)
	}
	body, _ := io.ReadAll(request.Body) // it is in memory
	var a answer
	if c.writes {
		body, a.written = s.vary(c, media.Bare(request.Header.Get("Content-Type")), body)
	}
	values, query := map[string]string{}, request.URL.Query()
	for i, name := range variable.FindAllStringSubmatch(o.Path, -1) {
		values[name[1]] = c.values[i]
	}
	maps.Copy(query, c.query)
	target := openapi.FillPath(o.Path, o.Parameters, values) + "?" + query.Encode()
	s.steps = append(s.steps, fmt.Sprintf("%s %s %.300s", o.Method, target, body))
	sent, err := http.NewRequestWithContext(ctx, o.Method, s.Address+target, bytes.NewReader(body))
	if err != nil {
		return a, err
	}
	// Things belong to an account, so a public operation gets the credential too.
	sent.Header = request.Header
	if len(o.Security) == 0 {
		maps.Copy(sent.Header, s.credentials)
	}
	response, err := http.DefaultTransport.RoundTrip(sent) // a documented redirection may lead to any host
	if err != nil {
		return a, err
	}
	defer response.Body.Close()
	a.status, a.header = response.StatusCode, response.Header
	text, err := io.ReadAll(response.Body)
	declared, _ := o.Response(a.status)
	a.body = schemas.ParsePart(text, declared.Schema)
	s.steps[len(s.steps)-1] += fmt.Sprintf("\n  %d %.300s", a.status, text)
	switch isJSON := media.IsJSON(media.Bare(a.header.Get("Content-Type"))); {
	case err != nil || a.status == http.StatusNotFound:
	case a.status == http.StatusBadRequest || a.status == http.StatusUnprocessableEntity:
		err = fmt.Errorf("%w: its request is refused", ErrUnfit)
	case a.status >= http.StatusBadRequest:
		err = fmt.Errorf("the status is %d", a.status)
	case isJSON && media.IsJSON(declared.ContentType):
		if err = schemas.Response.Check(declared.Schema, a.body.Value); err != nil {
			err = fmt.Errorf("the answer is invalid: %w", err)
		}
	}
	return a, err
}

// vary gives random values to some fields of a body, and returns all the fields that it then has.
func (s *sequence) vary(c call, mediaType string, body []byte) ([]byte, map[string]any) {
	o := c.operation
	schema := o.BodySchema(mediaType)
	var declared *openapi3.MediaType
	var value any
	switch {
	case media.IsJSON(mediaType):
		value, _ = schemas.ParseJSON(body)
	case mediaType == media.Form:
		declared = o.OpenAPI.RequestBody.Value.Content.Get(mediaType)
		form, _ := media.ParseForm(string(body)) // a sample is well-formed
		value, _ = openapi.DecodeForm(declared, form)
	}
	whole := schemas.PartOf(value, schema, nil)
	if whole.Object() == nil {
		return body, nil
	}
	// The fields may stand in an envelope that is named for the thing.
	var at []string
	if name := whole.Find(strings.TrimSuffix(path.Base(s.Create.Path), "s"), "data"); whole.At(name).Object() != nil {
		at = []string{name}
	}
	members := schemas.RequestMembers(whole.At(at...).Schema, whole.At(at...).Value)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if made, ok := s.valueFor(c, name, members, whole.At(at...).Object()[name] != nil); ok {
			edited := whole.With(append(slices.Clip(at), name), made)
			if schemas.Request.Accepts(schema, edited.Value) && (declared == nil || !schemas.IsNested(made)) {
				whole = edited
			}
		}
	}
	written := maps.Clone(whole.At(at...).Object())
	maps.DeleteFunc(written, func(name string, _ any) bool { return members[name] == nil || s.isServers(o, name) })
	if declared != nil {
		return openapi.EncodeForm(declared, whole.Object(), nil), written
	}
	return whole.JSON(), written
}

// valueFor returns a random value for a field, or none. Where the caller names a thing, each gets a name of its own.
func (s *sequence) valueFor(c call, name string, members map[string]*openapi3.Schema, isGiven bool) (any, bool) {
	isID := slices.Contains(s.idNames(), schemas.Folded(name))
	switch {
	case isID && isGiven && c.id != "":
		return schemas.FromText(members[name], c.id), true
	case isID && isGiven:
		return schemas.Request.Invent(members[name], name, variants+len(s.things))
	case s.isServers(c.operation, name) || members[name].Type == nil || s.random.IntN(len(members)) > variedFields:
		return nil, false
	}
	return schemas.Request.Invent(members[name], name, s.random.IntN(variants))
}

const (
	// variedFields is about how many fields of a body are varied, and variants how many values each may take.
	variedFields = 4
	variants     = 5
)

// isServers reports whether a field is no plain value of a thing: its id, the time of its last change, or the key.
func (s *sequence) isServers(o *spec.Operation, name string) bool {
	return slices.Contains(s.idNames(), schemas.Folded(name)) || schemas.Mentions(name, "updated", "modified", "update") ||
		o.Contract != nil && o.Contract.Key.Name == name
}
