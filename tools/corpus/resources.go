package main

import (
	"cmp"
	"context"
	"net/http"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/tools/corpus/model"
)

// sequenceLength is how many random requests each collection gets.
const sequenceLength = 40

// A resourceOutcome says how a collection differs from the model, if it does.
type resourceOutcome struct {
	route string
	err   error
}

// checkResources holds each collection to the model, and leaves the mock as new.
func (s servedDocument) checkResources(ctx context.Context, document *spec.Document, seed uint64) []resourceOutcome {
	keys := 0
	server := model.Server{Address: s.address, Sample: func(operation *spec.Operation) (*http.Request, error) {
		keys++
		return s.sampler.Sample(operation.ID, keyFor(operation, keys))
	}}
	var outcomes []resourceOutcome
	for _, resource := range model.Resources(document) {
		err := model.Check(ctx, server, resource, seed, sequenceLength)
		outcomes = append(outcomes, resourceOutcome{resource.Create.Path, cmp.Or(err, s.reset(ctx))})
	}
	return outcomes
}

func (s servedDocument) reset(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.address+"/_idemspec/reset", nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	return response.Body.Close()
}
