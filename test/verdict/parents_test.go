package verdict_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/suite"
	"github.com/idemspec/idemspec/test/verdict/shop"
)

// captures checks the captures of an API, each on a payment that the set-up makes.
func captures(api *payments, flags ...func(*suite.Config, *suite.Target)) run {
	return func(ctx context.Context) (*suite.Report, error) {
		config := suite.Config{MaxWait: maxWait}
		target := suite.Target{
			Handler: api.handler(), URL: "/payments/{{setup/data/id}}/capture", Body: []byte(`{"amount":500}`),
			Header: bearer("ann"), OtherTenant: bearer("bob"),
			Setup: []suite.Step{{URL: "/payments", Body: []byte(`{"amount":500}`)}},
		}
		for _, change := range flags {
			change(&config, &target)
		}
		config.Targets = []suite.Target{target}
		return suite.Run(ctx, config)
	}
}

func withLedger(_ *suite.Config, target *suite.Target) { target.Counter = "/ledger#/entries" }

func deletingBetween(_ *suite.Config, target *suite.Target) {
	target.Between = []suite.Step{{Method: http.MethodDelete, URL: "/payments/{{setup/data/id}}"}}
}

var _ = Describe("An operation that acts on a parent", func() {
	passes := func(style string, run run) {
		await := calm.add(run)
		It("passes if "+style, func() {
			report := await()
			Expect(report).To(And(HaveField("Verdict", suite.Passed), WithTransform(roots, BeEmpty())))
			Expect(ids(report, suite.Pass)).To(ContainElements("replay.executes-once", "conflict.refused",
				"concurrency.executes-once", "recovery.cut-work", "recovery.settles", "scope.parents"))
		})
	}
	passes("it works once for each", captures(&payments{}, deletingBetween))
	passes("the set-up moves its counter too", captures(&payments{waits: true}, withLedger))
	passes("it answers with the parent", captures(&payments{shows: "payment"}))
	passes("it answers with the parent, lets duplicates wait, and is counted",
		captures(&payments{shows: "payment", waits: true}, withLedger))
	passes("it answers with nothing", captures(&payments{shows: "nothing"}))
	passes("it works again on the same parent", captures(&payments{secondCapture: "another"}, withLedger))
	passes("it gives any key the parent's one result", captures(&payments{secondCapture: "the first"}))

	fails := func(flaw, check string, run run) {
		await := patient.add(run)
		It("fails "+check+" alone if "+flaw, func() {
			Expect(await()).To(And(HaveField("Verdict", suite.Failed), WithTransform(roots, ConsistOf(check))))
		})
	}
	fails("it has no keys", "replay.answered", captures(&payments{ignoresKeys: true}))
	fails("it checks the state first", "replay.answered", captures(&payments{stateFirst: true, shows: "payment"}))
	fails("it looks for the parent first", "replay.after-change",
		captures(&payments{stateFirst: true, secondCapture: "another"}, deletingBetween))
	fails("it races", "concurrency.executes-once", captures(&payments{races: true}))
	fails("it races, and only the counter shows it", "concurrency.executes-once",
		captures(&payments{races: true, shows: "payment"}, withLedger))
	fails("it merges equal requests", "key.distinct",
		captures(&payments{dedupesByContent: true, secondCapture: "another"}))
	fails("its keys know no caller", "scope.tenants", captures(&payments{keysIgnoreCaller: true}))
	for _, shows := range []string{"", "payment", "nothing"} {
		fails(fmt.Sprintf("its keys know no parent, and it shows %q", shows), "scope.parents",
			captures(&payments{keysIgnorePayment: true, shows: shows}, func(_ *suite.Config, target *suite.Target) {
				target.OtherTenant = nil
			}))
	}

	fails("its keys know no parent, and the sample has a unique value", "scope.parents",
		captures(&payments{keysIgnorePayment: true}, func(config *suite.Config, target *suite.Target) {
			config.Only, target.Body = []string{"scope.parents"}, []byte(`{"amount":500,"reference":"{{unique}}"}`)
		}))

	awaitHidden := calm.add(captures(&payments{races: true, shows: "payment"},
		func(config *suite.Config, _ *suite.Target) {
			config.Only = []string{"concurrency.executes-once"}
		}))
	It("does not pass if a race could not have shown", func() {
		Expect(awaitHidden()).To(HaveField("Verdict", suite.Undecided))
		Expect(resultOf(awaitHidden(), "concurrency.executes-once").Needs).To(ConsistOf("--counter"))
	})

	onOnePayment := func(api *payments) func() *suite.Report {
		api.all = []*storedPayment{{owner: "Bearer ann"}}
		return crowd.add(captures(api, func(_ *suite.Config, target *suite.Target) {
			target.URL, target.Setup = "/payments/1/capture", nil
		}))
	}
	awaitCorrect, awaitFaulty := onOnePayment(&payments{}), onOnePayment(&payments{ignoresKeys: true})
	It("has its one key retried without a set-up, which is named as the cure", func() {
		Expect(ids(awaitCorrect(), suite.Pass)).To(ConsistOf("replay.answered"))
		Expect(awaitCorrect()).To(And(
			HaveField("Verdict", suite.Undecided), HaveField("Reasons", ConsistOf(ContainSubstring("--setup")))))
		Expect(awaitFaulty()).To(And(HaveField("Verdict", suite.Failed), WithTransform(roots, ConsistOf("replay.answered"))))
	})
})

