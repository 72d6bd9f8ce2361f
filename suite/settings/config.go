// Package settings holds what a user tells the suite. Package suite has an alias for each of its types.
package settings

import (
	"crypto/tls"
	"net/url"
	"time"

	"github.com/idemspec/idemspec/suite/report"
)

// A Config describes a run. Only Targets is needed.
type Config struct {
	Targets []Target
	// Unchecked are operations that were asked for, and of which no target could be made. They leave the run
	// undecided.
	Unchecked []Unchecked

	// Only and Skip select checks by id, area or glob ("replay.*"). A pattern that matches nothing is an error.
	Only, Skip []string
	// LabelFilter is a Ginkgo label expression over areas, levels and "quick".
	LabelFilter string
	// Quick keeps to the main faults, in at most 15 executions of a correct target. Set-up and downstreams add more.
	Quick bool
	// Seed fixes the order of checks and the changes made to the sample. Zero picks one.
	Seed int64

	// MaxExecutions caps the executions that answers or counters show. Zero lets correct targets finish the plan.
	MaxExecutions int
	// MaxRequests caps the requests, and so holds whatever a target hides. Zero leaves ample room for the plan.
	MaxRequests int
	// Rate caps the average number of requests a second. Zero slows down only when the target asks.
	Rate float64
	// MaxWait bounds each wait: for a busy key, a restart, a lagging counter or a retention. The default is 30 s.
	MaxWait time.Duration
	// Timeout bounds each request. The default is 30 s.
	Timeout time.Duration

	// TLS holds a custom CA or a client certificate.
	TLS *tls.Config
	// Proxy replaces the proxy that the environment names.
	Proxy *url.URL
	// HTTP2 speaks only HTTP/2, also without TLS. Otherwise TLS negotiates the protocol.
	HTTP2 bool

	// StateFile carries keys from run to run, to check a retention longer than MaxWait.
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

	// Confirm is shown the plan before anything is sent. If it returns an error, so does the run.
	Confirm func(*report.Plan) error
	// Progress is called with each check as it starts (without a status) and as it ends, one call at a time.
	Progress func(report.Result)
	// StopCleanup, when it is closed, ends the clean-up at once. The report lists what remains.
	StopCleanup <-chan struct{}
}

// Unchecked is an operation that cannot be called.
type Unchecked struct {
	Name, Method, URL, Profile string
	// Reason says what it lacks: "it needs --param id=VALUE".
	Reason string
}

// A Gate adjusts which results decide the verdict.
type Gate struct {
	// Known failures still run and are reported, but do not fail the run. Neither does what follows from them.
	Known []report.Known
	// Strict makes warnings fail the run.
	Strict bool
	// MustRun names checks, as Only does, that leave the run undecided if they are skipped.
	MustRun []string
}
