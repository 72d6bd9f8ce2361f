package verdict_test

import (
	"context"
	"flag"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/suite"
)

func TestVerdict(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Verdict")
}

var whole = flag.Bool("whole", false, "run the whole suite against every server, which takes minutes")

const (
	// maxWait is short, since a run against a stuck key lasts at least so long.
	maxWait = 3 * time.Second
	// runsAtOnce is high, since a run mostly waits.
	runsAtOnce = 24
)

// A run checks one server. It has a goroutine of its own, so it must not assert.
type run func(context.Context) (*suite.Report, error)

var (
	runs    []func() (*suite.Report, error)
	running = make(chan struct{}, runsAtOnce)
	// startAll lets the runs overlap, which Ginkgo's specs do not. A focused spec runs only its own.
	startAll = sync.OnceFunc(func() {
		if config, _ := GinkgoConfiguration(); len(config.FocusStrings) == 0 && config.ParallelTotal == 1 {
			for _, report := range runs {
				go report() //nolint:errcheck // the spec that awaits it gets the error
			}
		}
	})
)

// ahead registers a run, and returns a function with which a spec awaits its report.
func ahead(run run) func() *suite.Report {
	once := sync.OnceValues(func() (*suite.Report, error) {
		running <- struct{}{}
		defer func() { <-running }()
		return run(context.Background())
	})
	runs = append(runs, once)
	return func() *suite.Report {
		GinkgoHelper()
		startAll()
		report, err := once()
		Expect(err).NotTo(HaveOccurred())
		GinkgoWriter.Print(describe(report))
		return report
	}
}

// ids lists the checks that ended with this status.
func ids(report *suite.Report, status suite.Status) (found []string) {
	for _, result := range report.Results {
		if result.Status == status {
			found = append(found, result.ID)
		}
	}
	return found
}

func red(result suite.Result) bool { return result.Status == suite.Fail || result.Status == suite.Warn }

// roots lists the red results that follow from no other.
func roots(report *suite.Report) (found []string) {
	for _, result := range report.Results {
		if red(result) && result.CausedBy == "" {
			found = append(found, result.ID)
		}
	}
	return found
}

func describe(report *suite.Report) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s %q: %d executions, %.0f ms, seed %d\n", report.Verdict, report.Reasons, report.Executions, report.DurationMS, report.Seed)
	for _, result := range report.Results {
		if red(result) || result.Status == suite.Inconclusive {
			fmt.Fprintf(&text, "%s %s <%s> %s %q\n", result.Status, result.ID, result.CausedBy, result.Message, result.Findings[:min(len(result.Findings), 2)])
		}
	}
	return text.String()
}
