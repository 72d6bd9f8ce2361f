package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"

	"github.com/dustin/go-humanize/english"

	"github.com/idemspec/idemspec/spec"
)

// An auditReport is the mock's audit, with a verdict.
type auditReport struct {
	SchemaVersion int            `json:"schema_version"`
	Verdict       string         `json:"verdict"`
	Reason        string         `json:"reason"`
	Findings      []auditFinding `json:"findings"`
	Lost          auditRetries   `json:"lost"`
	Busy          auditRetries   `json:"busy"`
}

type auditRetries struct {
	Provoked int `json:"provoked"`
	SameKey  int `json:"sameKey"`
}

type auditFinding struct {
	Fault     string     `json:"fault"`
	Level     spec.Level `json:"level"`
	Operation string     `json:"operation"`
	Count     int        `json:"count"`
	Upstream  bool       `json:"upstream,omitempty"`
	Summary   string     `json:"summary"`
	Cure      string     `json:"cure"`
	Cases     []struct {
		Evidence string `json:"evidence"`
	} `json:"cases"`
}

func readAudit(ctx context.Context, base, token string) (*auditReport, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, base+"/_idemspec/audit?since=start", nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, fmt.Errorf("the mock gave no audit: %w", err)
	}
	defer response.Body.Close()
	report := &auditReport{SchemaVersion: 1}
	return report, json.NewDecoder(response.Body).Decode(report)
}

// judge sets the verdict and returns the exit code. Failure is how the command ended.
func (r *auditReport) judge(strict bool, failure error, interrupted bool) (code int) {
	gating := 0
	for _, finding := range r.Findings {
		if !finding.Upstream && (strict || finding.Level == spec.Required) {
			gating++
		}
	}
	code, r.Verdict = exitUndecided, "undecided"
	switch {
	case interrupted:
		code, r.Reason = exitInterrupted, "The command was interrupted."
	case gating > 0:
		code, r.Verdict = exitFailed, "fail"
		r.Reason = "The client made " + english.Plural(gating, "kind of mistake", "kinds of mistake") + "."
	case r.Lost.Provoked+r.Busy.Provoked == 0:
		r.Reason = "No retry was provoked: the command must send a valid request to $IDEMSPEC_URL, for an operation " +
			"that takes a key. --verbose shows what came."
	case r.Lost.SameKey+r.Busy.SameKey == 0:
		r.Reason = "The client never retried, so there is nothing to judge."
	case failure != nil:
		r.Reason = fmt.Sprintf("The client made no mistake with its keys, but the command failed (%v).", failure)
	default:
		code, r.Verdict, r.Reason = 0, "pass", "The client retried with the same key."
	}
	return code
}

func (r *auditReport) print(out io.Writer) {
	for _, finding := range r.Findings {
		word := "FAIL"
		if finding.Level == spec.Advisory || finding.Upstream {
			word = "WARN"
		}
		fmt.Fprintf(out, "\n%s %s   %s\n", word, finding.Fault, finding.Summary)
		fmt.Fprintf(out, "  in    %s, %s\n", visible(finding.Operation), english.Plural(finding.Count, "time", ""))
		for _, example := range finding.Cases[:min(len(finding.Cases), 1)] {
			fmt.Fprintf(out, "  seen  %s\n", visible(example.Evidence))
		}
		fmt.Fprintf(out, "  cure  %s\n", finding.Cure)
	}
	fmt.Fprintf(out, "\nLost answers: %d, retried with the same key: %d\n", r.Lost.Provoked, r.Lost.SameKey)
	fmt.Fprintf(out, "Busy answers: %d, retried with the same key: %d\n", r.Busy.Provoked, r.Busy.SameKey)
	fmt.Fprintf(out, "Verdict: %s. %s\n", r.Verdict, r.Reason)
}

func (r *auditReport) save(file string) error {
	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(file, append(text, '\n'), 0o644)
}
