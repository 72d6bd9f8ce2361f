package mockserver_test

import (
	"context"
	"errors"
	"math"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/idemspec/idemspec"
	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver"
	"github.com/idemspec/idemspec/mockserver/store"
)

// A flakyStore fails one of its methods, or counts renewals.
type flakyStore struct {
	store.Store
	broken  atomic.Value
	renewed atomic.Int64
}

var errDown = errors.New("db.internal refuses connections")

func (s *flakyStore) Claim(ctx context.Context, claim store.Claim) (store.Record, error) {
	if s.broken.Load() == "Claim" {
		return store.Record{}, errDown
	}
	return s.Store.Claim(ctx, claim)
}

func (s *flakyStore) Commit(ctx context.Context, execution string, outcome store.Outcome) (store.Record, error) {
	if s.broken.Load() == "Commit" {
		return store.Record{}, errDown
	}
	return s.Store.Commit(ctx, execution, outcome)
}

func (s *flakyStore) Wait(context.Context, string) error { return errDown }

func (s *flakyStore) Renew(ctx context.Context, execution string, _ time.Duration) error {
	defer s.renewed.Add(1)
	return s.Store.Renew(ctx, execution, time.Hour)
}

var _ = Describe("The server", func() {
	DescribeTable("answers 503 while its store is down, keeps nothing, and recovers", func(method string) {
		records, log := &flakyStore{Store: store.NewMemory(0)}, gbytes.NewBuffer()
		m := start(mockserver.Config{Store: records, Log: log})
		records.broken.Store(method)
		for _, r := range []request{order, take.with("Idempotency-Key")} {
			Expect(m.send(r)).To(And(beAnswered(503), haveHeader("Retry-After", "1"), Not(beRefused(503, "db.internal"))))
		}
		Expect(log).To(gbytes.Say("db.internal"))
		records.broken.Store("")
		Expect([]string{m.orders(), m.screenshots()}).To(Equal([]string{"0", "0"}))
		Expect(m.send(order)).To(beAnswered(201))
	}, Entry(nil, "Claim"), Entry(nil, "Commit"))

	It("answers 503 to a duplicate whose wait the store breaks off", func() {
		m := start(mockserver.Config{Store: &flakyStore{Store: store.NewMemory(0)}})
		Expect(m.send(take.playing("pending, slow=1h"))).To(beAnswered(202))
		Expect(m.send(take)).To(beAnswered(503))
	})

	It("renews the lease of long work", func() {
		records := &flakyStore{Store: store.NewMemory(0)}
		m, gate := startGated(mockserver.Config{Store: records,
			Document: edited("{profile: ietf}", "{profile: ietf, inFlight: {lease: 900ms}}")})
		running := m.begin(order)
		Eventually(records.renewed.Load).Should(BeNumerically(">", 0))
		gate.open()
		Expect(await(running)).To(beAnswered(201))
	})

	It("frees the key of an execution that panics, and goes on", func() {
		var calls atomic.Int64
		m := start(mockserver.Config{Latency: time.Nanosecond, Document: parse(string(idemspec.OpenAPI())),
			Seams: func(steps *seam.Steps) {
				execute := steps.Execute
				steps.Execute = func(r *seam.Request, claimed store.Record) (store.Outcome, error) {
					if calls.Add(1) == 1 {
						panic("oops")
					}
					return execute(r, claimed)
				}
			}})
		Expect(m.send(order)).To(beRefused(500, "oops"))
		Expect(m.send(order)).To(beAnswered(201))
	})

	It("cancels pending work and forgets everything on a reset", func() {
		m, gate := startGated(mockserver.Config{})
		gate.open()
		first := m.send(order)
		running := m.begin(convert.playing("slow=1h"))
		Eventually(gate.entered).Should(HaveLen(2))
		Expect(m.send(post("/_idemspec/reset", "")).Status).To(BeNumerically("<", 300))
		Expect(await(running)).To(beRefused(503, "cancelled"))
		Expect(m.send(order)).To(beAnotherThan(first))
		Expect(m.pages()).To(Equal("0"))
	})

	It("takes its retention from the configuration, and its time from the clock", func() {
		m := start(mockserver.Config{TTL: time.Hour})
		m.send(convert)
		Expect(m.send(post("/_idemspec/clock", `{"advance":"61m"}`))).To(beAnswered(200))
		Expect(m.send(convert)).To(beAnswered(410))
	})

	It("lets a request in flight finish when it is shut down", func() {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		Expect(err).NotTo(HaveOccurred())
		m, gate := startGated(mockserver.Config{})
		m.address = listener.Addr().String()
		ctx, stop := context.WithCancel(context.Background())
		stopped := make(chan error, 1)
		go func() { stopped <- m.Serve(ctx, listener) }()

		running := m.begin(order)
		<-gate.entered
		stop()
		Eventually(func() error { _, err := m.try(context.Background(), get("/_idemspec/health")); return err }).
			Should(HaveOccurred())
		gate.open()
		Expect(await(running)).To(beAnswered(201))
		Eventually(stopped).Should(Receive(Succeed()))
	})

	It("logs a line for each request, without credentials or control characters", func() {
		log := gbytes.NewBuffer()
		m := start(mockserver.Config{Log: log})
		r := order.as("s3cret").to("/orders?token=s3cret").key("a\u009bb")
		m.send(r)
		m.send(r)
		m.send(r.saying(`{"item":"lamp","qty":1}`))
		m.send(r.saying(`{"\u001b[2J":1}`))
		m.send(order.as("long-s3cret").key("of-long-s3cret"))
		m.send(r.saying(`{"item":"lamp","qty":1,"4242424242424242":1}`))
		for _, line := range []string{
			`201 executed +POST /orders  key "a\\u009bb"`, `201 replayed`, `422 conflict`, `400 rejected`,
		} {
			Expect(log).To(gbytes.Say(line))
		}
		Expect(string(log.Contents())).
			NotTo(Or(MatchRegexp("s3cret|4242424242"), ContainSubstring("\x1b"), ContainSubstring("\u009b")))
	})

	It("answers HEAD where it only reads", func() {
		m := start(mockserver.Config{})
		head := get("/orders")
		head.method = http.MethodHead
		Expect(m.send(head)).To(beAnswered(200))
		Expect(m.send(head.to("/take?url=https://example.com"))).To(beAnswered(405))
	})

	DescribeTable("refuses a configuration", func(config mockserver.Config, complaint string) {
		Expect(mockserver.New(config)).Error().To(MatchError(MatchRegexp(complaint)))
	},
		Entry("with a negative time", mockserver.Config{Latency: -1}, "negative"),
		Entry("with no number for a rate", mockserver.Config{Plan: mockserver.Plan{Rate: math.NaN()}}, "positive numbers"),
		Entry("with an unknown plan", mockserver.Config{Plan: mockserver.Plan{Name: "fre"}}, `no plan "fre".*free`),
		Entry("with a rule for no operation",
			mockserver.Config{Rules: []mockserver.Rule{{Scenario: "fail", Operation: "createOrders"}}}, "createOrder"),
		Entry("with a credential of two accounts", mockserver.Config{Accounts: map[string]mockserver.Account{
			"a": {Credentials: []string{"x"}}, "b": {Credentials: []string{"x"}},
		}}, `"a" and "b" have the same credential`),
	)
})

