package main

import (
	"bytes"
	"cmp"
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

// A Transport gives each POST and PATCH one idempotency key, and keeps it over its retries.
// To survive a restart, save a key of your own with the job, and set it on the request.
type Transport struct {
	// Base sends the requests. The default is [http.DefaultTransport].
	Base http.RoundTripper
	// Attempts is how often one request may be sent. The default is 5.
	Attempts int
	// InProgress tells the API's "still running" from its "key reused"; both are often 409.
	// The default is a 409 with Retry-After.
	InProgress func(*http.Response) bool
}

// An UnknownOutcome is a request that may or may not have been executed. Send it again with Key to find out.
type UnknownOutcome struct {
	Key string
	Err error
}

func (e *UnknownOutcome) Error() string { return fmt.Sprintf("no answer for key %s: %v", e.Key, e.Err) }

func (e *UnknownOutcome) Unwrap() error { return e.Err }

// RoundTrip implements [http.RoundTripper].
func (t *Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	base := cmp.Or(t.Base, http.DefaultTransport)
	if request.Method != http.MethodPost && request.Method != http.MethodPatch {
		return base.RoundTrip(request)
	}
	body, err := readAndClose(request.Body)
	if err != nil {
		return nil, err
	}
	ctx := request.Context()
	key := cmp.Or(request.Header.Get(keyHeader), uuid.NewString()) // once, outside the loop

	for attempt := 1; ; attempt++ {
		try := request.Clone(ctx)
		try.Header.Set(keyHeader, key)
		if try.Body = http.NoBody; len(body) > 0 {
			try.Body = io.NopCloser(bytes.NewReader(body))
		}
		response, err := base.RoundTrip(try)

		wait, isLast := backoff(attempt), attempt >= cmp.Or(t.Attempts, 5)
		switch {
		case err != nil && isLast:
			return nil, &UnknownOutcome{key, err}
		case err != nil:
		case isLast || !t.isBusy(response) || retryAfter(response) > longestWait:
			return response, nil
		default:
			wait += retryAfter(response)
			response.Body.Close()
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil, &UnknownOutcome{key, ctx.Err()}
		}
	}
}

// isBusy leaves out every other error: a conflict, a stored failure or a 410 would only come again.
func (t *Transport) isBusy(response *http.Response) bool {
	switch {
	case response.StatusCode == http.StatusTooManyRequests || response.StatusCode == http.StatusServiceUnavailable:
		return true
	case t.InProgress != nil:
		return t.InProgress(response)
	}
	return response.StatusCode == http.StatusConflict && response.Header.Get("Retry-After") != ""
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
