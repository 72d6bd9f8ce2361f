package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/google/uuid"

	"github.com/idemspec/idemspec/mockserver"
	"github.com/idemspec/idemspec/spec"
)

// keyMark stands for the key in a job's header. It is a valid key itself.
const keyMark = "5e1ec7ed-0000-4000-8000-00000000ffff"

// A job is the request that loads a server, and the mock's answer to it.
type job struct {
	method, target string
	header         http.Header
	body           []byte
	// replay sends one key every time.
	replay bool

	status int
	answer []byte
}

func jobOf(path, body string) (job, error) {
	server, document, err := mockOf(path)
	if err != nil {
		return job{}, err
	}
	defer server.Close()
	keyed := document.Keyed()
	if len(keyed) == 0 || keyed[0].Contract.Key.In != spec.InHeader {
		return job{}, errors.New("the document needs an operation with its key in a header")
	}
	sample, err := server.Sample(keyed[0].ID, keyMark)
	if err != nil {
		return job{}, err
	}
	j := job{method: sample.Method, target: sample.URL.RequestURI(), header: sample.Header, body: []byte(body)}
	if body == "" {
		j.body, _ = io.ReadAll(sample.Body) // it is in memory
	}
	recorder := httptest.NewRecorder()
	server.ServeHTTP(recorder, j.request("mock"))
	if j.status, j.answer = recorder.Code, recorder.Body.Bytes(); j.status >= http.StatusMultipleChoices {
		return j, fmt.Errorf("the mock refuses the request: %s", j.answer)
	}
	return j, nil
}

func mockOf(path string) (*mockserver.Server, *spec.Document, error) {
	document, err := spec.LoadDocument(path, spec.LoadOptions{})
	if err != nil {
		return nil, nil, err
	}
	server, err := mockserver.New(mockserver.Config{Document: document})
	return server, document, err
}

// bundledJob is a request to one of the bundled APIs.
func bundledJob(path, mediaType, body string) job {
	return job{method: http.MethodPost, target: path, body: []byte(body), header: http.Header{
		"Content-Type": {mediaType}, "Authorization": {"Bearer bench"}, "X-Api-Key": {"bench"}, "Idempotency-Key": {keyMark},
	}}
}

func (j job) replayed() job {
	j.replay = true
	return j
}

// request returns the job under a fresh key.
func (j job) request(address string) *http.Request {
	request, _ := http.NewRequest(j.method, "http://"+address+j.target, bytes.NewReader(j.body)) // it came from a request
	for name := range j.header {
		request.Header.Set(name, strings.Replace(j.header.Get(name), keyMark, uuid.NewString(), 1))
	}
	return request
}

// wire returns the job as it travels, with keyMark for its key.
func (j job) wire(address string) []byte {
	var text bytes.Buffer
	fmt.Fprintf(&text, "%s %s HTTP/1.1\r\nHost: %s\r\nContent-Length: %d\r\n", j.method, j.target, address, len(j.body))
	_ = j.header.Write(&text) // a buffer takes every write
	return append(append(text.Bytes(), "\r\n"...), j.body...)
}
