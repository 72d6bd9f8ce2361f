package verdict_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/time/rate"

	"github.com/idemspec/idemspec/suite"
	"github.com/idemspec/idemspec/test/verdict/shop"
)

// unreliable is a gateway that spoils a share of all requests with a 502, a 503 or a reset, half of them after
// the work is done.
func unreliable(share float64, seed uint64) func(http.Handler) http.Handler {
	troubles := []http.HandlerFunc{
		answering(http.StatusBadGateway, "Bad Gateway"), answering(http.StatusServiceUnavailable, "Service Unavailable"),
		func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	}
	return func(next http.Handler) http.Handler {
		var requests atomic.Uint64
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			random := rand.New(rand.NewPCG(seed, requests.Add(1)))
			switch trouble := troubles[random.IntN(len(troubles))]; {
			case random.Float64() >= share:
				next.ServeHTTP(w, r)
			case random.IntN(2) == 0:
				trouble(w, r)
			default:
				afterWork(next, trouble)(w, r)
			}
		})
	}
}

// onStaging checks a correct shop behind a gateway that spoils one request in twenty.
func onStaging(seed uint64) run {
	return visit{Style: shop.Style{Work: work, Busy: http.StatusConflict}, in: unreliable(0.05, seed)}.run
}

// behindJitter checks a layer with a gap of 2 ms, which each request reaches after up to 50 ms.
var behindJitter = visit{only: []string{"concurrency.executes-once"}, flags: withoutCounter,
	in: func(next http.Handler) http.Handler {
		return editing(layer{gap: 2 * time.Millisecond}.around(next), func(r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(body))
			time.Sleep(rand.N(50 * time.Millisecond))
		})
	}}.run

// limitingLikeNginx answers a bare 503 past a rate, as limit_req does.
func limitingLikeNginx(next http.Handler) http.Handler {
	limit := rate.NewLimiter(40, 5)
	return diverting(answering(http.StatusServiceUnavailable, "<html>503 Service Temporarily Unavailable</html>"),
		func(int64) bool { return !limit.Allow() })(next)
}

var _ = Describe("On a staging network", func() {
	for seed := range uint64(2) {
		await := crowd.add(onStaging(seed))
		It(fmt.Sprint("a correct server is not accused of its gateway's errors, with seed ", seed), func() {
			Expect(roots(await())).To(BeEmpty())
		})
	}

	awaitJitter := calm.add(behindJitter)
	It("a narrow gap is caught behind jitter", func() { Expect(awaitJitter()).To(HaveField("Verdict", suite.Failed)) })

	awaitSteady := calm.add(visit{only: []string{"concurrency.executes-once"}}.run)
	It("a pass says how narrow a gap would have shown", func() {
		Expect(resultOf(awaitSteady(), "concurrency.executes-once").Message).To(MatchRegexp(`a gap of [\d.]+ ms`))
	})

	limited := shop.New(shop.Style{})
	awaitLimited := crowd.add(func(ctx context.Context) (*suite.Report, error) {
		return visit{in: limitingLikeNginx, flags: withoutCounter, only: []string{"replay", "concurrency"}}.check(ctx,
			limited)
	})
	It("a bare 503 from a rate limit is no execution", func() {
		Expect(awaitLimited()).To(And(HaveField("Verdict", suite.Passed), WithTransform(roots, BeEmpty())))
		Expect(awaitLimited().Executions).To(BeNumerically("<=", limited.Executions()+3))
	})
})
