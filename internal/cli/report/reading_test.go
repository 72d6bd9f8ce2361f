package report_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"regexp"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/internal/cli/report"
	"github.com/idemspec/idemspec/suite"
)

var forPeople = map[string]func(io.Writer, *suite.Report) error{
	"the terminal": terminal, "the page": report.HTML, "the job summary": report.Markdown,
}

// prose is what a reader sees of any format.
func prose(format func(io.Writer, *suite.Report) error, found *suite.Report) string {
	GinkgoHelper()
	text := regexp.MustCompile("(?s)<style>.*</style>|<[^>]+>|[`*]").ReplaceAllString(render(format, found), "")
	return strings.Join(strings.Fields(text), " ")
}

func resultOn(operation, id string, status suite.Status) suite.Result {
	area, _, _ := strings.Cut(id, ".")
	return suite.Result{ID: id, Area: area, Operation: operation, Status: status}
}

func skipOf(id, message string, needs ...string) suite.Result {
	result := resultOn("pay", id, suite.Skip)
	result.Message, result.Needs = message, needs
	return result
}

func passWithGaps() *suite.Report {
	noCookie := skipOf("replay.cookies", "the answer sets no cookie")
	noCookie.Inapplicable = true
	return &suite.Report{
		Verdict: suite.Passed,
		Targets: []suite.TargetReport{{Name: "pay", UntestedMain: []string{"expiry.kept"}}},
		Results: []suite.Result{
			resultOn("pay", "replay.executes-once", suite.Pass), resultOn("pay", "expiry.not-evicted", suite.Pass), noCookie,
			skipOf("expiry.kept", "needs --ttl; needs --clock", "--ttl", "--clock"),
			skipOf("recovery.cut-work", "the target is too fast; needs --slow-data", "--slow-data"),
			skipOf("replay.marker", "not in this contract (replay.marker)", "--profile"),
		},
	}
}

// manyOperations has 200 that pass, 2 with a known failure, then 3 with a new one, and 1 that was not checked.
func manyOperations() *suite.Report {
	found := &suite.Report{Verdict: suite.Failed}
	for i := range 205 {
		name := fmt.Sprint("op", i)
		result := resultOn(name, "replay.body", suite.Pass)
		if i >= 200 {
			result.Status, result.Findings = suite.Fail, []suite.Finding{{Expected: "the same", Got: "another body"}}
			if result.Gates = i >= 202; !result.Gates {
				result.Known = "a ticket is open"
			}
		}
		found.Targets, found.Results = append(found.Targets, suite.TargetReport{Name: name}), append(found.Results, result)
	}
	found.Targets = append(found.Targets, suite.TargetReport{Name: "a|b", Notes: []string{"not checked: it needs an id"}})
	return found
}

var _ = Describe("A reader", func() {
	for name, format := range forPeople {
		Describe("of "+name, func() {
			It("sees what was proven, what does not apply, and how to test the rest", func() {
				Expect(prose(format, passWithGaps())).To(And(
					ContainSubstring("2 passed"), ContainSubstring("2 not tested"), ContainSubstring("1 not promised"),
					ContainSubstring("1 not applicable"), ContainSubstring("--profile"),
					MatchRegexp(`--ttl,? ?and --clock\W+expiry.kept`),
					MatchRegexp(`--slow-data\W+recovery.cut-work\W*the target is too fast`),
				))
			})

			It("sees no tick on an area whose main check was not tried", func() {
				Expect(prose(format, passWithGaps())).To(And(
					MatchRegexp(`(✓|✅)\W*replay`), MatchRegexp(`(◐|🌓)\W*expiry`),
					ContainSubstring("tested without their main check: expiry"),
				))
			})

			It("is told that a run was quick", func() {
				found := passWithGaps()
				Expect(prose(format, found)).NotTo(ContainSubstring("quick"))
				found.Quick = true
				Expect(prose(format, found)).To(ContainSubstring("a quick run"))
			})

			It("is told when a warning fails the run only because of --strict", func() {
				found := fixture()
				Expect(prose(format, found)).NotTo(ContainSubstring("--strict"))
				found.Results[1].Gates = true
				Expect(prose(format, found)).To(ContainSubstring("only because of --strict"))
			})

			It("meets the new failure of many operations once, and before the known one", func() {
				text := prose(format, manyOperations())
				Expect(text).To(MatchRegexp(`(?i)op202.*another body.*also on op203, op204.*a ticket is open`))
				Expect(text).To(MatchRegexp(`3 failed,? 1 not checked,? 2 known,? 200 passed`))
				Expect(text).To(ContainSubstring("it needs an id"))
			})
		})
	}

	It("needs one screen of the terminal for many operations", func() {
		Expect(strings.Count(render(terminal, manyOperations()), "\n")).To(BeNumerically("<", 30))
	})

	It("finds the cells of a job summary whole", func() {
		Expect(render(report.Markdown, manyOperations())).To(ContainSubstring("| `a\\|b` |"))
	})

	It("can tell the kinds of skip apart in JUnit", func() {
		Expect(render(report.JUnit, passWithGaps())).To(And(
			ContainSubstring(`"not tested: needs --ttl`), ContainSubstring(`"not applicable: the answer sets no cookie`),
			ContainSubstring(`"not promised: `),
		))
	})
})

