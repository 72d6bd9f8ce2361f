package control

import (
	"io"
	"net/http"
)

// A Document describes the API that is served.
type Document struct {
	Title      string      `json:"title"`
	Operations []Operation `json:"operations"`
	// Problem says why the latest edit is not being served.
	Problem string `json:"problem,omitempty"`
	// IDs and Routes are what a rule may name. With none, it may name any route.
	IDs    []string `json:"-"`
	Routes []string `json:"-"`
}

// An Operation is one route of the API.
type Operation struct {
	ID     string `json:"id"`
	Method string `json:"method"`
	Path   string `json:"path"`
	Keyed  bool   `json:"keyed"`
}

func (c *controls) document(state *State, _ *http.Request) (any, error) {
	return c.api.Document(state.Namespace), nil
}

type sample struct {
	Method  string            `json:"method"`
	Target  string            `json:"target"`
	Headers map[string]string `json:"headers"`
	Body    string            `json:"body"`
}

func (c *controls) sample(r *http.Request) (any, error) {
	if c.api.Sample == nil {
		return nil, refuse(http.StatusBadRequest, "a proxy has no document, and so no samples")
	}
	request, err := c.api.Sample(r.URL.Query().Get("operation"), r.URL.Query().Get("key"))
	if err != nil {
		return nil, refusal{err, http.StatusBadRequest}
	}
	headers := map[string]string{}
	for name := range request.Header {
		headers[name] = request.Header.Get(name)
	}
	var body []byte
	if request.Body != nil {
		body, err = io.ReadAll(request.Body)
	}
	return sample{request.Method, request.URL.RequestURI(), headers, string(body)}, err
}
