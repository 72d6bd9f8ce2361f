package suite_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite"
)

// BenchmarkPlan times the planning for inputs that are large in different ways.
func BenchmarkPlan(b *testing.B) {
	var choices, lines []string
	for i := range 200_000 {
		choices = append(choices, fmt.Sprintf(`"v%d"`, i))
	}
	for i := range 10_000 {
		lines = append(lines, fmt.Sprintf(`{"sku":"A%d","qty":%d,"note":"some words","gift":true}`, i, i+2))
	}
	g, file := NewWithT(b), filepath.Join(b.TempDir(), "api.json")
	text := `{"openapi":"3.0.3","info":{"title":"t","version":"1"},"paths":{"/o":{"post":{"operationId":"order",
		"responses":{"201":{"description":"ok"}},"requestBody":{"content":{"application/json":{"schema":{
		"required":["sku"],"properties":{"sku":{"type":"string","enum":[` + strings.Join(choices, ",") + `]}}}}}}}}}}`
	g.Expect(os.WriteFile(file, []byte(text), 0o600)).To(Succeed())
	document, err := spec.LoadDocument(file, spec.LoadOptions{})
	g.Expect(err).NotTo(HaveOccurred())

	for name, target := range map[string]suite.Target{
		"an enum of 200,000 values": {Operation: document.Operations[0]},
		"40,000 fields":             {Body: []byte(`{"lines":[` + strings.Join(lines, ",") + `]}`)},
		"a field of 40 MB": {
			Body: []byte(`{"qty":2,"note":"Hi there","file":"` + strings.Repeat("QUJD", 10<<20) + `"}`),
		},
	} {
		target.URL = "http://127.0.0.1:1/orders"
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				NewWithT(b).Expect(suite.NewPlan(suite.Config{Targets: []suite.Target{target}})).NotTo(BeNil())
			}
		})
	}
}
