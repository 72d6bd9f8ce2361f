//go:build unix

// These tests run the sh blocks of the README and the docs, and follow their links.
package docs_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
)

const root = "../.."

var binary string

func TestDocs(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(2 * time.Minute) // for a busy machine
	RunSpecs(t, "Docs")
}

var _ = BeforeSuite(func() {
	var err error
	binary, err = gexec.Build("github.com/idemspec/idemspec/cmd/idemspec")
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(gexec.CleanupBuildArtifacts)
})

func read(name string) string {
	GinkgoHelper()
	text, err := os.ReadFile(name)
	Expect(err).NotTo(HaveOccurred())
	return string(text)
}

func pages() (names []string) {
	for _, pattern := range []string{"README.md", "docs/*.md", "examples/*/README.md"} {
		found, _ := filepath.Glob(filepath.Join(root, pattern)) // fails only on a bad pattern
		names = append(names, found...)
	}
	return names
}

var (
	quoted     = regexp.MustCompile(`'[^']*'|"[^"]*"|(?m)#.*$`)
	invocation = regexp.MustCompile(`(?m)(?:^|[ /])idemspec +([a-z]+)\b([^|&;\n]*)`)
	longFlag   = regexp.MustCompile(` (--[a-z][\w-]*)`)
	makeTarget = regexp.MustCompile(`(?m)^make +([a-z][\w-]*)`)
)

// expectKnownWords holds a block that cannot be run against the help and the Makefile.
func expectKnownWords(text, place string) {
	GinkgoHelper()
	text = quoted.ReplaceAllString(joinLines(text), "")
	for _, call := range invocation.FindAllStringSubmatch(text, -1) {
		help, err := exec.Command(binary, call[1], "--help").CombinedOutput()
		Expect(err).NotTo(HaveOccurred(), "%s: %s", place, help)
		ours, _, _ := strings.Cut(call[2], " -- ")
		for _, flag := range longFlag.FindAllStringSubmatch(ours, -1) {
			Expect(string(help)).To(MatchRegexp(" "+flag[1]+`[\s\[]`), place)
		}
	}
	for _, target := range makeTarget.FindAllStringSubmatch(text, -1) {
		Expect(read(filepath.Join(root, "Makefile"))).To(ContainSubstring("\n"+target[1]+":"), place)
	}
}

var _ = Describe("The page", func() {
	for _, name := range pages() {
		title := strings.TrimPrefix(name, root+"/")

		It(title+" has commands that work", func() {
			for _, program := range []string{"bash", "curl"} {
				if _, err := exec.LookPath(program); err != nil {
					Skip("the pages' commands need " + program)
				}
			}
			r := newReader()
			for _, b := range blocksOf(read(name)) {
				place := fmt.Sprintf("%s:%d", title, b.line)
				switch {
				case b.file != "":
					r.save(b.file, r.localize.Replace(b.text))
				case b.skip:
					expectKnownWords(b.text, place)
				case b.language == "sh":
					By(place)
					Expect(r.follow(b.text)).To(Equal(b.exit), "the exit code of the block at %s", place)
				}
			}
		})

		It(title+" has links that lead somewhere", func() {
			for _, target := range linksOf(read(name)) {
				path, anchor, _ := strings.Cut(target, "#")
				file := name
				if path != "" {
					file = filepath.Join(filepath.Dir(name), path)
				}
				Expect(file).To(BeAnExistingFile())
				if anchor != "" && strings.HasSuffix(file, ".md") {
					Expect(anchorsOf(read(file))).To(ContainElement(anchor), target)
				}
			}
		})
	}
})
