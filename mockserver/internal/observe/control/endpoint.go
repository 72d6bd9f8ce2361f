package control

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/internal/strictyaml"
)

const maxBody = 64 << 10

func limitOf(r *http.Request) int64 {
	if r.URL.Path == Prefix+"data" {
		return maxData
	}
	return maxBody
}

// An endpoint answers with a value that becomes JSON, or with an error.
type endpoint func(r *http.Request) (any, error)

// A refusal is an error that is the caller's.
type refusal struct {
	error
	status int
}

func refuse(status int, format string, args ...any) error {
	return refusal{fmt.Errorf(format, args...), status}
}

type problem struct {
	Error string `json:"error"`
}

func (e endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, limitOf(r))
	answer, err := e(r)
	status := http.StatusOK
	if err != nil {
		answer, status = problem{err.Error()}, http.StatusServiceUnavailable
		if refused, is := errors.AsType[refusal](err); is {
			status = refused.status
		}
	}
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(answer) // fails only if the caller has left
}

// jsonBody, among the parameters of an endpoint, says that it reads a body and no query.
const jsonBody = "(body)"

// taking refuses a call with any other parameters, since to ignore one could do what the caller meant to prevent.
func taking(parameters []string, next endpoint) endpoint {
	readsBody, hint := slices.Contains(parameters, jsonBody), "it takes none in the query"
	if len(parameters) > 0 && !readsBody {
		hint = "it takes " + strings.Join(parameters, ", ")
	}
	return func(r *http.Request) (any, error) {
		query, err := url.ParseQuery(r.URL.RawQuery)
		if err != nil {
			return nil, refuse(http.StatusBadRequest, "the query is malformed: %w", err)
		}
		for name, values := range query {
			if readsBody || !slices.Contains(parameters, name) {
				return nil, refuse(http.StatusBadRequest, "this control has no parameter %.64q; %s", name, hint)
			} else if len(values) > 1 && name != "contains" {
				return nil, refuse(http.StatusBadRequest, "the parameter %s is there twice; send it once", name)
			}
		}
		if !readsBody {
			// Some HTTP clients cannot send a POST without a body.
			body, err := io.ReadAll(r.Body)
			if err != nil || !slices.Contains([]string{"", "{}", "null"}, strings.Join(strings.Fields(string(body)), "")) {
				return nil, refuse(http.StatusBadRequest, "this control takes no body; send it without one")
			}
		}
		return next(r)
	}
}

// decode reads a JSON body whatever its media type, so that a plain curl -d works.
func decode[T any](r *http.Request, example string) (T, error) {
	var value T
	text, err := io.ReadAll(r.Body)
	if err != nil {
		return value, refuse(http.StatusRequestEntityTooLarge, "the body broke off, or is over %d KiB", limitOf(r)>>10)
	}
	node, err := strictyaml.Parse("body", bytes.TrimSpace(text))
	if err == nil {
		_, err = strictyaml.Decode("body", node, &value)
	}
	if err != nil {
		return value, refuse(http.StatusBadRequest, "%w; send JSON such as %s", err, example)
	}
	return value, nil
}
