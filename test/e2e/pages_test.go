package e2e

import (
	"context"
	"fmt"
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/internal/cli"
	"github.com/idemspec/idemspec/mockserver"
)

var loseOne = mockserver.Config{Rules: []mockserver.Rule{{Scenario: "drop-response", Next: 1}}}

var _ = Describe("A page on another origin", func() {
	fetchOrder := func(m mock, scenario, then string) string {
		return fmt.Sprintf(`await fetch(%q, {method: "POST", credentials: "include",
			body: '{"item":"book","qty":1}', headers: {
			"Authorization": "Bearer test", "Content-Type": "application/json",
			"Idempotency-Key": crypto.randomUUID(), "Idemspec-Scenario": %q,
		}}).then(async (response) => (await response.text(), %s), (error) => error.name)`, m.URL+"/orders", scenario, then)
	}

	It("is charged once if it keeps its key", func() {
		m := startMock(loseOne)
		m.open(correctPage).pay()
		Expect(m.read("requests", "requests.#.outcome")).To(MatchJSON(`["executed", "replayed"]`))
		Expect(m.charges()).To(Equal("1"))
		Expect(m.faults()).To(Equal("[]"))
	})

	It("is charged twice and flagged if it makes a key for each retry", func() {
		m := startMock(loseOne)
		m.open(faultyPage).pay()
		Expect(m.charges()).To(Equal("2"))
		dashboard := m.dashboard()
		dashboard.shows("#totals .charges dd").Should(Equal("2"))
		dashboard.shows(".finding.required h3").Should(Equal("new-key-on-retry"))
		dashboard.shows(".flag").Should(Equal("new-key-on-retry"))
	})

	It("is not accused of buying the same thing twice", func() {
		m := startMock(loseOne)
		page := m.open(correctPage)
		page.pay()
		page.click("#new")
		page.pay()
		Expect(m.charges()).To(Equal("2"))
		Expect(m.faults()).To(Equal("[]"))
	})

	Describe("that is reloaded while it pays", func() {
		interrupt := func(folder string) (mock, tab) {
			m := startMock(mockserver.Config{Rules: []mockserver.Rule{{Scenario: "slow=3s", Next: 1}}})
			page := m.open(folder)
			page.click("form button:enabled")
			Eventually(m.read).WithArguments("requests", `requests.#(method=="POST").outcome`).Should(Equal("running"))
			page.reload()
			return m, page
		}

		It("is charged once if it saved its key", func() {
			m, page := interrupt(correctPage)
			page.shows("#status").Should(HavePrefix("Paid"))
			Expect(m.charges()).To(Equal("1"))
			Expect(m.faults()).To(Equal("[]"))
		})

		It("is flagged if it did not", func() {
			m, page := interrupt(faultyPage)
			page.pay()
			Eventually(m.charges).Should(Equal("2"))
			Expect(m.faults()).To(MatchJSON(`["new-key-on-retry"]`))
		})
	})

	DescribeTable("sees a loss on a reused connection, and nothing is re-sent", func(scenario string) {
		m := startMock(mockserver.Config{})
		page := m.open(correctPage)
		Expect(page.eval(fetchOrder(m, "none", "response.status"))).To(Equal("201"))
		Expect(page.eval(fetchOrder(m, scenario, "response.status"))).To(Equal("TypeError"))
		Expect(m.read("requests", "totals.requests")).To(Equal("2"))
	}, Entry(nil, "drop-response"), Entry(nil, "drop-request"))

	It("reads the response's headers, with credentials", func() {
		m := startMock(mockserver.Config{})
		page := m.open(correctPage)
		Expect(page.eval(fetchOrder(m, "none", `response.headers.get("Location")`))).To(HavePrefix("/orders/"))
		Expect(page.eval(fetchOrder(m, "429=7s", `response.headers.get("Retry-After")`))).To(Equal("7"))
	})

	It("can neither read nor drive the controls", func() {
		m := startMock(loseOne)
		m.order("first", `{}`)
		page := m.open(correctPage)
		Expect(page.eval(fmt.Sprintf(`await fetch(%q).catch((error) => error.name)`, m.URL+"/_idemspec/requests"))).
			To(Equal("TypeError"))
		Expect(page.eval(fmt.Sprintf(`(await fetch(%q, {method: "POST", mode: "no-cors"})).type`, m.URL+"/_idemspec/reset"))).
			To(Equal("opaque"))
		Expect(m.read("requests", "totals.requests")).To(Equal("1"))
	})

	DescribeTable("is gated by idemspec audit", func(ctx context.Context, folder string, code int, want string) {
		var out strings.Builder
		args := []string{"audit", "--strict", "--max-runs", "1", "--", os.Args[0], "pay-on", serve(folder)}
		Expect(cli.Main(ctx, args, nil, &out, &out)).To(Equal(code), out.String)
		Expect(out.String()).To(ContainSubstring(want))
	},
		Entry("the example passes", correctPage, 0, "Busy answers: 1, retried with the same key: 1"),
		Entry("a key for each retry fails", faultyPage, 1, "FAIL new-key-on-retry"),
	)
})
