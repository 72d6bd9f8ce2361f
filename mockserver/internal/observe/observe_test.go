package observe_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/idemspec/idemspec/mockserver/internal/observe"
	"github.com/idemspec/idemspec/mockserver/internal/observe/control"
	"github.com/idemspec/idemspec/mockserver/internal/observe/scenario"
)

func TestObserve(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "observe")
}

func observed(log io.Writer, api http.HandlerFunc) *httptest.Server {
	GinkgoHelper()
	observer, err := observe.New(api, observe.Config{
		API: control.API{Document: func(string) control.Document { return control.Document{} }},
		Log: observe.NewLog(log, nil),
	})
	Expect(err).NotTo(HaveOccurred())
	server := httptest.NewUnstartedServer(observer)
	DeferCleanup(server.Close)
	return server
}

var _ = It("records the requests of a handler that knows nothing of it", func() {
	log := gbytes.NewBuffer()
	server := observed(log, http.NotFound)
	server.Start()
	response, err := server.Client().Get(server.URL + "/nothing")
	Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	Expect(response).To(HaveHTTPStatus(http.StatusNotFound))
	Expect(log).To(gbytes.Say(`#1 +404 .* GET /nothing`))
})

var _ = DescribeTable("A loss is an error even for a client that re-sends on a reused connection", func(http2 bool) {
	var posts atomic.Int32
	server := observed(nil, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			posts.Add(1)
			_, _ = observe.ExchangeOf(w).Steer(r.URL.Path, true)
			_, _ = io.WriteString(w, "done")
		}
	})
	server.EnableHTTP2 = http2
	server.StartTLS()
	warm, err := server.Client().Get(server.URL)
	Expect(err).NotTo(HaveOccurred())
	Expect(warm.Body.Close()).To(Succeed())

	request, err := http.NewRequest(http.MethodPost, server.URL, strings.NewReader("order"))
	Expect(err).NotTo(HaveOccurred())
	request.Header.Set("Idempotency-Key", "k")
	request.Header.Set(scenario.Header, "drop-response")
	Expect(server.Client().Do(request)).Error().To(HaveOccurred())
	Expect(posts.Load()).To(BeEquivalentTo(1))
}, Entry("HTTP/1.1", false), Entry("HTTP/2", true))