// printing is a step that prints JSON. A %d in it is new each time.
func printing(format string) []suite.Step {
	var calls atomic.Int64
	return []suite.Step{{Func: func(context.Context, bool) ([]byte, error) {
		return []byte(strings.ReplaceAll(format, "%d", fmt.Sprint(calls.Add(1)))), nil
	}}}
}

var _ = Describe("A set-up that makes no parent", func() {
	awaitSame := crowd.add(visit{
		body: `{"item":"book","qty":2,"shop":"{{setup/id}}"}`, only: []string{"scope.parents"},
		flags: func(_ *suite.Config, target *suite.Target) { target.Setup = printing(`{"id":"shop_1"}`) },
	}.run)
	It("is no failure if it gives each key the same thing", func() {
		Expect(resultOf(awaitSame(), "scope.parents")).To(And(
			HaveField("Status", suite.Skip), HaveField("Message", ContainSubstring("the same values"))))
	})

	awaitLogin := crowd.add(visit{only: []string{"scope.parents", "replay.answered"},
		flags: func(_ *suite.Config, target *suite.Target) {
			target.Setup = printing(`{"token":"csrf-%d"}`)
			target.Header.Set("X-Csrf-Token", "{{setup/token}}")
		}}.run)
	It("is no failure if it only signs in", func() {
		Expect(awaitLogin()).To(HaveField("Verdict", suite.Passed))
		Expect(resultOf(awaitLogin(), "scope.parents").Inapplicable).To(BeTrue())
	})
})

var _ = Describe("A field that differs from key to key", func() {
	const both = `{"item":"book","qty":2,"from":"{{setup/from}}","to":"{{setup/to}}"}`
	ignoringTo := func(body string, otherBody []byte) func() *suite.Report {
		return crowd.add(visit{body: body, in: ignoring("to"), only: []string{"conflict.each-field", "scope.parents"},
			flags: func(_ *suite.Config, target *suite.Target) {
				target.Setup, target.OtherBody = printing(`{"from":"a_%d","to":"b_%d","third":"c_%d"}`), otherBody
			}}.run)
	}

	awaitBoth := ignoringTo(both, nil)
	It("is named as untested if it only changes together with another", func() {
		Expect(awaitBoth().Targets[0].UntestedFields).To(ConsistOf("from", "to"))
	})

	awaitAlone := ignoringTo(`{"item":"book","qty":2,"from":"{{setup/from}}","reference":"{{unique}}"}`, nil)
	It("is tested by the change of the parent if it alone comes from there", func() {
		Expect(awaitAlone().Targets[0].UntestedFields).To(ConsistOf("reference"))
	})

	awaitOther := ignoringTo(both, []byte(strings.Replace(both, "setup/to", "setup/third", 1)))
	It("is tried alone with its value from --other-data", func() {
		Expect(resultOf(awaitOther(), "conflict.each-field")).To(And(
			HaveField("Status", suite.Fail), HaveField("Findings", ConsistOf(HaveField("Subject", "to")))))
	})
})

