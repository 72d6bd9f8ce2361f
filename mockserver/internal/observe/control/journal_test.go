package control_test

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/mockserver"
)

func (s site) control(method, path, body string) answer {
	return s.call(method+" /_idemspec/"+path, body)
}

func (s site) addRule(rule string) (id string) {
	GinkgoHelper()
	added := s.control("POST", "rules", rule)
	Expect(added.Status).To(Equal(http.StatusOK), added.Body)
	return added.get("id")
}

// journal returns a function that reads a part of the journal.
func (s site) journal(path string) func() string {
	return func() string { return s.control("GET", "requests", "").get(path) }
}

var _ = Describe("A mock that a test drives", func() {
	var s site
	BeforeEach(func() {
		s = start(mockserver.Config{})
	})
	begin := func(key string, headers ...string) <-chan answer {
		done := make(chan answer, 1)
		go func() { done <- s.order(key, book, headers...) }()
		Eventually(s.journal("requests.0.held")).Should(Equal("true"))
		return done
	}

	It("says what it is", func() {
		Expect(s.control("GET", "health", "").Body).To(MatchJSON(`{"status":"ok","kind":"mock"}`))
	})

	It("lists what came after an id, and says what it has forgotten", func() {
		rule := s.addRule(`{"scenario":"503","operation":"GET /orders/{x}"}`)
		s.order("before", book)
		first := s.order("k", book, "Svix-Id: msg_1")
		s.order("k", book)
		s.order("other", `{"item":"lamp","qty":1}`)
		s.call("GET /orders/1", "", "Authorization: Bearer secret-token")

		got := s.control("GET", "requests?afterId=1", "")
		Expect(got.get("[latest,missed]")).To(Equal("[5,0]"))
		Expect(got.get("requests.#.[id,key,outcome,status,reached,scenario,rule,event]")).To(MatchJSON(`[
			[2,"k","executed",201,true,"msg_1"], [3,"k","replayed",201,true], [4,"other","executed",201,true],
			[5,"rejected",503,"unavailable",` + rule + `]]`))
		Expect([]string{got.get("requests.0.result"), got.get("requests.1.result")}).To(HaveEach(first.get("id")))
		Expect(got.get("requests.0.digest")).
			To(And(Equal(got.get("requests.1.digest")), Not(Equal(got.get("requests.2.digest")))))
		Expect(s.control("GET", "requests?contains=lamp", "").get("requests.#.id")).To(Equal("[4]"))

		s.control("POST", "reset", "{}")
		Expect(s.control("GET", "requests?afterId=3", "").get("[latest,missed,requests]")).To(Equal("[5,2,[]]"))
		Expect(s.control("GET", "requests?afterId=5", "").get("missed")).To(Equal("0"))
	})

	It("shows a held answer, replays it meanwhile, and releases it with its used-up rule", func() {
		rule := s.addRule(`{"scenario":"timeout","next":1}`)
		held := begin("k")
		Expect(s.journal("requests.0.[outcome,status,executed,end]")()).To(Equal(`["executed",201,true]`))
		Expect(s.control("GET", "rules", "").get("0.holding")).To(Equal("1"))
		replay := s.order("k", book)
		Expect(s.journal("requests.0.result")()).To(Equal(replay.get("id")))
		Expect(held).NotTo(Receive())

		Expect(s.control("DELETE", "rules/"+rule, "").Status).To(Equal(http.StatusOK))
		Eventually(held).Should(Receive(HaveField("Body", replay.Body)))
		Expect(s.journal("requests.0.[held,abandoned]")()).To(Equal("[]"))
		Expect(s.journal("totals.[requests,executions,charges,lost]")()).To(Equal("[2,1,1,0]"))
	})

	It("lets go of a used-up rule when its client leaves", func() {
		s.addRule(`{"scenario":"timeout","next":1}`)
		begin("k")
		s.CloseClientConnections()
		Eventually(s.journal("requests.0.[outcome,status,abandoned]")).Should(Equal(`["executed",201,true]`))
		Expect(s.control("GET", "rules", "").Body).To(MatchJSON("[]"))
	})

	It("releases an answer on a reset", func() {
		held := begin("k", "Idemspec-Scenario: timeout")
		s.control("POST", "reset", "")
		Eventually(held).Should(Receive(HaveField("Status", http.StatusCreated)))
	})

	It("holds an answer no longer than its scenario or its rule lasts", func() {
		Expect(s.order("a", book, "Idemspec-Scenario: timeout=1ms").Status).To(Equal(http.StatusCreated))
		s.addRule(`{"scenario":"timeout","expiresIn":"100ms"}`)
		Expect(s.order("b", book).Status).To(Equal(http.StatusCreated))
		Expect(s.control("GET", "rules", "").Body).To(MatchJSON("[]"))
	})

	DescribeTable("does the work behind a gateway's error, once for each key", func(scenario string, status int) {
		headers := []string{"Idemspec-Scenario: " + scenario + ", once", "Origin: http://localhost:3000"}
		got := s.order("first", book, headers...)
		Expect(got.Status).To(Equal(status))
		Expect(got.Header).To(And(HaveKey("Access-Control-Allow-Origin"), Not(HaveKey("Location"))))
		Expect(got.Body).NotTo(ContainSubstring("book"))
		Expect(s.order("first", book, headers...).Status).To(Equal(http.StatusCreated))
		Expect(s.journal("requests.#.[outcome,status,gateway]")()).
			To(MatchJSON(`[["executed",201,` + scenario + `],["replayed",201]]`))

		s.order("second", book, headers...)
		s.order("third", book, headers[1])
		Expect(s.control("GET", "audit", "").get("findings.0.cases.0.evidence")).To(ContainSubstring("got " + scenario))
	}, Entry(nil, "502", 502), Entry(nil, "504", 504))

	DescribeTable("refuses what it does not know, and changes nothing", func(method, path, body, want string) {
		s.addRule(`{"scenario":"fail"}`)
		got := s.control(method, path, body)
		Expect(got.Status).To(Equal(http.StatusBadRequest))
		Expect(got.get("error")).To(ContainSubstring(want))
		Expect(s.control("GET", "rules", "").get("#")).To(Equal("1"))
	},
		Entry(nil, "POST", "reset?account=alice", "", `no parameter "account"`),
		Entry(nil, "POST", "reset", `{"account":"alice"}`, "takes no body"),
		Entry(nil, "DELETE", "rules?id=7", "", `no parameter "id"`),
		Entry(nil, "POST", "rules?next=1", `{"scenario":"fail"}`, `no parameter "next"`),
		Entry(nil, "POST", "rules", `{"scenario":"fail","operation":"POST /order"}`, `"POST /orders"`),
		Entry(nil, "GET", "requests?afterid=1", "", "afterId"),
		Entry(nil, "GET", "requests?after=1&after=2", "", "twice"),
		Entry(nil, "POST", "reset?a;b", "", "malformed"),
	)
})
