package e2e

import (
	"strconv"

	"github.com/chromedp/chromedp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/mockserver"
)

var _ = Describe("The dashboard's switches", func() {
	const on = ".switch[aria-checked=true] b"

	It("combine, so that a slow response is lost too", func() {
		m := startMock(mockserver.Config{})
		dashboard := m.dashboard()
		dashboard.flip("slow", true)
		dashboard.flip("drop-response", true)
		dashboard.sendSample()
		dashboard.shows("#answer").Should(HavePrefix("No answer"))
		Expect(strconv.ParseFloat(m.read("requests", "requests.0.duration"), 64)).To(BeNumerically(">=", 2000))
		Expect(m.read("requests", "requests.0.[executed,lost]")).To(Equal("[true,true]"))
		dashboard.shows(on).Should(BeEmpty())
	})

	It("take turns where both cannot happen, and say so", func() {
		dashboard := startMock(mockserver.Config{}).dashboard()
		dashboard.flip("rate-limited", true)
		dashboard.flip("drop-response", true)
		dashboard.shows(".waits").Should(Equal("Waits while rate-limited takes the requests."))
		dashboard.sendSample()
		dashboard.shows("#answer").Should(HavePrefix("429"))
		dashboard.shows(on + ", .waits").Should(Equal("drop-response"))
		dashboard.sendSample()
		dashboard.shows(".row").Should(MatchRegexp(`(?s)429\s+rejected.*executed\s+response lost`))
	})

	It("belong to the chosen operation", func() {
		m := startMock(mockserver.Config{})
		dashboard := m.dashboard()
		dashboard.shows(".switch").ShouldNot(BeEmpty())
		dashboard.pick("#steered", "createOrder")
		dashboard.flip("fail", true)
		dashboard.pick("#steered", "post /take")
		dashboard.shows(on).Should(BeEmpty())
		dashboard.flip("fail", true)
		Expect(m.read("rules", "#.operation")).To(MatchJSON(`["createOrder", "takeScreenshot"]`))
		dashboard.flip("fail", false)
		Expect(m.read("rules", "#.operation")).To(MatchJSON(`["createOrder"]`))
	})

	It("add one rule on a double click, and never two however fast the clicks come", func() {
		m := startMock(mockserver.Config{})
		dashboard := m.dashboard()
		dashboard.shows("#link").Should(Equal("live"))
		slow := chromedp.CSS(".switch[name=slow]")
		dashboard.do(chromedp.Click(slow), chromedp.DoubleClick(slow)) // the latter is only the second click
		Expect(dashboard.eval(`[1, 2, 3].map(() => document.querySelector(".switch[name=fail]").click()).length`)).
			To(Equal("3"))
		dashboard.flip("pending", true) // which is handled after all earlier clicks
		Expect(m.read("rules", "#.scenario")).To(MatchJSON(`["slow", "fail", "pending"]`))
	})

	It("steer a document in which no operation takes a key", func() {
		dashboard := mockOf("testdata/notes.yaml").dashboard()
		dashboard.shows("#keyless").Should(ContainSubstring("--profile core"))
		dashboard.shows(".switch:disabled b").Should(Equal("in-progress\nexpired"))
		dashboard.shows("#key, #unkeyed").Should(Equal("This operation takes no key."))
		dashboard.flip("drop-response", true)
		dashboard.sendSample()
		dashboard.shows(".row").Should(MatchRegexp(`(?s)no key.*executed\s+response lost`))
	})
})
