package verdict_test

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/internal/faults"
	"github.com/idemspec/idemspec/internal/selftest"
	"github.com/idemspec/idemspec/mockserver"
	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite"
)

var (
	rateLimited = setting{
		needs:  "a rate limit",
		mock:   func(config *mockserver.Config) { config.Plan.Rate, config.Plan.Burst = 1, 8 },
		target: func(target *suite.Target) { target.Counter = "" },
		only:   []string{"replay.executes-once", "replay.rate-limited", "failure.rate-limit-takes-no-key"},
	}
	core      = setting{needs: "`--profile core`", contract: "profile: core"}
	instances = setting{needs: "a shared store, with `--replica` and `--restart-cmd`", instances: true}

	// settings are for the faults that do not show without one.
	settings = map[string]setting{
		"replay-unlimited":     rateLimited,
		"rate-limit-burns-key": rateLimited,
		"per-instance-store":   instances,
		"lost-on-restart":      instances,
		"status-lost":          core,
		"answer-rebuilt":       core,
		"error-pinned":         {needs: "`--profile paypal`", contract: "profile: paypal"},
		"ignored-compared": {needs: "a contract with `compare.ignore`",
			contract: "{profile: ietf, compare: {ignore: [note]}}"},
		"key-deleted-with-result": {needs: "`--cleanup`", target: func(target *suite.Target) {
			target.Cleanup = "DELETE /orders/{id}"
		}},
		"token-scoped": {needs: "`--token-cmd`", contract: "profile: core", target: func(target *suite.Target) {
			var issued atomic.Int32
			target.Token = func(context.Context) (string, error) { return fmt.Sprint("test-alice-", min(issued.Add(1), 2)), nil }
		}},
		"query-ignored": {needs: "a sample with a query", target: func(target *suite.Target) {
			target.Params = map[string]string{"priority": "high"}
		}},
		"boundary-hashed": {needs: "a multipart sample", target: func(target *suite.Target) {
			target.Header.Set("Content-Type", partsType)
			target.Body = []byte("--cut\r\nContent-Disposition: form-data; name=\"item\"\r\n\r\nbook\r\n" +
				"--cut\r\nContent-Disposition: form-data; name=\"qty\"\r\n\r\n1\r\n--cut--\r\n")
			target.FailingBody, target.SlowBody, target.Vary = nil, nil, nil
		}},
	}
)

// farReaching faults turn many checks red, so they meet the whole suite also without -whole.
var farReaching = []string{"ignores-key", "no-fingerprint", "raw-bytes", "rejection-burns-key", "evicted"}

func checkFault(fault faults.Fault, config suite.Config) run {
	return func(ctx context.Context) (*suite.Report, error) {
		return settings[fault.Name].check(ctx, fault.API, config, func(mock *mockserver.Config) { mock.Seams = fault.Seed })
	}
}

// unsteady faults have other consequences in each run, or stop it early.
var unsteady = []string{"conflict-deletes", "ignores-key", "check-then-act", "per-process-store"}

// checkWithBaseline checks a fault twice, and tells the second run what the first found.
func checkWithBaseline(fault faults.Fault) run {
	return func(ctx context.Context) (*suite.Report, error) {
		config := suite.Config{MaxWait: maxWait, Gate: suite.Gate{Strict: true}}
		first, err := checkFault(fault, config)(ctx)
		if err != nil {
			return nil, err
		}
		for _, id := range roots(first) {
			config.Gate.Known = append(config.Gate.Known, suite.Known{ID: id})
		}
		return checkFault(fault, config)(ctx)
	}
}

func checkReference(setting setting, api string) run {
	return func(ctx context.Context) (*suite.Report, error) {
		return setting.check(ctx, api, suite.Config{MaxWait: maxWait}, nil)
	}
}

func resultOf(report *suite.Report, id string) suite.Result {
	GinkgoHelper()
	at := slices.IndexFunc(report.Results, func(result suite.Result) bool { return result.ID == id })
	Expect(at).NotTo(Equal(-1), "the report has no result for %s", id)
	return report.Results[at]
}

var _ = Describe("The matrix", func() {
	reports := map[string]func() *suite.Report{}
	for _, fault := range faults.All() {
		config := suite.Config{MaxWait: maxWait}
		if !*whole && !slices.Contains(farReaching, fault.Name) {
			config.Only = []string{fault.Check}
		}
		await := waveFor(fault.Check).add(checkFault(fault, config))
		reports[fault.Name] = await

		It(fault.Name+" is caught by "+fault.Check+", and reads as one finding", func() {
			report := await()
			Expect(resultOf(report, fault.Check).Status).To(BeElementOf(suite.Fail, suite.Warn))
			Expect(roots(report)).To(HaveLen(1))
			if resultOf(report, fault.Check).Status == suite.Fail {
				Expect(report.Verdict).To(Equal(suite.Failed))
			}
		})
	}

	for _, fault := range faults.All() {
		if !*whole && !slices.Contains(unsteady, fault.Name) {
			continue
		}
		wave := waveFor(fault.Check)
		if fault.Name == "per-process-store" {
			wave = patient
		}
		await := wave.add(checkWithBaseline(fault))

		It(fault.Name+" passes under the baseline that it wrote", func() {
			Expect(await()).To(And(HaveField("Verdict", suite.Passed), HaveField("NowPassing", BeEmpty())))
		})
	}

	It("has a fault for each check", func() {
		unmet := map[string]bool{}
		for _, requirement := range spec.Requirements() {
			unmet[requirement.ID] = true
		}
		for _, fault := range faults.All() {
			delete(unmet, fault.Check)
		}
		for _, faulty := range faultyMerchants { // the mock calls no provider
			delete(unmet, faulty.check)
		}
		Expect(slices.Sorted(maps.Keys(unmet))).To(BeEmpty())
	})

	It("is what docs/faults.md says", func() {
		page := faultsPage(func(fault faults.Fault) suite.Status {
			return resultOf(reports[fault.Name](), fault.Check).Status
		})
		if *update {
			Expect(os.WriteFile(faultsFile, []byte(page), 0o644)).To(Succeed())
		}
		Expect(os.ReadFile(faultsFile)).To(BeEquivalentTo(page), "run go test ./test/verdict -update")
	})
})

var _ = Describe("The mock without a fault", func() {
	passes := func(how string, run run) {
		await := crowd.add(run)

		It("passes "+how, func() {
			report := await()
			Expect(roots(report)).To(BeEmpty())
			Expect(ids(report, suite.Inconclusive)).To(BeEmpty())
			Expect(report.Verdict).To(Equal(suite.Passed))
		})
	}

	for _, api := range append(selftest.APIs(), selftest.Captures) {
		passes("as "+api, checkReference(setting{}, api))
	}
	for _, profile := range spec.Profiles() {
		passes("under the profile "+profile, checkReference(setting{contract: "profile: " + profile}, selftest.Orders))
	}
	for _, fault := range faults.All() {
		if setting, has := settings[fault.Name]; has && *whole {
			passes("in the setting of "+fault.Name, checkReference(setting, fault.API))
		}
	}
})
