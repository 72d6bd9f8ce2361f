package config

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/internal/faults"
	"github.com/idemspec/idemspec/internal/media"
	"github.com/idemspec/idemspec/internal/selftest"
	"github.com/idemspec/idemspec/mockserver"
	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite"
)

// addTargets adds what one operation of the settings stands for.
func (r *Run) addTargets(o entry) error {
	profile, err := r.profileOf(o)
	if err != nil {
		return err
	}
	start := r.startFromURL
	if r.Settings.SelfTest.Mock {
		start = r.startFromMock
	}
	targets, err := start(o, profile)
	if err != nil {
		return err
	}
	if len(targets) > 1 && o.Request.Name != "" {
		return errors.New("--name names one operation, and here are several")
	}
	for i := range targets {
		target := &targets[i]
		err := cmp.Or(o.Promises.apply(target, r.file.name), r.applyRequest(o.Request, target),
			r.applyInputs(o.Inputs, target), r.applySteps(o.Operation, target))
		if err != nil {
			return err
		}
	}
	targets, err = r.withParents(o, targets)
	r.Suite.Targets = append(r.Suite.Targets, targets...)
	return err
}

func (r *Run) startFromURL(o entry, profile *spec.Contract) ([]suite.Target, error) {
	if o.Request.URL == "" {
		return nil, ErrNoTarget
	}
	if !o.Document.used() {
		return []suite.Target{{URL: o.Request.URL, Contract: profile}}, nil
	}
	document, err := r.open(o)
	if err != nil {
		return nil, err
	}
	operations, err := r.choose(o, document)
	var targets []suite.Target
	for _, operation := range operations {
		contract := operation.Contract
		// Where the document states no contract, it has already joined the profile with the key that it declares.
		if profile != nil && (contract == nil || statesContract(document, operation)) {
			contract = profile
		}
		targets = append(targets, suite.Target{URL: o.Request.URL, Operation: operation, Contract: contract})
	}
	return targets, err
}

// maxMocks is how many operations are checked side by side. Those on one mock share its clock, and so take turns.
const maxMocks = 8

func (r *Run) startFromMock(o entry, profile *spec.Contract) ([]suite.Target, error) {
	if o.Request.URL != "" {
		return nil, errors.New("--mock starts a target of its own; give it or a URL, not both")
	}
	document, err := r.open(o)
	if err != nil {
		return nil, err
	}
	options := selftest.Options{Document: document}
	var fault faults.Fault
	if name := r.Settings.SelfTest.Fault; name != "" {
		if fault, err = faults.Find(name); err != nil {
			return nil, err
		}
		options.Tune = func(mock *mockserver.Config) { mock.Seams = fault.Seed }
	}
	switch d := &o.Document; {
	case !d.used() && fault.API == selftest.Captures:
		d.IDs = []string{fault.API}
	case !d.used() && profile != nil:
		d.IDs = []string{selftest.Orders}
	case !d.used():
		d.IDs = selftest.APIs()
	case len(d.IDs) == 0:
		d.All = true
	}
	operations, err := r.choose(o, document)
	if err != nil {
		return nil, err
	}
	var targets []suite.Target
	var mocks []*selftest.Mock
	for i, operation := range operations {
		if i < maxMocks {
			mock, err := selftest.Start(options)
			if err != nil {
				return nil, err
			}
			mocks, r.closers = append(mocks, mock), append(r.closers, mock)
		}
		target, err := mocks[i%maxMocks].Target(operation.ID)
		if err != nil {
			return nil, err
		}
		targets = append(targets, target)
	}
	return targets, nil
}

func (p Promises) apply(target *suite.Target, source string) error {
	target.Identity, target.TTL = p.Identity, cmp.Or(p.TTL, target.TTL)
	contract, err := spec.Profile(spec.DefaultProfile)
	if target.Contract != nil {
		contract = *target.Contract
	}
	if err == nil && !p.Contract.IsZero() && p.Contract.ShortTag() != "!!null" {
		contract, err = contract.Refine(source, &p.Contract)
	}
	if err != nil {
		return err
	}
	places := 0
	names := map[spec.Place]string{spec.InHeader: p.KeyHeader, spec.InQuery: p.KeyQuery, spec.InBody: p.KeyMember}
	for place, name := range names {
		if name != "" {
			places, contract.Key.In, contract.Key.Name = places+1, place, name
		}
	}
	if places > 1 {
		return errors.New("the key travels in one place: give one of --key-header, --key-query and --key-member")
	}
	target.Contract = &contract
	return contract.Validate()
}

