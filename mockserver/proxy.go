package mockserver

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/idemspec/idemspec/mockserver/internal/observe"
	"github.com/idemspec/idemspec/mockserver/internal/observe/control"
	"github.com/idemspec/idemspec/mockserver/internal/proxy"
)

// A ProxyConfig describes a proxy. It needs Upstream or Sink.
type ProxyConfig struct {
	// Upstream is the address of the real API, with any base path: "https://api.example.com/v1".
	Upstream string
	// Sink answers 200 to everything, in place of an upstream. It is for webhooks.
	Sink bool
	// KeyHeader names the header that holds the key. By default the usual names are tried, in headers, the query and
	// the body.
	KeyHeader string
	// TLS is for the connections to the upstream.
	TLS *tls.Config

	// Rules make requests go wrong, as the header Idemspec-Scenario does.
	Rules []Rule
	Audit Audit
	// Origins may call the proxy from a browser, beside the loopback ones and those that the upstream allows.
	Origins []string
	// Token guards the controls under /_idemspec/. Without one, neither they nor the upstream can be reached from
	// anywhere but loopback.
	Token string
	// Log gets a line for each request.
	Log io.Writer
}

// A Proxy puts the mock's scenarios, journal, audit and controls in front of a real API. It is an [http.Handler].
type Proxy struct {
	upstream  *url.URL
	forwarder *proxy.Handler
	observer  *observe.Observer
}

// NewProxy returns a proxy, without calling its upstream. Close it when it is no longer needed.
func NewProxy(config ProxyConfig) (*Proxy, error) {
	p, kind, title := &Proxy{}, "sink", "Sink for webhooks"
	var err error
	switch {
	case config.Sink == (config.Upstream != ""):
		return nil, errors.New("a proxy needs either the address of an upstream or --sink, and not both")
	case config.KeyHeader != "" && !httpguts.ValidHeaderFieldName(config.KeyHeader):
		return nil, errors.New("the key's header must be only a name, such as X-Request-Id")
	case strings.EqualFold(config.KeyHeader, "Authorization") || strings.EqualFold(config.KeyHeader, "Cookie"):
		return nil, errors.New("the key's header holds a credential, and keys are shown; name another")
	case !config.Sink:
		if p.upstream, err = parseUpstream(config.Upstream); err != nil {
			return nil, err
		}
		kind, title = "proxy", "Proxy for "+p.upstream.Scheme+"://"+p.upstream.Host
	}
	p.forwarder = proxy.New(proxy.Config{
		Upstream: p.upstream, TLS: config.TLS, KeyHeader: config.KeyHeader, LocalOnly: config.Token == "" && !config.Sink,
	})
	p.observer, err = observe.New(p.forwarder, observe.Config{
		API: control.API{
			Kind: kind, Reset: p.Reset, Forget: p.forwarder.Forget,
			Now: func(context.Context) (time.Time, error) { return time.Now(), nil },
			Document: func(namespace string) control.Document {
				return control.Document{Title: title, Operations: p.forwarder.Operations(namespace)}
			},
		},
		Rules: config.Rules, Origins: config.Origins, PassPreflights: !config.Sink, Token: config.Token,
		Troubles: config.Audit.troubles(true), SkipOperations: config.Audit.SkipOperations,
		Log: observe.NewLog(config.Log, nil),
	})
	if err != nil {
		p.forwarder.Close()
		return nil, err
	}
	return p, nil
}

// parseUpstream never quotes the address in an error, since it may hold a secret.
func parseUpstream(address string) (*url.URL, error) {
	address = strings.TrimSpace(address)
	if !strings.Contains(address, "://") && control.IsLoopback(strings.Split(address, "/")[0]) {
		address = "http://" + address
	}
	upstream, err := url.Parse(address)
	switch {
	case err != nil || upstream.Hostname() == "" || upstream.Scheme != "http" && upstream.Scheme != "https":
		return nil, errors.New("the upstream is no URL; write one such as http://127.0.0.1:8080 or https://api.example.com")
	case upstream.User != nil || upstream.RawQuery != "" || upstream.Fragment != "":
		return nil, errors.New("the upstream's URL cannot have a login, a query or a fragment; let the client send those")
	}
	return upstream, nil
}

// ServeHTTP implements [http.Handler].
func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) { p.observer.ServeHTTP(w, r) }

// Serve answers on a listener until ctx ends. It then gives the requests in flight a moment to finish, and closes the
// proxy.
func (p *Proxy) Serve(ctx context.Context, listener net.Listener) error {
	defer p.Close()
	if own, isTCP := listener.Addr().(*net.TCPAddr); isTCP && p.forwardsTo(own) {
		listener.Close()
		return fmt.Errorf("the upstream is the proxy itself, on port %d; give the proxy another port", own.Port)
	}
	return serve(ctx, listener, &http.Server{Handler: p}, p.observer, p.forwarder.Close)
}

func (p *Proxy) forwardsTo(own *net.TCPAddr) bool {
	if p.upstream == nil || p.upstream.Port() != strconv.Itoa(own.Port) {
		return false
	}
	return control.IsLoopback(p.upstream.Host) || own.IP.Equal(net.ParseIP(p.upstream.Hostname()))
}

// Reset forgets every namespace, request and finding, and restores the rules. It leaves the upstream alone.
func (p *Proxy) Reset(context.Context) error {
	p.forwarder.Reset()
	p.observer.Reset()
	return nil
}

// Close releases held answers, and ends the requests that the upstream has not answered.
func (p *Proxy) Close() error {
	p.observer.Close()
	p.forwarder.Close()
	return nil
}