var _ = Describe("The set-up", func() {
	var plan *suite.Plan
	cleaned := &payments{}
	awaitCleaned := crowd.add(captures(cleaned, func(config *suite.Config, target *suite.Target) {
		target.Cleanup = "DELETE /payments/{{setup/data/id}}"
		config.Confirm = func(shown *suite.Plan) error { plan = shown; return nil }
	}))
	It("counts in the plan, the executions and the clean-up", func() {
		report := awaitCleaned()
		Expect(plan.Targets[0].Actions).To(ContainElement(MatchRegexp(`set up each of up to \d+ keys with POST /payments`)))
		Expect(report.Executions).To(And(
			BeNumerically(">=", len(cleaned.all)+cleaned.captures), BeNumerically("<=", plan.Targets[0].Executions)))
		Expect(report.Targets[0]).To(And(HaveField("CleanedUp", len(cleaned.all)), HaveField("Remaining", BeEmpty())))
		Expect(slices.ContainsFunc(cleaned.all, func(p *storedPayment) bool { return !p.isDeleted })).To(BeFalse())
		Expect(slices.ContainsFunc(cleaned.all, func(p *storedPayment) bool { return p.owner == "Bearer bob" })).To(BeTrue())
	})

	capped := &payments{}
	awaitCapped := crowd.add(captures(capped, func(config *suite.Config, _ *suite.Target) { config.MaxExecutions = 25 }))
	It("counts against the cap", func() {
		Expect(awaitCapped()).To(HaveField("Verdict", suite.Undecided))
		Expect(len(capped.all) + capped.captures).To(BeNumerically("<=", 25))
	})

	awaitMisnamed := crowd.add(captures(&payments{}, func(_ *suite.Config, target *suite.Target) {
		target.URL = "/payments/{{setup/id}}/capture"
	}))
	It("says what its answer has, if a placeholder finds nothing there", func() {
		Expect(awaitMisnamed().Reasons).To(ConsistOf(ContainSubstring("the step's answer has /data/id")))
	})

	It("has its values encoded for each place, and sends no credential to another origin", func(ctx context.Context) {
		const awkward = `a/b "c" & d?`
		var seen []string
		record := func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			seen = append(seen, strings.Join([]string{
				r.RequestURI, r.Header.Get("Authorization"), r.Header.Get("If-Match"), string(body),
			}, " | "))
			w.WriteHeader(map[bool]int{true: http.StatusOK, false: http.StatusTeapot}[r.Method == http.MethodPut])
			fmt.Fprint(w, `{"n":7}`)
		}
		elsewhere := httptest.NewServer(http.HandlerFunc(record))
		defer elsewhere.Close()
		_, err := suite.Run(ctx, suite.Config{Targets: []suite.Target{{
			Handler: http.HandlerFunc(record), URL: "/things/{{user/name}}?q={{user/name}}",
			Header: http.Header{"Authorization": {"Bearer ann"}, "If-Match": {"{{setup/n}}"}},
			Body:   []byte(`{"n":{{setup/n}},"text":"no. {{setup/n}}","name":{{user/name}},"template":"{{other/x}}"}`),
			Setup: []suite.Step{
				{Name: "user", Func: func(context.Context, bool) ([]byte,
					error) {
					return json.Marshal(shop.Fields{"name": awkward})
				}},
				{Method: http.MethodPut, URL: elsewhere.URL + "/far", Body: []byte("name={{user/name}}")},
			},
		}}})
		Expect(err).NotTo(HaveOccurred())
		Expect(seen).To(ContainElements(
			`/far |  |  | name=a%2Fb+%22c%22+%26+d%3F`,
			`/things/a%2Fb%20%22c%22%20&%20d%3F?q=a%2Fb+%22c%22+%26+d%3F | Bearer ann | 7 | `+
				`{"n":7,"text":"no. 7","name":"a/b \"c\" & d?","template":"{{other/x}}"}`))
	})

	DescribeTable("is refused before anything is sent", func(change func(*suite.Target), message string) {
		_, err := captures(&payments{}, func(_ *suite.Config, target *suite.Target) { change(target) })(context.Background())
		Expect(err).To(MatchError(ContainSubstring(message)))
	},
		Entry("if it is missing", func(t *suite.Target) { t.Setup = nil }, "{{setup/data/id}} names no earlier step"),
		Entry("if a step names itself", func(t *suite.Target) { t.Setup[0].URL += "/{{setup/id}}" }, "names no earlier step"),
		Entry("in a counter", func(t *suite.Target) { t.Counter = "/payments/{{setup/data/id}}#/n" },
			"differs from key to key"),
		Entry("if the clean-up would delete what a step only read", func(t *suite.Target) {
			t.Setup[0].Method, t.Cleanup = http.MethodGet, "DELETE /payments/{{setup/data/id}}"
		}, "the run did not create it"),
	)
})
