package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/internal/strictyaml"
	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite"
	"github.com/idemspec/idemspec/suite/parents"
)

// withParents gives each target of a document its parents, and the parameters that it takes. Those that still lack
// something are noted as unchecked, and left out.
func (r *Run) withParents(o entry, targets []suite.Target) (ready []suite.Target, err error) {
	for i := range targets {
		targets[i].Params = merged(targets[i].Params, o.Document.Params)
	}
	if len(targets) == 0 || targets[0].Operation == nil {
		return targets, nil
	}
	planner, err := r.planner(o)
	if err != nil {
		return nil, err
	}
	for _, target := range targets {
		operation := target.Operation
		plan, err := planner.Plan(target)
		r.usedParams[operation] = append(r.usedParams[operation], plan.Used...)
		switch {
		case err == nil:
			ready, r.keptIDs[operation] = append(ready, plan.Target), plan.Kept
		case r.Settings.SelfTest.Mock && len(o.Document.IDs) > 0: // on its own mock, a made-up id names nothing
			ready = append(ready, target)
		default:
			r.Suite.Unchecked = append(r.Suite.Unchecked, suite.Unchecked{
				Name: nameOf(target), Method: operation.Method, URL: operation.Path, Profile: target.Contract.Profile,
				Reason: "it " + err.Error(),
			})
		}
	}
	return ready, nil
}

// requireParamsUsed refuses a parameter that nothing takes. With --operation, the file's may be meant for others.
func (r *Run) requireParamsUsed() error {
	var used, declared []string
	for operation, names := range r.usedParams {
		used = append(used, names...)
		for _, parameter := range operation.Parameters {
			declared = append(declared, parameter.Value.Name)
		}
	}
	slices.Sort(declared)
	for _, o := range r.operations {
		for name := range o.Document.Params {
			isForOthers := r.flags.has("operation") && !slices.ContainsFunc(r.flags.texts("params"), func(given string) bool {
				return strings.HasPrefix(given, name+"=")
			})
			if len(r.usedParams) > 0 && !slices.Contains(used, name) && !isForOthers {
				return fmt.Errorf("--param: the operations have no parameter or id %q; %s", name,
					strictyaml.Suggest(name, slices.Compact(declared)))
			}
		}
	}
	return nil
}

// planner returns one that knows the samples which the file gives for the document's operations.
func (r *Run) planner(o entry) (*parents.Planner, error) {
	document, err := r.open(o)
	if err != nil {
		return nil, err
	}
	var options parents.Options
	if options.Never, err = o.Document.skipped(document); err != nil {
		return nil, err
	}
	for listed, operation := range r.listed(o, document) {
		sample, err := r.sampleOf(*listed.inFile, operation)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", operation.ID, err)
		}
		options.Samples = append(options.Samples, sample)
	}
	return parents.New(document, options), nil
}

// sampleOf returns the request that one entry of the file gives for an operation.
func (r *Run) sampleOf(o Operation, operation *spec.Operation) (suite.Target, error) {
	sample := suite.Target{Operation: operation, Params: o.Document.Params}
	given := o.Request
	request := Request{Headers: given.Headers, Data: given.Data, Form: given.Form, Verbatim: given.Verbatim}
	err := cmp.Or(r.applyRequest(request, &sample), r.applySteps(o, &sample))
	return sample, err
}

// warnOfLacks says which operations are not checked, and which ids are the document's. It fails if none can be checked.
func (r *Run) warnOfLacks() error {
	if unchecked := r.Suite.Unchecked; len(r.Suite.Targets) == 0 && len(unchecked) > 0 {
		return fmt.Errorf("%s cannot be checked: %s", unchecked[0].Name, unchecked[0].Reason)
	}
	for _, unchecked := range r.Suite.Unchecked {
		r.Warnings = append(r.Warnings, unchecked.Name+" is not checked: "+unchecked.Reason)
	}
	var kept []string
	for _, target := range r.Suite.Targets {
		kept = append(kept, r.keptIDs[target.Operation]...)
	}
	if len(kept) > 0 {
		slices.Sort(kept)
		r.Warnings = append(r.Warnings, "the document's values are sent for "+strings.Join(slices.Compact(kept), ", ")+
			", since the run cannot create such things; --param NAME=VALUE replaces one")
	}
	return nil
}
