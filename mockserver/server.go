// Package mockserver serves an OpenAPI document with full idempotency behaviour.
//
// A request goes one way: route, authenticate, rate-limit, validate, claim the key, execute, store, answer.
// That way is in pipeline.go, and the state machine, which implementers may want to copy, is keyed.go.
package mockserver

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/idemspec/idemspec"
	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/audit"
	"github.com/idemspec/idemspec/mockserver/internal/control"
	"github.com/idemspec/idemspec/mockserver/internal/journal"
	"github.com/idemspec/idemspec/mockserver/internal/scenario"
	"github.com/idemspec/idemspec/mockserver/store"
	"github.com/idemspec/idemspec/spec"
)

const (
	sweepEvery = 10 * time.Second

	headerTimeout = 10 * time.Second
	readTimeout   = time.Minute
	idleTimeout   = 2 * time.Minute
	shutdownGrace = 3 * time.Second
	maxHeaders    = 128 << 10
)

// A Server is a mock, with its controls under /_idemspec/. It is an [http.Handler].
type Server struct {
	config  Config
	steps   seam.Steps
	handler http.Handler
	site    atomic.Pointer[site]
	// staleBecause is why the last reload failed, or nil.
	staleBecause atomic.Pointer[string]
	callers      map[string]caller

	buckets      buckets
	waiters      atomic.Int64
	bodies       *budget
	work         *background
	stopSweeping context.CancelFunc

	rules      *scenario.Rules
	journal    *journal.Journal
	auditor    *audit.Auditor
	log        logger
	complaints rate.Sometimes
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
	config.SyncWait, config.MaxWaiters = cmp.Or(config.SyncWait, DefaultSyncWait), cmp.Or(config.MaxWaiters, DefaultMaxWaiters)
	if config.Store == nil {
		config.Store = store.NewMemory(0)
	}
	s := &Server{config: config, callers: callers(config.Accounts), bodies: newBudget(), work: newBackground()}
	s.complaints.Interval = time.Second
	s.buckets.reset()
	if s.steps = s.reference(config.Store); config.Seams != nil {
		config.Seams(&s.steps)
	}
	site, err := s.newSite(config.Document)
	if err != nil {
		return nil, err
	}
	s.site.Store(site)
	if err := s.addControls(); err != nil {
		return nil, err
	}

	ctx, stop := context.WithCancel(context.Background())
	s.stopSweeping = stop
	s.work.running.Go(func() { s.keepSweeping(ctx) })
	return s, nil
}

func (s *Server) addControls() (err error) {
	if s.rules, err = scenario.NewRules(s.config.Rules, s.site.Load().operationIDs()); err != nil {
		return err
	}
	var logFinding func(string)
	if s.config.Log != nil {
		logFinding = func(finding string) { s.log.printf(s.config.Log, "%s", finding) }
	}
	s.auditor = audit.New(logFinding)
	s.journal = journal.New(s.auditor.Observe)
	s.handler, err = control.Wrap(http.HandlerFunc(s.handle), control.Config{
		Mock: controlled{s}, Rules: s.rules, Journal: s.journal, Auditor: s.auditor, Origins: s.config.Origins, Token: s.config.Token,
	})
	if err == nil {
		s.handler = s.steps.Outermost(s.handler)
	}
	return err
}

// ServeHTTP implements [http.Handler].
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.handler.ServeHTTP(w, r) }

// Serve answers on a listener, with limits on slow clients, until ctx ends. It then gives the requests
// in flight a moment to finish, and closes the server.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler: s, ReadHeaderTimeout: headerTimeout, ReadTimeout: readTimeout, IdleTimeout: idleTimeout,
		MaxHeaderBytes: maxHeaders, Protocols: new(http.Protocols),
	}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetHTTP2(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	stopped := make(chan error, 1)
	go func() { stopped <- server.Serve(listener) }()

	var err error
	select {
	case err = <-stopped:
	case <-ctx.Done():
	}
	// Work that takes too long is cancelled first, so that its caller still hears of it.
	defer time.AfterFunc(shutdownGrace-time.Second, s.work.cancel).Stop()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if server.Shutdown(grace) != nil {
		_ = server.Close() // its error is that of the listener, which is closed already
	}
	return errors.Join(err, s.Close())
}

// Close cancels pending work, which frees its keys unbilled, and stops the clean-up.
func (s *Server) Close() error {
	s.stopSweeping()
	s.work.close()
	s.auditor.Reset()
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

// Reset cancels pending work, forgets every key, object, charge and request, and sets the clock right.
func (s *Server) Reset(ctx context.Context) error {
	err := s.steps.Store.Reset(ctx)
	s.work.cancel()
	s.buckets.reset()
	s.rules.Reset()
	s.journal.Reset()
	s.auditor.Reset()
	return err
}

// Reload serves the document that load returns, and keeps every record. If that fails, the last good document
// stays, and the dashboard says why.
func (s *Server) Reload(load func() (*spec.Document, error)) error {
	document, err := load()
	var site *site
	if err == nil {
		site, err = s.newSite(document)
	}
	if err != nil {
		s.staleBecause.Store(new(err.Error()))
		return err
	}
	s.site.Store(site)
	s.staleBecause.Store(nil)
	return nil
}

func (s *Server) keepSweeping(ctx context.Context) {
	for tick := time.Tick(sweepEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
			s.sweep(ctx)
		}
	}
}

// sweep only gives back space, so its failure is no caller's concern.
func (s *Server) sweep(ctx context.Context) {
	s.buckets.sweep()
	if err := s.steps.Store.Sweep(ctx); err != nil && ctx.Err() == nil {
		s.complain("the store could not be swept: %v", err)
	}
}
