package report

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/idemspec/idemspec/suite"
)

const junitTime = "2006-01-02T15:04:05"

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitTotals
	Suites []junitSuite `xml:"testsuite"`
}

type junitTotals struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Time     string `xml:"time,attr"`
}

type junitSuite struct {
	junitTotals
	Skipped   int         `xml:"skipped,attr"`
	Timestamp string      `xml:"timestamp,attr"`
	Cases     []junitCase `xml:"testcase"`
	Output    string      `xml:"system-out,omitempty"`
}

type junitCase struct {
	Name    string     `xml:"name,attr"`
	Class   string     `xml:"classname,attr"`
	Time    string     `xml:"time,attr"`
	Failure *junitNote `xml:"failure"`
	Error   *junitNote `xml:"error"`
	Skipped *junitNote `xml:"skipped"`
	Output  string     `xml:"system-out,omitempty"`
}

type junitNote struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit writes a test suite for each target. It is red exactly when the verdict is no pass.
func JUnit(out io.Writer, report *suite.Report) error {
	all := junitSuites{junitTotals: junitTotals{Name: "idemspec", Time: seconds(report.DurationMS)}}
	for _, s := range outlineOf(report).Sections {
		one, took := newJUnitSuite(s.Name, report), 0.0
		for _, result := range s.Results {
			one.add(junitCaseOf(result))
			took += result.DurationMS
		}
		one.Time = seconds(min(took, report.DurationMS)) // checks overlap
		if report.Quick {
			one.Output = "a quick run: it looked for the main faults only\n"
		}
		for _, f := range s.Facts() {
			one.Output += f.Label + ": " + f.Text + "\n"
		}
		all.add(one)
	}
	if report.Verdict != suite.Passed && all.Failures+all.Errors == 0 {
		run := newJUnitSuite("idemspec", report)
		run.add(junitCase{Name: "verdict", Class: "idemspec", Time: seconds(0),
			Error: &junitNote{string(report.Verdict), strings.Join(report.Reasons, "\n")}})
		all.add(run)
	}
	return all.write(out)
}

func (all *junitSuites) write(out io.Writer) error {
	text, err := xml.MarshalIndent(all, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "%s%s\n", xml.Header, text)
	return err
}

func newJUnitSuite(name string, report *suite.Report) junitSuite {
	return junitSuite{
		junitTotals: junitTotals{Name: name, Time: seconds(0)},
		Timestamp:   report.StartedAt.UTC().Format(junitTime),
	}
}

func junitCaseOf(result suite.Result) junitCase {
	c := junitCase{Name: result.ID, Class: result.Operation, Time: seconds(result.DurationMS)}
	note := &junitNote{gist(result), result.String()}
	switch {
	case result.Gates && (result.Status == suite.Fail || result.Status == suite.Warn):
		c.Failure = note
	case result.Gates:
		c.Error = note
	case result.Known != "":
		c.Skipped, c.Output = &junitNote{Message: "known failure: " + result.Known}, note.Text
	case result.Status == suite.Warn:
		c.Output = note.Text
	case result.Status != suite.Pass:
		c.Skipped = &junitNote{Message: outcomeOf(result).Word() + ": " + note.Message}
	}
	return c
}

func (s *junitSuite) add(c junitCase) {
	s.Cases = append(s.Cases, c)
	s.Tests++
	switch {
	case c.Failure != nil:
		s.Failures++
	case c.Error != nil:
		s.Errors++
	case c.Skipped != nil:
		s.Skipped++
	}
}

func (all *junitSuites) add(s junitSuite) {
	all.Suites = append(all.Suites, s)
	all.Tests += s.Tests
	all.Failures += s.Failures
	all.Errors += s.Errors
}

func seconds(ms float64) string { return fmt.Sprintf("%.3f", ms/1000) }
