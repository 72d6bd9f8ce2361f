package settings

import (
	"context"
	"net/http"
	"time"

	"github.com/idemspec/idemspec/spec"
)

// A Target is one operation of an API, with a request that it accepts.
type Target struct {
	// Name labels the results. The default is the operation's id, or the method and path.
	Name string
	// Command replaces the [Config]'s: it is the command line that checks this target alone.
	Command string
	// URL is the endpoint. With Operation it is the API's base, and with Handler only a path.
	URL string
	// Handler is served on loopback for the length of the run.
	Handler http.Handler
	// Operation supplies the method, path, samples, schema and contract that are not given here.
	Operation *spec.Operation
	// Params are values for the Operation's path, query and header parameters.
	Params map[string]string
	// Fields are values for fields that the samples' bodies have, by their dotted names: "lines.0.product_id".
	Fields map[string]string

	// Method is POST by default.
	Method string
	// Header holds the credentials, which go only to the endpoint's scheme, host and port, and to Replica.
	// Without a Content-Type, a Body that starts as JSON does is sent as JSON, and any other as a form.
	Header http.Header
	// Body is the sample. In it and in URL, {{unique}}, {{uuid}} and {{number}} stand for values that are
	// new for each key, and the same in its retries.
	Body []byte
	// OtherBody is a second valid request. Each field in which it differs from Body is tried alone.
	OtherBody []byte
	// Token returns a credential, and is called again when that is refused. It replaces {{token}} in Header, or
	// else is sent as a bearer token.
	Token func(context.Context) (string, error)

	// Sign adds headers to a request just before it is sent. It is called for each one that gets the credentials,
	// retries too, and must be safe for concurrent use.
	Sign func(request *http.Request, body []byte) error
	// Setup runs once for each new key, and makes what the sample acts on. In the URL, the headers and the body of
	// the sample and of later steps, {{setup/data/id}} stands for that JSON pointer into a step's answer.
	Setup []Step

	// Contract is the Operation's by default, or else the profile "core".
	Contract *spec.Contract
	// Identity replaces the contract's, and TTL its retention.
	Identity spec.Identity
	TTL      time.Duration
	// Vary names fields in which any value may be sent, and executed. Keep names fields never to change.
	Vary, Keep []string

	// Counter is a number that executions move: "URL#/json/pointer" to a number or an array, or
	// "URL#header:Name". Like the URLs below, it may be relative to the endpoint. Counters holds further ones.
	Counter  string
	Counters []string
	// CounterHeader is sent to the counters in place of Header.
	CounterHeader http.Header
	// CounterFuncs are counters that are read in some other way.
	CounterFuncs []CounterFunc
	// Downstreams are the URLs of mocks or proxies through which the target calls its provider or sends its webhooks.
	// The suite counts those calls, and breaks them. A control token goes after the URL, as #token=TOKEN.
	Downstreams []string

	// OtherTenant is the credential of an unrelated account, and SameAccount a second one of this account.
	OtherTenant, SameAccount http.Header
	// OtherURL is a second operation that takes the same body.
	OtherURL string
	// Origin is the web origin for which CORS is checked. The default is http://localhost:3000.
	Origin string
	// Replica is another instance of the endpoint. With no path, it has the endpoint's.
	Replica string
	// FailingBody, SlowBody and OversizedBody are valid requests whose execution fails, is slow, or
	// gives a result too large to store.
	FailingBody, SlowBody, OversizedBody []byte
	// Between changes the world between a request and its retry. It runs once, last of all. Its URL may use {id} and
	// {/json/pointer} for a part of that request's answer.
	Between []Step
	// Restart restarts the target. The suite then waits until it answers again.
	Restart func(context.Context) error
	// Advance moves the target's clock forward, so that retention is checked without waiting. Clock is a URL
	// that does so when it is sent {"advance":"25h"}.
	Advance func(context.Context, time.Duration) error
	Clock   string
	// Cleanup is a request that removes one thing that the run created: "DELETE /orders/{id}". It may use
	// {id} for the thing's id, {location} for the Location header and {/json/pointer} for a part of the answer.
	// Cleanups holds further rules, for what the set-up created: "DELETE /payments/{{setup/id}}".
	Cleanup  string
	Cleanups []string
}

// A Step is a request that is made around those of the operation, or a function in its place.
type Step struct {
	// Name is what placeholders call its answer. The default is "setup". Of several steps with one name, the last
	// that has the value counts.
	Name string
	// Method is POST by default, and URL may be relative to the endpoint. The request gets a key of its own, and on
	// the endpoint's scheme, host and port also the caller's credentials.
	Method, URL string
	Header      http.Header
	Body        []byte
	// Operation, of the target's document, supplies all that is not given here. Params and Fields are as in a
	// [Target].
	Operation      *spec.Operation
	Params, Fields map[string]string
	// NewID points to a value of the answer that must be new each time, such as "/id". If it is not, the thing may be
	// older than the run, and nothing more is sent.
	NewID string
	// Func takes the request's place, and returns JSON. It must be safe for concurrent use. With forOtherTenant, what
	// it makes must belong to the target's OtherTenant.
	Func func(ctx context.Context, forOtherTenant bool) ([]byte, error)
}

// A CounterFunc reads a number that executions move, such as the rows of a table.
type CounterFunc struct {
	// Name is what reports call it.
	Name string
	Read func(context.Context) (float64, error)
}
