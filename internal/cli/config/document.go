package config

import (
	"errors"
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/idemspec/idemspec"
	"github.com/idemspec/idemspec/internal/strictyaml"
	"github.com/idemspec/idemspec/spec"
)

func (d Document) used() bool { return d.OpenAPI != "" || len(d.IDs) > 0 || d.All }

// A source is a document, and how it is read.
type source struct {
	path                          Path
	profile                       string
	allowExternalFiles, allowURLs bool
}

func (o entry) source() source {
	return source{o.Document.OpenAPI, o.Promises.Profile, o.Document.AllowExternalFiles, o.Document.AllowURLs}
}

// profileOf returns nil if the settings name none.
func (r *Run) profileOf(o entry) (*spec.Contract, error) {
	if o.Promises.Profile == "" {
		return nil, nil
	}
	contract, err := spec.LoadContract(o.Promises.Profile)
	if err != nil {
		return nil, fmt.Errorf("--profile: %w", err)
	}
	r.Inputs = append(r.Inputs, o.Promises.Profile)
	return &contract, nil
}

// open reads the document, once for all the operations that share it.
func (r *Run) open(o entry) (document *spec.Document, err error) {
	if document = r.documents[o.source()]; document != nil {
		return document, nil
	}
	profile, err := r.profileOf(o)
	if err != nil {
		return nil, err
	}
	if d := o.Document; d.OpenAPI == "" {
		document, err = idemspec.Document(profile)
	} else {
		options := spec.LoadOptions{Contract: profile, AllowExternalFiles: d.AllowExternalFiles, AllowURLs: d.AllowURLs}
		document, err = spec.LoadDocument(string(d.OpenAPI), options)
	}
	if err != nil {
		return nil, err
	}
	r.documents[o.source()], r.Inputs = document, append(r.Inputs, document.Files...)
	for _, warning := range document.Warnings {
		if warning = r.Safe(warning); o.Document.OpenAPI != "" && !slices.Contains(r.Warnings, warning) {
			r.Warnings = append(r.Warnings, warning)
		}
	}
	return document, nil
}

// choose returns the operations of a document that are to be checked.
func (r *Run) choose(o entry, document *spec.Document) ([]*spec.Operation, error) {
	d, keyed := o.Document, document.Keyed()
	skipped, err := d.skipped(document)
	if err != nil {
		return nil, err
	}
	isSkipped := func(operation *spec.Operation) bool { return slices.Contains(skipped, operation) }
	switch {
	case len(d.IDs) > 0 && d.All && !o.refinesAll:
		return nil, errors.New("give --operation or --all, not both")
	case o.refinesAll:
		operations, err := named(document, d)
		return slices.DeleteFunc(operations, func(operation *spec.Operation) bool {
			return isSkipped(operation) || operation.Contract == nil // then it only makes parents
		}), err
	case len(d.IDs) > 0:
		return named(document, d)
	case len(keyed) == 0:
		return nil, fmt.Errorf("no operation of %s takes a key; "+
			"name one with --operation, or give every POST a contract with --profile", d.OpenAPI)
	case d.All:
		if keyed = slices.DeleteFunc(keyed, isSkipped); len(keyed) == 0 {
			return nil, errors.New("--skip-operation leaves no operation to check")
		}
		for listed, operation := range r.listed(o, document) {
			if listed.refinesAll {
				keyed = slices.DeleteFunc(keyed, func(other *spec.Operation) bool { return other == operation })
			}
		}
		return keyed, nil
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

// listed yields the operations of o's document that the file lists, each with its settings there.
func (r *Run) listed(o entry, document *spec.Document) iter.Seq2[entry, *spec.Operation] {
	return func(yield func(entry, *spec.Operation) bool) {
		for _, listed := range r.operations {
			if listed.inFile == nil || listed.Document.OpenAPI != o.Document.OpenAPI {
				continue
			}
			operations, _ := named(document, listed.inFile.Document) // a wrong name is reported in its turn
			for _, operation := range operations {
				if !yield(listed, operation) {
					return
				}
			}
		}
	}
}

// skipped returns the operations that are neither checked by --all, nor called to make a parent.
func (d Document) skipped(document *spec.Document) (skipped []*spec.Operation, err error) {
	for _, pattern := range d.Skip {
		var ids []string
		before := len(skipped)
		for _, operation := range document.Operations {
			isGlob, _ := path.Match(pattern, operation.ID) // a malformed one matches nothing, which is reported
			ids = append(ids, operation.ID)
			if isGlob || pattern == operation.Method+" "+operation.Path {
				skipped = append(skipped, operation)
			}
		}
		if len(skipped) == before {
			return nil, fmt.Errorf("--skip-operation: there is no operation %q; %s", pattern, strictyaml.Suggest(pattern, ids))
		}
	}
	return skipped, nil
}

func statesContract(document *spec.Document, operation *spec.Operation) bool {
	const extension = "x-idempotency"
	return operation.OpenAPI.Extensions[extension] != nil || document.OpenAPI.Extensions[extension] != nil
}
