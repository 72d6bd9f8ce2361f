package faults_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/internal/faults"
	"github.com/idemspec/idemspec/spec"
)

// What each fault does is tested where the suite meets it, in test/verdict.
func TestFaults(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Faults")
}

var _ = Describe("The faults", func() {
	It("each have a name of their own, their texts and a real check", func() {
		for _, fault := range faults.All() {
			Expect(faults.Find(fault.Name)).To(HaveField("Symptom", fault.Symptom))
			Expect([]string{fault.Symptom, fault.Cause, fault.Cure}).To(HaveEach(HaveSuffix(".")), fault.Name)
			Expect(spec.FindRequirement(fault.Check)).NotTo(BeNil())
		}
	})

	It("are found in any letter case", func() {
		Expect(faults.Find("Ignores-Key")).To(HaveField("Name", "ignores-key"))
	})

	It("name the nearest to an unknown one", func() {
		Expect(faults.Find("ignore_key")).Error().
			To(MatchError(`there is no fault "ignore_key"; did you mean "ignores-key"?`))
	})
})
