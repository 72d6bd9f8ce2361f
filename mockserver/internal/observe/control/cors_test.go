package control_test

import (
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/mockserver"
)

var _ = Describe("CORS", func() {
	DescribeTable("the preflight", func(origin string, allowed bool) {
		s := start(mockserver.Config{Origins: []string{"HTTPS://App.example.com:443/"}})
		got := s.call("OPTIONS /orders", "", "Origin: "+origin,
			"Access-Control-Request-Method: POST", "Access-Control-Request-Headers: idempotency-key,idemspec-scenario")
		if !allowed {
			Expect(got.Status).To(Equal(http.StatusForbidden))
			Expect(s.order("k", book, "Origin: "+origin).Header).NotTo(HaveKey("Access-Control-Allow-Origin"))
			return
		}
		Expect(got.Header).To(And(
			HaveKeyWithValue("Access-Control-Allow-Origin", []string{origin}),
			HaveKeyWithValue("Access-Control-Allow-Credentials", []string{"true"}),
			HaveKeyWithValue("Access-Control-Allow-Headers", []string{"idempotency-key,idemspec-scenario"}),
		))
	},
		Entry(nil, "http://localhost:5173", true),
		Entry(nil, "https://shop.localhost", true),
		Entry(nil, "http://127.0.0.1:8080", true),
		Entry(nil, "http://[::1]:3000", true),
		Entry(nil, "https://app.example.com", true),
		Entry(nil, "http://app.example.com", false),
		Entry(nil, "http://localhost.example.com", false),
		Entry(nil, "null", false),
	)

	DescribeTable("exposes every header", func(scenario string) {
		got := start(mockserver.Config{}).order("k", book, "Origin: http://localhost:3000", "Idemspec-Scenario: "+scenario)
		exposed := strings.Split(got.Header.Get("Access-Control-Expose-Headers"), ", ")
		Expect(got.Header.Get("Access-Control-Allow-Origin")).To(Equal("http://localhost:3000"))
		for name := range got.Header {
			Expect(name).To(Or(BeElementOf(exposed), HavePrefix("Access-Control-"), Equal("Content-Length")))
		}
	}, Entry("of a success", "none"), Entry("of a refusal", "429"))

	It("refuses what is no origin", func() {
		for _, origin := range []string{"app.example.com", "https://example.com/shop", "https://*.example.com"} {
			Expect(mockserver.New(mockserver.Config{Origins: []string{origin}})).Error().
				To(MatchError(ContainSubstring("is no origin")))
		}
	})
})
