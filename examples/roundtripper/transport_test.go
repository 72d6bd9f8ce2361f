package main

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/internal/cli"
	"github.com/idemspec/idemspec/mockserver"
)

// TestMain lets the audit run this binary as the example.
func TestMain(m *testing.M) {
	if os.Args[len(os.Args)-1] == "as-example" {
		main()
		return
	}
	m.Run()
}

func TestTransport(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "examples/roundtripper")
}

var _ = Describe("The transport", func() {
	It("passes the audit", func(ctx context.Context) {
		var out strings.Builder
		code := cli.Main(ctx, []string{"audit", "--strict", "--", os.Args[0], "as-example"}, nil, &out, &out)
		Expect(code).To(BeZero(), out.String())
		Expect(out.String()).To(ContainSubstring("Lost answers: 2, retried with the same key: 2"))
		Expect(out.String()).To(ContainSubstring("Busy answers: 2, retried with the same key: 2"))
	})

	Describe("on the mock", func() {
		var api string
		BeforeEach(func() {
			mock, err := mockserver.New(mockserver.Config{})
			Expect(err).NotTo(HaveOccurred())
			server := httptest.NewServer(mock)
			DeferCleanup(mock.Close)
			DeferCleanup(server.Close)
			api = server.URL
		})
		send := func(key, scenario, body string) (int, error) {
			request, err := http.NewRequest(http.MethodPost, api+"/take", strings.NewReader(body))
			Expect(err).NotTo(HaveOccurred())
			request.Header = http.Header{"X-Api-Key": {"test"}, "Content-Type": {"application/json"}, keyHeader: {key}, "Idemspec-Scenario": {scenario}}
			response, err := (&http.Client{Transport: &Transport{Attempts: 2}}).Do(request)
			if err != nil {
				return 0, err
			}
			return response.StatusCode, response.Body.Close()
		}

		It("hands out the key of an unknown outcome, and takes it back", func() {
			_, err := send("", "drop-response", `{"url":"https://example.com"}`)
			unknown, is := errors.AsType[*UnknownOutcome](err)
			Expect(is).To(BeTrue())
			Expect(send(unknown.Key, "", `{"url":"https://example.com/other"}`)).To(Equal(http.StatusConflict))
			Expect(send(unknown.Key, "", `{"url":"https://example.com"}`)).To(Equal(http.StatusOK))
		})

		It("returns a busy answer that asks for too long a wait", func() {
			Expect(send("", "rate-limited=1h", `{"url":"https://example.com"}`)).To(Equal(http.StatusTooManyRequests))
		})
	})
})
