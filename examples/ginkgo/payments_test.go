package payments_test

import (
	"net/http"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	payments "github.com/idemspec/idemspec/examples/gotest"
	"github.com/idemspec/idemspec/suite"
)

func TestPayments(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Payments")
}

// Each check becomes an It beside your own, labelled with its area and level.
var _ = suite.Describe("POST /payments", func() suite.Config {
	return suite.Config{Targets: []suite.Target{{
		Handler:     payments.NewHandler(),
		URL:         "/payments",
		Header:      http.Header{"Authorization": {"Bearer alice"}},
		Body:        []byte(`{"amount":500,"memo":"lunch"}`),
		OtherTenant: http.Header{"Authorization": {"Bearer bob"}},
	}}}
})
