// Package mockserver serves an OpenAPI document with full idempotency behaviour. Its [Proxy] puts the same
// scenarios, journal and audit in front of a real API.
//
// A request goes one way: route, authenticate, rate-limit, validate, claim the key, execute, store, answer.
// That way is in pipeline.go, and the state machine, which implementers may want to copy, is keyed.go.
package mockserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/idemspec/idemspec"
	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/accounts"
	"github.com/idemspec/idemspec/mockserver/internal/generic"
	"github.com/idemspec/idemspec/mockserver/internal/observe"
	"github.com/idemspec/idemspec/mockserver/internal/observe/control"
	"github.com/idemspec/idemspec/mockserver/internal/request"
	"github.com/idemspec/idemspec/mockserver/store"
	"github.com/idemspec/idemspec/spec"
)

const sweepEvery = 10 * time.Second

// A Server is a mock, with its controls under /_idemspec/. It is an [http.Handler].
type Server struct {
	config   Config
	steps    seam.Steps
	handler  http.Handler
	observer *observe.Observer
	log      *observe.Log
	api      atomic.Pointer[api]
	data     *generic.Data

	callers      accounts.Directory
	limiter      *accounts.Limiter
	waiters      atomic.Int64
	bodies       *request.Budget
	work         *background
	stopSweeping context.CancelFunc
}

// New returns a mock. Close it when it is no longer needed.
func New(config Config) (*Server, error) {
	err := config.validate()
	if err == nil && config.Document == nil {
		config.Document, err = idemspec.Document(nil)
	}
	if err != nil {
		return nil, err
	}
	config.SyncWait = cmp.Or(config.SyncWait, DefaultSyncWait)
	config.MaxWaiters = cmp.Or(config.MaxWaiters, DefaultMaxWaiters)
	if config.Store == nil {
		config.Store = store.NewMemory(0)
	}
	s := &Server{
		config: config, log: observe.NewLog(config.Log, config.ErrorLog),
		limiter: accounts.NewLimiter(), bodies: request.NewBudget(), work: newBackground(),
	}
	if s.callers, err = accounts.NewDirectory(config.Accounts); err != nil {
		return nil, err
	}
	s.steps = s.correctSteps()
	if config.Seams != nil {
		config.Seams(&s.steps)
	}
	if s.data, err = generic.NewData(config.Data); err != nil {
		return nil, fmt.Errorf("data: %w", err)
	}
	if err := s.load(config.Document); err != nil {
		return nil, err
	}
	route := func(w http.ResponseWriter, r *http.Request) { s.api.Load().router.ServeHTTP(w, r) }
	s.observer, err = observe.New(http.HandlerFunc(route), observe.Config{
		API: control.API{
			Kind: "mock", Reset: s.Reset, Forget: s.forget, Now: s.steps.Store.Now, Advance: s.Advance, Sample: s.Sample,
			Document: func(string) control.Document { return s.api.Load().description }, NewData: s.newData,
		},
		Rules: config.Rules, Origins: config.Origins, Token: config.Token, Log: s.log,
		Troubles: config.Audit.troubles(false), SkipOperations: config.Audit.SkipOperations,
	})
	if err != nil {
		return nil, err
	}
	s.handler = s.steps.Outermost(s.observer)

	ctx, stop := context.WithCancel(context.Background())
	s.stopSweeping = stop
	s.work.running.Go(func() { s.keepSweeping(ctx) })
	return s, nil
}

// ServeHTTP implements [http.Handler].
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.handler.ServeHTTP(w, r) }

// Serve answers on a listener, with limits on slow clients, until ctx ends. It then gives the requests
// in flight a moment to finish, and closes the server.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	err := serve(ctx, listener, &http.Server{Handler: s, ReadTimeout: readTimeout}, s.observer, s.work.cancel)
	return errors.Join(err, s.Close())
}

// Close cancels pending work, which frees its keys unbilled, and stops the clean-up.
func (s *Server) Close() error {
	s.stopSweeping()
	s.work.close()
	s.observer.Close()
	return nil
}

// Advance moves the mock's clock forward, so that keys expire without waiting.
func (s *Server) Advance(ctx context.Context, by time.Duration) error {
	_, err := s.steps.Store.Advance(ctx, by)
	if err == nil {
		s.sweep(ctx)
	}
	return err
}

// Reset cancels pending work, forgets every namespace, key, object, charge and request, and sets the clock right.
func (s *Server) Reset(ctx context.Context) error {
	err := s.steps.Store.Reset(ctx)
	s.work.cancel()
	s.limiter.Reset()
	s.observer.Reset()
	return err
}

// Reload serves the document that load returns, and keeps every record. If that fails, the last good document
// stays, and the dashboard says why.
func (s *Server) Reload(load func() (*spec.Document, error)) error {
	document, err := load()
	if err == nil {
		err = s.load(document)
	}
	if err != nil {
		stale := *s.api.Load()
		stale.description.Problem = err.Error()
		s.api.Store(&stale)
	}
	return err
}

// Sample returns a valid request for an operation, with a test credential and, unless it is empty, that key.
// Its URL is only a path and a query.
func (s *Server) Sample(operationID, key string) (*http.Request, error) {
	operation, err := s.api.Load().document.Operation(operationID)
	if err != nil {
		return nil, err
	}
	return request.Sample(operation, key)
}

// complain tells the operator of trouble that clients see only as a 5xx.
func (s *Server) complain(format string, args ...any) { s.log.Errorf(format, args...) }

func (s *Server) keepSweeping(ctx context.Context) {
	tick := time.Tick(sweepEvery)
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick:
			s.sweep(ctx)
		}
	}
}

// sweep only gives back space, so its failure is only logged.
func (s *Server) sweep(ctx context.Context) {
	s.limiter.Sweep()
	if err := s.steps.Store.Sweep(ctx); err != nil && ctx.Err() == nil {
		s.complain("the store could not be swept: %v", err)
	}
}
