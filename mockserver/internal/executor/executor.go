// Package executor does the work of operations. A document selects one of the bundled executors by its name.
// An executor knows nothing of keys: it only does the work, and says what that leaves behind.
package executor

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/accounts"
	"github.com/idemspec/idemspec/mockserver/internal/generic"
	"github.com/idemspec/idemspec/mockserver/store"
)

// An Executor is one kind of operation. Only Execute is needed.
type Executor struct {
	// Reads says that it changes nothing, so it is not claimed or billed.
	Reads bool
	// TakesData says that its things can be given as starting data.
	TakesData bool
	// Estimate says what a request will cost and how long it asks to wait, or why it cannot be executed.
	// Without it, a request costs 1.
	Estimate func(*Call) (seam.Work, error)
	Execute  func(*Call) (store.Outcome, error)
	// Failed returns what a failed execution leaves behind.
	Failed func(*Call) []store.Object
	// Pending returns the 202 of an execution that goes on.
	Pending func(id string) store.Response
}

// A Name selects an executor.
type Name string

var byName = map[Name]Executor{
	"screenshot":       {Estimate: estimateScreenshot, Execute: takeScreenshot, Failed: failedTask, Pending: pendingTask},
	"screenshot-task":  {Reads: true, Execute: readTask},
	"screenshot-image": {Reads: true, Execute: readImage},
	"usage":            {Reads: true, Execute: readUsage},
	"pdf":              {Estimate: estimatePDF, Execute: convert},
	"pdf-account":      {Reads: true, Execute: readAccount},
	"order":            {TakesData: true, Execute: createOrder},
	"order-list":       {TakesData: true, Reads: true, Execute: listOrders},
	"order-read":       {TakesData: true, Reads: true, Execute: readOrder},
	"order-delete":     {TakesData: true, Execute: deleteOrder},
	"order-capture":    {TakesData: true, Execute: captureOrder},
}

// Choices lists the valid values.
func (Name) Choices() (names []string) {
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		names = append(names, string(name))
	}
	return names
}

// Executor returns the one of that name. With no name, it is the one that answers from the operation's schema.
// That one also gives any documented answer that a request prefers.
func (n Name) Executor(plan *generic.Plan) Executor {
	if n == "" {
		return Executor{Reads: plan.Reads(), TakesData: true, Execute: func(c *Call) (store.Outcome, error) {
			return respond(cmp.Or(c.Responder, plan.Usual()), c)
		}}
	}
	named := byName[n]
	execute := named.Execute
	if named.TakesData && n != "order" { // creating one reads no others
		execute = withData(plan, execute)
	}
	named.Execute = func(c *Call) (store.Outcome, error) {
		if c.Responder != nil && !c.Responder.IsUsual() {
			return store.Outcome{Response: c.Responder.Documented(c.ID)}, nil
		}
		return execute(c)
	}
	return named
}

func respond(responder *generic.Responder, c *Call) (store.Outcome, error) {
	call := generic.Call{
		HTTP: c.HTTP, Base: strings.TrimSuffix(c.HTTP.URL.Path, c.Path), Path: c.Variables, Query: c.Query,
		Account: c.Owner, Credential: c.Credential, Store: c.Objects, Data: c.Data, Execution: c.ID, Now: c.Now,
	}
	if _, isBytes := c.Body.([]byte); !isBytes {
		call.Body = c.Body
	}
	return responder.Execute(c.Context, call)
}

// A Call is a valid request, as an executor needs it.
type Call struct {
	*seam.Request
	// ID is the execution's, and Now is when it started by the mock's clock.
	ID  string
	Now time.Time

	// Store gives the usage and the time. Objects are read through Objects, so that the commit can check them.
	Store   store.Store
	Objects store.ObjectReader
	// Owner is the account's name in the store, and Collection holds its objects.
	Owner, Collection string
	Plan              accounts.Plan
	// Oversized asks for a result that is too large to store.
	Oversized bool
	// Responder gives the documented answer that the request asks for. It may be nil.
	Responder *generic.Responder
	// Data is what is there before anything is stored. The first that has some things counts.
	Data []*generic.Data

	flat *openapi3.Schema // the alternative of Schema that the body takes
}

// Unlimited stands for a quota where an answer must have a number and the account has none.
const Unlimited = 1_000_000_000

// field returns a member of the body by its dotted name, or else a query parameter, or else the default of either.
func (c *Call) field(name string) any {
	if p := c.Operation.Parameters.GetByInAndName(openapi3.ParameterInQuery, name); p != nil {
		if texts := c.Query[name]; texts != nil {
			return schemas.FromText(p.Schema.Value, texts...)
		}
		return p.Schema.Value.Default
	}
	if c.flat == nil {
		c.flat = schemas.Flatten(c.Schema, c.Body)
	}
	value, schema := c.Body, c.flat
	for part := range strings.SplitSeq(name, ".") {
		object, _ := value.(map[string]any)
		if value, schema = object[part], schemas.FlatMember(schema, object, part); value == nil && schema != nil {
			value = schema.Default
		}
	}
	return value
}

func (c *Call) text(name string) string {
	text, _ := c.field(name).(string)
	return text
}

// number returns a field, or fallback if an edited document has left it without a positive value.
func (c *Call) number(name string, fallback float64) float64 {
	literal, _ := c.field(name).(json.Number)
	if number, err := literal.Float64(); err == nil && number > 0 {
		return number
	}
	return fallback
}

func answer(status int, mediaType string, body []byte) store.Response {
	return store.Response{Status: status, Header: http.Header{"Content-Type": {mediaType}}, Body: body}
}

func answerJSON(status int, body []byte) store.Response {
	return answer(status, "application/json", body)
}

func encode(value any) []byte {
	body, _ := json.Marshal(value) // the executors' own types all have an encoding
	return body
}
