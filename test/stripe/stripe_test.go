// Package stripe_test runs Stripe's own Go library, with its retries on, against the mock on loopback.
//
// STRIPE_OPENAPI names Stripe's published document. Without it, a small one in the same manner is served.
package stripe_test

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/stripe/stripe-go/v85"

	"github.com/idemspec/idemspec/mockserver"
	"github.com/idemspec/idemspec/spec"
)

func TestStripe(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Stripe's library")
}

// A wire steers each request with the next of its scenarios, and notes the key that the library sent.
type wire struct {
	scenarios []string
	keys      []string
}

func (w *wire) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	w.keys = append(w.keys, request.Header.Get("Idempotency-Key"))
	if len(w.scenarios) > 0 {
		request.Header.Set("Idemspec-Scenario", w.scenarios[0])
		w.scenarios = w.scenarios[1:]
	}
	// On a reused connection net/http would retry by itself, and hide the library's retries.
	return (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
}

var _ = Describe("Stripe's library", Ordered, ContinueOnFailure, func() {
	var (
		address string
		client  *stripe.Client
		sent    *wire
		mock    *mockserver.Server
	)

	BeforeAll(func() {
		profile, err := spec.Profile("stripe")
		Expect(err).NotTo(HaveOccurred())
		document, err := spec.LoadDocument(cmp.Or(os.Getenv("STRIPE_OPENAPI"), "testdata/payments.yaml"),
			spec.LoadOptions{Contract: &profile})
		Expect(err).NotTo(HaveOccurred())
		mock, err = mockserver.New(mockserver.Config{Document: document})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(mock.Close)
		server := httptest.NewServer(mock)
		DeferCleanup(server.Close)
		address = server.URL
	})

	BeforeEach(func(ctx context.Context) {
		Expect(mock.Reset(ctx)).To(Succeed())
		sent = &wire{}
		client = stripe.NewClient("sk_test_alice", stripe.WithBackends(stripe.NewBackendsWithConfig(&stripe.BackendConfig{
			URL: &address, HTTPClient: &http.Client{Transport: sent}, MaxNetworkRetries: new(int64(2)),
			EnableTelemetry: new(false), LeveledLogger: &stripe.LeveledLogger{Level: stripe.LevelNull},
		})))
	})

	named := func(name string) *stripe.CustomerCreateParams { return &stripe.CustomerCreateParams{Name: &name} }
	customers := func(ctx context.Context) (ids []string) {
		GinkgoHelper()
		for customer, err := range client.V1Customers.List(ctx, &stripe.CustomerListParams{}).All(ctx) {
			Expect(err).NotTo(HaveOccurred())
			ids = append(ids, customer.ID)
		}
		return ids
	}
	refusalIn := func(err error) *stripe.Error {
		GinkgoHelper()
		refusal, ok := errors.AsType[*stripe.Error](err)
		Expect(ok).To(BeTrue(), "%v", err)
		return refusal
	}

	It("reads back what it created from a nested form", func(ctx context.Context) {
		params := named("Ada")
		params.Balance, params.Metadata, params.PreferredLocales = new(int64(-7)), map[string]string{"plan": "7"},
			[]*string{new("en"), new("fr")}
		created, err := client.V1Customers.Create(ctx, params)
		Expect(err).NotTo(HaveOccurred())
		Expect(client.V1Customers.Retrieve(ctx, created.ID, nil)).To(And(
			HaveField("ID", created.ID), HaveField("Name", "Ada"), HaveField("Balance", int64(-7)),
			HaveField("Metadata", params.Metadata), HaveField("PreferredLocales", []string{"en", "fr"})))
	})

	It("ends with one object after a dropped response", func(ctx context.Context) {
		sent.scenarios = []string{"drop-response"}
		created, err := client.V1Customers.Create(ctx, named("Ada"))
		Expect(err).NotTo(HaveOccurred())
		Expect(sent.keys).To(HaveExactElements(Not(BeEmpty()), sent.keys[0]))
		Expect(created.LastResponse.Header.Get("Idempotent-Replayed")).To(Equal("true"))
		Expect(customers(ctx)).To(HaveExactElements(created.ID))
	})

	It("ends with two after two calls", func(ctx context.Context) {
		for range 2 {
			Expect(client.V1Customers.Create(ctx, named("Ada"))).NotTo(BeNil())
		}
		Expect(customers(ctx)).To(HaveLen(2))
	})

	It("gets its own idempotency error for a reused key", func(ctx context.Context) {
		first, second := named("Ada"), named("Bob")
		first.SetIdempotencyKey("reused")
		second.SetIdempotencyKey("reused")
		Expect(client.V1Customers.Create(ctx, first)).NotTo(BeNil())
		_, err := client.V1Customers.Create(ctx, second)
		Expect(refusalIn(err).Err).To(BeAssignableToTypeOf(&stripe.IdempotencyError{}))
		Expect(customers(ctx)).To(HaveLen(1))
	})

	It("is told which parameter is missing", func(ctx context.Context) {
		_, err := client.V1PaymentIntents.Create(ctx, &stripe.PaymentIntentCreateParams{Currency: new("usd")})
		Expect(refusalIn(err)).To(And(HaveField("Type", stripe.ErrorTypeInvalidRequest), HaveField("Param", "amount")))
	})
})
