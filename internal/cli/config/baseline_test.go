package config_test

import (
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/internal/cli/config"
	"github.com/idemspec/idemspec/suite"
)

var _ = Describe("A baseline", func() {
	result := func(id string, status suite.Status, subjects ...string) suite.Result {
		r := suite.Result{ID: id, Operation: "orders", Status: status}
		for _, subject := range subjects {
			r.Findings = append(r.Findings, suite.Finding{Subject: subject})
		}
		return r
	}
	updated := func(name config.Path, strict bool, results ...suite.Result) (string, []suite.Known) {
		GinkgoHelper()
		baseline, err := config.OpenBaseline(name)
		Expect(err).NotTo(HaveOccurred())
		var text strings.Builder
		report := &suite.Report{StartedAt: time.Date(2027, time.March, 4, 0, 0, 0, 0, time.UTC), Results: results}
		Expect(baseline.WriteUpdated(&text, load(endpoint, "--strict="+strconv.FormatBool(strict)), report)).To(Succeed())
		copied := GinkgoT().TempDir() + "/known.yaml"
		write(copied, text.String())
		baseline, err = config.ReadBaseline(config.Path(copied))
		Expect(err).NotTo(HaveOccurred())
		return text.String(), baseline.Known()
	}
	const fixture, newReason = "testdata/v1/known.yaml", "Not looked into yet; first seen on 2027-03-04."

	It("starts with the failures of a run, and with its warnings if those gate", func() {
		results := []suite.Result{result("key.whole", suite.Fail, ""), result("key.case", suite.Warn, ""),
			result("key.odd", suite.Inconclusive)}
		text, known := updated("absent.yaml", false, results...)
		Expect(text).To(HavePrefix("# Known failures."))
		Expect(known).To(Equal([]suite.Known{{ID: "key.whole", Operation: "orders", Reason: newReason}}))
		_, known = updated("absent.yaml", true, results...)
		Expect(known).To(HaveLen(2))
	})

	It("keeps reasons, comments and undecided entries, and adds only what is new", func() {
		text, known := updated(fixture, false, result("scope.tenants", suite.Skip),
			result("conflict.each-field", suite.Fail, "qty", "item"))
		Expect(text).To(And(HavePrefix("# Version 1"), ContainSubstring("# Waits for the new gateway.")))
		Expect(known).To(HaveExactElements(HaveField("Reason", "keys are global"), HaveField("Subjects", []string{"qty"}),
			suite.Known{ID: "conflict.each-field", Operation: "orders", Subjects: []string{"item"}, Reason: newReason}))
	})

	It("drops what passes", func() {
		_, known := updated(fixture, false, result("scope.tenants", suite.Pass), result("conflict.each-field", suite.Pass))
		Expect(known).To(BeEmpty())
	})

	It("needs a reason for each entry", func() {
		inScratchFolder()
		write("known.yaml", "known:\n  - id: key.whole\n")
		Expect(failure(endpoint, "--baseline", "known.yaml")).To(ContainSubstring("known.yaml:2:5: known.0: an entry needs"))
		Expect(failure(endpoint, "--baseline", "absent.yaml")).To(ContainSubstring("absent.yaml"))
	})
})
