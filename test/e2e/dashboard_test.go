package e2e

import (
	"fmt"
	"strings"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/mockserver"
	"github.com/idemspec/idemspec/spec"
)

var _ = Describe("The dashboard", func() {
	It("loses the response to a sample, and shows its replay", func() {
		dashboard := startMock(mockserver.Config{}).dashboard()
		dashboard.shows("#welcome").Should(ContainSubstring("No requests yet"))
		dashboard.click(".switch[name=drop-response]")
		dashboard.shows("#rules").Should(ContainSubstring("for 1 more request"))
		dashboard.sendSample()
		dashboard.shows("#answer").Should(HavePrefix("No answer"))
		dashboard.sendSample()
		dashboard.shows(".row").Should(MatchRegexp(`(?s)response lost.*201\s+replayed.*1 execution\s+1 charge$`))
		dashboard.shows("#verdict").Should(HavePrefix("No faults"))
		dashboard.shows("#rules").Should(BeEmpty())

		dashboard.click(`[data-advance="25h"]`)
		dashboard.shows("#ahead").Should(Equal("25 h ahead"))
		dashboard.click("#reset")
		dashboard.shows("#ahead, .row").Should(BeEmpty())
	})

	It("shows a conflict's fields by keyboard alone, and markup as text", func() {
		m := startMock(mockserver.Config{})
		m.order("<b>key</b>", book)
		m.order("<b>key</b>", `{"item":"<img src=x>","qty":1}`)
		m.order("later", book)
		dashboard := m.dashboard()
		dashboard.shows(".key").Should(Equal("later\n<b>key</b>"))
		dashboard.press("/" + strings.Repeat(kb.Tab, 3) + kb.ArrowDown + kb.Enter)
		dashboard.shows("#details td").Should(Equal("item\n\"book\"\n\"<img src=x>\""))
		dashboard.press(kb.Escape)
		dashboard.shows(".row:focus .key").Should(Equal("<b>key</b>"))
	})

	It("draws only a page of 10,000 requests, and searches them all", func() {
		m := startMock(mockserver.Config{})
		for i := range 10_000 {
			m.order(fmt.Sprintf("k%dx", i), book)
		}
		dashboard := m.dashboard()
		dashboard.shows("#more span").Should(Equal("The latest 50 of 10,000 rows."))
		dashboard.click("#search")
		dashboard.press("k7x")
		dashboard.shows(".key").Should(Equal("k7x"))
	})

	DescribeTable("cuts nothing off", func(width int) {
		m := startMock(mockserver.Config{})
		m.order(strings.Repeat("k", 200), book)
		m.order(strings.Repeat("k", 200), `{"item":"lamp","qty":1}`)
		dashboard := m.dashboard()
		dashboard.do(chromedp.EmulateViewport(int64(width), 740))
		dashboard.shows(".finding").ShouldNot(BeEmpty())
		Expect(dashboard.eval(`[...document.querySelectorAll("html, .card")].some((e) => e.scrollWidth > e.clientWidth)`)).
			To(Equal("false"))
	}, Entry("on a phone", 360), Entry("in half a screen", 900))

	It("shows and drives the namespace that is chosen", func() {
		m := startMock(mockserver.Config{})
		m.order("outside", book)
		dashboard := open(m.URL + "/_idemspec/?namespace=test+%3C1%3E")
		dashboard.flip("fail", true)
		Expect(m.read("rules", "#")).To(Equal("0"))
		dashboard.sendSample()
		dashboard.shows(".row .chip").Should(ContainSubstring("failed"))
		dashboard.shows(".key").Should(HaveLen(36))
		dashboard.click("#reset")
		dashboard.shows(".key").Should(BeEmpty())

		dashboard.do(chromedp.SendKeys(chromedp.CSS("#namespace"), kb.ArrowUp))
		dashboard.shows(".key").Should(Equal("outside"))
		dashboard.shows("#namespace").Should(Equal("No namespace\ntest <1>"))
	})

	It("says why an edit is not served", func() {
		m := startMock(mockserver.Config{})
		dashboard := m.dashboard()
		Expect(m.Config.Handler.(*mockserver.Server).Reload(func() (*spec.Document, error) {
			return spec.LoadDocument("testdata/missing.yaml", spec.LoadOptions{})
		})).NotTo(Succeed())
		dashboard.shows("#problem").Should(ContainSubstring("missing.yaml"))
	})

	It("is live again after a reset while paused, without old rows, filters or errors", func() {
		m := startMock(mockserver.Config{})
		m.order("old", book)
		dashboard := m.dashboard()
		dashboard.shows(".key").Should(Equal("old"))
		dashboard.fill("#search", "old")
		dashboard.click("#pause")
		dashboard.shows("#link").Should(Equal("paused"))
		dashboard.fill("#target", "nowhere")
		dashboard.sendSample()
		dashboard.shows("#answer").Should(HavePrefix("Not sent"))
		for range 100 {
			m.call("POST /_idemspec/rules", `{"scenario":"fail","operation":"createOrder"}`)
		}
		dashboard.click(".switch[name=slow]")
		dashboard.shows("#error").Should(ContainSubstring("at most 100 rules"))

		dashboard.click("#reset")
		dashboard.shows("#link").Should(Equal("live"))
		dashboard.shows(".row, #error, #rules li").Should(BeEmpty())
		dashboard.shows("#answer").Should(BeEmpty())
		dashboard.shows("#totals .requests dd").Should(Equal("0"))
		m.order("new", book)
		dashboard.shows(".key").Should(Equal("new"))
	})

	It("says that a key is ignored, with the cure", func() {
		m := mockOf("testdata/notes.yaml")
		m.call("POST /notes", `{}`, "Idempotency-Key: k")
		m.call("POST /notes", `{}`, "Idempotency-Key: k")
		dashboard := m.dashboard()
		dashboard.shows("#notices").
			Should(And(ContainSubstring("in createNote, 2 times"), ContainSubstring("--profile core")))
		dashboard.shows(".key").Should(Equal("key ignored\nkey ignored"))
		dashboard.click(".row")
		dashboard.shows("#details .note").Should(HavePrefix("The header Idempotency-Key is ignored"))
	})
})
