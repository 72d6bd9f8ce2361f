// Package wire sends HTTP requests exactly once each, on a connection of their own. Unlike an
// http.Client it never re-sends, redirects or asks for compression, and it can hold and cut connections.
package wire

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"time"

	"golang.org/x/time/rate"
)

// bufferSize lets an ordinary request leave in one write, and an ordinary answer arrive in one read.
const bufferSize = 16 << 10

// ErrTimeout is the error of a request that outlasted its time.
var ErrTimeout = errors.New("no complete answer in time")

// A Client sends requests. It is safe for concurrent use.
type Client struct {
	transport *http.Transport
	dials     *rate.Limiter
}

// Connections are opened a few at a time. A small server queues only five, and one more waits a second.
const dialsPerSecond, dialsAtOnce = 1000, 3

// NewClient returns a client. A nil proxy means the environment's.
func NewClient(tlsConfig *tls.Config, proxy *url.URL, onlyHTTP2 bool) *Client {
	transport := &http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		DialContext:            dial,
		TLSClientConfig:        tlsConfig.Clone(),
		DisableCompression:     true,
		WriteBufferSize:        bufferSize,
		ReadBufferSize:         bufferSize,
		MaxResponseHeaderBytes: 1 << 20,
		Protocols:              new(http.Protocols),
	}
	transport.Protocols.SetHTTP1(!onlyHTTP2)
	transport.Protocols.SetHTTP2(true)
	transport.Protocols.SetUnencryptedHTTP2(onlyHTTP2)
	if proxy != nil {
		transport.Proxy = http.ProxyURL(proxy)
	}
	return &Client{transport, rate.NewLimiter(dialsPerSecond, dialsAtOnce)}
}

// A Request is what to send, and how.
type Request struct {
	Method  string
	URL     *url.URL
	Header  http.Header
	Body    []byte
	Timeout time.Duration
	// Patience, if set, is a shorter time for the answer alone, counted from when the request has left.
	Patience time.Duration
	// Start, if set, holds the request back on its open connection.
	Start *Start
	Cut   Cut
}

// Do sends a request. What went wrong is in the response.
func (c *Client) Do(ctx context.Context, request Request) *Response {
	ctx, cancel := context.WithTimeoutCause(ctx, request.Timeout, fmt.Errorf("%w (%s)", ErrTimeout, request.Timeout))
	defer cancel()
	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	line := &line{ctx: ctx, abandon: abandon, request: request}
	defer line.hangUp()

	response := &Response{}
	began := time.Now()
	response.Err = c.exchange(line, response)
	// A server that sees the client give up may still end its answer, which then only seems whole.
	if cause := context.Cause(ctx); errors.Is(cause, ErrTimeout) || cause != nil && response.Err != nil {
		response.Err = cause
	}
	response.Done = time.Now()
	response.Sent, response.FirstByte = line.times()
	if response.Connected = !response.Sent.IsZero(); !response.Connected {
		response.Sent = began
	}
	return response
}

func (c *Client) exchange(line *line, response *Response) error {
	request := line.request
	if err := c.dials.Wait(line.ctx); err != nil {
		return err
	}
	isHTTP2 := !c.transport.Protocols.HTTP1()
	dialing := httptrace.WithClientTrace(context.WithValue(line.ctx, lineKey{}, line), &httptrace.ClientTrace{
		TLSHandshakeDone: func(state tls.ConnectionState, _ error) { isHTTP2 = state.NegotiatedProtocol == "h2" },
	})
	conn, err := c.transport.NewClientConn(dialing, request.URL.Scheme, address(request.URL))
	if err != nil {
		return err
	}
	defer conn.Close()

	var body io.Reader = bytes.NewReader(request.Body)
	end := len(request.Body)
	switch {
	case request.Cut.During == Upload:
		body = io.MultiReader(bytes.NewReader(request.Body[:end/2]), stalledUpload{line})
	case isHTTP2 && end > 0 && request.Start != nil && request.Start.Gate.lastByte:
		body, end = &framedBody{bytes.NewReader(request.Body), line}, math.MaxInt
	}
	ctx := httptrace.WithClientTrace(line.ctx, &httptrace.ClientTrace{GotFirstResponseByte: line.answered})
	outgoing, err := http.NewRequestWithContext(ctx, request.Method, request.URL.String(), body)
	if err != nil {
		return err
	}
	outgoing.Header, outgoing.ContentLength = request.Header, int64(len(request.Body))
	if host := request.Header.Get("Host"); host != "" {
		outgoing.Host = host
	}

	line.begin(end)
	incoming, err := conn.RoundTrip(outgoing)
	if err != nil {
		return err
	}
	defer incoming.Body.Close()
	return response.read(incoming)
}

func address(u *url.URL) string {
	switch {
	case u.Port() != "":
		return u.Host
	case u.Scheme == "https":
		return net.JoinHostPort(u.Hostname(), "443")
	}
	return net.JoinHostPort(u.Hostname(), "80")
}