func (r *Run) applyRequest(request Request, target *suite.Target) (err error) {
	target.Name, target.Method = request.Name, strings.ToUpper(request.Method)
	target.Vary, target.Keep = slices.Concat(target.Vary, request.Vary), request.Keep
	if len(request.Cleanup) > 0 {
		target.Cleanup, target.Cleanups = request.Cleanup[0], request.Cleanup[1:]
	}
	target.Header = http.Header(merged(Headers(target.Header), request.Headers))
	if target.Header == nil {
		target.Header = http.Header{}
	}
	if target.Sign, err = r.signerFor(request); err != nil {
		return err
	}
	if request.User != "" && request.AWSSigV4 == "" {
		if !strings.Contains(request.User, ":") {
			return errors.New("--user: write USER:PASSWORD, or USER: if there is no password")
		}
		if request.Headers["Authorization"] != nil {
			return errors.New("give --user or an Authorization header, not both")
		}
		target.Header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(request.User)))
	}
	if request.TokenCmd.line != "" {
		target.Token = func(ctx context.Context) (string, error) {
			token, err := request.TokenCmd.token(ctx)
			r.redactor.Add(token) // the command itself may hold it
			return token, err
		}
	}
	if request.Form == nil {
		return r.applyData(request, target)
	}
	if request.Data.given() {
		return errors.New("give the sample as --data or as --form, not both")
	}
	if target.Body, err = request.Form.encode(formBoundary, r.read); err != nil {
		return fmt.Errorf("--form: %w", err)
	}
	target.Header.Set("Content-Type", "multipart/form-data; boundary="+formBoundary)
	return nil
}

func (r *Run) applyData(request Request, target *suite.Target) error {
	request.Data.verbatim = request.Verbatim
	err := r.encode("--data", request.Data, target, &target.Body)
	// The suite tidies a form whose type it had to guess.
	isGuessed := target.Operation == nil && target.Header.Get("Content-Type") == "" && !startsAsJSON.Match(target.Body)
	if isGuessed && len(asTyped(target.Body)) != len(target.Body) {
		target.Header.Set("Content-Type", media.Form)
	}
	return err
}

func (r *Run) applyInputs(in Inputs, target *suite.Target) error {
	if len(in.Counter) > 0 {
		target.Counter, target.Counters = in.Counter[0], in.Counter[1:]
	}
	for i, command := range in.CounterCmd {
		name := fmt.Sprint("command ", i+1)
		target.CounterFuncs = append(target.CounterFuncs, suite.CounterFunc{Name: name, Read: command.count})
	}
	target.CounterHeader, target.Clock, target.Downstreams = http.Header(in.CounterHeader), in.Clock, in.Downstream
	target.OtherURL = cmp.Or(in.OtherURL, target.OtherURL)
	target.Replica, target.Origin = cmp.Or(in.Replica, target.Replica), in.Origin
	if in.OtherTenant != nil {
		target.OtherTenant = http.Header(in.OtherTenant)
	}
	if in.SameAccount != nil {
		target.SameAccount = http.Header(in.SameAccount)
	}
	if in.RestartCmd.line != "" {
		target.Restart = in.RestartCmd.restart
	}
	return cmp.Or(
		r.encode("--other-data", in.OtherData, target, &target.OtherBody),
		r.encode("--failing-data", in.FailingData, target, &target.FailingBody),
		r.encode("--slow-data", in.SlowData, target, &target.SlowBody),
		r.encode("--oversized-data", in.OversizedData, target, &target.OversizedBody))
}

// encode sets one of a target's bodies, if the settings have it.
func (r *Run) encode(flag string, body Body, target *suite.Target, into *[]byte) (err error) {
	if !body.given() {
		return nil
	}
	contentType := target.Header.Get("Content-Type")
	if contentType == "" && target.Operation != nil {
		if samples, err := target.Operation.Samples(); err == nil {
			contentType = samples[0].ContentType
		}
	}
	if *into, err = body.encode(contentType, r.read); err != nil {
		return fmt.Errorf("%s: %w", flag, err)
	}
	return nil
}
