// Package problem holds the kinds of error that the mock answers with, and writes them in an API's own shape.
package problem

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/spec"
)

// A Kind is a reason for an error. The answers about keys are the contract's, and have none.
type Kind string

// The kinds of error.
const (
	Invalid       Kind = "invalid"
	InvalidKey    Kind = "invalidKey"
	NoCredential  Kind = "noCredential"
	BadCredential Kind = "badCredential"
	Quota         Kind = "quota"
	Forbidden     Kind = "forbidden"
	NotFound      Kind = "notFound"
	NotAcceptable Kind = "notAcceptable"
	TooSlow       Kind = "tooSlow"
	TooLarge      Kind = "tooLarge"
	MediaType     Kind = "mediaType"
	RateLimit     Kind = "rateLimit"
	Failed        Kind = "failed"
	Timeout       Kind = "timeout"
	StorageFull   Kind = "storageFull"
	Unavailable   Kind = "unavailable"
)

var defaults = map[Kind]spec.Answer{
	Invalid:       Answer(http.StatusBadRequest, "invalid_request"),
	InvalidKey:    Answer(http.StatusBadRequest, "idempotency_key_invalid"),
	NoCredential:  Answer(http.StatusUnauthorized, "missing_credential"),
	BadCredential: Answer(http.StatusUnauthorized, "invalid_credential"),
	Quota:         Answer(http.StatusPaymentRequired, "quota_exceeded"),
	Forbidden:     Answer(http.StatusForbidden, "not_in_plan"),
	NotFound:      Answer(http.StatusNotFound, "not_found"),
	NotAcceptable: Answer(http.StatusNotAcceptable, "not_acceptable"),
	TooSlow:       Answer(http.StatusRequestTimeout, "request_timeout"),
	TooLarge:      Answer(http.StatusRequestEntityTooLarge, "payload_too_large"),
	MediaType:     Answer(http.StatusUnsupportedMediaType, "unsupported_media_type"),
	RateLimit:     {Status: []int{http.StatusTooManyRequests}, Code: "rate_limit_exceeded", RetryAfter: time.Second},
	Failed:        Answer(http.StatusInternalServerError, "execution_failed"),
	Timeout:       Answer(http.StatusGatewayTimeout, "execution_timeout"),
	StorageFull:   {Status: []int{http.StatusServiceUnavailable}, Code: "storage_full", RetryAfter: time.Second},
	Unavailable:   {Status: []int{http.StatusServiceUnavailable}, Code: "unavailable", RetryAfter: time.Second},
}

// Choices lists the valid values.
func (Kind) Choices() (names []string) {
	for _, kind := range slices.Sorted(maps.Keys(defaults)) {
		names = append(names, string(kind))
	}
	return names
}

// Answer is short for an answer with one status.
func Answer(status int, code string) spec.Answer {
	return spec.Answer{Status: []int{status}, Code: code}
}

// Fill takes the fields that stated leaves at zero from fallback.
func Fill(stated, fallback spec.Answer) spec.Answer {
	if len(stated.Status) == 0 {
		stated.Status = fallback.Status
	}
	stated.Code = cmp.Or(stated.Code, fallback.Code)
	stated.RetryAfter = cmp.Or(stated.RetryAfter, fallback.RetryAfter)
	return stated
}

// A Problem is an error that a client is told about.
type Problem struct {
	Kind    Kind
	Message string
	// Field is the part of the request that is wrong.
	Field string
	// In is where that travels: "body", or the place of a parameter. Path has the steps of a field inside others.
	In   string
	Path []string
	// Execution is the id of the execution that failed.
	Execution string
}

// inBody is the place of a field that is no parameter.
const inBody = "body"

// From returns any reason for refusing a request as a problem. By default the request is invalid.
func From(err error) *Problem {
	if p, isProblem := errors.AsType[*Problem](err); isProblem {
		return p
	}
	p := &Problem{Kind: Invalid, Message: err.Error(), In: inBody}
	if violation, ok := errors.AsType[*schemas.Violation](err); ok {
		p.Field, p.Path, p.In = violation.Field(), violation.Path, cmp.Or(violation.In, inBody)
	}
	return p
}

func (p *Problem) Error() string { return p.Message }

// New returns a problem of a kind.
func New(kind Kind, message string) *Problem { return &Problem{Kind: kind, Message: message} }

// InField returns a problem of a request's field, which the message names too.
func InField(kind Kind, field, message string) *Problem {
	return &Problem{Kind: kind, Field: field, In: inBody, Message: field + ": " + message}
}

// InHeader returns the problem of an invalid header.
func InHeader(name string, err error) *Problem {
	return &Problem{Kind: Invalid, Field: name, In: "header", Message: err.Error()}
}

// maxQuoted bounds a message or a field, either of which may quote what a client sent.
const maxQuoted = 600

// Shortened returns a copy that is short enough to send.
func (p Problem) Shortened() *Problem {
	p.Message = Shorten(p.Message, maxQuoted)
	if len(p.Field) > maxQuoted {
		p.Field, p.Path = Shorten(p.Field, maxQuoted), nil
	}
	return &p
}

// Shorten takes the middle out of a text that is too long to quote.
func Shorten(text string, length int) string {
	if len(text) <= length {
		return text
	}
	return strings.ToValidUTF8(text[:length/2]+"…"+text[len(text)-length/2:], "")
}
