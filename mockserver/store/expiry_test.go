package store_test

import (
	"errors"
	"math"
	"strconv"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/mockserver/store"
)

var _ = onEveryStore("Retention", func() {
	It("runs from the claim or from the commit, and no replay extends it", func() {
		early, late := begin(a, "from claim"), begin(a, "from commit", fromCompletion)
		must(b.Advance(ctx, 2*time.Hour))
		first := must(a.Commit(ctx, early, answer("x")))
		second := must(a.Commit(ctx, late, answer("x")))
		Expect(first.Expires).To(BeTemporally("==", first.Started.Add(day)))
		Expect(second.Expires).To(BeTemporally("~", second.Started.Add(day+2*time.Hour), time.Minute))

		must(b.Advance(ctx, 21*time.Hour))
		Expect(b.Sweep(ctx)).To(Succeed())
		Expect(stateOf(a, "from claim")).To(Equal(store.Complete))
		must(b.Advance(ctx, time.Hour))
		Expect(stateOf(a, "from claim")).To(Equal(store.New))
		Expect(stateOf(a, "from commit")).To(Equal(store.Complete))
		must(b.Advance(ctx, 2*time.Hour))
		Expect(stateOf(a, "from commit")).To(Equal(store.New))
	})

	It("runs out in real time too", func() {
		execute(a, "k", answer("x"), refusing, func(c *store.Claim) { c.Retention.TTL = 20 * time.Millisecond })
		Eventually(func() store.State { return stateOf(b, "k") }).Should(Equal(store.Expired))
	})

	It("leaves a short record of key and charge, before a sweep as after it", func() {
		committed := execute(a, "k", answer("x"), refusing)
		must(a.Advance(ctx, day))
		short := must(b.Claim(ctx, newClaim("k", anotherRequest)))
		Expect(short.State).To(Equal(store.Expired))
		Expect(short.Response).To(BeZero())
		Expect(short.Execution).To(Equal(committed.Execution))
		Expect(short.Fingerprint).To(Equal(committed.Fingerprint))
		Expect(short.Bill).To(Equal(committed.Bill))

		for range 2 {
			Expect(a.Sweep(ctx)).To(Succeed())
			must(a.Advance(ctx, 365*day))
			Expect(b.Claim(ctx, newClaim("k"))).To(Equal(short))
		}
		Expect(b.Used(ctx, "alice")).To(BeEquivalentTo(1))
	})
})

var _ = onEveryStore("The clock", func() {
	It("adds up everyone's moves", func() {
		Expect(atOnce(8, func(i int) error { return errorOf(replica(i).Advance(ctx, day)) })).To(Equal(map[error]int{nil: 8}))
		Expect(a.Advance(ctx, day)).To(BeTemporally("~", time.Now().Add(9*day), time.Minute))
		Expect(b.Now(ctx)).To(BeTemporally("~", time.Now().Add(9*day), time.Minute))
	})

	It("goes neither back nor out of range", func() {
		must(a.Advance(ctx, day))
		for _, by := range []time.Duration{-time.Second, store.MaxOffset, math.MaxInt64} {
			Expect(a.Advance(ctx, by)).Error().To(MatchError(store.ErrClock))
		}
		Expect(b.Now(ctx)).To(BeTemporally("~", time.Now().Add(day), time.Minute))
	})
})

var _ = onEveryStore("A reset", func() {
	It("forgets everything, and lets no earlier claim commit", func() {
		execute(a, "done", answer("x", order("1", "one")), refusing)
		keyed, unkeyed := begin(a, "running"), begin(a, "")
		must(a.Advance(ctx, day))

		Expect(b.Reset(ctx)).To(Succeed())
		Expect(stateOf(a, "done")).To(Equal(store.New))
		Expect(stateOf(a, "running")).To(Equal(store.New))
		Expect(a.Commit(ctx, keyed, answer("x"))).Error().To(MatchError(store.ErrLost))
		Expect(a.Commit(ctx, unkeyed, answer("x"))).Error().To(MatchError(store.ErrLost))
		Expect(a.Used(ctx, "alice")).To(BeZero())
		Expect(orders(a)).To(BeEmpty())
		Expect(a.Now(ctx)).To(BeTemporally("~", time.Now(), time.Minute))
	})

	It("parts no charge from its object, and deadlocks with nothing", func() {
		work := func(s store.Store, key string) error {
			record, err := s.Claim(ctx, newClaim(key, quota(1000)))
			if err != nil || record.State != store.New {
				return err
			}
			outcome := answer("x", order(record.Execution, "x"))
			outcome.Limits.Total = 1 << 20
			if _, err := s.Commit(ctx, record.Execution, outcome); !errors.Is(err, store.ErrLost) {
				return err
			}
			return nil
		}
		atOnce(8, func(i int) bool {
			s := replica(i)
			for round := range 12 {
				switch {
				case i == 0 && round < 4:
					Expect(s.Reset(ctx)).To(Succeed())
				case i == 1:
					must(s.Advance(ctx, day))
					Expect(s.Sweep(ctx)).To(Succeed())
				case i == 2:
					Expect(s.Object(ctx, "alice", "orders", "none")).Error().To(MatchError(store.ErrNotFound))
				default:
					Expect(work(s, strconv.Itoa(round%5))).To(Succeed())
				}
			}
			return true
		})
		Expect(a.Used(ctx, "alice")).To(BeEquivalentTo(len(orders(a))))
	})
})
