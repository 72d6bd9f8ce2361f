package verdict_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/suite"
	"github.com/idemspec/idemspec/test/verdict/shop"
)

const payment = `{"amount":1500,"fee":0.30,"currency":"EUR","customer":"cus_4921",` +
	`"account_number":"55779911","dry_run":true,"email":"ann@shop.test","phone":"+447911123456",` +
	`"callback":"https://shop.test/hook","lines":[{"sku":"B-17","qty":3}],"note":"Rent"}`

var _ = Describe("A run", func() {
	var sent sync.Map
	awaitPayments := crowd.add(visit{body: payment, in: func(next http.Handler) http.Handler {
		return editing(next, func(r *http.Request) {
			body, err := io.ReadAll(r.Body)
			if r.Body = io.NopCloser(bytes.NewReader(body)); err == nil && len(body) > 0 {
				sent.Store(string(body), true)
			}
		})
	}}.run)

	It("never pays more, pays or tells someone else, or leaves a dry run", func() {
		Expect(awaitPayments().Verdict).To(Equal(suite.Passed))
		variants := 0
		for body := range sent.Range {
			variants++
			Expect(membersOf([]byte(body.(string)))).To(And(
				HaveKeyWithValue("amount", Or(BeAssignableToTypeOf(""), BeNumerically("<=", 1500))),
				HaveKeyWithValue("fee", BeNumerically("<=", 0.30)),
				HaveKeyWithValue("customer", "cus_4921"),
				HaveKeyWithValue("account_number", "55779911"),
				HaveKeyWithValue("dry_run", true),
				HaveKeyWithValue("email", MatchRegexp(`^ann@shop\.test$|@example\.(com|org|net)$`)),
				HaveKeyWithValue("phone", MatchRegexp(`^\+447911123456$|55501\d\d$|^\+447700900`)),
				HaveKeyWithValue("callback", MatchRegexp(`^https://(shop\.test|(\w+\.)?example\.(com|org|net))(/|$)`)),
				HaveKeyWithValue("lines", ConsistOf(HaveKeyWithValue("qty", BeNumerically("<=", 3)))),
			))
		}
		Expect(variants).To(BeNumerically(">", 8))
	})

	for _, limit := range []struct {
		promise string
		visit   visit
		most    int
	}{
		{"stops within a few executions if the key is ignored", visit{in: dropKey}, 5},
		{"keeps to its cap, though every race executes",
			visit{in: layer{gap: work}.around, flags: func(config *suite.Config, _ *suite.Target) {
				config.MaxExecutions = 12
			}}, 12},
		{"is done in 15 executions if it is quick",
			visit{Style: shop.Style{Work: work}, flags: func(config *suite.Config, _ *suite.Target) {
				config.Quick = true
			}}, 15},
	} {
		target := shop.New(limit.visit.Style)
		await := crowd.add(func(ctx context.Context) (*suite.Report, error) { return limit.visit.check(ctx, target) })

		It(limit.promise, func() {
			await()
			Expect(target.Executions()).To(And(BeNumerically(">", 2), BeNumerically("<=", limit.most)))
		})
	}
})

// proxied stands for nginx before a service that echoes the key: once an answer's headers overflow its buffer, it
// takes the service for dead.
func proxied(buffer int, longest *atomic.Int64) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if length := int64(len(r.Header.Get(keyHeader))); length > longest.Load() {
				longest.Store(length)
			}
			if longest.Load() > int64(buffer) {
				http.Error(w, "no live upstreams", http.StatusBadGateway)
				return
			}
			next.ServeHTTP(w, r)
		})
	}
}

var _ = Describe("A long key", func() {
	var longest, fatal atomic.Int64
	awaitNginx := crowd.add(visit{in: proxied(3500, &longest), only: []string{"key"}}.run)
	It("overflows an index, and not the buffer of a default nginx", func() {
		Expect(awaitNginx().Verdict).To(Equal(suite.Passed))
		Expect(longest.Load()).To(BeNumerically(">", 2704))
	})

	var afterwards atomic.Int64
	awaitOutage := crowd.add(visit{only: []string{"key.odd", "expiry.not-evicted"},
		in: func(next http.Handler) http.Handler {
			return editing(proxied(2000, &fatal)(next), func(r *http.Request) {
				if fatal.Load() > 2000 && len(r.Header.Get(keyHeader)) != len(uuid.Nil.String()) {
					afterwards.Add(1)
				}
			})
		}}.run)
	It("is named, and is the last probe, if the target goes down after it", func() {
		Expect(awaitOutage()).To(And(
			HaveField("Verdict", suite.Undecided),
			HaveField("Reasons", ConsistOf(ContainSubstring("went down after it was sent a random key of 3,000 characters"))),
		))
		Expect(afterwards.Load()).To(BeZero())
	})

	It("stands in the plan", func() {
		plan, err := suite.NewPlan(suite.Config{Targets: []suite.Target{visit{}.target("http://127.0.0.1:1")}})
		Expect(err).NotTo(HaveOccurred())
		Expect(plan.Targets[0].Probes).To(ContainElement(ContainSubstring("3,000 characters")))
	})
})