var _ = Describe("The page", func() {
	DescribeTable("has a place for each of its links", func(found func() *suite.Report, links int) {
		page := render(report.HTML, found())
		anchors := regexp.MustCompile(`href="#([^"]+)"`).FindAllStringSubmatch(page, -1)
		Expect(len(anchors)).To(BeNumerically(">=", links))
		ids := map[string]int{}
		for _, id := range regexp.MustCompile(` id="([^"]+)"`).FindAllStringSubmatch(page, -1) {
			ids[id[1]]++
		}
		for _, anchor := range anchors {
			Expect(ids[anchor[1]]).To(Equal(1), anchor[1])
		}
	}, Entry("with one operation", fixture, 10), Entry("with many", manyOperations, 206))

	It("draws the client, the service and the provider, with the second charge set apart", func() {
		found, result := passWithGaps(), resultOn("pay", "downstream.lost-answer", suite.Fail)
		result.Exchanges = []suite.Exchange{
			{Number: 1, Key: "k", SentMS: 10, DoneMS: 20, Status: 502},
			{Number: 2, Key: "k", SentMS: 30, DoneMS: 40, Status: 201},
		}
		result.Calls = []suite.Call{
			{Downstream: "bank", Path: "/charges", SentMS: 15, Effect: true, Broken: "drop-response"},
			{Downstream: "bank", Path: "/charges", SentMS: 35, Effect: true},
		}
		found.Results = append(found.Results, result)
		Expect(prose(report.HTML, found)).To(MatchRegexp(
			`clientserviceprovider bank .*its answer was lost.*#1: 502.*#2, key k.*a further effect.*#2: 201`))
		Expect(render(report.HTML, found)).To(MatchRegexp(
			`class="extra" style="--left: 50.0%; --width: 33.3%">\n.*\n.*from service to bank`))
	})

	It("has the contrast that WCAG asks of text, in both colour schemes", func() {
		style, err := os.ReadFile("page.css")
		Expect(err).NotTo(HaveOccurred())
		schemes := regexp.MustCompile(`:root \{[^}]+`).FindAllString(string(style), -1)
		Expect(schemes).To(HaveLen(2))
		for _, scheme := range schemes {
			light := map[string]float64{}
			for _, colour := range regexp.MustCompile(`--(\w+): #(\w{6});`).FindAllStringSubmatch(scheme, -1) {
				light[colour[1]] = luminance(colour[2]) + 0.05
			}
			for _, text := range []string{"ink", "quiet", "red", "amber", "green", "violet", "teal", "blue", "grey"} {
				for _, ground := range []string{"page", "card", "well"} {
					Expect(light).To(And(HaveKey(text), HaveKey(ground)))
					ratio := max(light[text], light[ground]) / min(light[text], light[ground])
					Expect(ratio).To(BeNumerically(">=", 4.5), "%s on %s", text, ground)
				}
			}
		}
	})
})

// luminance is the relative luminance of a colour such as "1b2230".
func luminance(hex string) (sum float64) {
	for i, weight := range []float64{0.2126, 0.7152, 0.0722} {
		level, _ := strconv.ParseUint(hex[2*i:2*i+2], 16, 8)
		linear := float64(level) / 255 / 12.92
		if level > 10 {
			linear = math.Pow((float64(level)/255+0.055)/1.055, 2.4)
		}
		sum += weight * linear
	}
	return sum
}

var _ = Describe("A run of many operations", func() {
	plan := &suite.Plan{}
	for i := range 5 {
		plan.Targets = append(plan.Targets, suite.TargetPlan{
			Name: fmt.Sprint("op", i), Executions: 10, Probes: []string{"long keys"},
			Actions: []string{"restart the target", fmt.Sprint("remove thing ", i)},
			Changes: []suite.Change{{Field: "qty", From: "3", To: "2"}, {Field: "qty", From: "3", To: "1"}},
		})
	}

	It("has a plan that says once what they share, and drops nothing but values", func() {
		var short, long bytes.Buffer
		report.NewTerminal(&short).Plan(plan, false)
		report.NewTerminal(&long).Plan(plan, true)
		for text, times := range map[string]int{"long keys": 1, "restart": 1, "remove thing": 5, "qty": 5, "most 50,": 1} {
			Expect(strings.Count(short.String(), text)).To(Equal(times), text)
		}
		Expect(strings.Count(long.String(), "qty: 3 → 2 | 1\n")).To(Equal(5))
	})

	It("logs each operation and each failure, with the time since the start", func(ctx context.Context) {
		var log bytes.Buffer
		progress := report.NewTerminal(&log).Progress(ctx)
		progress.Start(plan)
		progress.Note(resultOn("op3", "replay.body", suite.Pass))
		progress.Note(resultOn("op3", "replay.status", suite.Fail))
		progress.Stop()
		Expect(log.String()).To(MatchRegexp(`^ +[\d.]+ s  operation 1 of 5: op3\n +[\d.]+ s  fail +replay.status +op3\n$`))
	})
})
