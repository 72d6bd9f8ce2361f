package problem

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/idemspec/idemspec/internal/strictyaml"
	"github.com/idemspec/idemspec/spec"
)

// documentation is the link in an answer that a contract calls documented.
const documentation = "https://datatracker.ietf.org/doc/html/" +
	"draft-ietf-httpapi-idempotency-key-header-07#section-2.7"

// A Shape is how one API writes its errors.
type Shape struct {
	MediaType string `yaml:"mediaType"`
	// Body is JSON in which a string such as "{code}" stands for a fact. A member whose fact is unknown is left out.
	Body yaml.Node `yaml:"body"`
	// Answers replaces the default status or code of a kind.
	Answers map[Kind]spec.Answer `yaml:"answers"`
}

// Validate reports an unknown kind, a status that is no error, or a body that is no JSON.
func (s *Shape) Validate() error {
	for _, kind := range slices.Sorted(maps.Keys(s.Answers)) {
		if _, known := defaults[kind]; !known {
			return fmt.Errorf("answers: unknown kind %q; %s", kind, strictyaml.Suggest(string(kind), kind.Choices()))
		}
		if status := s.Answer(kind).Status[0]; status < http.StatusBadRequest || status > 599 {
			return fmt.Errorf("answers.%s: %d is no error status: use one from 400 to 599", kind, status)
		}
	}
	return nil
}

// Answer returns the status and code of a kind.
func (s *Shape) Answer(kind Kind) spec.Answer { return Fill(s.Answers[kind], defaults[kind]) }

// UseStatus gives kinds a status, unless they state one.
func (s *Shape) UseStatus(status int, kinds ...Kind) {
	if s.Answers == nil {
		s.Answers = map[Kind]spec.Answer{}
	}
	for _, kind := range kinds {
		s.Answers[kind] = Fill(s.Answers[kind], spec.Answer{Status: []int{status}})
	}
}

// Stated reports whether the API has a body of its own.
func (s *Shape) Stated() bool { return !s.Body.IsZero() }

// Render writes a problem in the stated shape.
func (s *Shape) Render(answer spec.Answer, p *Problem) (mediaType string, body []byte) {
	facts := map[string]any{
		"{status}": answer.Status[0], "{title}": http.StatusText(answer.Status[0]), "{code}": answer.Code,
		"{message}": p.Message, "{field}": p.Field, "{id}": p.Execution, "{docs}": "",
	}
	if answer.Documented {
		facts["{docs}"] = documentation
	}
	body, _ = json.Marshal(substitute(&s.Body, facts)) // the template came from a JSON value
	return cmp.Or(s.MediaType, "application/json"), body
}

// Header returns the headers of an error.
func Header(answer spec.Answer, mediaType string) http.Header {
	header := http.Header{"Content-Type": {mediaType}}
	if answer.RetryAfter > 0 {
		header.Set("Retry-After", fmt.Sprintf("%.0f", math.Ceil(answer.RetryAfter.Seconds())))
	}
	if answer.Documented {
		header.Set("Link", "<"+documentation+`>; rel="describedby"; type="text/html"`)
	}
	return header
}

func substitute(template *yaml.Node, facts map[string]any) any {
	switch template.Kind {
	case yaml.MappingNode:
		object := map[string]any{}
		for member := range slices.Chunk(template.Content, 2) {
			if fact, isFact := facts[member[1].Value]; !isFact || fact != "" {
				object[member[0].Value] = substitute(member[1], facts)
			}
		}
		return object
	case yaml.SequenceNode:
		array := []any{}
		for _, element := range template.Content {
			array = append(array, substitute(element, facts))
		}
		return array
	}
	value, isFact := facts[template.Value]
	if !isFact {
		_ = template.Decode(&value) // any holds every scalar
	}
	return value
}

// Standard returns the shape of RFC 9457.
var Standard = sync.OnceValue(func() *Shape {
	shape := &Shape{MediaType: "application/problem+json"}
	_ = shape.Body.Encode(map[string]string{ // strings have an encoding
		"type": "{docs}", "title": "{title}", "status": "{status}", "code": "{code}",
		"detail": "{message}", "field": "{field}", "id": "{id}",
	})
	return shape
})
