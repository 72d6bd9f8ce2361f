package selftest

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite"
)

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
	target.Counter, target.OtherURL = known.counter, known.otherURL
	if known.otherURL != "" {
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
