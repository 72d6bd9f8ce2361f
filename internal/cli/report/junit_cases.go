package report

import (
	"io"
	"time"
)

// A Case is a JUnit test case that is no check of the suite. It passed unless one of the three messages is set.
type Case struct {
	Class, Name, Text       string
	Failure, Error, Skipped string
}

// JUnitOf writes cases as one test suite.
func JUnitOf(out io.Writer, name string, cases []Case) error {
	totals := junitTotals{Name: name, Time: seconds(0)}
	one := junitSuite{junitTotals: totals, Timestamp: time.Now().UTC().Format(junitTime)}
	for _, c := range cases {
		written := junitCase{Name: c.Name, Class: c.Class, Time: seconds(0)}
		switch {
		case c.Failure != "":
			written.Failure = &junitNote{c.Failure, c.Text}
		case c.Error != "":
			written.Error = &junitNote{c.Error, c.Text}
		case c.Skipped != "":
			written.Skipped = &junitNote{c.Skipped, c.Text}
		default:
			written.Output = c.Text
		}
		one.add(written)
	}
	all := junitSuites{junitTotals: totals}
	all.add(one)
	return all.write(out)
}
