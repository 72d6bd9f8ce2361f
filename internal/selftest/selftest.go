// Package selftest starts the mock, and describes it to the suite as a user's flags would.
package selftest

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/idemspec/idemspec"
	"github.com/idemspec/idemspec/mockserver"
	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite"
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

// bundled holds what the owner of each bundled API would know of it, by the path that it serves.
var bundled = map[string]struct {
	path, counter, otherURL string
}{
	Screenshots:    {path: "/take", counter: "/v1/usage#/used"},
	PDFs:           {path: "/api/v1/convert", counter: "/api/v1/me#/usage/pages_used"},
	Orders:         {path: "/orders", counter: "/orders#", otherURL: "/refunds"},
	"createRefund": {path: "/refunds", counter: "/refunds#", otherURL: "/orders"},
	Captures:       {path: "/orders/{id}/capture"},
}

// Target describes one operation, with every input that the mock can supply.
func (m *Mock) Target(id string) (suite.Target, error) {
	operation, err := m.document.Operation(id)
	if err != nil {
		return suite.Target{}, err
	}
	special := func(kind string) []byte {
		sample, _ := operation.SpecialSample(kind)
		return sample.Body
	}
	target := suite.Target{
		URL: m.URL, Replica: m.ReplicaURL, Operation: operation, Contract: operation.Contract, Advance: m.server.Advance,
		Header:      credential(operation, "test-alice-1"),
		SameAccount: credential(operation, "test-alice-2"),
		OtherTenant: credential(operation, "test-bob"),
		FailingBody: special("failing"), SlowBody: special("slow"), OversizedBody: special("oversized"),
	}
	known := bundled[operation.ID]
	if known.path != operation.Path || operation.OpenAPI.Extensions["x-idemspec-mock"] == nil {
		return target, nil
	}
	if operation.ID == Captures {
		target.Params = map[string]string{"id": "{{setup/id}}"}
		target.Setup = []suite.Step{{URL: "/orders", Body: []byte(`{"item":"book","qty":1}`)}}
		target.Between = []suite.Step{{Method: http.MethodDelete, URL: "/orders/{{setup/id}}"}}
	}
	var ttl time.Duration
	if target.Counter, target.OtherURL = known.counter, known.otherURL; known.otherURL != "" {
		target.Vary, ttl = []string{"reference"}, 24*time.Hour // the mock's default, as the orders' contract has none
	}
	if operation.Contract != nil && operation.Contract.Retention.TTL == 0 {
		target.TTL = cmp.Or(m.ttl, ttl)
	}
	return target, nil
}

// credential returns the headers with which an operation takes a secret, or nil if it takes none in headers.
func credential(operation *spec.Operation, secret string) http.Header {
	for _, schemes := range operation.Security {
		request, inHeaders := http.Request{Header: http.Header{}}, len(schemes) > 0
		for _, scheme := range schemes {
			switch {
			case scheme.Type != "apiKey" && strings.EqualFold(scheme.Scheme, "basic"):
				request.SetBasicAuth(secret, "")
			case scheme.Type != "apiKey":
				request.Header.Set("Authorization", "Bearer "+secret)
			case scheme.In == "header":
				request.Header.Set(scheme.Name, secret)
			case scheme.In == "cookie":
				request.AddCookie(&http.Cookie{Name: scheme.Name, Value: secret})
			default:
				inHeaders = false
			}
		}
		if inHeaders {
			return request.Header
		}
	}
	return nil
}