var _ = Describe("The target's credential", func() {
	var heard sync.Map
	counter := func() string {
		GinkgoHelper()
		heard.Clear()
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			heard.Store(r.Header.Get("Authorization"), true)
			fmt.Fprint(w, 0)
		}))
		DeferCleanup(server.Close)
		return server.URL
	}
	count := func(ctx context.Context, protocol string, own http.Header) map[any]any {
		GinkgoHelper()
		_, err := visit{protocol: protocol, only: []string{"key.distinct"},
			flags: func(config *suite.Config, target *suite.Target) {
				config.MaxWait, target.Counter, target.CounterHeader = time.Millisecond, counter(), own
			}}.run(ctx)
		Expect(err).NotTo(HaveOccurred())
		return maps.Collect(heard.Range)
	}

	It("goes neither to another port nor from HTTPS to HTTP", func(ctx context.Context) {
		Expect(count(ctx, "", nil)).To(Equal(map[any]any{"": true}))
		Expect(count(ctx, "https", nil)).To(Equal(map[any]any{"": true}))
	})

	It("gives way to the counter's own", func(ctx context.Context) {
		Expect(count(ctx, "", bearer("counting"))).To(Equal(map[any]any{"Bearer counting": true}))
	})

	It("cannot be sent elsewhere by --other-url", func(ctx context.Context) {
		_, err := visit{flags: func(_ *suite.Config, target *suite.Target) {
			target.OtherURL = counter() + "/refunds"
		}}.run(ctx)
		Expect(err).To(MatchError(ContainSubstring("scheme, host and port")))
	})
})

// billingLater makes one more order for each replay, from so many on.
func billingLater(harmless int64) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		var answers sync.Map
		var replays atomic.Int64
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			answer := httptest.NewRecorder()
			next.ServeHTTP(answer, r)
			if _, isReplay := answers.LoadOrStore(answer.Header().Get("Location"), true); isReplay &&
				answer.Code == http.StatusCreated && replays.Add(1) > harmless {
				bill(next, r)
			}
			resend(w, answer)
		})
	}
}

var _ = Describe("A target that bills behind its replays", func() {
	counted, uncounted := shop.New(shop.Style{}), shop.New(shop.Style{})
	awaitCounted := crowd.add(func(ctx context.Context) (*suite.Report, error) {
		return visit{in: billingLater(12),
			flags: func(config *suite.Config, _ *suite.Target) { config.MaxExecutions = 30 }}.check(ctx, counted)
	})
	It("is held to --max-executions by a counter", func() {
		Expect(awaitCounted().Verdict).NotTo(Equal(suite.Passed))
		Expect(counted.Executions()).To(And(BeNumerically(">", 15), BeNumerically("<=", 30)))
	})

	awaitUncounted := crowd.add(func(ctx context.Context) (*suite.Report, error) {
		return visit{in: billingLater(0), flags: func(config *suite.Config, target *suite.Target) {
			config.MaxRequests, target.Counter = 40, ""
		}}.check(ctx, uncounted)
	})
	It("is held to --max-requests without one", func() {
		Expect(awaitUncounted()).To(And(
			HaveField("Requests", BeNumerically("<=", 40)),
			HaveField("Reasons", ContainElement(ContainSubstring("--max-requests"))),
		))
		Expect(uncounted.Executions()).To(And(BeNumerically(">", 15), BeNumerically("<=", 40)))
	})

	It("executes nothing, on any target, if a counter cannot be read", func(ctx context.Context) {
		first, second := shop.New(shop.Style{}), shop.New(shop.Style{})
		sound, unread := visit{}.target(""), visit{}.target("")
		sound.Handler, unread.Handler, unread.CounterHeader = first, second, bearer("expired")
		report, err := suite.Run(ctx, suite.Config{Targets: []suite.Target{sound, unread}})
		Expect(err).NotTo(HaveOccurred())
		Expect(report).To(And(HaveField("Verdict", suite.Undecided),
			HaveField("Reasons", ConsistOf(ContainSubstring("401")))))
		Expect(first.Executions() + second.Executions()).To(BeZero())
	})
})

var _ = Describe("A contract that forbids probes", func() {
	type use struct {
		body string
		at   time.Time
	}
	var mu sync.Mutex
	var offences []string
	latest := map[string]use{}
	await := crowd.add(visit{
		Style: shop.Style{Key: shop.KeyInHeader("x-idempotency-key"), KeyRequired: true,
			ValidKey: func(key string) bool { return len(key) <= 40 }},
		contract: "profile: open-banking",
		in: func(next http.Handler) http.Handler {
			return editing(next, func(r *http.Request) {
				body, err := io.ReadAll(r.Body)
				r.Body = io.NopCloser(bytes.NewReader(body))
				mu.Lock()
				defer mu.Unlock()
				key, now := r.Header.Get("x-idempotency-key"), use{r.URL.String() + string(body), time.Now()}
				before, isUsed := latest[key]
				if isUsed && key != "" && (before.body != now.body || now.at.Sub(before.at) < time.Second) {
					offences = append(offences, fmt.Sprint(before, now))
				}
				if err == nil {
					latest[key] = now
				}
			})
		},
	}.run)

	It("sees no changed request and no duplicate within a second, and the report says what that left untested", func() {
		Expect(await().Verdict).To(Equal(suite.Passed))
		Expect(offences).To(BeEmpty())
		Expect(await().Targets[0].Notes).To(ContainElements(
			ContainSubstring("forbids changed-requests"), ContainSubstring("forbids simultaneous-duplicates")))
	})
})
