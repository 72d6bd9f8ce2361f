package control_test

import (
	"context"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/idemspec/idemspec/internal/pgtest"
	"github.com/idemspec/idemspec/internal/stores"
	"github.com/idemspec/idemspec/mockserver"
)

const inA, inB = "Idemspec-Namespace: a", "Idemspec-Namespace: test b/1"

func (s site) drive(route string, headers ...string) answer {
	return s.call(strings.Replace(route, " ", " /_idemspec/", 1), "", headers...)
}

func (s site) orders(headers ...string) string {
	return s.call("GET /orders", "", append(headers, "Authorization: Bearer secret-token")...).get("#")
}

var _ = Describe("A namespace", func() {
	DescribeTable("has its own keys, objects, quota and reset", func(ctx context.Context, location func() string) {
		GinkgoT().Setenv(stores.SecretVariable, "a secret for these tests")
		kept, _, err := stores.Open(ctx, location())
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(kept.Close)
		s := start(mockserver.Config{Store: kept, Plan: mockserver.Plan{Quota: 1}})

		outside, a, b := s.order("k", book).get("id"), s.order("k", book, inA).get("id"), s.order("k", book, inB).get("id")
		Expect(map[string]bool{outside: true, a: true, b: true}).To(And(HaveLen(3), Not(HaveKey(""))))
		Expect(s.order("k", book, inA).get("id")).To(Equal(a))
		Expect(s.order("other", book, inA).Status).To(Equal(http.StatusPaymentRequired))

		s.drive("POST reset", inA)
		Expect([]string{s.orders(), s.orders(inA), s.orders(inB)}).To(HaveExactElements("1", "0", "1"))
		Expect(s.order("k", book, inA).get("id")).NotTo(BeElementOf(a, ""))
		Expect(s.order("k", book, inB).get("id")).To(Equal(b))

		s.drive("DELETE namespace", inB)
		Expect(s.drive("GET namespaces").Body).To(MatchJSON(`["a"]`))
		Expect(s.orders(inB)).To(Equal("0"))
		s.drive("POST reset")
		Expect(s.drive("GET namespaces").Body).To(MatchJSON(`[]`))
		Expect(s.orders(inA)).To(Equal("0"))
	},
		Entry("in memory", func() string { return "memory" }),
		Entry("in SQLite", func() string { return filepath.Join(GinkgoT().TempDir(), "mock.db") }),
		Entry("in PostgreSQL", func() string { return pgtest.Schema(GinkgoT()) }),
	)

	It("starts with the initial rules, and uses up only its own", func() {
		log := gbytes.NewBuffer()
		s := start(mockserver.Config{Log: log, Rules: []mockserver.Rule{{Scenario: "429", Next: 1}}})
		s.call("POST /_idemspec/rules", `{"scenario":"504"}`, inA)
		statuses := func(headers ...string) []int {
			return []int{s.order("k", book, headers...).Status, s.order("k", book, headers...).Status}
		}
		Expect(statuses(inB)).To(HaveExactElements(429, 201))
		Expect(statuses(inA)).To(HaveExactElements(429, 504))
		Expect(statuses()).To(HaveExactElements(429, 201))
		Expect(s.drive("GET requests", inA).get("requests.#.id")).To(Equal("[1,2]"))
		Expect(log).To(gbytes.Say(`#1 +429 .* in "test b/1"`))
	})

	It("is audited apart, and counts in the audit of the whole run", func() {
		s := start(mockserver.Config{})
		s.order("first", book, inA, "Idemspec-Scenario: drop-response")
		s.order("second", book, inB)
		s.order("third", book)
		Expect(s.drive("GET audit?since=start").get("findings")).To(Equal("[]"))

		s.order("fourth", book, inA)
		Expect(s.drive("GET audit", inA).get("findings.#.fault")).To(Equal(`["new-key-on-retry"]`))
		Expect(s.drive("GET audit").get("findings")).To(Equal("[]"))
		Expect(s.drive("GET audit?since=start", inB).get("findings")).To(Equal("[]"))
		for _, step := range []string{"GET health", "POST reset", "DELETE namespace"} {
			s.drive(step, inA)
			Expect(s.drive("GET audit?since=start").get("findings.0.[count,cases.0.namespace]")).To(Equal(`[1,"a"]`))
		}
	})

	DescribeTable("ends only its own waiting on reset", func(scenario string, status int) {
		s := start(mockserver.Config{})
		begin := func(namespace string) chan answer {
			done := make(chan answer, 1)
			go func() { done <- s.order("k", book, namespace, "Idemspec-Scenario: "+scenario) }()
			Eventually(func() string { return s.drive("GET requests", namespace).get("latest") }).Should(Equal("1"))
			return done
		}
		a, _ := begin(inA), begin(inB)
		s.drive("POST reset", inA)
		Eventually(a).Should(Receive(HaveField("Status", status)))
		Expect(s.drive("GET requests", inB).get("requests.0.[id,end]")).To(Equal("[1]"))
	}, Entry(nil, "slow=1h", http.StatusServiceUnavailable), Entry(nil, "timeout", http.StatusCreated))

	It("has its own rate limit", func() {
		s := start(mockserver.Config{Plan: mockserver.Plan{Rate: 0.001, Burst: 1}})
		Expect([]int{s.order("k", book, inA).Status, s.order("k", book, inB).Status}).To(HaveEach(201))
		s.drive("POST reset", inA)
		Expect([]int{s.order("k", book, inA).Status, s.order("k", book, inB).Status}).To(HaveExactElements(201, 429))
	})

	It("cannot move the clock, which all share", func() {
		got := start(mockserver.Config{}).call("POST /_idemspec/clock", `{"advance":"25h"}`, inA)
		Expect(got).To(And(HaveField("Status", 400), HaveField("Body", ContainSubstring("share one clock"))))
	})

	DescribeTable("needs a proper name, and nothing is done without one", func(name string) {
		s, header := start(mockserver.Config{}), "Idemspec-Namespace: "+name
		s.order("k", book)
		refused := And(HaveField("Status", 400), HaveField("Body", ContainSubstring("1 to 200 printable")))
		Expect([]answer{s.order("l", book, header), s.drive("POST reset", header), s.drive("DELETE namespace", header)}).
			To(HaveEach(refused))
		Expect(s.drive("DELETE namespace").Status).To(Equal(http.StatusBadRequest))
		Expect(s.orders()).To(Equal("1"))
	}, Entry("empty", ""), Entry("long", strings.Repeat("n", 201)), Entry("not ASCII", "café"))

	It("is refused beyond 1,000, until one is removed", func() {
		s := start(mockserver.Config{})
		s.drive("GET rules", inA)
		for i := range 999 {
			s.drive("GET rules", "Idemspec-Namespace: "+strconv.Itoa(i))
		}
		Expect(s.order("k", book, inB).get("detail")).To(ContainSubstring("at most 1000 namespaces"))
		Expect(s.order("k", book, inA).Status).To(Equal(http.StatusCreated))
		s.drive("DELETE namespace", inA)
		Expect(s.order("k", book, inB).Status).To(Equal(http.StatusCreated))
	})

	It("keeps a small journal", func() {
		s := start(mockserver.Config{})
		for i := range 12 {
			s.order(strconv.Itoa(i), `{"item":"book","qty":1,"note":"`+strings.Repeat("n", 100<<10)+`"}`, inA)
		}
		Expect(s.drive("GET requests", inA).get("requests.0.id")).NotTo(BeElementOf("1", ""))
	})
})
