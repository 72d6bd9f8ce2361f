// Package proxy forwards requests to a real API, or takes them in as a sink. It is a handler for package observe:
// it finds each request's key, plays the first part of its scenario, and says what came of it.
package proxy

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/observe"
	"github.com/idemspec/idemspec/mockserver/internal/observe/control"
	"github.com/idemspec/idemspec/mockserver/internal/observe/journal"
	"github.com/idemspec/idemspec/mockserver/internal/problem"
)

// A Config describes a [Handler].
type Config struct {
	// Upstream is nil for a sink.
	Upstream *url.URL
	TLS      *tls.Config
	// KeyHeader is the only place in which to look for a key. By default the usual names are tried.
	KeyHeader string
	// LocalOnly refuses requests that are not from and for loopback.
	LocalOnly bool
}

// A Handler must be wrapped by an [observe.Observer].
type Handler struct {
	config    Config
	reverse   *httputil.ReverseProxy
	transport *http.Transport
	// open ends when the handler is closed.
	open  context.Context
	close context.CancelFunc

	mu sync.Mutex
	// seen is by namespace.
	seen map[string]*seen
}

// seen is what the proxy has learnt from the requests of one namespace.
type seen struct {
	routes  routes
	results results
}

// New returns a handler. Close it when it is no longer needed.
func New(config Config) *Handler {
	h := &Handler{config: config, transport: newTransport(config.TLS)}
	h.open, h.close = context.WithCancel(context.Background())
	h.Reset()
	h.reverse = &httputil.ReverseProxy{
		Transport:      h.transport,
		Rewrite:        func(r *httputil.ProxyRequest) { callOf(r.In).rewrite(r) },
		ModifyResponse: func(answer *http.Response) error { return callOf(answer.Request).received(answer) },
		ErrorHandler:   func(_ http.ResponseWriter, r *http.Request, err error) { callOf(r).failed(err) },
		BufferPool:     &buffers{},
		ErrorLog:       log.New(io.Discard, "", 0), // the journal has these errors
	}
	if h.isSink() {
		h.reverse.Transport = sink{}
	}
	return h
}

func (h *Handler) isSink() bool { return h.config.Upstream == nil }

func (h *Handler) seenIn(namespace string) *seen {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.seen[namespace] == nil {
		h.seen[namespace] = &seen{
			routes:  routes{keyed: map[string]bool{}},
			results: results{keys: map[uint64]*key{}, generation: 5 * journal.LimitsOf(namespace).Entries},
		}
	}
	return h.seen[namespace]
}

// Reset forgets all keys and routes.
func (h *Handler) Reset() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.seen = map[string]*seen{}
}

// Forget forgets the keys and routes of one namespace. It cannot fail.
func (h *Handler) Forget(_ context.Context, namespace string) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.seen, namespace)
	return nil
}

// Close ends the requests in flight, and closes the connections to the upstream.
func (h *Handler) Close() {
	h.close()
	h.transport.CloseIdleConnections()
}

// Operations lists the routes that have been called in a namespace.
func (h *Handler) Operations(namespace string) []control.Operation {
	return h.seenIn(namespace).routes.list()
}

// ServeHTTP implements [http.Handler].
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c := &call{Exchange: observe.ExchangeOf(w), handler: h, request: r}
	c.seen = h.seenIn(c.Namespace())
	switch {
	case r.Method == http.MethodConnect:
		c.Refuse(seam.Rejected, problem.Answer(http.StatusMethodNotAllowed, "method_not_allowed"),
			"This is a reverse proxy. Use its address in place of the API's address, and not as HTTPS_PROXY.")
		return
	case h.config.LocalOnly && !control.IsLocal(r):
		// The upstream sees its own name as Host, so it cannot tell that a foreign site has pointed its name here.
		c.Refuse(seam.Rejected, problem.Answer(http.StatusForbidden, "not_local"),
			"Without a token the proxy answers only on loopback. Call 127.0.0.1 or localhost, or start it with --token.")
		return
	}
	c.readStart()
	// A broken upload goes on as it is. It uses up no rule, and neither does a preflight.
	if c.uploadErr.Load() == nil && !observe.IsPreflight(r) {
		c.identify()
		if !c.steer() {
			return
		}
	}
	c.forward()
}

// A sink stands in for an upstream, and answers 200 to everything.
type sink struct{}

func (sink) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Body != nil {
		_, err := io.Copy(io.Discard, r.Body)
		if err = errors.Join(err, r.Body.Close()); err != nil {
			return nil, err
		}
	}
	answer := &http.Response{Request: r, Header: http.Header{}}
	setJSON(answer, http.StatusOK, `{"received":true}`)
	return answer, nil
}

func setJSON(answer *http.Response, status int, body string) {
	answer.StatusCode, answer.ContentLength = status, int64(len(body))
	answer.Header.Set("Content-Type", "application/json")
	answer.Body = io.NopCloser(strings.NewReader(body))
}

// buffers spares each answer a new buffer to be copied through.
type buffers struct{ pool sync.Pool }

type buffer [32 << 10]byte

func (b *buffers) Get() []byte {
	if reused, ok := b.pool.Get().(*buffer); ok {
		return reused[:]
	}
	return new(buffer)[:]
}

func (b *buffers) Put(used []byte) { b.pool.Put((*buffer)(used)) }
