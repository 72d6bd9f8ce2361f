package main

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
)

func TestCorpus(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "corpus")
}

var _ = It("tabulates a folder, with the cause of whatever did not pass", func(ctx context.Context) {
	binary, err := gexec.Build("github.com/idemspec/idemspec/cmd/idemspec")
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(gexec.CleanupBuildArtifacts)
	folder := GinkgoT().TempDir()
	for name, text := range map[string]string{
		"README.md": "no document",
		"a.yaml": `
openapi: 3.0.0
security: [{key: []}]
components: {securitySchemes: {key: {type: apiKey, in: query, name: key}}}
paths:
  /shops: {post: {}}
  /shops/{shop}/orders: {post: {requestBody: {content: {application/json: {example: {qty: 2}}}}}}
  /never: {post: {requestBody: {content: {application/json: {schema: {type: string, minLength: 2, maxLength: 1}}}}}}`,
		"b.json": `{"name": "app"}`,
	} {
		Expect(os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644)).To(Succeed())
	}
	files, err := documentsIn([]string{folder})
	Expect(err).NotTo(HaveOccurred())
	Expect(files).To(HaveLen(2))

	o := options{idemspec: binary, profile: "core", quick: true}
	rows := []row{survey(ctx, files[0], o), survey(ctx, files[1], o)}
	Expect([]bool{rows[0].isBroken(), rows[1].isBroken()}).To(Equal([]bool{false, true}))
	var table strings.Builder
	printTable(&table, rows)
	Expect(table.String()).To(And(
		MatchRegexp(`a.yaml +\S+s +0 +3 +3 +2 +2 +2( +0){5} +2 +0\n`), MatchRegexp(`b.json +none`),
		ContainSubstring("66.7%"), ContainSubstring("2 of 3 got a verdict from --all"),
		MatchRegexp(`a.yaml: no valid body could be made.*\n  POST /never`), ContainSubstring("this is no OpenAPI document")))
})
