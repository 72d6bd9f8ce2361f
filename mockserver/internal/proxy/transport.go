package proxy

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync"
	"sync/atomic"
	"time"
)

const (
	connectTimeout = 10 * time.Second
	// idleTimeout is shorter than that of any common server. A request that meets a connection just as the upstream
	// closes it cannot be sent again, so the proxy should always be the one to close.
	idleTimeout = time.Second
	maxIdle     = 256
	// flushTime is how long the transport has to flush a request after it has reported it as written.
	flushTime = 20 * time.Millisecond
	// abandonedTimeout is how long an upstream has to answer a request whose client has left.
	abandonedTimeout = time.Minute
)

var errNotSentAgain = errors.New("the connection broke before an answer")

// newTransport speaks only HTTP/1.1, in which a request has a connection to itself.
func newTransport(config *tls.Config) *http.Transport {
	dialer := &net.Dialer{Timeout: connectTimeout}
	transport := &http.Transport{
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dialer.DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return &connection{TCPConn: conn.(*net.TCPConn)}, nil
		},
		// When a reused connection breaks, the transport sends a GET or a keyed POST again by itself. It asks for a
		// proxy before each attempt, which is the chance to stop that.
		Proxy: func(r *http.Request) (*url.URL, error) {
			if callOf(r).delivery.hasSent() {
				return nil, errNotSentAgain
			}
			return nil, nil
		},
		TLSClientConfig: config.Clone(), TLSHandshakeTimeout: connectTimeout, Protocols: new(http.Protocols),
		IdleConnTimeout: idleTimeout, MaxIdleConnsPerHost: maxIdle, DisableCompression: true,
	}
	transport.Protocols.SetHTTP1(true)
	return transport
}

// A connection counts the bytes that it has sent, and knows which request has it.
type connection struct {
	*net.TCPConn
	sent atomic.Int64

	mu   sync.Mutex
	user *delivery
}

func (c *connection) Write(data []byte) (int, error) {
	// The bytes count first, since the upstream may act on them before Write returns.
	c.sent.Add(int64(len(data)))
	n, err := c.TCPConn.Write(data)
	c.sent.Add(int64(n - len(data)))
	return n, err
}

// A delivery follows one request to the upstream.
type delivery struct {
	mu         sync.Mutex
	conn       *connection
	closeWrite func() error
	sentBefore int64
	// written is closed when the whole request has been written, and writtenAt is when.
	written   chan struct{}
	writtenAt time.Time
}

func (d *delivery) trace() *httptrace.ClientTrace {
	d.written = make(chan struct{})
	return &httptrace.ClientTrace{GotConn: d.gotConn, WroteRequest: func(httptrace.WroteRequestInfo) {
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.writtenAt.IsZero() {
			close(d.written)
		}
		d.writtenAt = time.Now()
	}}
}

func (d *delivery) gotConn(info httptrace.GotConnInfo) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if secure, isSecure := info.Conn.(*tls.Conn); isSecure {
		d.conn, d.closeWrite = secure.NetConn().(*connection), secure.CloseWrite
	} else {
		d.conn = info.Conn.(*connection)
		d.closeWrite = d.conn.CloseWrite
	}
	d.conn.mu.Lock()
	defer d.conn.mu.Unlock()
	d.conn.user, d.sentBefore = d, d.conn.sent.Load()
}

// hasSent reports whether any of the request may have reached the upstream.
func (d *delivery) hasSent() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.conn != nil && d.conn.sent.Load() > d.sentBefore
}

// passOnClose closes the sending half of the connection, once the request is out. A client that has closed only its
// own sending half looks the same as one that has left. This way the upstream sees what it would have seen without
// the proxy, and an answer can still come.
func (d *delivery) passOnClose(ctx context.Context) {
	select {
	case <-d.written:
	case <-ctx.Done():
		return
	}
	d.mu.Lock()
	flushed := d.writtenAt.Add(flushTime)
	d.mu.Unlock()
	time.Sleep(time.Until(flushed))

	d.mu.Lock()
	defer d.mu.Unlock()
	d.conn.mu.Lock()
	defer d.conn.mu.Unlock()
	if d.conn.user == d && ctx.Err() == nil {
		_ = d.closeWrite() // it may be closed already
	}
}
