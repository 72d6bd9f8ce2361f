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
}

// An Operation is one route of the API.
type Operation struct {
	ID     string `json:"id"`
	Method string `json:"method"`
	Path   string `json:"path"`
	Keyed  bool   `json:"keyed"`
}

// OperationIDs lists what a rule may name.
func (d Document) OperationIDs() (ids []string) {
	for _, operation := range d.Operations {
		ids = append(ids, operation.ID)
	}
	return ids
}

func (c *controls) document(*http.Request) (any, error) { return c.api.Document(), nil }

type sample struct {
	Method  string            `json:"method"`
	Target  string            `json:"target"`
	Headers map[string]string `json:"headers"`
	Body    string            `json:"body"`
}

func (c *controls) sample(r *http.Request) (any, error) {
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
