package suite_test

import (
	"context"
	"encoding/json"
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite"
)

var _ = Describe("A run", func() {
	var target *till
	BeforeEach(func() { target = newTill() })

	It("has one check for each requirement", func() {
		Expect(suite.Select(suite.Config{})).To(Equal(spec.Requirements()))
	})

	It("counts its executions as the target does, and stays within its plan", func(ctx context.Context) {
		plan, err := suite.NewPlan(target.config())
		Expect(err).NotTo(HaveOccurred())
		Expect(target.requests).To(BeZero())
		Expect(plan.Targets[0].Changes).To(ContainElement(suite.Change{Field: "amount", From: "500", To: "499"}))

		report := run(ctx, target.config())
		Expect(report.Verdict).To(Equal(suite.Passed), "%v", report.Reasons)
		Expect(report.Executions).To(And(Equal(target.charges), BeNumerically("<=", plan.Targets[0].Executions)))
	})

	It("stops within five executions on a target that ignores the key", func(ctx context.Context) {
		target.forgets = func(int) bool { return true }
		report := run(ctx, target.config())
		Expect(resultOf(report, "replay.executes-once").String()).To(ContainSubstring("Idempotency-Key is ignored"))
		Expect(resultOf(report, "concurrency.executes-once")).To(HaveField("CausedBy", "replay.executes-once"))
		Expect(report.Verdict).To(Equal(suite.Failed))
		Expect(target.charges).To(BeNumerically("<=", 5))
	})

	It("blames an overwritten record, though the refused request then replays", func(ctx context.Context) {
		target.overwrites = true
		report := run(ctx, target.config("conflict"))
		Expect(resultOf(report, "conflict.refused").Status).To(Equal(suite.Pass))
		Expect(resultOf(report, "conflict.keeps-record")).To(And(HaveField("Status", suite.Fail), HaveField("CausedBy", "")))
	})

	DescribeTable("never exceeds its cap, and does not pass when that cuts it short",
		func(ctx context.Context, limit int, forgets bool) {
			target.forgets = func(int) bool { return forgets }
			config := target.config()
			config.MaxExecutions, config.Skip = limit, []string{"replay.executes-once"}
			Expect(run(ctx, config).Verdict).NotTo(Equal(suite.Passed))
			Expect(target.charges).To(BeNumerically("<=", limit))
		},
		Entry(nil, 1, false), Entry(nil, 3, false), Entry(nil, 12, false), Entry(nil, 4, true), Entry(nil, 12, true),
	)

	It("removes all that it created", func(ctx context.Context) {
		config := target.config()
		config.Quick, config.Targets[0].Cleanup = true, "DELETE /charges/{id}"
		summary := run(ctx, config).Targets[0]
		Expect(target.open).To(BeEmpty())
		Expect(summary).To(And(HaveField("CleanedUp", target.charges), HaveField("Remaining", BeEmpty())))
	})

	It("cleans up and reports after an interruption", func(ctx context.Context) {
		ctx, interrupt := context.WithCancel(ctx)
		target.onRequest = func(number int) {
			if number == 20 {
				interrupt()
			}
		}
		config := target.config("key", "conflict")
		config.Targets[0].Cleanup = "DELETE /charges/{id}"
		Expect(run(ctx, config).Verdict.ExitCode()).To(Equal(130))
		Expect(target.open).To(BeEmpty())
	})

	It("lists what it could not remove", func(ctx context.Context) {
		config := target.config("key.distinct")
		config.Targets[0].Cleanup = "DELETE /charges/{/missing}"
		Expect(run(ctx, config).Targets[0].Remaining).
			To(ConsistOf("ch_1: its answer has no {/missing}", "ch_2: its answer has no {/missing}"))
	})

	It("hides a secret that the target echoes", func(ctx context.Context) {
		target.blind = true
		config := target.config("conflict.refused")
		config.Targets[0].Header = http.Header{"X-Partner": {"s3cret-partner-code"}}
		Expect(json.Marshal(run(ctx, config))).
			To(And(ContainSubstring(`heard\":\"[redacted]`), Not(ContainSubstring("s3cret"))))
	})

	DescribeTable("refuses a configuration that is wrong",
		func(ctx context.Context, spoil func(*suite.Config, *suite.Target), message string) {
			config := target.config()
			spoil(&config, &config.Targets[0])
			_, err := suite.Run(ctx, config)
			Expect(err).To(MatchError(ContainSubstring(message)))
			Expect(target.requests).To(BeZero())
		},
		Entry("no URL", func(_ *suite.Config, t *suite.Target) { t.URL = "" }, "has no URL"),
		Entry("no scheme", func(_ *suite.Config, t *suite.Target) { t.URL = "localhost:1/x" }, "http://"),
		Entry("a misspelt check", func(c *suite.Config, _ *suite.Target) { c.Only = []string{"replai"} },
			`did you mean "replay"`),
		Entry("an empty selection", func(c *suite.Config, _ *suite.Target) { c.Skip = []string{"*"} }, "selection is empty"),
		Entry("a misspelt --keep", func(_ *suite.Config, t *suite.Target) { t.Keep = []string{"amont"} },
			`did you mean "amount"`),
		Entry("a header of two lines", func(_ *suite.Config, t *suite.Target) { t.Header = http.Header{"A": {"b\nC: d"}} },
			"one line"),
	)

	Describe("with a gate", func() {
		verdict := func(ctx context.Context, gate suite.Gate, only ...string) *suite.Report {
			config := target.config(only...)
			config.Gate = gate
			return run(ctx, config)
		}

		It("accepts a known failure only in its known subjects", func(ctx context.Context) {
			target.blind = true
			known := func(subjects ...string) suite.Gate {
				return suite.Gate{Known: []suite.Known{{ID: "conflict.refused", Subjects: subjects, Reason: "planned"}}}
			}
			Expect(verdict(ctx, known("amount"), "conflict.refused").Verdict).To(Equal(suite.Passed))
			Expect(verdict(ctx, known("currency"), "conflict.refused").Verdict).To(Equal(suite.Failed))
		})

		It("reports entries that are not needed", func(ctx context.Context) {
			passing, stray := suite.Known{ID: "key.distinct"}, suite.Known{ID: "key.distinct", Operation: "gone"}
			report := verdict(ctx, suite.Gate{Known: []suite.Known{passing, stray}}, "key.distinct")
			Expect(report).To(And(HaveField("NowPassing", ConsistOf(passing)), HaveField("Unmatched", ConsistOf(stray))))
		})

		It("fails on a warning only if it is strict", func(ctx context.Context) {
			Expect(verdict(ctx, suite.Gate{}, "normalization.spelling").Verdict).To(Equal(suite.Passed))
			Expect(verdict(ctx, suite.Gate{Strict: true}, "normalization.spelling").Verdict).To(Equal(suite.Failed))
		})

		It("is undecided if a check that must run is skipped, or if all are", func(ctx context.Context) {
			Expect(verdict(ctx, suite.Gate{MustRun: []string{"scope.tenants"}}, "key.distinct", "scope.tenants").Verdict).
				To(Equal(suite.Undecided))
			Expect(verdict(ctx, suite.Gate{}, "scope.tenants").Verdict).To(Equal(suite.Undecided))
		})
	})

	It("observes a contract, and leaves out what is unsafe", func(ctx context.Context) {
		observation, err := suite.Probe(ctx, target.config())
		Expect(err).NotTo(HaveOccurred())
		Expect(observation.Contract).
			To(And(HaveField("Conflict.Status", ConsistOf(422)), HaveField("Key.Missing", spec.MissingRejected)))

		target.blind = true
		observation, err = suite.Probe(ctx, target.config())
		Expect(err).NotTo(HaveOccurred())
		Expect(observation).To(And(HaveField("Contract.Conflict", BeZero()),
			HaveField("Unsafe", ConsistOf(HavePrefix("conflict.refused")))))
	})
})
