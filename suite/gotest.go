package suite

import (
	"strings"
	"testing"
)

// Test runs the checks, overlapping as [Run] does, and reports each as a subtest. It fails t unless the
// verdict is a pass. Select checks with [Config.Only]: go test -run only filters what is shown.
func Test(t *testing.T, config Config) {
	t.Helper()
	report, err := Run(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	for _, result := range report.Results {
		name := result.ID
		if len(report.Targets) > 1 {
			name = result.Operation + "/" + name
		}
		t.Run(name, func(t *testing.T) {
			switch {
			case result.Gates:
				t.Error(result)
			case result.Status == Skip || result.Status == Inconclusive:
				t.Skip(result.Message)
			case result.Broken():
				t.Log(result)
			}
		})
	}
	for _, summary := range report.Targets {
		t.Log(summary)
		for _, thing := range summary.Remaining {
			t.Log("not cleaned up:", thing)
		}
	}
	if report.Verdict != Passed {
		t.Errorf("%s: %s", report.Verdict, strings.Join(report.Reasons, "; "))
	}
}
