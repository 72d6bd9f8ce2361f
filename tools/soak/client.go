package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
)

const retryPause = 200 * time.Millisecond

// An api is a keyed operation, and the place where its charges can be read.
type api struct {
	path, body           string
	counter, counterPath string
}

var apis = []api{
	{"/take", `{"url":"https://example.com","width":320,"height":240}`, "/v1/usage", "used"},
	{"/api/v1/convert", `{"source":"html","html":"<h1>Invoice</h1>"}`, "/api/v1/me", "usage.pages_used"},
	{"/orders", `{"item":"book","qty":1}`, "/orders", "#"},
}

// A key is one thing that a client wants done, and what came of it. Each has an account to itself,
// so that a charge too many cannot hide behind a charge too few.
type key struct {
	name string
	api  api

	mu       sync.Mutex
	results  map[[32]byte]bool // the hashes of the successes that it was given
	strange  []int             // statuses that no retry should get
	requests int
	cut      bool // a kill took one of its requests

	answered bool // before the audit
	replays  bool // in the audit
	charges  int64
}

func newKey(n int) *key {
	return &key{name: fmt.Sprintf("soak-%06d", n), api: apis[n%len(apis)], results: map[[32]byte]bool{}}
}

type client struct {
	http     http.Client
	replicas []string
}

// Without keep-alives the transport never sends a request again by itself.
func newClient() *client {
	return &client{http: http.Client{Timeout: time.Minute, Transport: &http.Transport{DisableKeepAlives: true}}}
}

// retry sends a key's request until it gets the result.
func (c *client) retry(ctx context.Context, k *key) {
	for !c.attempt(ctx, k) && pause(ctx, retryPause) == nil {
		continue
	}
}

func (c *client) attempt(ctx context.Context, k *key) (succeeded bool) {
	status, body, err := c.send(ctx, k, http.MethodPost, k.api.path, k.api.body)
	k.mu.Lock()
	defer k.mu.Unlock()
	k.requests++
	if err != nil {
		failure, isNetwork := errors.AsType[*net.OpError](err)
		neverSent := isNetwork && failure.Op == "dial"
		k.cut = k.cut || !neverSent && ctx.Err() == nil
		return false
	}
	switch status {
	case http.StatusOK, http.StatusCreated:
		k.results[sha256.Sum256(body)] = true
		return true
	case http.StatusAccepted, http.StatusConflict, http.StatusServiceUnavailable:
	default:
		k.strange = append(k.strange, status)
	}
	return false
}

// audit asks once more for a key's result, and then reads what its account was charged.
func (c *client) audit(ctx context.Context, k *key) error {
	if k.answered = len(k.results) > 0; !k.answered {
		return nil
	}
	k.replays = c.attempt(ctx, k)
	status, body, err := c.send(ctx, k, http.MethodGet, k.api.counter, "")
	if err != nil {
		return err
	}
	counter := gjson.GetBytes(body, k.api.counterPath)
	if status != http.StatusOK || !counter.Exists() {
		return fmt.Errorf("GET %s gave %d: %.200q", k.api.counter, status, body)
	}
	k.charges = counter.Int()
	return nil
}

// send goes to a random replica, as a load balancer would.
func (c *client) send(ctx context.Context, k *key, method, path, body string) (status int, answer []byte, err error) {
	replica := c.replicas[rand.IntN(len(c.replicas))]
	request, err := http.NewRequestWithContext(ctx, method, replica+path, strings.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	request.Header = http.Header{
		"Authorization":   {"Bearer " + k.name},
		"X-Api-Key":       {k.name},
		"Idempotency-Key": {k.name},
		"Content-Type":    {"application/json"},
	}
	response, err := c.http.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	answer, err = io.ReadAll(response.Body)
	return response.StatusCode, answer, err
}
