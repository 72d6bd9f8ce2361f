package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec"
	"github.com/idemspec/idemspec/internal/strictyaml"
	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite"
)

func (d Document) used() bool { return d.OpenAPI != "" || len(d.IDs) > 0 || d.All }

// open reads the document. Profile, if not nil, is for the operations that state no contract.
func (r *Run) open(d Document, profile *spec.Contract) (*spec.Document, error) {
	if d.OpenAPI == "" {
		return idemspec.Document(profile)
	}
	options := spec.LoadOptions{Contract: profile, AllowExternalFiles: d.AllowExternalFiles, AllowURLs: d.AllowURLs}
	document, err := spec.LoadDocument(string(d.OpenAPI), options)
	if err != nil {
		return nil, err
	}
	r.Inputs = append(r.Inputs, document.Files...)
	for _, warning := range document.Warnings {
		if warning = r.Safe(warning); !slices.Contains(r.Warnings, warning) {
			r.Warnings = append(r.Warnings, warning)
		}
	}
	return document, nil
}

// choose returns the operations of a document that are to be checked.
func (r *Run) choose(o Operation, document *spec.Document) ([]*spec.Operation, error) {
	d, keyed := o.Document, document.Keyed()
	switch {
	case len(d.IDs) > 0 && d.All:
		return nil, errors.New("give --operation or --all, not both")
	case len(d.IDs) > 0:
		return named(document, d)
	case len(keyed) == 0:
		return nil, fmt.Errorf("no operation of %s takes a key; "+
			"name one with --operation, or give every POST a contract with --profile", d.OpenAPI)
	case d.All:
		wanted, err := d.withoutSkipped(keyed)
		if err != nil {
			return nil, err
		}
		return r.callable(wanted, o)
	case len(keyed) == 1:
		return keyed, nil
	}
	const shown = 5
	var ids []string
	for _, operation := range keyed[:min(len(keyed), shown)] {
		ids = append(ids, operation.ID)
	}
	return nil, fmt.Errorf("%d operations take a key, such as %s; pick with --operation, or give --all", len(keyed),
		strings.Join(ids, ", "))
}

func named(document *spec.Document, d Document) ([]*spec.Operation, error) {
	var operations []*spec.Operation
	for _, id := range d.IDs {
		operation, err := document.Operation(id)
		if err != nil && d.OpenAPI == "" {
			return nil, fmt.Errorf("the bundled document, which --openapi replaces: %w", err)
		}
		if err != nil {
			return nil, err
		}
		operations = append(operations, operation)
	}
	return operations, nil
}

func (d Document) withoutSkipped(operations []*spec.Operation) ([]*spec.Operation, error) {
	var ids []string
	for _, operation := range operations {
		ids = append(ids, operation.ID)
	}
	wanted := slices.Clone(operations)
	for _, pattern := range d.Skip {
		isSkipped := func(operation *spec.Operation) bool {
			isGlob, _ := path.Match(pattern, operation.ID) // a malformed one matches nothing, which is reported
			return isGlob || pattern == operation.Method+" "+operation.Path
		}
		if !slices.ContainsFunc(operations, isSkipped) {
			return nil, fmt.Errorf("--skip-operation: %q takes no key, or does not exist; %s", pattern,
				strictyaml.Suggest(pattern, ids))
		}
		wanted = slices.DeleteFunc(wanted, isSkipped)
	}
	if len(wanted) == 0 {
		return nil, errors.New("--skip-operation leaves no operation to check")
	}
	return wanted, nil
}

// callable keeps the operations for which there is a sample and every value, and notes the others.
func (r *Run) callable(operations []*spec.Operation, o Operation) ([]*spec.Operation, error) {
	var ready []*spec.Operation
	var firstLack string
	for _, operation := range operations {
		lack := lackOf(operation, o.Document.Params)
		if lack == "" {
			ready = append(ready, operation)
			continue
		}
		firstLack = cmp.Or(firstLack, operation.ID+" "+lack)
		r.Warnings = append(r.Warnings, r.Safe(operation.ID+" is not checked: it "+lack))
		r.Suite.Unchecked = append(r.Suite.Unchecked, suite.Unchecked{
			Name: operation.ID, Method: operation.Method, URL: operation.Path, Profile: operation.Contract.Profile,
			Reason: "it " + lack,
		})
	}
	if len(ready) == 0 {
		return nil, fmt.Errorf("no operation can be called yet: %s", firstLack)
	}
	return ready, nil
}

func lackOf(operation *spec.Operation, params Params) string {
	samples, err := operation.Samples()
	if err != nil {
		return fmt.Sprintf("has no valid sample (%v); check it alone, with --operation and -d", err)
	}
	var flags []string
	for _, name := range samples[0].Needs {
		if _, given := params[name]; !given {
			flags = append(flags, "--param "+name+"=VALUE")
		}
	}
	if len(flags) == 0 {
		return ""
	}
	return "needs " + strings.Join(flags, " ")
}

// shareOut gives each of several targets the parameters that it declares. One that none declares goes to
// all, so that the suite refuses it.
func (p Params) shareOut(targets []suite.Target) {
	for i, target := range targets {
		targets[i].Params = merged(target.Params, p)
		maps.DeleteFunc(targets[i].Params, func(name, _ string) bool {
			declaresIt := func(t suite.Target) bool { return declares(t, name) }
			return !declaresIt(target) && slices.ContainsFunc(targets, declaresIt)
		})
	}
}

// dropUnusedParams takes from the targets that --operation picked the file's parameters that are meant for others.
func (r *Run) dropUnusedParams(targets []suite.Target) {
	if !r.flags.has("operation") {
		return
	}
	for _, target := range targets {
		maps.DeleteFunc(target.Params, func(name, _ string) bool {
			_, isFromFile := r.file.Settings.Document.Params[name]
			return isFromFile && !declares(target, name)
		})
	}
}

func declares(target suite.Target, parameter string) bool {
	isIt := func(p *openapi3.ParameterRef) bool { return strings.EqualFold(p.Value.Name, parameter) }
	return target.Operation != nil && slices.ContainsFunc(target.Operation.Parameters, isIt)
}

func statesContract(document *spec.Document, operation *spec.Operation) bool {
	const extension = "x-idempotency"
	return operation.OpenAPI.Extensions[extension] != nil || document.OpenAPI.Extensions[extension] != nil
}
