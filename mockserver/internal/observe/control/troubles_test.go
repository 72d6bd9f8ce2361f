package control_test

import (
	"net/http"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec"
	"github.com/idemspec/idemspec/mockserver"
	"github.com/idemspec/idemspec/spec"
)

func withProfile(name string, config mockserver.Config) site {
	contract, err := spec.LoadContract(name)
	Expect(err).NotTo(HaveOccurred())
	config.Document, err = idemspec.Document(&contract)
	Expect(err).NotTo(HaveOccurred())
	return start(config)
}

var _ = Describe("The audit's troubles", func() {
	provoking := mockserver.Config{Audit: mockserver.Audit{Provoke: true}}
	thrice := func(s site, key string, headers ...string) (statuses []int) {
		for range 3 {
			statuses = append(statuses, s.order(key, book, headers...).Status)
		}
		return statuses
	}
	keyless := func(s site) int {
		return s.call("POST /orders", book, "Authorization: Bearer a", "Content-Type: application/json").Status
	}

	It("hold a key up twice, and go on across namespaces and resets", func() {
		s := start(provoking)
		Expect(thrice(s, "k", inA)).To(HaveExactElements(0, 409, 201))
		s.drive("POST reset")
		s.order("k", book, inB)
		done := make(chan answer, 1)
		go func() { done <- s.order("k", book, inB) }()
		Eventually(func() string { return s.drive("GET requests", inB).get("requests.1.held") }).Should(Equal("true"))
		s.drive("POST reset", inB)
		Eventually(done).Should(Receive(HaveField("Status", 0)))
		Expect(s.drive("GET audit?since=start").get("troubles.createOrder.met")).To(Equal(`["in-progress","timeout"]`))

		for i, status := range []int{502, 429, 500, 503, 504, 201, 201} {
			Expect(thrice(s, strconv.Itoa(i))).To(HaveExactElements(0, status, 201))
		}
		Expect(s.drive("GET requests").get("totals.charges")).To(Equal("7"))
	})

	It("give way to a test's rules, and end with them", func() {
		s := start(provoking)
		s.addRule(`{"scenario":"503","next":2}`)
		Expect(thrice(s, "k")).To(HaveExactElements(503, 503, 201))
		s.drive("DELETE rules")
		Expect(thrice(s, "l")).To(HaveEach(201))
		s.drive("POST reset")
		Expect(thrice(s, "m")).To(HaveExactElements(0, 409, 201))
	})

	DescribeTable("let a retry without a key be charged", func(config mockserver.Config) {
		s := withProfile("core", config)
		Expect([]int{keyless(s), keyless(s)}).To(HaveExactElements(0, 201))
		Expect(s.drive("GET requests").get("totals.charges")).To(Equal("2"))
		Expect(s.drive("GET audit").get("findings.#.fault")).To(Equal(`["keyless-retry"]`))
	},
		Entry("by default", provoking),
		Entry("and so do rules", mockserver.Config{
			Rules: []mockserver.Rule{{Scenario: "drop-response", Next: 1}, {Scenario: "in-progress"}},
		}),
	)

	It("leave out a skipped operation, and so does the audit", func() {
		s := withProfile("core", mockserver.Config{
			Audit: mockserver.Audit{Provoke: true, SkipOperations: []string{"POST /orders"}},
		})
		Expect(keyless(s)).To(Equal(http.StatusCreated))
		s.addRule(`{"scenario":"drop-response","operation":"createOrder","next":1}`)
		Expect([]int{keyless(s), keyless(s)}).To(HaveExactElements(0, 201))
		Expect(s.drive("GET audit").get("[findings,operations]")).To(Equal("[[],{}]"))
	})
})

var _ = DescribeTable("The profile stripe says whether to retry", func(body, scenario, want string) {
	s := withProfile("stripe", mockserver.Config{})
	s.order("k", book, "Idemspec-Scenario: fail")
	Expect(s.order("k", body, "Idemspec-Scenario: "+scenario).Header.Get("Stripe-Should-Retry")).To(Equal(want))
},
	Entry("in progress", book, "in-progress", "true"),
	Entry("rate-limited", book, "429", "true"),
	Entry("unavailable", book, "503", "true"),
	Entry("a stored error", book, "none", "false"),
	Entry("a conflict", `{"item":"lamp","qty":1}`, "none", "false"),
)
