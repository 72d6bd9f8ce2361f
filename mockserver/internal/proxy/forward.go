package proxy

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/http/httputil"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/idemspec/idemspec/internal/media"
	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/observe"
	"github.com/idemspec/idemspec/mockserver/internal/observe/journal"
	"github.com/idemspec/idemspec/mockserver/internal/observe/scenario"
	"github.com/idemspec/idemspec/mockserver/internal/problem"
)

// A call is one request on its way through the proxy.
type call struct {
	*observe.Exchange
	handler *Handler
	seen    *seen
	request *http.Request
	// uploadErr is why the client's body broke off. The transport reads that body on a goroutine of its own.
	uploadErr atomic.Pointer[error]
	delivery  delivery
	// use is nil for a request without a key.
	use *keyUse
}

type callKey struct{}

func callOf(r *http.Request) *call { return r.Context().Value(callKey{}).(*call) }

func (c *call) forward() {
	// The request goes on when its client leaves: see passOnClose.
	ctx, cancel := context.WithCancel(context.WithoutCancel(c.request.Context()))
	defer cancel()
	ctx = httptrace.WithClientTrace(context.WithValue(ctx, callKey{}, c), c.delivery.trace())
	defer context.AfterFunc(c.handler.open, cancel)()
	defer context.AfterFunc(c.request.Context(), func() {
		timer := time.AfterFunc(abandonedTimeout, cancel)
		defer timer.Stop()
		c.delivery.passOnClose(ctx)
		<-ctx.Done()
	})()

	e := &c.Event
	if e.Partial {
		_ = http.NewResponseController(c.Exchange).EnableFullDuplex() // HTTP/2 is so already
	}
	e.Outcome, e.Reached = journal.Running, true
	c.ShowRunning()
	if e.Keyed && e.Key != "" {
		c.use = c.seen.results.begin(c.request, e)
	}
	c.Header()["Content-Type"] = nil // or the server would guess one for an answer that has none

	returned := false
	defer func() {
		// The reverse proxy panics when an answer breaks off. The client still gets as much as came.
		if !returned {
			_ = c.FlushError()
		}
	}()
	c.handler.reverse.ServeHTTP(c.Exchange, c.request.WithContext(ctx))
	returned = true
}

// rewrite changes only the address of a request, and takes out our own headers.
func (c *call) rewrite(r *httputil.ProxyRequest) {
	if upstream := c.handler.config.Upstream; upstream != nil {
		r.SetURL(upstream)
	}
	// The reverse proxy has dropped these headers, and whatever it cannot parse of the query.
	r.Out.URL.RawQuery = r.In.URL.RawQuery
	for _, name := range [...]string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
		if values := r.In.Header[name]; values != nil {
			r.Out.Header[name] = values
		}
	}
	maps.DeleteFunc(r.Out.Header, func(name string, _ []string) bool { return isOurs(name) })
	if observe.IsPreflight(r.In) {
		askForTheirsOnly(r.Out.Header)
	}

	start := c.Event.Body
	r.Out.Trailer = r.In.Trailer // the values come only with the end of the body
	switch {
	case c.Event.Partial:
		r.Out.Body = io.NopCloser(io.MultiReader(bytes.NewReader(start), upload{c}))
	case r.Out.Body != nil:
		// With GetBody, the transport can take another connection if it finds one closed before it has sent anything.
		r.Out.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(start)), nil }
		r.Out.Body, _ = r.Out.GetBody()
	}
}

var errNoCORS = errors.New("the upstream does not know the origin")

// received runs when the headers of the upstream's answer have come.
func (c *call) received(answer *http.Response) error {
	if observe.IsPreflight(c.request) && !allowOurs(answer.Header, c.request) && c.AllowsOrigin() {
		return errNoCORS
	}
	if upstream := c.handler.config.Upstream; upstream != nil {
		localize(answer.Header, upstream, c.request)
	}
	if answer.StatusCode == http.StatusSwitchingProtocols {
		c.conclude(answer, nil)
		return nil
	}
	isJSON := media.IsJSON(media.Bare(answer.Header.Get("Content-Type")))
	if isJSON && isSuccess(answer.StatusCode) && answer.ContentLength != 0 && c.request.Method != http.MethodHead {
		answer.Body = &watchedBody{ReadCloser: answer.Body, call: c, answer: answer}
	} else {
		c.conclude(answer, nil)
	}
	if c.Event.Scenario != (scenario.Scenario{}) {
		c.playAfterWork(answer, isJSON)
	}
	return nil
}

// conclude records what an answer shows. The body is only its start, and nil if it cannot hold an id.
func (c *call) conclude(answer *http.Response, body []byte) {
	e := &c.Event
	if isSuccess(answer.StatusCode) && !c.handler.isSink() {
		body = decoded(answer.Header, body)
		e.Result = journal.ResultID(answer.Header, body)
		if !isRead(c.request.Method) && !maySignIn(c.request.URL.Path) {
			e.Response = body
		}
	}
	c.seen.results.judge(e, c.use, answer)
	if e.Result != "" && maySignIn(c.request.URL.Path) {
		e.Result = fmt.Sprintf("hidden-%016x", maphash.String(seed, e.Result))
	}
	c.Conclude()
}

// maySignIn reports whether the id in an answer from a path may be a credential, as that of a session is.
func maySignIn(path string) bool {
	path = strings.ToLower(path)
	return slices.ContainsFunc(signInWords, func(word string) bool { return strings.Contains(path, word) })
}

var signInWords = []string{"login", "signin", "sign-in", "sign_in", "session", "token", "auth", "key", "secret"}

// failed runs when no answer has come, or none can be passed on.
func (c *call) failed(err error) {
	e := &c.Event
	if e.Outcome != journal.Running {
		c.Withhold() // the upgrade of a connection was withheld, or it broke
		return
	}
	e.Reached = c.handler.isSink() || c.delivery.hasSent()
	isBroken := c.uploadErr.Load() != nil
	c.seen.results.giveUp(c.use, e.Reached && !isBroken)
	switch {
	case observe.IsPreflight(c.request) && c.AllowsOrigin():
		// Also while the upstream is down, so that the page gets to see the 502.
		e.Outcome = seam.Served
		c.AnswerPreflight()
	case isBroken:
		c.Refuse(seam.Rejected, problem.Standard().Answer(problem.Invalid), "The body broke off before its end.")
	case e.Reached:
		e.Outcome, e.Message = journal.Unknown, "The upstream got the request, and gave no answer."
		c.Withhold()
	default:
		cure := "Check its address, and that it is running."
		if _, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err); isUntrusted {
			cure = "Name its certificate authority with --cacert."
		}
		c.Refuse(seam.Rejected, problem.Answer(http.StatusBadGateway, "upstream_unreachable"),
			"The proxy could not reach its upstream: "+err.Error()+". "+cure)
	}
}
