package mockserver

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/observe/scenario"
	"github.com/idemspec/idemspec/mockserver/internal/problem"
	"github.com/idemspec/idemspec/mockserver/store"
	"github.com/idemspec/idemspec/spec"
)

func scope(r *seam.Request) string {
	if r.Contract.Scope == spec.PerCredential {
		return r.Credential
	}
	return r.Account
}

func fingerprintOf(r *seam.Request) store.Fingerprint { return callOf(r).route.comparison.Of(r) }

func (s *Server) claim(r *seam.Request) store.Claim {
	c := callOf(r)
	lease, _ := s.leaseOf(r)
	claim := store.Claim{
		Execution: c.route.newID(),
		Lease:     lease,
		Account:   c.owner(r.Account),
		Reserve:   r.Work.Cost,
		Quota:     c.plan.Quota,
		Retention: store.Retention{TTL: defaultTTL},
	}
	if r.Key != "" {
		retention := r.Contract.Retention
		claim.Key = store.Key{Owner: s.steps.Scope(r), Operation: c.route.name, Value: r.Key}
		claim.LegacyOperations = c.route.legacyNames
		claim.Fingerprint = s.steps.Fingerprint(r)
		claim.Retention = store.Retention{
			TTL:            retention.TTL,
			FromCompletion: retention.From == spec.FromCompletion,
			Refuse:         retention.After == spec.ExpiredRefused,
		}
		c.fingerprint = claim.Fingerprint
	}
	return claim
}

func (rt *route) newID() string {
	var random [8]byte
	binary.BigEndian.PutUint64(random[:], rand.Uint64())
	return rt.settings.IDPrefix + hex.EncodeToString(random[:])
}

func (s *Server) leaseOf(r *seam.Request) (lease time.Duration, renewed bool) {
	_, inMemory := s.config.Store.(*store.Memory)
	switch {
	case inMemory && r.Work.Delay == 0:
		return time.Hour, false // such a claim ends with the process, so instant work needs no timer
	case r.Contract == nil:
		return store.DefaultLease, true
	}
	return r.Contract.InFlight.Lease, true
}

// unkeyed executes a request that nothing protects. It still needs a claim, to reserve and bill its quota.
func (s *Server) unkeyed(r *seam.Request) *seam.Response {
	claim := s.steps.Claim(r)
	claim.Key = store.Key{}
	record, err := s.steps.Store.Claim(r.Context, claim)
	if err != nil {
		return s.unstored(r, err)
	}
	return s.steps.Run(r, record)
}

// run completes instant work at once. Other work goes to the background, where it outlives its caller.
func (s *Server) run(r *seam.Request, claimed store.Record) *seam.Response {
	c := callOf(r)
	c.Event.Executed = true
	if r.Key != "" && c.Event.Scenario.Answer != scenario.Expired {
		c.Event.KeyTaken, c.Event.Retention = claimed.Started, r.Contract.Retention.TTL
	}
	if r.Work.Delay > 0 {
		return s.runInBackground(r, claimed)
	}
	response := s.complete(r, claimed)
	if c.route.settings.Async && response.Outcome != seam.Rejected {
		return s.pending(r, claimed, false)
	}
	return response
}

func (s *Server) runInBackground(r *seam.Request, claimed store.Record) *seam.Response {
	c, done := callOf(r), make(chan struct{})
	s.fillEvent(r)
	c.ShowRunning()
	var response *seam.Response
	c.inBackground = s.work.start(func() {
		defer close(done)
		defer c.upload.Release()
		response = s.safely(r, func(r *seam.Request) *seam.Response { return s.complete(r, claimed) })
	})
	if !c.inBackground {
		s.release(r, claimed)
		c.Event.Executed = false
		return s.reject(r, problem.Unavailable, "Too many executions are running. Send the request again.")
	}
	await := func(ctx context.Context) error {
		select {
		case <-done:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if c.answersAtOnce() || c.route.hasPending() {
		if s.waitFor(r, await) != nil {
			return s.pending(r, claimed, false)
		}
	} else if await(r.HTTP.Context()) != nil {
		c.Abandon()
		<-done // a client that closed only its half of the connection still reads the answer
	}
	return response
}

func (s *Server) noteCharge(r *seam.Request, units int64) { callOf(r).Charge(int(units)) }

var errWaitOver = errors.New("the wait is over")

// waitFor waits within the limits on synchronous waits, their time and their number, or fails with errWaitOver.
func (s *Server) waitFor(r *seam.Request, wait func(context.Context) error) error {
	c := callOf(r)
	defer s.waiters.Add(-1)
	if s.waiters.Add(1) > int64(s.config.MaxWaiters) || c.answersAtOnce() {
		return errWaitOver
	}
	ctx, cancel := context.WithDeadline(r.HTTP.Context(), c.Event.Start.Add(s.config.SyncWait))
	defer cancel()
	err := wait(ctx)
	if err != nil && ctx.Err() != nil {
		return errWaitOver
	}
	return err
}
