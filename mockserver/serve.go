package mockserver

import (
	"context"
	"net"
	"net/http"
	"time"

	"github.com/idemspec/idemspec/mockserver/internal/observe"
)

const (
	headerTimeout = 10 * time.Second
	readTimeout   = time.Minute
	idleTimeout   = 2 * time.Minute
	shutdownGrace = 3 * time.Second
	maxHeaders    = 128 << 10
)

// serve runs a server until ctx ends. It then releases held answers, and gives requests a moment to finish.
func serve(ctx context.Context, l net.Listener, server *http.Server, o *observe.Observer, cancelWork func()) error {
	server.ReadHeaderTimeout, server.IdleTimeout, server.MaxHeaderBytes = headerTimeout, idleTimeout, maxHeaders
	server.Protocols = new(http.Protocols)
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetHTTP2(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	stopped := make(chan error, 1)
	go func() { stopped <- server.Serve(l) }()

	var err error
	select {
	case err = <-stopped:
	case <-ctx.Done():
	}
	o.Release()
	// Work that takes too long is cancelled first, so that its caller still hears of it.
	defer time.AfterFunc(shutdownGrace-time.Second, cancelWork).Stop()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if server.Shutdown(grace) != nil {
		_ = server.Close() // its error is that of the listener, which is closed already
	}
	return err
}
