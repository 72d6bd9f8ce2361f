package report_test

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/net/html"

	"github.com/idemspec/idemspec/internal/cli/report"
	"github.com/idemspec/idemspec/suite"
)

func TestReport(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Report")
}

const fixtureFile = "testdata/report-v1.json"

func fixture() *suite.Report {
	GinkgoHelper()
	file, err := os.Open(fixtureFile)
	Expect(err).NotTo(HaveOccurred())
	defer file.Close()
	decoder := json.NewDecoder(file)
	decoder.DisallowUnknownFields()
	var found suite.Report
	Expect(decoder.Decode(&found)).To(Succeed())
	return &found
}

func render(format func(io.Writer, *suite.Report) error, found *suite.Report) string {
	GinkgoHelper()
	var out bytes.Buffer
	Expect(format(&out, found)).To(Succeed())
	return out.String()
}

func terminal(out io.Writer, found *suite.Report) error {
	report.NewTerminal(out).Report(found, false)
	return nil
}

var _ = Describe("A report of version 1", func() {
	It("is read and written whole", func() {
		Expect(os.ReadFile(fixtureFile)).To(MatchJSON(render(report.JSON, fixture())))
	})

	It("gives a reason once for the leftovers that share it", func() {
		found := fixture()
		found.Targets[0].Remaining = []string{"a: got 500", "b: got 500", "c: got 403"}
		Expect(render(terminal, found)).To(MatchRegexp(`remaining +a, b: got 500, c: got 403\n`))
	})

	It("shows a terminal each root cause once, the gravest first, and ends with the verdict", func() {
		text := render(terminal, fixture())
		Expect(text).To(MatchRegexp(`(?s)FAIL concurrency.executes-once.*` +
			`and so +concurrency.whole-execution: 3 executions\n +1 more check could not decide\n.*WARN key.case`))
		Expect(text).NotTo(ContainSubstring("FAIL concurrency.whole-execution"))
		Expect(text).To(MatchRegexp(`replay.no-hidden-effect, conflict.no-effect\n +needs --counter\n`))
		Expect(text).To(And(MatchRegexp(`witness +the body's /id`), MatchRegexp(`remaining +ord_42`),
			MatchRegexp(`untested +conflict, expiry`)))
		Expect(text).To(ContainSubstring("key.whole now passes"))
		Expect(text).To(ContainSubstring("\nFAIL  2 failed, 1 inconclusive, 1 warned, 1 known, 1 passed, 3 not tested\n"))
		Expect(text).To(HaveSuffix("12 executions, 40 requests, 1.5 s, seed 7\n"))
	})

	It("never folds a failure that gates beneath one that is known", func() {
		found := fixture()
		for i, result := range found.Results {
			if result.ID == "concurrency.whole-execution" {
				found.Results[i].CausedBy = "scope.tenants"
			}
		}
		Expect(render(terminal, found)).To(ContainSubstring("FAIL concurrency.whole-execution"))
	})

	It("draws a race to scale, with the second execution set apart", func() {
		page := render(report.HTML, fixture())
		Expect(page).To(ContainSubstring("3 requests with 1 key, sent within 10 ms: 2 executions seen"))
		Expect(page).To(MatchRegexp(`lane first.*left: 0%; width: 80%.*\n` +
			`.*lane extra.*left: 0.4%; width: 99.6%.*\n.*lane none.*left: 20%; width: 4%`))
	})
})

var _ = Describe("JUnit", func() {
	type totals struct {
		Tests    int `xml:"tests,attr"`
		Failures int `xml:"failures,attr"`
		Errors   int `xml:"errors,attr"`
	}
	totalsOf := func(found *suite.Report) (t totals) {
		GinkgoHelper()
		text := render(report.JUnit, found)
		Expect(xml.Unmarshal([]byte(text), &t)).To(Succeed())
		Expect(t).To(Equal(totals{strings.Count(text, "<testcase"), strings.Count(text, "<failure"),
			strings.Count(text, "<error")}))
		return t
	}

	It("is red for the results that gate, and no others", func() {
		Expect(totalsOf(fixture())).To(Equal(totals{Tests: 9, Failures: 2, Errors: 1}))
	})

	DescribeTable("is red exactly when the verdict is no pass", func(verdict suite.Verdict, errors int) {
		found := fixture()
		found.Verdict = verdict
		for i := range found.Results {
			found.Results[i].Gates = false
		}
		Expect(totalsOf(found)).To(And(HaveField("Failures", 0), HaveField("Errors", errors)))
	},
		Entry("pass", suite.Passed, 0), Entry("undecided", suite.Undecided, 1), Entry("interrupted", suite.Interrupted, 1),
	)
})

var _ = Describe("Text from a target", func() {
	const hostile = "\"><img src=x onerror=alert(1)>\n```\n# heading [link](https://example.com) @someone"
	poisoned := func() *suite.Report {
		found := fixture()
		found.Reasons, found.Targets[0].Witness, found.Targets[0].URL = []string{hostile}, hostile, hostile
		for i, result := range found.Results {
			found.Results[i].Findings = []suite.Finding{{Subject: hostile, Expected: hostile, Got: hostile}}
			for j := range result.Exchanges {
				result.Exchanges[j].Identity, result.Exchanges[j].ResponseBody = hostile, hostile
			}
		}
		return found
	}

	It("stays text in the page, which loads nothing", func() {
		document, err := html.Parse(strings.NewReader(render(report.HTML, poisoned())))
		Expect(err).NotTo(HaveOccurred())
		for node := range document.Descendants() {
			if node.Type == html.ElementNode {
				Expect(node.Data).NotTo(BeElementOf("img", "script", "link", "iframe"))
				Expect(node.Attr).NotTo(ContainElement(
					And(HaveField("Key", BeElementOf("href", "src")), HaveField("Val", Not(HavePrefix("#"))))))
			}
		}
	})

	It("stays within code in Markdown", func() {
		prose := regexp.MustCompile("(?s)````text\n.*?\n````\n|```` .*? ````|`[^`\n]+`").
			ReplaceAllString(render(report.Markdown, poisoned()), "")
		Expect(prose).To(ContainSubstring("concurrency.executes-once"))
		Expect(prose).NotTo(MatchRegexp("<img|\\[link|@someone|# heading|`"))
	})
})
