package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/idemspec/idemspec/internal/redact"
	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite"
)

// A Run is settings that have been read, checked and made ready for the suite.
type Run struct {
	Settings Settings
	Suite    suite.Config
	// Inputs are the files that were read, which no report may overwrite.
	Inputs []string
	// Warnings are about flaws in a document, and what is left out.
	Warnings []string

	flags    *Flags
	file     file
	redactor *redact.Redactor
	read     func(name string) ([]byte, error)
	closers  []io.Closer

	// operations are the settings of each operation, and documents those that were read for them.
	operations []entry
	documents  map[source]*spec.Document
	// usedParams has the given parameters that each operation takes, and keptIDs the ids that it sends unchanged.
	usedParams, keptIDs map[*spec.Operation][]string
}

// ErrNoTarget is the error of settings that name nothing to check.
var ErrNoTarget = errors.New("nothing to check: give the endpoint's URL, write " + DefaultFile +
	" with 'idemspec init URL', or try the suite with --mock")

// Load joins the flags, the arguments after them and the config file. Its errors hold no secret.
func (f *Flags) Load(args []string, stdin io.Reader) (*Run, error) {
	run := &Run{
		flags: f, redactor: redact.New(), documents: map[source]*spec.Document{},
		usedParams: map[*spec.Operation][]string{}, keptIDs: map[*spec.Operation][]string{},
	}
	readFile := fileReader(stdin)
	run.read = func(name string) ([]byte, error) {
		run.Inputs = append(run.Inputs, name)
		return readFile(name)
	}
	names, err := run.load(args)
	run.declareSecrets()
	if err != nil {
		run.Close()
		return nil, run.Redacted(err)
	}
	for i, warning := range run.Warnings {
		run.Warnings[i] = run.Safe(warning)
	}
	run.setCommands(names)
	return run, nil
}

// Close stops the mock, if the run started one.
func (r *Run) Close() {
	for _, closer := range r.closers {
		closer.Close()
	}
}

// load fills in the run, and returns the name by which --operation picks each target.
func (r *Run) load(args []string) (names []string, err error) {
	f := r.flags
	if err := f.takeArguments(args, r.read); err != nil {
		return nil, err
	}
	flagged, err := f.Settings()
	if err != nil {
		return nil, err
	}
	if name := f.fileName(); name != "" {
		r.Inputs = append(r.Inputs, name)
		if r.Suite.Variables, err = r.file.read(name); err != nil {
			return nil, err
		}
	}
	r.Settings = overlay(r.file.Settings, flagged, func(field Field) bool { return f.has(field.Key) })
	if err := r.applyRunSettings(); err != nil {
		return nil, err
	}
	if names, err = r.addOperations(flagged.Operation); err != nil {
		return nil, err
	}
	return names, cmp.Or(r.requireParamsUsed(), r.warnOfLacks())
}

// fileName returns the config file to read. A target on the command line never gets the credentials of a
// file that merely lies in the folder.
func (f *Flags) fileName() string {
	if f.config != "" || !f.discover || f.has("url") || f.has("mock") {
		return f.config
	}
	for _, name := range []string{DefaultFile, "idemspec.yml"} {
		if _, err := os.Stat(name); err == nil {
			return name
		}
	}
	return ""
}

// noChecks, as the value of --require, lifts what a config file requires.
const noChecks = "none"

// Apply sets which checks a run selects.
func (s Selection) Apply(run *suite.Config) {
	run.Only, run.Skip, run.LabelFilter, run.Quick = s.Only, s.Skip, s.LabelFilter, s.Quick
}

func (r *Run) applyRunSettings() (err error) {
	s, run := r.Settings, &r.Suite
	for _, field := range fieldsOf(&s.Safety) {
		if v := field.value; field.Key != "seed" && (v.CanInt() && v.Int() < 0 || v.CanFloat() && v.Float() < 0) {
			return fmt.Errorf("--%s cannot be negative", field.Flag)
		}
		isCap := field.Key == "maxExecutions" || field.Key == "maxRequests"
		if isCap && field.value.IsZero() && (r.flags.has(field.Key) || r.file.places.Has(field.Key)) {
			return fmt.Errorf("--%s 0 allows nothing; leave it out for the default, or use --dry-run", field.Flag)
		}
	}
	if s.SelfTest.Fault != "" && !s.SelfTest.Mock {
		return errors.New("--fault seeds the mock that --mock starts; for a mock of your own, use 'idemspec mock --fault'")
	}
	s.Selection.Apply(run)
	run.Seed, run.MaxExecutions, run.Rate = s.Safety.Seed, s.Safety.MaxExecutions, s.Safety.Rate
	run.MaxRequests = s.Safety.MaxRequests
	run.MaxWait, run.StateFile = s.Safety.MaxWait, string(s.Safety.State)
	run.Timeout, run.HTTP2 = s.Network.Timeout, s.Network.HTTP2
	run.KeepBodies = s.Output.Verbose
	run.Gate = suite.Gate{Strict: s.Gate.Strict, MustRun: s.Gate.Require}
	if slices.Equal(s.Gate.Require, []string{noChecks}) {
		run.Gate.MustRun = nil
	}
	for _, input := range []Path{s.Safety.State, s.Gate.Baseline, s.Network.CACert, s.Network.Cert, s.Network.Key} {
		r.Inputs = append(r.Inputs, string(input))
	}
	if run.TLS, err = s.Network.TLSConfig(); err != nil {
		return err
	}
	if run.Proxy, err = s.Network.proxyURL(); err != nil {
		return err
	}
	if s.Gate.Baseline == "" {
		return nil
	}
	open := ReadBaseline
	if s.Gate.WriteBaseline == s.Gate.Baseline {
		open = OpenBaseline
	}
	baseline, err := open(s.Gate.Baseline)
	if err != nil {
		return fmt.Errorf("--baseline: %w", err)
	}
	run.Gate.Known = baseline.Known()
	return nil
}
