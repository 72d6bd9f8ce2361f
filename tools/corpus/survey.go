package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/getkin/kin-openapi/openapi3"
	"golang.org/x/sync/errgroup"

	"github.com/idemspec/idemspec/internal/media"
	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/mockserver"
	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite"
)

// sideBySide is how many operations are checked at once. Most of a run is waiting.
const sideBySide = 8

// A subject is a document that is being served.
type subject struct {
	address string
	// twin serves nothing. It knows where the document wants keys and credentials.
	twin  *mockserver.Server
	quick bool
}

func survey(ctx context.Context, file string, o options) row {
	r := row{name: filepath.Base(file)}
	document, arguments, err := load(file, o.profile)
	if r.err = err; err != nil {
		return r
	}
	r.operations, r.warnings = len(document.Operations), len(document.Warnings)
	s := subject{quick: o.quick}
	if s.twin, r.err = mockserver.New(mockserver.Config{Document: document}); r.err != nil {
		return r
	}
	defer s.twin.Close()

	started := time.Now()
	var stop func()
	if s.address, stop, r.err = startMock(ctx, o.idemspec, arguments...); r.err != nil {
		return r
	}
	defer stop()
	keyed := document.Keyed()
	_, _ = s.try(ctx, append(keyed, document.Operations...)[0]) // any answer will do, and this one is judged below
	r.firstAnswer = time.Since(started)

	r.outcomes = make([]outcome, len(keyed))
	var group errgroup.Group
	group.SetLimit(sideBySide)
	for i, operation := range keyed {
		group.Go(func() error {
			r.outcomes[i] = s.examine(ctx, operation)
			return ctx.Err()
		})
	}
	r.err = group.Wait()
	return r
}

// load reads a document as the mock will with the arguments that it returns.
func load(file, profile string) (*spec.Document, []string, error) {
	document, err := spec.LoadDocument(file, spec.LoadOptions{})
	if err != nil || len(document.Keyed()) > 0 {
		return document, []string{file}, err
	}
	contract, err := spec.LoadContract(profile)
	if err != nil {
		return nil, nil, err
	}
	document, err = spec.LoadDocument(file, spec.LoadOptions{Contract: &contract})
	return document, []string{file, "--profile", profile}, err
}

func (s subject) examine(ctx context.Context, operation *spec.Operation) outcome {
	result := outcome{operation: operation.ID}
	var err error
	if result.sampled, err = s.try(ctx, operation); err == nil {
		result.wasAnswered = true
		result.verdict, err = s.check(ctx, operation)
	}
	if err != nil {
		result.cause, _, _ = strings.Cut(strings.TrimPrefix(err.Error(), operation.ID+": "), "\n")
	}
	return result
}

// try sends an operation's sample, and judges both it and its answer.
func (s subject) try(ctx context.Context, operation *spec.Operation) (sampled bool, err error) {
	request, err := s.twin.Sample(operation.ID, keyFor(operation))
	if err != nil {
		return false, err
	}
	if request.URL, err = url.Parse(s.address + request.URL.RequestURI()); err != nil {
		return false, err
	}
	sent, _ := request.GetBody() // it is in memory
	if err := judge(operation.BodySchema(request.Header.Get("Content-Type")), request.Header, sent, openapi3.VisitAsRequest()); err != nil {
		return false, fmt.Errorf("the sample is invalid: %w", err)
	}
	response, err := http.DefaultClient.Do(request.WithContext(ctx))
	if err != nil {
		return true, err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		refusal, _ := io.ReadAll(response.Body)
		return false, fmt.Errorf("the sample got %d: %.200s", response.StatusCode, refusal)
	}
	declared, _ := operation.Response(response.StatusCode)
	if err := judge(declared.Schema, response.Header, response.Body, openapi3.VisitAsResponse()); err != nil {
		return true, fmt.Errorf("the answer is invalid: %w", err)
	}
	return true, nil
}

// keyFor returns a new key that the operation admits.
func keyFor(operation *spec.Operation) string {
	if operation.Contract == nil {
		return ""
	}
	key := operation.Contract.Key
	schema := &openapi3.Schema{MinLength: uint64(key.MinLength), Format: string(key.Format), Pattern: key.Pattern}
	if key.MaxLength > 0 {
		schema.MaxLength = new(uint64(key.MaxLength))
	}
	if key.Alphabet != "" {
		schema.Pattern = "^[" + key.Alphabet + "]+$"
	}
	value, _ := schemas.Request.Invent(schema, "key", 0)
	return schemas.Text(value)
}

// judge validates JSON and forms with kin-openapi's own validator, and so not with the code that made them.
func judge(schema *openapi3.Schema, header http.Header, body io.Reader, side openapi3.SchemaValidationOption) error {
	text, err := io.ReadAll(body)
	if err != nil || schema == nil {
		return err
	}
	var value any
	switch mediaType, _, _ := strings.Cut(header.Get("Content-Type"), ";"); {
	case media.IsJSON(mediaType):
		var ok bool
		if value, ok = schemas.ParseJSON(text); !ok {
			return errors.New("it is no JSON")
		}
	case mediaType == "application/x-www-form-urlencoded":
		fields, _ := url.ParseQuery(string(text)) // what is malformed is left out, and then missed
		if value, err = schemas.FromForm(schema, fields); err != nil {
			return err
		}
	default:
		return nil
	}
	return schema.VisitJSON(value, side, openapi3.DisableReadOnlyValidation(), openapi3.SetSchemaRegexCompiler(compilePattern))
}

type pattern struct{ *regexp2.Regexp }

func compilePattern(text string) (openapi3.RegexMatcher, error) {
	compiled, err := regexp2.Compile(text, regexp2.None)
	return pattern{compiled}, err
}

func (p pattern) MatchString(text string) bool {
	matched, _ := p.Regexp.MatchString(text) // it has no time limit to run into
	return matched
}

// check runs the suite as a user would who has given a credential, and a value for each parameter that needs one.
func (s subject) check(ctx context.Context, operation *spec.Operation) (suite.Verdict, error) {
	request, err := s.twin.Sample(operation.ID, "")
	if err != nil {
		return suite.Undecided, err
	}
	samples, err := operation.Samples()
	if err != nil {
		return suite.Undecided, err
	}
	target := suite.Target{URL: s.address + "?" + request.URL.RawQuery, Operation: operation, Header: request.Header, Params: map[string]string{}}
	for _, name := range samples[0].Needs {
		target.Params[name] = cmp.Or(samples[0].Path[name], samples[0].Query.Get(name), samples[0].Header.Get(name))
	}
	report, err := suite.Run(ctx, suite.Config{Targets: []suite.Target{target}, Quick: s.quick})
	if err != nil {
		return suite.Undecided, err
	}
	for _, result := range report.Results {
		if result.Status == suite.Fail || result.Status == suite.Warn {
			return report.Verdict, fmt.Errorf("%s %s: %.300v", result.Status, result.ID, result.Findings[:min(len(result.Findings), 1)])
		}
	}
	if report.Verdict != suite.Passed {
		return report.Verdict, errors.New(strings.Join(report.Reasons, "; "))
	}
	return report.Verdict, nil
}
