package mockserver_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/idemspec/idemspec/mockserver"
	"github.com/idemspec/idemspec/spec"
)

// The mock is an [http.Handler], so a test can put it behind [httptest.Server] and aim a client at it.
func Example() {
	mock, err := mockserver.New(mockserver.Config{})
	if err != nil {
		log.Panic(err)
	}
	defer mock.Close()
	server := httptest.NewServer(mock)
	defer server.Close()

	convert := func(html string) {
		body := fmt.Sprintf(`{"source":"html","html":%q}`, html)
		request, _ := http.NewRequest(http.MethodPost, server.URL+"/api/v1/convert", strings.NewReader(body))
		request.Header.Set("Authorization", "Bearer any-token")
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Idempotency-Key", "invoice-7f3a")
		response, err := server.Client().Do(request)
		if err != nil {
			log.Panic(err)
		}
		defer response.Body.Close()
		fmt.Printf("%s, replayed: %q\n", response.Status, response.Header.Get("Idempotency-Replayed"))
	}
	convert("<h1>Invoice</h1>")
	convert("<h1>Invoice</h1>")
	convert("<h1>Receipt</h1>")
	if err := mock.Advance(context.Background(), 25*time.Hour); err != nil {
		log.Panic(err)
	}
	convert("<h1>Invoice</h1>")
	// Output:
	// 200 OK, replayed: ""
	// 200 OK, replayed: "true"
	// 409 Conflict, replayed: ""
	// 410 Gone, replayed: ""
}

// A document of one's own is served under any contract, and a rule makes its first request go wrong.
func ExampleNew() {
	const api = `
openapi: 3.1.0
info: {title: Charges, version: "1"}
paths:
  /charges:
    post:
      responses:
        "201": {description: Charged.}
`
	stripe, err := spec.Profile("stripe")
	if err != nil {
		log.Panic(err)
	}
	document, err := spec.ParseDocument("charges.yaml", []byte(api), spec.LoadOptions{Contract: &stripe})
	if err != nil {
		log.Panic(err)
	}
	mock, err := mockserver.New(mockserver.Config{Document: document,
		Rules: []mockserver.Rule{{Scenario: "unavailable", Next: 1}}})
	if err != nil {
		log.Panic(err)
	}
	defer mock.Close()

	for range 3 {
		request, err := mock.Sample("POST /charges", "one-key")
		if err != nil {
			log.Panic(err)
		}
		response := httptest.NewRecorder()
		mock.ServeHTTP(response, request)
		fmt.Printf("%d, replayed: %q\n", response.Code, response.Header().Get("Idempotent-Replayed"))
	}
	// Output:
	// 503, replayed: ""
	// 201, replayed: ""
	// 201, replayed: "true"
}

// A proxy loses the first answer to each key on its way back from a real API.
func ExampleNewProxy() {
	api := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		fmt.Println("the API got", r.Header.Get("Idempotency-Key"))
	}))
	defer api.Close()
	proxy, err := mockserver.NewProxy(mockserver.ProxyConfig{
		Upstream: api.URL, Rules: []mockserver.Rule{{Scenario: "504, once"}},
	})
	if err != nil {
		log.Panic(err)
	}
	defer proxy.Close()

	for range 2 {
		request, response := httptest.NewRequest(http.MethodPost, "/charges", nil), httptest.NewRecorder()
		request.Header.Set("Idempotency-Key", "one-key")
		proxy.ServeHTTP(response, request)
		fmt.Println("the client got", response.Code)
	}
	// Output:
	// the API got one-key
	// the client got 504
	// the API got one-key
	// the client got 200
}
