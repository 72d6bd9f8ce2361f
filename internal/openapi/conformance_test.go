package openapi_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/internal/media"
	"github.com/idemspec/idemspec/spec"
)

type testGroup struct {
	Description string
	Schema      json.RawMessage
	Tests       []struct {
		Description string
		Data        json.RawMessage
		Valid       bool
	}
}

// isLocal reports whether a group needs neither the test suite's server nor the meta-schema.
func (g testGroup) isLocal(file string) bool {
	usesServer := file == "refRemote.json" ||
		file == "dynamicRef.json" && strings.Contains(string(g.Schema), "localhost:1234")
	return !usesServer && !strings.Contains(string(g.Schema), `"$ref": "https://json-schema.org`)
}

var _ = It("The mock answers 99% of JSON Schema's own local test cases rightly", func() {
	folder := os.Getenv("JSON_SCHEMA_TESTS")
	if folder == "" {
		Skip("set JSON_SCHEMA_TESTS to the folder draft2020-12 of JSON Schema's test suite")
	}
	files, err := filepath.Glob(filepath.Join(folder, "*.json"))
	Expect(err).NotTo(HaveOccurred())
	scratch, right, all := GinkgoT().TempDir(), 0, 0
	for _, file := range files {
		var groups []testGroup
		text, err := os.ReadFile(file)
		Expect(err).NotTo(HaveOccurred())
		Expect(json.Unmarshal(text, &groups)).To(Succeed())
		for _, group := range groups {
			if !group.isLocal(filepath.Base(file)) {
				continue
			}
			Expect(os.WriteFile(filepath.Join(scratch, "schema.json"), group.Schema, 0o600)).To(Succeed())
			document, err := spec.ParseDocument(filepath.Join(scratch, "api.yaml"),
				[]byte(withSchema("{$ref: schema.json}")), spec.LoadOptions{})
			Expect(err).NotTo(HaveOccurred())
			server := mockOf(document)
			for _, test := range group.Tests {
				status := sent{target: "/a", contentType: media.JSON, body: string(test.Data)}.to(server).Code
				if all++; test.Valid && status < 300 || !test.Valid && status == 400 {
					right++
				} else {
					GinkgoWriter.Printf("%s: %s: %s: %d\n", filepath.Base(file), group.Description, test.Description, status)
				}
			}
		}
	}
	GinkgoWriter.Printf("%d of %d\n", right, all)
	Expect(float64(right) / float64(all)).To(BeNumerically(">=", 0.99))
})
