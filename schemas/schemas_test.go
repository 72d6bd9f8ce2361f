// The files in this folder, and the tables of docs/configuration.md, come from the code.
// To write them again: go test ./schemas -update
package schemas_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	validator "github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"
)

var update = flag.Bool("update", false, "write the generated files again")

func TestSchemas(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Schemas")
}

func read(name string) string {
	GinkgoHelper()
	text, err := os.ReadFile(name)
	Expect(err).NotTo(HaveOccurred())
	return string(text)
}

func expectCurrent(name, generated string) {
	GinkgoHelper()
	if *update {
		Expect(os.WriteFile(name, []byte(generated), 0o666)).To(Succeed())
	}
	Expect(read(name)).To(Equal(generated), "%s is out of date: go test ./schemas -update", name)
}

// validate holds YAML or JSON against a schema as it is published.
func validate(schemaFile, text string) error {
	GinkgoHelper()
	compiled, err := validator.NewCompiler().Compile(schemaFile)
	Expect(err).NotTo(HaveOccurred())
	var value any
	Expect(yaml.Unmarshal([]byte(text), &value)).To(Succeed())
	encoded, err := json.Marshal(value)
	Expect(err).NotTo(HaveOccurred())
	instance, err := validator.UnmarshalJSON(bytes.NewReader(encoded))
	Expect(err).NotTo(HaveOccurred())
	return compiled.Validate(instance)
}

var _ = Describe("The published schemas", Ordered, ContinueOnFailure, func() {
	DescribeTable("are current", func(name string, generate func() *schema) {
		text, err := asJSON(generate())
		Expect(err).NotTo(HaveOccurred())
		expectCurrent(name, text)
	},
		Entry("config", "config.schema.json", configSchema),
		Entry("report", "report.schema.json", reportSchema),
	)

	It("agree with the reference of settings", func() {
		const page, marker = "../docs/configuration.md", "<!-- What follows is generated: go test ./schemas -update -->\n"
		prose, _, found := strings.Cut(read(page), marker)
		Expect(found).To(BeTrue())
		expectCurrent(page, prose+marker+settingsReference())
	})

	It("accept the files of version 1", func() {
		Expect(validate("config.schema.json", read("../internal/cli/config/testdata/v1/idemspec.yaml"))).To(Succeed())
		Expect(validate("report.schema.json", read("../internal/cli/report/testdata/report-v1.json"))).To(Succeed())
	})

	DescribeTable("refuse", func(schemaFile, text, place string) {
		Expect(validate(schemaFile, text)).To(MatchError(ContainSubstring(place)))
	},
		Entry("an unknown setting", "config.schema.json", "countre: /usage", "countre"),
		Entry("a setting of the run in an operation", "config.schema.json", "operations: [{rate: 1}]", "rate"),
		Entry("an unknown choice in a contract", "config.schema.json", "contract: {scope: world}", "/contract/scope"),
		Entry("an unknown verdict", "report.schema.json", "verdict: fine", "/verdict"),
	)
})
