package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite"
)

// checkAll runs "idemspec check --all" as a user would who has given only credentials, and returns what became of each
// operation. The arguments are the document and any profile.
func (s servedDocument) checkAll(ctx context.Context, binary string, d *spec.Document, arguments []string) []outcome {
	header, query := s.credentials(d)
	line := append([]string{"check", s.address + "?" + query.Encode(), "--all", "--json", "-", "--openapi"}, arguments...)
	for name := range header {
		line = append(line, "-H", name+": "+header.Get(name))
	}
	if s.quick {
		line = append(line, "--quick")
	}
	command := exec.CommandContext(ctx, binary, line...)
	var complaints strings.Builder
	command.Stderr = &complaints
	printed, _ := command.Output() // its exit code only repeats the report
	var report suite.Report
	if err := json.Unmarshal(printed, &report); err != nil {
		lines := strings.Split(strings.TrimSpace(complaints.String()), "\n")
		return []outcome{{operation: "--all", cause: lines[len(lines)-1]}}
	}
	var outcomes []outcome
	for _, target := range report.Targets {
		outcomes = append(outcomes, outcomeOf(target, report.Results))
	}
	return outcomes
}

// outcomeOf gives one target of a run the verdict that it would have got alone.
func outcomeOf(target suite.TargetReport, results []suite.Result) outcome {
	results = slices.DeleteFunc(slices.Clone(results), func(r suite.Result) bool { return r.Operation != target.Name })
	o := outcome{operation: target.Name, verdict: suite.Passed}
	if !slices.ContainsFunc(results, suite.Result.Decided) {
		o.verdict, o.cause = suite.Undecided, strings.Join(target.Notes, "; ")
	}
	for _, result := range results {
		switch {
		case result.Status == suite.Fail:
			return outcome{operation: target.Name, verdict: suite.Failed, cause: causeOf(result)}
		case result.Status == suite.Warn:
			o.cause = cmp.Or(o.cause, causeOf(result))
		case result.Gates:
			o.verdict, o.cause = suite.Undecided, result.Message
		}
	}
	return o
}

func causeOf(result suite.Result) string {
	return fmt.Sprintf("%s %s: %.300v", result.Status, result.ID, result.Findings[:min(len(result.Findings), 1)])
}

// credentials returns one for each scheme that an operation of the document needs.
func (s servedDocument) credentials(document *spec.Document) (http.Header, url.Values) {
	header, query := http.Header{}, url.Values{}
	for _, operation := range document.Operations {
		request, err := s.sampler.Sample(operation.ID, "")
		if err != nil {
			continue // which the survey of that operation reports
		}
		names := []string{"Authorization", "Cookie"}
		for _, scheme := range slices.Concat(operation.Security...) {
			names = append(names, scheme.Name)
			if scheme.In == openapi3.ParameterInQuery && request.URL.Query().Has(scheme.Name) {
				query.Set(scheme.Name, request.URL.Query().Get(scheme.Name))
			}
		}
		for _, name := range names {
			if value := request.Header.Get(name); value != "" && header.Get(name) == "" {
				header.Set(name, value)
			}
		}
	}
	return header, query
}
