package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/mockserver"
)

func TestTransport(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "examples/roundtripper")
}

// make clients runs the whole example under idemspec audit, which takes some seconds.
var _ = Describe("The transport", func() {
	serve := func(handler http.Handler) string {
		server := httptest.NewServer(handler)
		DeferCleanup(server.Close)
		return server.URL
	}
	mock := func() string {
		mock, err := mockserver.New(mockserver.Config{})
		Expect(err).NotTo(HaveOccurred())
		defer DeferCleanup(mock.Close)
		return serve(mock)
	}
	// send returns the status and the body, or the key of an unknown outcome.
	send := func(transport *Transport, api, key, scenario string) (answer, unknownKey string) {
		request, err := http.NewRequest(http.MethodPost, api+"/orders", strings.NewReader(`{"item":"book","qty":1}`))
		Expect(err).NotTo(HaveOccurred())
		request.Header = http.Header{
			"Authorization": {"Bearer test"}, "Content-Type": {"application/json"},
			keyHeader: {key}, "Idemspec-Scenario": {scenario},
		}
		response, err := (&http.Client{Transport: transport}).Do(request)
		if unknown, is := errors.AsType[*UnknownOutcome](err); is {
			return "", unknown.Key
		}
		Expect(err).NotTo(HaveOccurred())
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		Expect(err).NotTo(HaveOccurred())
		return fmt.Sprintf("%d %s", response.StatusCode, body), ""
	}

	DescribeTable("hands out the key of an unknown outcome, and takes it back", func(scenario string) {
		api := mock()
		_, key := send(&Transport{Attempts: 1, Timeout: 200 * time.Millisecond}, api, "", scenario)
		Expect(key).NotTo(BeEmpty())
		answer, _ := send(&Transport{}, api, key, "")
		Expect(answer).To(HavePrefix("201"))
	}, EntryDescription("%s"), Entry(nil, "drop-response"), Entry(nil, "timeout"), Entry(nil, "502"),
		Entry(nil, "in-progress"), Entry(nil, "pending, slow=1ms"))

	It("returns a refusal only if nothing can have run", func() {
		answer, _ := send(&Transport{}, mock(), "", "rate-limited=1h")
		Expect(answer).To(HavePrefix("429"))
		_, key := send(&Transport{}, mock(), "sent-before", "rate-limited=1h")
		Expect(key).To(Equal("sent-before"))
	})

	It("returns a failure that the API itself reports", func() {
		answer, _ := send(&Transport{Failed: func(*http.Response) bool { return true }}, mock(), "", "fail")
		Expect(answer).To(HavePrefix("502"))
	})

	DescribeTable("after half an answer", func(status int, want string) {
		var calls atomic.Int32
		answer, key := send(&Transport{Attempts: 2}, serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if calls.Add(1) == 1 {
				w.Header().Set("Content-Length", "100")
			} else {
				w.WriteHeader(status)
			}
			_, _ = io.WriteString(w, "text")
		})), "", "")
		Expect(answer + key).To(MatchRegexp(want))
	},
		Entry("asks again", 201, "^201 text$"),
		Entry("does not take a 401 for the outcome", 401, "^[0-9a-f-]{36}$"),
		Entry("nor a 409 without Retry-After", 409, "^[0-9a-f-]{36}$"),
		Entry("nor the 410 of an expired key", 410, "^[0-9a-f-]{36}$"),
	)
})
