// Package proxy_test runs the suite through the proxy, to show that the proxy changes no verdict.
package proxy_test

import (
	"context"
	"net/http/httptest"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/internal/faults"
	"github.com/idemspec/idemspec/internal/selftest"
	"github.com/idemspec/idemspec/mockserver"
	"github.com/idemspec/idemspec/suite"
)

func TestProxy(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "The suite through the proxy")
}

// statuses runs the suite on a new mock, and returns the status of each check.
func statuses(ctx context.Context, api string, fault *faults.Fault, proxied bool) map[string]suite.Status {
	GinkgoHelper()
	config := suite.Config{MaxWait: 3 * time.Second}
	var options selftest.Options
	if fault != nil {
		config.Only = []string{fault.Check}
		options.Tune = func(mock *mockserver.Config) { mock.Seams = fault.Seed }
	}
	mock, err := selftest.Start(options)
	Expect(err).NotTo(HaveOccurred())
	defer mock.Close()
	target, err := mock.Target(api)
	Expect(err).NotTo(HaveOccurred())
	if proxied {
		target.URL, target.Replica = proxyFor(target.URL), proxyFor(target.Replica)
	}
	config.Targets = []suite.Target{target}
	report, err := suite.Run(ctx, config)
	Expect(err).NotTo(HaveOccurred())
	byCheck := map[string]suite.Status{}
	for _, result := range report.Results {
		byCheck[result.ID] = result.Status
	}
	return byCheck
}

func proxyFor(upstream string) string {
	GinkgoHelper()
	proxy, err := mockserver.NewProxy(mockserver.ProxyConfig{Upstream: upstream})
	Expect(err).NotTo(HaveOccurred())
	server := httptest.NewServer(proxy)
	DeferCleanup(server.Close)
	DeferCleanup(proxy.Close)
	return server.URL
}

var _ = Describe("Through the proxy, the suite", func() {
	for _, api := range selftest.APIs() {
		It("gives each check of "+api+" the same status", func(ctx context.Context) {
			direct := statuses(ctx, api, nil, false)
			Expect(direct).To(HaveKeyWithValue("concurrency.executes-once", suite.Pass))
			Expect(statuses(ctx, api, nil, true)).To(Equal(direct))
		})
	}

	// These show only if the proxy passes on what a client does with its connection, and asks the upstream about CORS.
	for _, name := range []string{
		"disconnect-sticks", "upload-burns-key", "undelivered-unsaved", "cors-forbids-key",
	} {
		It("still catches "+name, func(ctx context.Context) {
			fault, err := faults.Find(name)
			Expect(err).NotTo(HaveOccurred())
			Expect(statuses(ctx, fault.API, &fault, true)[fault.Check]).To(BeElementOf(suite.Fail, suite.Warn))
		})
	}
})
