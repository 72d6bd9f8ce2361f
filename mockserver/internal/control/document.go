package control

import (
	"io"
	"net/http"
)

func (c *controls) document(*http.Request) (any, error) {
	document := c.Mock.Document()
	document.Operations = append([]Operation{}, document.Operations...) // never null
	return document, nil
}

type sample struct {
	Method  string            `json:"method"`
	Target  string            `json:"target"`
	Headers map[string]string `json:"headers"`
	Body    string            `json:"body"`
}

func (c *controls) sample(r *http.Request) (any, error) {
	request, err := c.Mock.Sample(r.URL.Query().Get("operation"), r.URL.Query().Get("key"))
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
