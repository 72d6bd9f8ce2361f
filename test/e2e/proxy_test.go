package e2e

import (
	"net/http"
	"net/http/httptest"

	"github.com/chromedp/chromedp/kb"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/mockserver"
)

func startProxy() (api, proxy mock) {
	api = startMock(mockserver.Config{})
	handler, err := mockserver.NewProxy(mockserver.ProxyConfig{Upstream: api.URL})
	Expect(err).NotTo(HaveOccurred())
	proxy = mock{httptest.NewServer(handler)}
	DeferCleanup(proxy.Close)
	DeferCleanup(handler.Close)
	return api, proxy
}

var _ = Describe("A page behind the proxy", func() {
	It("survives a lost answer, and the dashboard shows the replay", func() {
		api, proxy := startProxy()
		dashboard := proxy.dashboard()
		dashboard.click(".switch[name=drop-response]")
		dashboard.shows("#rules").Should(ContainSubstring("for 1 more request"))
		dashboard.shows("#sender, .clock").Should(BeEmpty())
		proxy.open(correctPage).pay()
		Expect(api.charges()).To(Equal("1"))
		proxy.dashboard().shows(".row").Should(MatchRegexp(`(?s)executed\s+response lost.*replayed.*1 execution$`))
	})

	It("has switches for each route, and shows the upstream's answers and conflicts", func() {
		_, proxy := startProxy()
		id := proxy.order("k", book)
		proxy.order("k", `{"item":"lamp","qty":1}`)
		dashboard := proxy.dashboard()
		dashboard.click(".row")
		dashboard.shows("#details .response").Should(ContainSubstring(id))
		dashboard.shows("#details td").Should(Equal("item\n\"book\"\n\"lamp\""))
		dashboard.press(kb.Escape)

		dashboard.pick("#steered", "post orders")
		dashboard.flip("slow", true)
		dashboard.flip("504", true)
		Expect(proxy.call("POST /orders", book, "Idempotency-Key: other").Code).To(Equal(http.StatusGatewayTimeout))
		Expect(proxy.read("requests", "requests.2.scenario")).To(Equal("slow=2s, 504"))
	})
})
