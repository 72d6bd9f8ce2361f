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
	"github.com/idemspec/idemspec/internal/openapi"
	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/mockserver"
	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite"
)

// parallelChecks is how many operations are checked at once. Most of a run is waiting.
const parallelChecks = 8

// A servedDocument is a document that is being served.
type servedDocument struct {
	address string
	// sampler serves nothing. It knows where the document wants keys and credentials.
	sampler *mockserver.Server
	quick   bool
}

func survey(ctx context.Context, file string, o options) row {
	r := row{name: filepath.Base(file)}
	document, arguments, err := load(file, o.profile)
	if r.err = err; err != nil {
		return r
	}
	r.operations, r.warnings = len(document.Operations), len(document.Warnings)
	s := servedDocument{quick: o.quick}
	if s.sampler, r.err = mockserver.New(mockserver.Config{Document: document}); r.err != nil {
		return r
	}
	defer s.sampler.Close()

	started := time.Now()
	var stop func()
	if s.address, stop, r.err = startMock(ctx, o.idemspec, arguments...); r.err != nil {
		return r
	}
	defer stop()
	keyed := document.Keyed()
	_, _ = s.try(ctx, append(keyed, document.Operations...)[0]) // any answer will do, and this one is validated below
	r.firstAnswer = time.Since(started)

	if r.resources = s.checkResources(ctx, document, o.seed); o.skipSuite {
		return r
	}
	r.outcomes = make([]outcome, len(keyed))
	var group errgroup.Group
	group.SetLimit(parallelChecks)
	if len(keyed) > 0 {
		group.Go(func() error {
			r.fromAll = s.checkAll(ctx, o.idemspec, document, arguments)
			return ctx.Err()
		})
	}
	for i, operation := range keyed {
		group.Go(func() error {
			r.outcomes[i] = s.checkOperation(ctx, operation)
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

func (s servedDocument) checkOperation(ctx context.Context, operation *spec.Operation) outcome {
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

// try sends an operation's sample, and validates both it and its answer.
func (s servedDocument) try(ctx context.Context, operation *spec.Operation) (sampled bool, err error) {
	request, err := s.sampler.Sample(operation.ID, keyFor(operation, 0))
	if err != nil {
		return false, err
	}
	if request.URL, err = url.Parse(s.address + request.URL.RequestURI()); err != nil {
		return false, err
	}
	sent, _ := request.GetBody() // it is in memory
	var body *openapi3.MediaType
	if declared := operation.OpenAPI.RequestBody; declared != nil {
		body = declared.Value.Content.Get(media.Bare(request.Header.Get("Content-Type")))
	}
	if err := validate(body, request.Header, sent, openapi3.VisitAsRequest()); err != nil {
		return false, fmt.Errorf("the sample is invalid: %w", err)
	}
	// A documented redirection may lead to any host, so none is followed.
	response, err := http.DefaultTransport.RoundTrip(request.WithContext(ctx))
	if err != nil {
		return true, err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		refusal, _ := io.ReadAll(response.Body)
		return false, fmt.Errorf("the sample got %d: %.200s", response.StatusCode, refusal)
	}
	declared, _ := operation.Response(response.StatusCode)
	body = openapi3.NewMediaType().WithSchema(declared.Schema)
	if err := validate(body, response.Header, response.Body, openapi3.VisitAsResponse()); err != nil {
		return true, fmt.Errorf("the answer is invalid: %w", err)
	}
	return true, nil
}

// keyFor returns a key that the operation admits. Each variant is another.
func keyFor(operation *spec.Operation, variant int) string {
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
	value, _ := schemas.Request.Invent(schema, "key", variant)
	return schemas.Text(value)
}

type validationOption = openapi3.SchemaValidationOption

// validate gives JSON and forms to kin-openapi as it is, without the leniency that the mock adds.
func validate(body *openapi3.MediaType, header http.Header, content io.Reader, side validationOption) error {
	text, err := io.ReadAll(content)
	schema := openapi.SchemaOf(body)
	if err != nil || schema == nil {
		return err
	}
	var value any
	switch mediaType := media.Bare(header.Get("Content-Type")); {
	case media.IsJSON(mediaType):
		var ok bool
		if value, ok = schemas.ParseJSON(text); !ok {
			return errors.New("it is no JSON")
		}
	case mediaType == media.Form:
		fields, _ := media.ParseForm(string(text)) // what is malformed is left out, and then missed
		if value, err = openapi.DecodeForm(body, fields); err != nil {
			return err
		}
	default:
		return nil
	}
	return schema.VisitJSON(value, side, openapi3.DisableReadOnlyValidation(),
		openapi3.SetSchemaRegexCompiler(compilePattern))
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
func (s servedDocument) check(ctx context.Context, operation *spec.Operation) (suite.Verdict, error) {
	request, err := s.sampler.Sample(operation.ID, "")
	if err != nil {
		return suite.Undecided, err
	}
	samples, err := operation.Samples()
	if err != nil {
		return suite.Undecided, err
	}
	target := suite.Target{
		URL: s.address + "?" + request.URL.RawQuery, Operation: operation, Header: request.Header,
		Params: map[string]string{},
	}
	for _, name := range samples[0].Needs {
		target.Params[name] = cmp.Or(samples[0].Path[name], samples[0].Query.Get(name), samples[0].Header.Get(name))
	}
	report, err := suite.Run(ctx, suite.Config{Targets: []suite.Target{target}, Quick: s.quick})
	if err != nil {
		return suite.Undecided, err
	}
	for _, result := range report.Results {
		if result.Status == suite.Fail || result.Status == suite.Warn {
			return report.Verdict, errors.New(causeOf(result))
		}
	}
	if report.Verdict != suite.Passed {
		return report.Verdict, errors.New(strings.Join(report.Reasons, "; "))
	}
	return report.Verdict, nil
}
