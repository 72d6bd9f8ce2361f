package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/chromedp/chromedp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/mockserver"
)

var _ = Describe("The dashboard's sender", func() {
	It("says that a key which a browser refuses was not sent", func() {
		m := startMock(mockserver.Config{})
		dashboard := m.dashboard()
		dashboard.shows("#send:enabled").ShouldNot(BeEmpty())
		dashboard.fill("#key", "ключ")
		dashboard.sendSample()
		dashboard.shows("#answer").Should(And(HavePrefix("Not sent"), ContainSubstring("Idempotency-Key")))
		Expect(m.read("requests", "totals.requests")).To(Equal("0"))
	})

	DescribeTable("sends the key that it shows", func(path string) {
		const key = `a"b&c+d\e`
		dashboard := mockOf("testdata/pictures.yaml").dashboard()
		dashboard.shows("#send:enabled").ShouldNot(BeEmpty())
		dashboard.pick("#sampled", path)
		dashboard.shows("#send:enabled").ShouldNot(BeEmpty())
		dashboard.fill("#key", key)
		dashboard.sendSample()
		dashboard.shows(".row .route, .key").Should(Equal("POST " + path + "\n" + key))
		dashboard.shows("#answer").Should(HavePrefix("201"))
	}, Entry("in a header", "/pictures"), Entry("in the body", "/prints"), Entry("in the query", "/frames"))

	It("finds one of 468 operations, shows its whole path, and sends to an edited one", func() {
		const start = "/v1/customers/{customer}/cash_balance_transactions/funding_instructions/"
		var document strings.Builder
		document.WriteString("openapi: 3.1.0\ninfo: {title: Many, version: '1'}\npaths:\n")
		for i := range 468 {
			fmt.Fprintf(&document, "  %sstep_%03d:\n    post: {responses: {'204': {description: Done.}}}\n", start, i)
		}
		file := filepath.Join(GinkgoT().TempDir(), "many.yaml")
		Expect(os.WriteFile(file, []byte(document.String()), 0o600)).To(Succeed())

		dashboard := mockOf(file).dashboard()
		dashboard.do(chromedp.EmulateViewport(360, 740))
		dashboard.shows("#send:enabled").ShouldNot(BeEmpty())
		dashboard.click("#sampled")
		dashboard.shows("#picker output").Should(Equal("468 operations"))
		dashboard.fill("#picker input", "POST 467 cash")
		dashboard.shows("#picker output").Should(Equal("1 operation"))
		dashboard.click("#picker li button")
		dashboard.shows("#sampled").Should(Equal("POST " + start + "step_467"))
		dashboard.shows("#send:enabled").ShouldNot(BeEmpty())

		edited := strings.Replace(start, "{customer}", "mine", 1) + "step_467"
		dashboard.fill("#target", edited)
		dashboard.sendSample()
		dashboard.shows(".row .route").Should(Equal("POST " + edited))
		dashboard.shows("#answer").Should(HavePrefix("204"))
		Expect(dashboard.eval(`[...document.querySelectorAll("html, .card, #sampled, .who, .who > *")]
			.some((e) => e.scrollWidth > e.clientWidth)`)).To(Equal("false"))
	})
})