var _ = Describe("A scenario", func() {
	var m *mock
	BeforeEach(func() { m = start(mockserver.Config{}) })

	It("drops the response after the work, or the request before it", func(ctx context.Context) {
		Expect(m.try(ctx, order.playing("drop-request"))).Error().To(HaveOccurred())
		Expect(m.orders()).To(Equal("0"))
		Expect(m.try(ctx, order.playing("drop-response"))).Error().To(HaveOccurred())
		Expect(m.send(get("/orders")).json("0.id")).To(Equal(m.send(order).json("id")))
		Expect(m.orders()).To(Equal("1"))
	})

	DescribeTable("refuses, and takes no key", func(scenario string, status int, retryAfter string) {
		Expect(m.send(convert.playing(scenario))).To(And(beAnswered(status), haveHeader("Retry-After", retryAfter)))
		Expect(m.send(html("other"))).To(beAnswered(200))
	},
		Entry(nil, "in-progress", 409, "2"), Entry(nil, "in-progress=5s", 409, "5"), Entry(nil, "rate-limited=3s", 429, "3"),
		Entry(nil, "unavailable", 503, "1"), Entry(nil, "storage-full", 503, "1"), Entry(nil, "expired", 410, ""),
	)

	It("fails an execution, and is no part of the fingerprint", func() {
		Expect(m.send(order.playing("fail"))).
			To(And(beAnswered(502), beReplayOf(m.send(order.playing("fail"))), beReplayOf(m.send(order))))
	})

	It("answers 202 while the work goes on", func() {
		first := m.send(take.playing("in-progress, slow=5ms"))
		Expect(first).To(beAnswered(202))
		Expect(m.send(take)).To(And(beAnswered(200), haveHeader("X-Shotly-Task-Id", taskOf(first))))
	})

	It("answers 202 in an API that has none of its own", func() {
		Expect(m.send(order.playing("pending")).json("id")).To(HavePrefix("ord_"))
		Expect(m.send(convert.playing("pending, slow=1h"))).To(beAnswered(202))
		Expect(m.send(convert)).To(beAnswered(409))
	})

	It("executes anew where an expired key would", func() {
		first := m.send(take)
		Expect(m.send(take.playing("expired"))).To(And(beAnotherThan(first), haveHeader("X-Idempotency-Replayed", "false")))
	})

	It("comes from a rule, which an invalid request does not use up", func() {
		m = start(mockserver.Config{Rules: []mockserver.Rule{{Scenario: "503", Next: 1}}})
		Expect(m.send(order.saying("{}"))).To(beAnswered(400))
		Expect(m.send(order)).To(beAnswered(503))
		Expect(m.send(order)).To(beAnswered(201))
	})
})
