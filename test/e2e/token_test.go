package e2e

import (
	"context"
	"regexp"

	"github.com/chromedp/chromedp/kb"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/idemspec/idemspec/internal/cli"
	"github.com/idemspec/idemspec/mockserver"
)

var _ = Describe("The dashboard's token", func() {
	DescribeTable("is asked for again after a wrong one", func(wrong, right string) {
		dashboard := startMock(mockserver.Config{Token: right}).dashboard()
		dashboard.shows("#link, #wrong-token, main").Should(Equal("locked"))
		dashboard.fill("#token", wrong)
		dashboard.press(kb.Enter)
		dashboard.shows("#wrong-token").Should(HavePrefix("This token is wrong"))
		dashboard.fill("#token", right)
		dashboard.press(kb.Enter)
		dashboard.shows("#link, #unlock").Should(Equal("live"))
	},
		Entry("in ASCII", "guess", "open-sesame"),
		Entry("beyond Latin-1", "open–sesame", "сезам"),
	)

	It("is taken from a link, also from one that is malformed", func() {
		m := startMock(mockserver.Config{Token: "a+b/c="})
		open(m.URL + "/_idemspec/#token=100%%0A").shows("#wrong-token").ShouldNot(BeEmpty())
		open(m.URL + "/_idemspec/#token=a+b/c=").shows("#link").Should(Equal("live"))
	})

	It("is in the link that idemspec mock --host 0.0.0.0 prints", func() {
		GinkgoT().Setenv("IDEMSPEC_TOKEN", "")
		ctx, stop := context.WithCancel(context.Background())
		out, exit := gbytes.NewBuffer(), make(chan int, 1)
		go func() { exit <- cli.Main(ctx, []string{"mock", "--host", "0.0.0.0", "--port", "0"}, nil, out, out) }()
		DeferCleanup(func() {
			stop()
			Eventually(exit).Should(Receive())
		})
		link := regexp.MustCompile(`(http://127\.0\.0\.1:\d+/_idemspec/)(#token=\w+)\n`)
		Eventually(out).Should(gbytes.Say(link.String()))
		printed := link.FindStringSubmatch(string(out.Contents()))

		open(printed[1]).shows("#link").Should(Equal("locked"))
		dashboard := open(printed[1] + printed[2])
		dashboard.flip("502", true)
		dashboard.sendSample()
		dashboard.shows(".row").Should(ContainSubstring("502 in its place"))
		Expect(dashboard.eval("location.hash")).To(BeEmpty())
		dashboard.reload()
		dashboard.shows("#link").Should(Equal("live"))
	})
})
