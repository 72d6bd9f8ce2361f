// Package generic executes operations of which nothing is known but their OpenAPI description.
//
// It answers with the document's example, or with a value made from the schema, into which it puts
// a fresh id and the fields of the request. What is created can be read back, listed, changed and deleted.
package generic

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/idemspec/idemspec/mockserver/store"
	"github.com/idemspec/idemspec/spec"
)

// ExecutionHeader tells executions apart where the body has no fresh id to do so.
const ExecutionHeader = "Idemspec-Execution-Id"

// An API executes the operations of one document. It is safe for concurrent use.
type API struct {
	document    *spec.Document
	plans       map[*spec.Operation]*Plan
	collections map[string]*collection
	commonError func() (spec.Response, bool)
}

// New sorts a document's operations into collections. The rest is worked out for each on its first use.
func New(document *spec.Document) *API {
	api := &API{document: document, plans: map[*spec.Operation]*Plan{}, collections: map[string]*collection{}}
	api.commonError = sync.OnceValues(api.findCommonError)
	for _, operation := range document.Operations {
		plan := &Plan{api: api, operation: operation, address: addressOf(operation.Path)}
		plan.answer = sync.OnceValue(plan.compile)
		api.plans[operation] = plan
		api.register(plan)
	}
	return api
}

// Plan returns the executor of one of the document's operations.
func (api *API) Plan(operation *spec.Operation) *Plan { return api.plans[operation] }

// A Plan executes one operation.
type Plan struct {
	api        *API
	operation  *spec.Operation
	address    address
	collection *collection
	answer     func() *answer
}

// A Call is one valid request.
type Call struct {
	// Store is only read: changes are returned, to be committed with the key.
	Store   store.ObjectReader
	Account string
	// Execution is random, and the source of fresh ids.
	Execution string
	Now       time.Time
	// Path has the values of the path's variables.
	Path  map[string]string
	Query url.Values
	// Body is a JSON value, or nil.
	Body any
}

// Reads reports whether the operation changes nothing.
func (p *Plan) Reads() bool {
	return slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodOptions}, p.operation.Method)
}

// Execute returns an answer, whose header may be shared, and what was created, changed or deleted. It fails with
// [store.ErrNotFound] if it is to read what was never created, and otherwise only if the store fails.
func (p *Plan) Execute(ctx context.Context, call Call) (store.Outcome, error) {
	switch method := p.operation.Method; {
	case (method == http.MethodGet || method == http.MethodHead) && p.address.isItem():
		return p.read(ctx, &call)
	case method == http.MethodGet || method == http.MethodHead:
		return p.list(ctx, &call)
	case method == http.MethodDelete:
		return p.remove(&call), nil
	case p.address.isItem():
		return p.update(ctx, &call, subject{p.collection, p.address.variable})
	}
	if parent := p.answer().actsOn; parent != nil {
		return p.update(ctx, &call, *parent)
	}
	return p.create(&call), nil
}
