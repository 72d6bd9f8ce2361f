package runner

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/suite/internal/checks"
	"github.com/idemspec/idemspec/suite/internal/history"
	"github.com/idemspec/idemspec/suite/report"
)

func TestRunner(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "The runner")
}

func judged(id string, status report.Status, symptoms history.Symptom) *judgement {
	return &judgement{Result: report.Result{ID: id, Status: status}, check: withID(checks.All(), id), symptoms: symptoms}
}

var _ = DescribeTable("A failure", func(follows bool, cause, other *judgement) {
	attribute([]*judgement{cause, other})
	Expect(cause.CausedBy).To(BeEmpty())
	Expect(other.CausedBy).To(Equal(map[bool]string{true: cause.ID}[follows]))
},
	Entry("follows from a race if it executed again", true,
		judged("concurrency.executes-once", report.Fail, history.RanInParallel),
		judged("recovery.replica", report.Fail, history.RanInParallel)),
	Entry("does not if it broke down", false,
		judged("concurrency.executes-once", report.Fail, history.RanInParallel),
		judged("recovery.replica", report.Fail, history.BrokeDown)),
	Entry("follows from a late save", true,
		judged("concurrency.first-byte", report.Fail, history.ForgotKey),
		judged("scope.account", report.Fail, history.ForgotKey)),
	Entry("does not from a second execution behind a 202", false,
		judged("concurrency.first-byte", report.Fail, history.RanInParallel),
		judged("scope.account", report.Fail, history.ForgotKey)),
	Entry("never follows from a warning", false,
		judged("replay.body", report.Warn, history.WrongDetail), judged("replay.large", report.Fail, history.WrongDetail)),
)

var _ = It("leaves a check undecided if it stood back for one that passed", func() {
	blocked := judged("conflict.each-field", report.Skip, 0)
	blocked.CausedBy = "conflict.refused"
	attribute([]*judgement{judged("conflict.refused", report.Pass, 0), blocked})
	Expect(blocked.Result).To(And(HaveField("Status", report.Inconclusive), HaveField("CausedBy", "")))
})

var _ = DescribeTable("A check without a decision", func(cause string, isUnclear bool, status report.Status) {
	open := judged("replay.no-hidden-effect", report.Inconclusive, 0)
	open.isUnclear = isUnclear
	attribute([]*judgement{judged(cause, report.Fail, history.ForgotKey), open})
	Expect(open.Status).To(Equal(status))
},
	Entry("follows from a fault that would explain whatever it found", "recovery.any-connection", true, report.Skip),
	Entry("does not from one that explains less", "concurrency.first-byte", true, report.Inconclusive),
	Entry("does not if it got no answers", "recovery.any-connection", false, report.Inconclusive),
)
