package verdict_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite"
	"github.com/idemspec/idemspec/test/verdict/shop"
)

const (
	sampleOrder = `{"item":"book","qty":2,"note":"Leave it at the door.","gift":{"wrap":true},"tags":["red","new"]}`
	formType    = "application/x-www-form-urlencoded"
)

// A visit is a run of the suite against a shop, with all that its owner could tell the suite.
type visit struct {
	shop.Style
	// in stands between the suite and the shop.
	in func(http.Handler) http.Handler
	// body and mediaType replace the sample order.
	body, mediaType string
	// contract is YAML. Without it the profile is core.
	contract string
	// protocol is "https" for HTTP/1.1 over TLS, "h2" or "h2c".
	protocol string
	// only selects checks.
	only []string
	// flags changes what the suite is told.
	flags func(*suite.Config, *suite.Target)
}

func bearer(token string) http.Header { return http.Header{"Authorization": {"Bearer " + token}} }

func (v visit) run(ctx context.Context) (*suite.Report, error) {
	return v.check(ctx, shop.New(v.Style))
}

func (v visit) check(ctx context.Context, handler http.Handler) (*suite.Report, error) {
	if v.in != nil {
		handler = v.in(handler)
	}
	config := suite.Config{MaxWait: maxWait, Only: v.only}
	server := v.serve(handler, &config)
	defer server.Close()

	target := v.target(server.URL)
	if v.contract != "" {
		contract, err := spec.ParseContract("contract", []byte(v.contract))
		if err != nil {
			return nil, err
		}
		target.Contract = &contract
	}
	if v.flags != nil {
		v.flags(&config, &target)
	}
	config.Targets = []suite.Target{target}
	return suite.Run(ctx, config)
}

func (v visit) target(base string) suite.Target {
	target := suite.Target{
		URL: base + "/orders", Header: bearer("ann-first-token"), Body: []byte(sampleOrder),
		Counter: "/count#/count", OtherURL: "/refunds", TTL: v.Retention,
		OtherTenant: bearer("bob-first-token"), SameAccount: bearer("ann-second-token"),
	}
	if v.body != "" {
		target.Body = []byte(v.body)
	}
	if v.mediaType != "" {
		target.Header.Set("Content-Type", v.mediaType)
	}
	if sample := string(target.Body); strings.Contains(sample, "book") && v.Background == 0 {
		target.FailingBody = []byte(strings.Replace(sample, "book", "broken", 1))
		target.SlowBody = []byte(strings.Replace(sample, "book", "slow", 1))
	}
	return target
}

func (v visit) serve(handler http.Handler, config *suite.Config) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	switch v.protocol {
	case "https", "h2":
		server.EnableHTTP2 = v.protocol == "h2"
		server.StartTLS()
		config.TLS = &tls.Config{RootCAs: x509.NewCertPool()}
		config.TLS.RootCAs.AddCert(server.Certificate())
		return server
	case "h2c":
		server.Config.Protocols = new(http.Protocols)
		server.Config.Protocols.SetUnencryptedHTTP2(true)
		config.HTTP2 = true
	}
	server.Start()
	return server
}

func withoutCounter(_ *suite.Config, target *suite.Target) { target.Counter = "" }
