package verdict_test

import (
	"flag"
	"fmt"
	"strings"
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

// maxWait is short, since a run against a stuck key lasts at least so long.
const maxWait = 3 * time.Second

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
	fmt.Fprintf(&text, "%s %q: %d executions, %.0f ms, seed %d\n", report.Verdict, report.Reasons, report.Executions,
		report.DurationMS, report.Seed)
	for _, result := range report.Results {
		if red(result) || result.Status == suite.Inconclusive {
			fmt.Fprintf(&text, "%s %s <%s> %s %q\n", result.Status, result.ID, result.CausedBy, result.Message,
				result.Findings[:min(len(result.Findings), 2)])
		}
	}
	return text.String()
}
