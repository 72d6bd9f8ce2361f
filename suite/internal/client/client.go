// Package client sends a target's requests: within the budget and the rate, with credentials, and only as the
// contract and the policy allow. It records each exchange, judges none, and reports trouble as errors.
package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/idemspec/idemspec/internal/redact"
	"github.com/idemspec/idemspec/suite/internal/history"
	"github.com/idemspec/idemspec/suite/internal/pace"
	"github.com/idemspec/idemspec/suite/internal/target"
	"github.com/idemspec/idemspec/suite/internal/wire"
	"github.com/idemspec/idemspec/suite/settings"
)

// The pauses between tries start short, and grow to long.
const (
	ShortPause = 25 * time.Millisecond
	LongPause  = time.Second
)

// Tries is how often an error must come before it is believed.
const Tries = 3

// Shared is what all the targets of a run have in common.
type Shared struct {
	Wire     *wire.Client
	Pacer    *pace.Pacer
	Budget   *Budget
	Redactor *redact.Redactor

	races    atomic.Int64
	inFlight *semaphore.Weighted
}

// MaxInFlight is how many requests a run has open at a time. It leaves room for the widest race.
const MaxInFlight = MaxWidth

// NewShared returns what the targets of a run have in common.
func NewShared(config *settings.Config, budget *Budget, redactor *redact.Redactor) *Shared {
	return &Shared{
		Wire: wire.NewClient(config.TLS, config.Proxy, config.HTTP2), Pacer: pace.New(config.Rate),
		Budget: budget, Redactor: redactor, inFlight: semaphore.NewWeighted(MaxInFlight),
	}
}

// A Client is a run's connection to one target. It is safe for concurrent use.
type Client struct {
	Target *target.Target
	API    *history.API
	Ledger *Ledger
	// Calibration sets the next three, before any two requests overlap.
	Timing Timing
	// HealthCheck is the retry of a finished key.
	HealthCheck history.Call
	// Verify, if set, reads the counters and books the executions that the answers hid.
	Verify func(context.Context)

	shared      *Shared
	token       token
	parents     parents
	network     network
	connections *semaphore.Weighted
	halted      atomic.Pointer[error]
	clockShift  atomic.Int64
	// lastSent is when the latest request ended that may have had an effect.
	lastSent atomic.Pointer[time.Time]
	// reserved is how many requests the budget keeps back for this target's clean-up.
	reserved atomic.Int64
}

// Timing is how long the target takes.
type Timing struct {
	// Whole is from request to answer for its slowest sample, and Work the part of that which a replay does not need.
	Whole, Work time.Duration
	// Jitter is over how long a time requests that leave together arrive.
	Jitter time.Duration
}

// New returns a client for a target.
func New(t *target.Target, shared *Shared) *Client {
	return &Client{
		Target: t,
		API: &history.API{
			Contract: &t.Contract, Redactor: shared.Redactor, GraphQL: t.Policy.GraphQL, IsSigned: t.Given.Sign != nil,
		},
		Ledger: &Ledger{budget: shared.Budget, keys: map[string]*keyRecord{}},
		shared: shared, token: token{fetch: t.Given.Token, redactor: shared.Redactor},
		parents: parents{byID: map[string]*history.Parent{}}, connections: semaphore.NewWeighted(connectionLimit),
	}
}

// Halt makes every later request fail with an error, unless another has done so first. It returns that error.
func (c *Client) Halt(err error) error {
	c.halted.CompareAndSwap(nil, &err)
	return c.Halted()
}

// Overrule is like Halt, for an error that explains any earlier one.
func (c *Client) Overrule(err error) error {
	c.halted.Store(&err)
	return err
}

// Halted returns the error with which the client was halted, or nil.
func (c *Client) Halted() error {
	if err := c.halted.Load(); err != nil {
		return *err
	}
	return nil
}

// Resume lets a halted client send again, for the clean-up, with the requests that were kept back for that.
func (c *Client) Resume() {
	c.halted.Store(nil)
	c.network.unanswered.Store(0)
	c.shared.Budget.unreserve(int(c.reserved.Swap(0)))
}

// Paced reports whether requests are being spaced for a rate limit.
func (c *Client) Paced() bool { return c.shared.Pacer.Paced() }

// Requests returns the number of the run's latest request.
func (c *Client) Requests() int {
	_, requests := c.shared.Budget.Spent()
	return requests
}

// SinceLastSent is how long ago the latest request ended that may have had an effect.
func (c *Client) SinceLastSent() time.Duration {
	return time.Since(*cmp.Or(c.lastSent.Load(), &time.Time{}))
}

// A Temporary error says that another try, with nothing else running, could end otherwise.
type Temporary struct{ error }

// Temporaryf returns a [Temporary] error.
func Temporaryf(format string, args ...any) error { return Temporary{fmt.Errorf(format, args...)} }

// ErrInterrupted is the error of all that is tried after the run's context has ended.
var ErrInterrupted = errors.New("the run was interrupted")

// A Sender sends for one check, and keeps its exchanges. It belongs to one goroutine.
type Sender struct {
	*Client
	Context context.Context
	// Log holds every exchange that had a key, or could have had one.
	Log []*history.Exchange
}

// NewSender returns a sender whose work ends with the context.
func (c *Client) NewSender(ctx context.Context) *Sender { return &Sender{Client: c, Context: ctx} }

// Err returns why nothing more may be sent, or nil.
func (s *Sender) Err() error {
	if s.Context.Err() != nil {
		return ErrInterrupted
	}
	return s.Halted()
}

// Sleep waits, and then returns [Sender.Err].
func (s *Sender) Sleep(duration time.Duration) error {
	_ = pace.Sleep(s.Context, duration) // Err reports the interruption
	return s.Err()
}

// GiveUp halts the client, since the target cannot be judged.
func (s *Sender) GiveUp(format string, args ...any) error {
	if err := s.Err(); err != nil {
		return err
	}
	return s.Halt(fmt.Errorf(format, args...))
}
