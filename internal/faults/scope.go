package faults

import (
	"context"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/store"
	"github.com/idemspec/idemspec/spec"
)

var scopeFaults = []Fault{
	{
		Name: "cross-tenant", Check: "scope.tenants", API: orders,
		Symptom: "Another tenant who sends the same key gets the result.",
		Cause:   "All callers share one space of keys.",
		Cure:    "Make the account part of the lookup.",
		Seed:    oneKeySpace,
	},
	{
		Name: "tenant-blocked", Check: "scope.tenant-unblocked", API: orders,
		Symptom: "Another tenant who sends the same key gets a conflict.",
		Cause:   "The account is in the fingerprint, and not in the lookup.",
		Cure:    "Move it to the lookup.",
		Seed: func(s *seam.Steps) {
			owner := s.Scope
			both(oneKeySpace, alsoComparing(func(r *seam.Request) any { return owner(r) }))(s)
		},
	},
	{
		Name: "replay-before-auth", Check: "scope.credentials", API: orders,
		Symptom: "A retry with no credential, or a bad one, gets the result.",
		Cause:   "The idempotency layer is mounted before authentication.",
		Cure:    "Mount it after.",
		Seed:    replayBeforeAuth,
	},
	{
		Name: "wrong-scope", Check: "scope.account", API: pdfapi,
		Symptom: "A retry with the account's new credential executes again; or, where keys are per credential, does not.",
		Cause:   "The lookup uses the credential for the account, or the reverse.",
		Cure:    "Use the one that is documented.",
		Seed: obeying(func(c *spec.Contract) {
			other := map[spec.Scope]spec.Scope{spec.PerAccount: spec.PerCredential, spec.PerCredential: spec.PerAccount}
			c.Scope = other[c.Scope]
		}),
	},
	{
		Name: "token-scoped", Check: "scope.new-token", API: orders,
		Symptom: "A retry with a renewed access token executes again.",
		Cause:   "The lookup uses the Authorization header.",
		Cure:    "Use the account that the token stands for.",
		Seed:    func(s *seam.Steps) { s.Scope = func(r *seam.Request) string { return r.Credential } },
	},
	{
		Name: "parent-ignored", Check: "scope.parents", API: capture,
		Symptom: "A capture of another order gets the first one's result, if its key and amount are the same.",
		Cause:   "The lookup uses the route's pattern, and the fingerprint only the body.",
		Cure:    "Add the whole path to one of them.",
		Seed:    comparing(func(r *seam.Request) { r.Path = r.Operation.Path }),
	},
	{
		Name: "cross-operation", Check: "scope.operations", API: orders,
		Symptom: "`/refunds` gets the answer of `/orders`, whatever its body.",
		Cause:   "The routes share one store, and each compares only its own requests.",
		Cure:    "Make the operation part of the lookup.",
		Seed:    crossOperation,
	},
	{
		Name: "path-ignored", Check: "scope.operations", API: orders,
		Symptom: "The same body, sent to another path, gets the old result.",
		Cause:   "The fingerprint covers only the body.",
		Cure:    "Add the method and the whole path, with its parameters.",
		Seed: both(
			claiming(func(r *seam.Request, claim *store.Claim) { claim.Key.Operation = r.HTTP.Method }),
			comparing(func(r *seam.Request) { r.Path = "" }),
		),
	},
}

func oneKeySpace(s *seam.Steps) { s.Scope = func(*seam.Request) string { return "" } }

func replayBeforeAuth(s *seam.Steps) {
	type caller struct{ credential, account string }
	var owners notes[string, caller]
	after(s, seam.Executed, func(r *seam.Request, _ *seam.Response) { owners.add(r.Key, caller{r.Credential, r.Account}) })
	around(&s.Authenticate, func(r *seam.Request, authenticate seam.Step) *seam.Response {
		refusal := authenticate(r)
		owner, known := owners.get(headerKey(r))
		if refusal == nil || !known {
			return refusal
		}
		r.Credential, r.Account = owner.credential, owner.account
		return nil
	})
}

func crossOperation(s *seam.Steps) {
	var operations notes[string, string]
	claiming(func(_ *seam.Request, claim *store.Claim) {
		operations.set(claim.Execution, claim.Key.Operation)
		claim.Key.Operation = ""
	})(s)
	onHeldKey(s, func(_ context.Context, claim store.Claim, held store.Record) (store.Record, error) {
		asked, _ := operations.get(claim.Execution)
		if holder, _ := operations.get(held.Execution); holder != asked {
			held.Fingerprint = claim.Fingerprint
		}
		return held, nil
	})
}
