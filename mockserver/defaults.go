package mockserver

import (
	"cmp"
	"net/http"
	"time"

	"github.com/idemspec/idemspec/mockserver/internal/problem"
	"github.com/idemspec/idemspec/mockserver/store"
	"github.com/idemspec/idemspec/spec"
)

const (
	defaultTTL       = 24 * time.Hour
	defaultKeyLength = 1024
)

// withDefaults fills in what the mock does where a contract says nothing. docs/mock.md lists the same.
func withDefaults(c spec.Contract, shape *problem.Shape) spec.Contract {
	if c.Key.MaxLength == 0 {
		c.Key.MaxLength = max(defaultKeyLength, c.Key.MinLength)
	}
	c.Key.Invalid = problem.Fill(c.Key.Invalid, shape.Answer(problem.InvalidKey))
	c.Key.Missing = cmp.Or(c.Key.Missing, spec.MissingExecutes)
	c.Key.Rejection = problem.Fill(c.Key.Rejection,
		spec.Answer{Status: shape.Answer(problem.InvalidKey).Status, Code: "idempotency_key_missing"})
	c.Scope = cmp.Or(c.Scope, spec.PerAccount)
	c.Conflict = problem.Fill(c.Conflict, problem.Answer(http.StatusUnprocessableEntity, "idempotency_conflict"))

	if c.InFlight.Pending {
		c.InFlight.Duplicate = cmp.Or(c.InFlight.Duplicate, spec.DuplicateWaits)
	}
	c.InFlight.Duplicate = cmp.Or(c.InFlight.Duplicate, spec.DuplicateRefused)
	// An API whose conflicts lead to documentation does the same for duplicates.
	c.InFlight.Refusal.Documented = c.InFlight.Refusal.Documented || c.Conflict.Documented
	c.InFlight.Refusal = problem.Fill(c.InFlight.Refusal,
		spec.Answer{Status: []int{http.StatusConflict}, Code: "idempotency_in_progress", RetryAfter: time.Second})
	c.InFlight.Lease = cmp.Or(c.InFlight.Lease, store.DefaultLease)

	if c.Errors.TransientHeader != "" {
		c.Errors.Execution = cmp.Or(c.Errors.Execution, spec.Released)
	}
	c.Errors.Execution = cmp.Or(c.Errors.Execution, spec.Stored)
	c.Errors.StorageFull = problem.Fill(c.Errors.StorageFull, shape.Answer(problem.StorageFull))

	c.Retention.TTL = cmp.Or(c.Retention.TTL, defaultTTL)
	c.Retention.From = cmp.Or(c.Retention.From, spec.FromCompletion)
	if c.Retention.Refusal.Stated() {
		c.Retention.After = cmp.Or(c.Retention.After, spec.ExpiredRefused)
	}
	c.Retention.After = cmp.Or(c.Retention.After, spec.ExpiredExecutes)
	c.Retention.Refusal = problem.Fill(c.Retention.Refusal, problem.Answer(http.StatusGone, "idempotency_key_expired"))
	return c
}
