package scenario_test

import (
	"math"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/mockserver/internal/observe/scenario"
)

var _ = Describe("Rules", func() {
	operations := []string{"pay", "list"}
	with := func(rules ...scenario.Rule) *scenario.Rules {
		made, err := scenario.Compile(rules, operations)
		Expect(err).NotTo(HaveOccurred())
		return scenario.NewRules(made, 100_000)
	}
	// pay sends a request for each letter, which is its key.
	pay := func(rules *scenario.Rules, keys string) (picked []string) {
		for _, key := range keys {
			s, err := rules.Pick(scenario.Request{Operation: "pay", Keyed: true, Key: string(key)})
			Expect(err).NotTo(HaveOccurred())
			picked = append(picked, s.String())
		}
		return picked
	}

	It("are used up in order, and come back with a reset", func() {
		rules := with(scenario.Rule{Scenario: "fail", Next: 2}, scenario.Rule{Scenario: "expired", Next: 1})
		Expect(pay(rules, "abcd")).To(Equal([]string{"fail", "fail", "expired", ""}))
		Expect(rules.List()).To(BeEmpty())
		rules.Reset()
		Expect(pay(rules, "a")).To(Equal([]string{"fail"}))
	})

	next := func(text string) scenario.Rule { return scenario.Rule{Scenario: text, Next: 1, Combine: true} }
	perKey := func(text string) scenario.Rule { return scenario.Rule{Scenario: text, PerKey: 1, Combine: true} }
	DescribeTable("combine", func(want []string, rules ...scenario.Rule) {
		Expect(pay(with(rules...), "aaa")).To(Equal(want))
	},
		Entry("where all can happen", []string{"slow=2s, fail, timeout, 504", "", ""},
			next("504"), next("slow"), next("timeout"), next("fail")),
		Entry("with one rule that does not ask for it", []string{"slow=2s, drop-response", "slow=2s", "slow=2s"},
			scenario.Rule{Scenario: "slow"}, scenario.Rule{Scenario: "fail"}, next("drop-response")),
		Entry("only if they ask for it", []string{"slow=2s", "drop-response", ""},
			scenario.Rule{Scenario: "slow", Next: 1}, scenario.Rule{Scenario: "drop-response", Next: 1}),
		Entry("in turn where they are of one kind", []string{"drop-response", "502", ""},
			next("drop-response"), next("502")),
		Entry("in turn where one does no work", []string{"rate-limited", "drop-request", "slow=2s, drop-response"},
			perKey("429"), perKey("drop-request"), perKey("slow"), perKey("drop-response")),
		Entry("with nothing after none", []string{"", "", ""}, scenario.Rule{Scenario: "none"}, next("slow")),
	)

	It("say which earlier rule goes first", func() {
		rules := with(scenario.Rule{Scenario: "429", Operation: "pay"}, scenario.Rule{Scenario: "fail", Operation: "list"},
			next("slow"))
		Expect(rules.List()).To(HaveExactElements(HaveField("Behind", 0), HaveField("Behind", 0), HaveField("Behind", 1)))
	})

	It("release an answer with the one of several that holds it", func() {
		rules := with(next("slow"), next("timeout"))
		choice, err := rules.Pick(scenario.Request{Keyed: true})
		Expect(err).NotTo(HaveOccurred())
		Expect(choice.Released).NotTo(BeClosed())
		rules.Done(choice)
		Expect(choice.Released).To(BeClosed())
		Expect(rules.List()).To(BeEmpty())
	})

	It("let a key's retry through", func() {
		Expect(pay(with(scenario.Rule{Scenario: "fail", PerKey: 1}), "aabab")).
			To(Equal([]string{"fail", "", "fail", "", ""}))
	})

	It("touch an operation without keys only by name", func() {
		list := scenario.Request{Operation: "list"}
		Expect(with(scenario.Rule{Scenario: "fail"}).Pick(list)).To(BeZero())
		named := with(scenario.Rule{Scenario: "fail", Operation: "list"})
		Expect(named.Pick(list)).To(HaveField("Answer", scenario.Fail))
		Expect(pay(named, "a")).To(Equal([]string{""}))
	})

	It("yield to the header, unused", func() {
		rules := with(scenario.Rule{Scenario: "fail", Next: 1})
		Expect(rules.Pick(scenario.Request{Header: http.Header{scenario.Header: {"none"}}, Keyed: true})).To(BeZero())
		Expect(rules.List()).To(HaveLen(1))
	})

	It("steer the share that the seed fixes", func() {
		run := func(seed uint64) []string {
			return pay(with(scenario.Rule{Scenario: "fail", Share: 0.25, Seed: seed}), strings.Repeat("k", 1000))
		}
		Expect(run(7)).To(And(Equal(run(7)), Not(Equal(run(8)))))
		Expect(strings.Count(strings.Join(run(7), ""), "fail")).To(BeNumerically("~", 250, 50))
	})

	It("steer exactly the next few of many requests at once", func() {
		rules := with(scenario.Rule{Scenario: "fail", Next: 5})
		var steered atomic.Int32
		var group sync.WaitGroup
		for range 50 {
			group.Go(func() {
				if s, _ := rules.Pick(scenario.Request{Keyed: true}); s.Answer == scenario.Fail {
					steered.Add(1)
				}
			})
		}
		group.Wait()
		Expect(steered.Load()).To(BeEquivalentTo(5))
	})

	It("skip the first requests that match, and leave those to later rules", func() {
		rules := with(scenario.Rule{Scenario: "fail", Skip: 2, Next: 1}, scenario.Rule{Scenario: "expired", Next: 1})
		Expect(rules.Pick(scenario.Request{Operation: "list"})).To(BeZero())
		Expect(pay(rules, "abcd")).To(Equal([]string{"expired", "", "fail", ""}))
	})

	It("steer once for each key, and without one once for equal requests", func() {
		rules := with(scenario.Rule{Scenario: "fail, once", Operation: "*"})
		Expect(pay(rules, "aab")).To(Equal([]string{"fail, once", "", "fail, once"}))
		keyless := func(body string) scenario.Request { return scenario.Request{Body: []byte(body)} }
		Expect(rules.Pick(keyless("a"))).NotTo(BeZero())
		Expect(rules.Pick(keyless("b"))).NotTo(BeZero())
		Expect(rules.Pick(keyless("a"))).To(BeZero())
	})

	DescribeTable("match POST /v1/carts/c%201/pay?note=a+b", func(rule scenario.Rule, want bool) {
		rule.Scenario = "fail"
		initial, err := scenario.Compile([]scenario.Rule{rule}, nil)
		Expect(err).NotTo(HaveOccurred())
		rules := scenario.NewRules(initial, 10)
		Expect(rules.Pick(scenario.Request{
			Method: "POST", Target: "/v1/carts/c%201/pay?note=a+b", Path: "/carts/c 1/pay", Body: []byte("to=x%40y.z"),
			Keyed: true,
		})).To(HaveField("Answer", WithTransform(func(a scenario.Answer) bool { return a != "" }, Equal(want))))
	},
		Entry(nil, scenario.Rule{Operation: "POST /v1/carts/{cart}/pay"}, true),
		Entry(nil, scenario.Rule{Operation: " post  /carts/*/pay "}, true),
		Entry(nil, scenario.Rule{Operation: "* /carts/c%201/pay"}, true),
		Entry(nil, scenario.Rule{Operation: "GET /carts/*/pay"}, false),
		Entry(nil, scenario.Rule{Operation: "POST /carts/*"}, false),
		Entry(nil, scenario.Rule{Operation: "POST /carts/[c]*/pay"}, false),
		Entry(nil, scenario.Rule{Contains: "x@y.z"}, true),
		Entry(nil, scenario.Rule{Contains: "note=a b"}, true),
		Entry(nil, scenario.Rule{Contains: "other"}, false),
	)

	It("are bounded in number", func() {
		rule := scenario.Rule{Scenario: "fail"}
		Expect(with(slices.Repeat([]scenario.Rule{rule}, 100)...).Add(rule, nil)).Error().
			To(MatchError(ContainSubstring("at most 100")))
	})

	DescribeTable("name a mistake", func(rule scenario.Rule, want string) {
		Expect(scenario.Compile([]scenario.Rule{rule}, operations)).Error().
			To(MatchError(And(HavePrefix("rule 1: "), ContainSubstring(want))))
	},
		Entry("no scenario", scenario.Rule{Next: 1}, "needs a scenario"),
		Entry("an unknown operation", scenario.Rule{Scenario: "fail", Operation: "pya"}, `did you mean "pay"?`),
		Entry("a path alone", scenario.Rule{Scenario: "fail", Operation: "/pay"}, "a method and a path"),
		Entry("a variable as in Express", scenario.Rule{Scenario: "fail", Operation: "POST /carts/:id/pay"}, "in braces"),
		Entry("a percentage", scenario.Rule{Scenario: "fail", Share: 25}, "0.25 for a quarter"),
		Entry("no number", scenario.Rule{Scenario: "fail", Share: math.NaN()}, "a fraction"),
		Entry("a negative count", scenario.Rule{Scenario: "fail", Next: -1}, "cannot be negative"),
	)
})
