// Package selftest starts the mock, and describes it to the suite as a user's flags would.
package selftest

import (
	"context"
	"errors"
	"net"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/idemspec/idemspec"
	"github.com/idemspec/idemspec/mockserver"
	"github.com/idemspec/idemspec/spec"
)

// The main operation of each bundled API, and one that needs a set-up.
const (
	Screenshots = "takeScreenshot"
	PDFs        = "convertDocument"
	Orders      = "createOrder"
	Captures    = "captureOrder"
)

// APIs lists the main operation of each bundled API.
func APIs() []string { return []string{Screenshots, PDFs, Orders} }

const (
	// latency is long enough for a duplicate to arrive in flight.
	latency = 40 * time.Millisecond
	// syncWait is shorter than the slow samples, so that a 202 is seen where a contract has one.
	syncWait = 250 * time.Millisecond
)

// Options adjust the mock. The zero value serves the bundled APIs correctly.
type Options struct {
	// Document is the bundled one by default.
	Document *spec.Document
	// Tune has the last word on the mock's configuration. It is how a fault is seeded.
	Tune func(*mockserver.Config)
}

// A Mock serves on two loopback ports, of which the second stands for a replica.
type Mock struct {
	URL, ReplicaURL string

	document *spec.Document
	ttl      time.Duration
	server   *mockserver.Server
	stop     context.CancelFunc
	serving  errgroup.Group
}

// Start starts a mock, which the caller must close.
func Start(options Options) (*Mock, error) {
	config, err := options.config()
	if err != nil {
		return nil, err
	}
	server, err := mockserver.New(config)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	m := &Mock{document: config.Document, ttl: config.TTL, server: server, stop: stop}
	for _, address := range []*string{&m.URL, &m.ReplicaURL} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, errors.Join(err, m.Close())
		}
		*address = "http://" + listener.Addr().String()
		m.serving.Go(func() error { return server.Serve(ctx, listener) })
	}
	return m, nil
}

func (o Options) config() (config mockserver.Config, err error) {
	config = mockserver.Config{Document: o.Document, Latency: latency, SyncWait: syncWait}
	if o.Document == nil {
		if config.Document, err = idemspec.Document(nil); err != nil {
			return config, err
		}
	}
	if o.Tune != nil {
		o.Tune(&config)
	}
	return config, nil
}

// Close stops the mock.
func (m *Mock) Close() error {
	m.stop()
	return errors.Join(m.serving.Wait(), m.server.Close())
}
