package e2e

import (
	"net/http/httptest"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/mockserver"
)

var _ = Describe("A page behind the proxy", func() {
	It("survives a lost answer, and the dashboard shows the replay", func() {
		api := startMock(mockserver.Config{})
		handler, err := mockserver.NewProxy(mockserver.ProxyConfig{Upstream: api.URL})
		Expect(err).NotTo(HaveOccurred())
		proxy := mock{httptest.NewServer(handler)}
		DeferCleanup(proxy.Close)
		DeferCleanup(handler.Close)

		dashboard := proxy.dashboard()
		dashboard.click(".switch[name=drop-response]")
		dashboard.shows("#rules").Should(ContainSubstring("for 1 more request"))
		dashboard.shows("#sender, .clock").Should(BeEmpty())
		proxy.open(correctPage).pay()
		Expect(api.charges()).To(Equal("1"))
		proxy.dashboard().shows(".row").Should(MatchRegexp(`(?s)executed\s+response lost.*replayed.*1 execution$`))
	})
})
