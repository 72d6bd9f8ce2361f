package payments_test

import (
	"net/http"
	"testing"

	payments "github.com/idemspec/idemspec/examples/gotest"
	"github.com/idemspec/idemspec/suite"
)

func TestIdempotency(t *testing.T) {
	suite.Test(t, suite.Config{Targets: []suite.Target{{
		Handler:     payments.NewHandler(),
		URL:         "/payments",
		Header:      http.Header{"Authorization": {"Bearer alice"}},
		Body:        []byte(`{"amount":500,"memo":"lunch"}`),
		OtherTenant: http.Header{"Authorization": {"Bearer bob"}},
		Counter:     "/usage#/charges",
	}}})
}
