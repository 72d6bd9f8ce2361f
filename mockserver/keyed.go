package mockserver

import (
	"context"
	"errors"
	"net/http"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/problem"
	"github.com/idemspec/idemspec/mockserver/store"
	"github.com/idemspec/idemspec/spec"
)

// keyed is the state machine. The request is authenticated and valid by now, so no rejection takes a key.
// Looking a key up and taking it are one atomic step, the claim, and what that finds decides the answer.
func (s *Server) keyed(r *seam.Request) *seam.Response {
	claim := s.steps.Claim(r)
	for {
		record, err := s.steps.Store.Claim(r.Context, claim)
		switch {
		case err != nil:
			return s.unstored(r, err)
		case record.State == store.New:
			return s.steps.Run(r, record)
		case record.State == store.Expired:
			return s.expired(r)
		case record.Fingerprint != claim.Fingerprint:
			return s.conflict(r)
		case record.State == store.Complete:
			return s.steps.Present(r, record, true)
		case r.Contract.InFlight.Duplicate == spec.DuplicateRefused:
			return s.inProgress(r)
		}

		// Once the first request has ended, claim again: it may have left a result, or a free key.
		err = s.waitFor(r, func(ctx context.Context) error { return s.steps.Store.Wait(ctx, record.Execution) })
		switch {
		case errors.Is(err, errWaitOver) && r.Contract.InFlight.Pending:
			return s.pending(r, record, true)
		case errors.Is(err, errWaitOver):
			return s.inProgress(r)
		case err != nil:
			return s.unstored(r, err)
		}
	}
}

// complete does the work under a claim, and ends that claim. It takes no notice of the client's connection.
// The answer, the charge and what was created are one commit, and the client hears only of what is committed.
func (s *Server) complete(r *seam.Request, claimed store.Record) *seam.Response {
	// If this process dies, the lease runs out and the key is free again, unbilled.
	if lease, renewed := s.leaseOf(r); renewed {
		defer store.KeepAlive(s.steps.Store, claimed.Execution, lease)()
	}
	committed := false
	defer func() {
		if !committed {
			s.release(r, claimed)
		}
	}()

	outcome, err := s.steps.Execute(r, claimed)
	if err != nil {
		return s.unstored(r, err)
	}
	if failed(outcome.Response) && r.Key != "" && r.Contract.Errors.Execution == spec.Released {
		claimed.Response = outcome.Response
		return s.steps.Present(r, claimed, false)
	}
	record, err := s.steps.Store.Commit(r.Context, claimed.Execution, outcome)
	if err != nil {
		return s.unstored(r, err)
	}
	committed = true
	s.noteCharge(r, record.Bill.Charge)
	return s.steps.Present(r, record, false)
}

func (s *Server) release(r *seam.Request, claimed store.Record) {
	_ = s.steps.Store.Release(r.Context, claimed.Execution) // if this fails, the lease frees the key
}

// unstored answers a request that left no result and no charge, and whose key is as it was.
func (s *Server) unstored(r *seam.Request, err error) *seam.Response {
	switch {
	case errors.Is(err, store.ErrQuota):
		return s.reject(r, problem.Quota, "The account's quota is spent.")
	case errors.Is(err, store.ErrFull):
		return s.reject(r, problem.StorageFull, "Nothing was billed, because "+err.Error()+".")
	case errors.Is(err, store.ErrLost):
		return s.reject(r, problem.Unavailable,
			"The execution was cancelled, and nothing was billed. Send the request again.")
	}
	s.complain("the store failed: %v", err)
	return s.reject(r, problem.Unavailable, "The store is out of order. Send the request again, with the same key.")
}

func failed(response store.Response) bool { return response.Status >= http.StatusBadRequest }
