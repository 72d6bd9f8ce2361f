package verdict_test

import (
	"context"
	"fmt"
	"net/http"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/internal/selftest"
	"github.com/idemspec/idemspec/mockserver"
	"github.com/idemspec/idemspec/mockserver/store"
	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite"
)

var _ = Describe("A profile asks only what its owner promises", func() {
	// passes runs the suite under a profile on a mock that does what the contract says on top of that.
	passes := func(profile, freedom, contract string, warns ...string) {
		await := crowd.add(setting{
			contract: fmt.Sprintf("{profile: %s, %s}", profile, contract),
			target: func(target *suite.Target) {
				promised, _ := spec.Profile(profile) // it is bundled
				target.Contract = &promised
			},
			only: []string{"replay", "failure", "conflict.refused", "concurrency.in-flight-answer"},
		}.with(selftest.Orders, freedoms[freedom]))

		It(profile+" lets a target "+freedom, func() {
			Expect(await()).To(And(HaveField("Verdict", suite.Passed), WithTransform(roots, ConsistOf(warns))))
		})
	}

	passes("ietf", "answer a replay with 200, and try an error again",
		"replay: {status: 200}, errors: {execution: released}")
	passes("ietf", "give no link on a 409", "")
	passes("paypal", "repeat the first status", "replay: {status: 201}")
	passes("square", "replay for a changed request", "", "conflict.refused")
	passes("stripe", "store a 400", "")
	passes("pdfapi", "leave a replayed error unmarked", "")
})

// freedoms are what the mock must be made to do beyond its contract.
var freedoms = map[string]func(*seam.Steps){
	"give no link on a 409": presenting(seam.InProgress, func(response *seam.Response) {
		response.Header.Del("Link")
		response.Body = []byte(`{"title":"A request is outstanding for this key"}`)
	}),
	"replay for a changed request": func(s *seam.Steps) {
		s.Fingerprint = func(*seam.Request) store.Fingerprint { return store.Fingerprint{} }
	},
	"store a 400": func(s *seam.Steps) {
		var rejected sync.Map
		validate := s.Validate
		s.Validate = func(r *seam.Request) *seam.Response {
			refusal, key := validate(r), r.HTTP.Header.Get(keyHeader)
			if _, isStored := rejected.Load(key); isStored {
				return s.Refuse(r, r.Contract.Conflict, "This key was used with other parameters.")
			}
			if refusal != nil && key != "" {
				rejected.Store(key, true)
			}
			return refusal
		}
	},
	"leave a replayed error unmarked": presenting(seam.Replayed, func(response *seam.Response) {
		if response.Status >= http.StatusBadRequest {
			response.Header.Del("Idempotency-Replayed")
		}
	}),
}

func presenting(outcome seam.Outcome, edit func(*seam.Response)) func(*seam.Steps) {
	return func(s *seam.Steps) {
		keyed := s.Keyed
		s.Keyed = func(r *seam.Request) *seam.Response {
			response := keyed(r)
			if response.Outcome == outcome {
				edit(response)
			}
			return response
		}
	}
}

func (s setting) with(api string, seams func(*seam.Steps)) run {
	return func(ctx context.Context) (*suite.Report, error) {
		return s.check(ctx, api, suite.Config{MaxWait: maxWait}, func(mock *mockserver.Config) { mock.Seams = seams })
	}
}
