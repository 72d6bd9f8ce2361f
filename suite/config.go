package suite

import (
	"context"
	"crypto/tls"
	"net/http"
	"net/url"
	"time"

	"github.com/idemspec/idemspec/spec"
)

// The defaults of a [Config].
const (
	// DefaultMaxWait outlasts the lease of most locks, and is still short enough for CI.
	DefaultMaxWait = 30 * time.Second
	// DefaultTimeout leaves room for slow work, such as rendering.
	DefaultTimeout = 30 * time.Second
)

// A Config describes a run. Only Targets is needed.
type Config struct {
	// Targets that share a host are checked one after another.
	Targets []Target

	// Only and Skip select checks by id, area or glob ("replay.*"). A pattern that matches nothing is an error.
	Only, Skip []string
	// LabelFilter is a Ginkgo label expression over areas, levels and "quick".
	LabelFilter string
	// Quick keeps to the main faults, in at most 15 executions of a correct target.
	Quick bool
	// Seed fixes the order of checks and the changes made to the sample. Zero picks one.
	Seed int64

	// MaxExecutions caps the executions of the whole run. Zero lets correct targets finish the plan.
	MaxExecutions int
	// Rate caps the average number of requests a second. Zero slows down only when the target asks.
	Rate float64
	// MaxWait bounds each wait: for a busy key, a restart, a lagging counter or a retention.
	MaxWait time.Duration
	// Timeout bounds each request.
	Timeout time.Duration

	// TLS holds a custom CA or a client certificate.
	TLS *tls.Config
	// Proxy replaces the proxy that the environment names.
	Proxy *url.URL
	// HTTP2 speaks only HTTP/2, also without TLS. Otherwise TLS negotiates the protocol.
	HTTP2 bool

	// StateFile carries planted keys from run to run, to check a retention longer than MaxWait.
	StateFile string
	Gate      Gate

	// Secrets are hidden in all output, as are the credentials in headers, cookies and URLs.
	Secrets []string
	// Variables are values from the environment, by name. They are hidden too, unless they are small numbers or
	// part of a target's address.
	Variables map[string]string
	// KeepBodies keeps the bodies in the exchanges of checks that pass.
	KeepBodies bool
	// Command is this run's command line, without a selection or a seed. Failures say how to repeat it.
	Command string
	// Progress is called with each check as it starts (without a status) and as it ends, one call at a time.
	Progress func(Result)
}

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

	// Method is POST by default.
	Method string
	// Header holds the credentials. Without a Content-Type, a Body that starts as JSON does is sent
	// as JSON, and any other as a form.
	Header http.Header
	// Body is the sample. In it and in URL, {{unique}}, {{uuid}} and {{number}} stand for values that are
	// new for each key, and the same in its retries.
	Body []byte
	// Token returns a credential, and is called again after a 401. It replaces {{token}} in Header, or
	// else is sent as a bearer token.
	Token func(context.Context) (string, error)

	// Contract is the Operation's by default, or else the profile "core".
	Contract *spec.Contract
	// Identity replaces the contract's, and TTL its retention.
	Identity spec.Identity
	TTL      time.Duration
	// Vary names fields in which an id may be changed or a huge number sent. Keep names fields never to change.
	Vary, Keep []string

	// Counter is "URL#/json/pointer": a number, or an array's length, that executions move.
	// Like the URLs below, it may be relative to the endpoint.
	Counter string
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
	// Restart restarts the target. The suite then waits until it answers again.
	Restart func(context.Context) error
	// Advance moves the target's clock forward, so that retention is checked without waiting.
	Advance func(context.Context, time.Duration) error
	// Cleanup is a request that removes one thing that the run created: "DELETE /orders/{id}". It may use
	// {id} for the identity, {location} for the Location header and {/json/pointer} for a part of the answer.
	Cleanup string
}

// A Gate adjusts which results decide the verdict.
type Gate struct {
	// Known failures still run and are reported, but do not fail the run.
	Known []Known
	// Strict makes warnings fail the run.
	Strict bool
	// MustRun names checks, as Only does, that leave the run undecided if they are skipped.
	MustRun []string
}

// Known is an accepted failure or warning.
type Known struct {
	ID string `json:"id"`
	// Operation is a target's name. If empty, the entry holds for every target.
	Operation string `json:"operation,omitempty"`
	// Subjects are the cases that are known to fail, such as fields. If empty, all are.
	Subjects []string `json:"subjects,omitempty"`
	Reason   string   `json:"reason"`
}
