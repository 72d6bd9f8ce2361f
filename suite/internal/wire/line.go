package wire

import (
	"bytes"
	"context"
	"net"
	"sync"
	"time"
)

// A line is the TCP connection of one request. It lies beneath TLS and HTTP/2, so holding and cutting
// work alike for every protocol.
type line struct {
	net.Conn
	tcp     *net.TCPConn
	ctx     context.Context
	abandon context.CancelCauseFunc
	request Request

	mu              sync.Mutex
	sending         bool // the handshakes are over, and the request's last write has not come
	toCome          int  // how many bytes are sure to be written before the request is whole
	sent, firstByte time.Time
	timers          []*time.Timer
}

type lineKey struct{}

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	l := ctx.Value(lineKey{}).(*line)
	l.Conn, l.tcp = conn, conn.(*net.TCPConn)
	return l, nil
}

func (l *line) begin(toCome int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.sending, l.toCome, l.sent = true, toCome, time.Now()
}

// A framedBody tells its line when its last frame is due. HTTP/2 writes headers and acknowledgements on
// their own, and any of those could be taken for a small body.
type framedBody struct {
	rest *bytes.Reader
	line *line
}

func (b *framedBody) Read(into []byte) (int, error) {
	const frameHeader, leastTLSOverhead = 9, 21
	n, err := b.rest.Read(into)
	if n > 0 && b.rest.Len() == 0 {
		toCome := n + frameHeader
		if b.line.request.URL.Scheme == "https" {
			toCome += leastTLSOverhead
		}
		b.line.begin(toCome)
	}
	return n, err
}

func (l *line) Write(data []byte) (int, error) {
	if !l.endsRequest(len(data)) {
		return l.tcp.Write(data)
	}
	start := l.request.Start
	if start == nil {
		return l.release(data)
	}
	ahead := 0
	if start.Gate.lastByte {
		ahead = len(data) - 1
		if n, err := l.tcp.Write(data[:ahead]); err != nil {
			return n, err
		}
	}
	n, err := l.releaseAt(start, data[ahead:])
	return ahead + n, err
}

// endsRequest reports whether a write is the one that brings the body's end, near enough.
func (l *line) endsRequest(size int) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.sending || size == 0 {
		return false
	}
	l.toCome -= size
	l.sending = l.toCome > 0
	return !l.sending
}

func (l *line) releaseAt(start *Start, data []byte) (n int, err error) {
	if start.Delay == 0 {
		start.arrive(func() { n, err = l.release(data) })
		<-start.Gate.opened
		return n, err
	}
	start.arrive(func() {})
	<-start.Gate.opened
	var answered <-chan struct{}
	if start.OnAnswer {
		answered = start.Gate.answered
	}
	select {
	case <-answered:
	case <-time.After(start.Delay):
	case <-l.ctx.Done():
		return 0, l.ctx.Err()
	}
	return l.release(data)
}

func (l *line) release(data []byte) (int, error) {
	l.mu.Lock()
	l.sent = time.Now()
	if cut := l.request.Cut; cut.During == Work {
		l.timers = append(l.timers, time.AfterFunc(max(cut.After, time.Millisecond), l.cut))
	}
	if patience := l.request.Patience; patience > 0 {
		l.timers = append(l.timers, time.AfterFunc(patience, func() { l.abandon(ErrTimeout) }))
	}
	l.mu.Unlock()
	return l.tcp.Write(data)
}

func (l *line) answered() {
	l.mu.Lock()
	l.firstByte = time.Now()
	l.mu.Unlock()
	if start := l.request.Start; start != nil {
		start.Gate.answer()
	}
	if l.request.Cut.During == Answer {
		l.cut()
	}
}

// cut ignores errors: they only say that the connection is gone already.
func (l *line) cut() {
	if !l.request.Cut.Reset {
		_ = l.tcp.CloseWrite()
		return
	}
	_ = l.tcp.SetLinger(0)
	_ = l.tcp.Close()
}

func (l *line) times() (sent, firstByte time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.sent, l.firstByte
}

func (l *line) hangUp() {
	if start := l.request.Start; start != nil {
		start.leave()
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, timer := range l.timers {
		timer.Stop()
	}
}
