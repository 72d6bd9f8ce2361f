package suite

import (
	"net"
	"net/http"
	"sync"
)

// A loopback serves a user's handler on a real socket, since races and cuts need one.
type loopback struct {
	listener net.Listener
	server   *http.Server
	serving  sync.Once
}

func listen(handler http.Handler) (*loopback, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	return &loopback{listener: listener, server: &http.Server{Handler: handler}}, nil
}

func (l *loopback) url() string { return "http://" + l.listener.Addr().String() }

// serve and close do nothing on nil, which stands for a target that is served elsewhere.
func (l *loopback) serve() {
	if l != nil {
		l.serving.Do(func() {
			go func() { _ = l.server.Serve(l.listener) }() // it ends with close
		})
	}
}

func (l *loopback) close() {
	if l != nil {
		l.server.Close()
		l.listener.Close()
	}
}
