package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"github.com/google/uuid"
)

const (
	keyHeader    = "Idempotency-Key"
	firstBackoff = 200 * time.Millisecond
	longestWait  = time.Minute
)

// A Transport gives each POST and PATCH one idempotency key, and keeps it over its retries. It returns a response only
// if that says what came of the key, and otherwise an [UnknownOutcome].
//
// To survive a restart, save a key of your own with the job, and set it on the request. Limit a whole call with its
// context: [http.Client.Timeout] replaces the error, and so loses the key.
type Transport struct {
	// Base sends the requests. The default is [http.DefaultTransport].
	Base http.RoundTripper
	// Attempts is how often one request may be sent, and Timeout how long each may take. The defaults are 5 and 15 s.
	Attempts int
	Timeout  time.Duration
	// InProgress tells the API's "still running" from its "key reused"; both are often 409.
	// The default is every 202 and 409: to take "still running" for a refusal invites a second charge.
	InProgress func(*http.Response) bool
	// Failed tells the API's own report of a failed execution from another 5xx, behind which the work may have been
	// done. By default no 5xx is trusted.
	Failed func(*http.Response) bool
}

// An UnknownOutcome is a request that may or may not have been executed. Send it again with Key to find out, but only
// while the API still keeps that key, counting from its first use. After that, a retry would be executed again.
type UnknownOutcome struct {
	Key string
	Err error
}

func (e *UnknownOutcome) Error() string {
	return fmt.Sprintf("no outcome for key %s: %v", e.Key, e.Err)
}

func (e *UnknownOutcome) Unwrap() error { return e.Err }

// RoundTrip implements [http.RoundTripper].
func (t *Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodPost && request.Method != http.MethodPatch {
		return cmp.Or(t.Base, http.DefaultTransport).RoundTrip(request)
	}
	body, err := readAndClose(request.Body)
	if err != nil {
		return nil, err
	}
	key := request.Header.Get(keyHeader)
	mayHaveRun := key != ""             // the caller may have sent its own key before
	key = cmp.Or(key, uuid.NewString()) // once, outside the loop

	for attempt := 1; ; attempt++ {
		response, err := t.send(request, key, body)
		meaning, wait := unknown, time.Duration(0)
		if err == nil {
			meaning, wait, err = t.meaningOf(response), retryAfter(response), errors.New(response.Status)
		}
		mayHaveRun = mayHaveRun || meaning == unknown
		isLast := meaning == denied || attempt >= cmp.Or(t.Attempts, 5) || wait > longestWait
		switch {
		case meaning == final, isLast && !mayHaveRun:
			return response, nil
		case isLast:
			return nil, &UnknownOutcome{key, err}
		}
		select {
		case <-time.After(wait + backoff(attempt)):
		case <-request.Context().Done():
			return nil, &UnknownOutcome{key, request.Context().Err()}
		}
	}
}

// send makes one attempt. It reads the whole response, since the connection can still break after the headers.
func (t *Transport) send(request *http.Request, key string, body []byte) (*http.Response, error) {
	ctx, cancel := context.WithTimeout(request.Context(), cmp.Or(t.Timeout, 15*time.Second))
	defer cancel()
	try := request.Clone(ctx)
	try.Header.Set(keyHeader, key)
	try.Body = http.NoBody
	if len(body) > 0 {
		try.Body = io.NopCloser(bytes.NewReader(body))
	}
	response, err := cmp.Or(t.Base, http.DefaultTransport).RoundTrip(try)
	if err != nil {
		return nil, err
	}
	answer, err := readAndClose(response.Body)
	response.Body = io.NopCloser(bytes.NewReader(answer))
	return response, err
}

// A meaning is what an attempt says of its key.
type meaning int

const (
	final   meaning = iota // sending it again would bring the same answer
	unknown                // the work may be done, or under way
	later                  // this attempt did nothing, and another may get through
	denied                 // this attempt did nothing, and neither would another
)

func (t *Transport) meaningOf(response *http.Response) meaning {
	inProgress := t.InProgress
	if inProgress == nil {
		inProgress = usualInProgress
	}
	switch status := response.StatusCode; {
	case status == http.StatusTooManyRequests || status == http.StatusRequestTimeout:
		return later
	case status == http.StatusUnauthorized || status == http.StatusForbidden || status == http.StatusGone:
		return denied
	case inProgress(response), status >= http.StatusInternalServerError && (t.Failed == nil || !t.Failed(response)):
		return unknown
	}
	return final
}

func usualInProgress(response *http.Response) bool {
	return response.StatusCode == http.StatusAccepted || response.StatusCode == http.StatusConflict
}

func backoff(attempt int) time.Duration {
	limit := firstBackoff << min(attempt-1, 6)
	return limit/2 + rand.N(limit/2)
}

func retryAfter(response *http.Response) time.Duration {
	value := response.Header.Get("Retry-After")
	if date, err := http.ParseTime(value); err == nil {
		return max(time.Until(date), 0)
	}
	seconds, _ := strconv.ParseUint(value, 10, 32) // zero without the header
	return time.Duration(seconds) * time.Second
}

func readAndClose(body io.ReadCloser) ([]byte, error) {
	if body == nil {
		return nil, nil
	}
	defer body.Close()
	return io.ReadAll(body)
}
