package faults

import (
	"slices"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/spec"
)

var releasingErrors = obeying(func(c *spec.Contract) { c.Errors.Execution = spec.Released })

var failureFaults = []Fault{
	{
		Name: "stuck-after-error", Check: "failure.settles", API: orders,
		Symptom: "After a failed execution, the key is in progress for good.",
		Cause:   "The error skips the code that completes or releases the claim.",
		Cure:    "Do one of the two in a finally block, and give claims a lease.",
		Seed: func(s *seam.Steps) {
			stick := sticking(s)
			after(s, seam.Failed, func(r *seam.Request, _ *seam.Response) { stick(slotOf(s, r)) })
		},
	},
	{
		Name: "error-released", Check: "failure.fate", API: shotly,
		Symptom: "The retry of a failed execution runs again, where the error should be replayed.",
		Cause:   "Only successes are stored.",
		Cure:    "Store whatever comes after the work began.",
		Seed:    releasingErrors,
	},
	{
		Name: "error-pinned", Check: "failure.fate", API: orders,
		Symptom: "An error is replayed, where its retry should run again.",
		Cause:   "Every answer is stored.",
		Cure:    "Release the key of an error that left no effect.",
		Seed:    obeying(func(c *spec.Contract) { c.Errors.Execution = spec.Stored }),
	},
	{
		Name: "error-after-effect", Check: "failure.no-second-effect", API: orders,
		Symptom: "A request fails after its charge, and each retry is charged again.",
		Cause:   "Any error frees the key, also one that came after the effect was committed.",
		Cure:    "Free a key only if its work was rolled back.",
		Seed:    both(releasingErrors, billing(seam.Failed)),
	},
	{
		Name: "rejection-burns-key", Check: "failure.unauthorized-takes-no-key", API: orders,
		Symptom: "A corrected retry gets the first request's 401, 429 or validation error again.",
		Cause:   "The idempotency layer is the outermost, and stores every answer.",
		Cure:    "Claim the key after authentication, the rate limit and validation.",
		Seed:    func(s *seam.Steps) { burning(s, &s.Authenticate, &s.Limit, &s.Validate) },
	},
	{
		Name: "invalid-burns-key", Check: "failure.invalid-takes-no-key", API: orders,
		Symptom: "A corrected retry gets the first request's validation error again.",
		Cause:   "The handler validates, inside the idempotency layer.",
		Cure:    "Validate before the claim.",
		Seed:    func(s *seam.Steps) { burning(s, &s.Validate) },
	},
	{
		Name: "rate-limit-burns-key", Check: "failure.rate-limit-takes-no-key", API: orders,
		Symptom: "A request that got 429 gets it for ever.",
		Cause:   "The rate limiter is inside the idempotency layer.",
		Cure:    "Swap the two.",
		Seed:    func(s *seam.Steps) { burning(s, &s.Limit) },
	},
	{
		Name: "unstored-bills", Check: "failure.storage-full", API: pdfapi,
		Symptom: "A result that cannot be stored is refused, and billed.",
		Cause:   "The charge is committed before the result.",
		Cure:    "Commit the two together.",
		Seed: func(s *seam.Steps) {
			after(s, seam.Rejected, func(r *seam.Request, response *seam.Response) {
				if slices.Contains(r.Contract.Errors.StorageFull.Status, response.Status) {
					bill(s, r)
				}
			})
		},
	},
}
