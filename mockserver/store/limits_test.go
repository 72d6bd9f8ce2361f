package store_test

import (
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/mockserver/store"
)

var _ = onEveryStore("A quota", func() {
	It("admits no more than it has, however many ask at once", func() {
		Expect(atOnce(24, func(i int) error { return errorOf(replica(i).Claim(ctx, newClaim(strconv.Itoa(i), quota(5)))) })).
			To(Equal(map[error]int{nil: 5, store.ErrQuota: 19}))
	})

	It("takes no key when it refuses, and still lets a retry through", func() {
		execution := begin(a, "paid", quota(1))
		Expect(stateOf(b, "paid", quota(1))).To(Equal(store.Running))
		must(a.Commit(ctx, execution, answer("x")))
		Expect(stateOf(b, "paid", quota(1))).To(Equal(store.Complete))

		Expect(atOnce(8, func(i int) error { return errorOf(replica(i).Claim(ctx, newClaim("k", quota(1)))) })).
			To(Equal(map[error]int{store.ErrQuota: 8}))
		Expect(stateOf(b, "k", quota(2), anotherRequest)).To(Equal(store.New))
	})

	It("counts unkeyed executions, and only the account's own", func() {
		begin(a, "", quota(1))
		Expect(b.Claim(ctx, newClaim("", quota(1)))).Error().To(MatchError(store.ErrQuota))
		Expect(stateOf(b, "k", quota(1), from("bob"))).To(Equal(store.New))
	})

	It("gets back what a dead execution had reserved", func() {
		begin(a, "dead", abandonedAtOnce)
		Expect(stateOf(b, "k", quota(1))).To(Equal(store.New))
	})

	It("gets back what a failed execution had reserved", func() {
		execute(a, "failed", store.Outcome{Response: store.Response{Status: 502}}, quota(1))
		Expect(stateOf(b, "k", quota(1))).To(Equal(store.New))
	})
})

var _ = onEveryStore("A storage limit", func() {
	fiveBytes := func(s store.Store, key string, limits store.Limits, options ...option) error {
		outcome := answer("12345", order(key, key))
		outcome.Limits = limits
		execution := begin(s, key, options...)
		defer func() { Expect(s.Release(ctx, execution)).To(Succeed()) }()
		return errorOf(s.Commit(ctx, execution, outcome))
	}

	It("refuses a result whole: no charge, no object, no key", func() {
		Expect(fiveBytes(a, "k", store.Limits{Result: 4})).To(MatchError(store.ErrFull))
		Expect(b.Used(ctx, "alice")).To(BeZero())
		Expect(orders(b)).To(BeEmpty())
		Expect(fiveBytes(b, "k", store.Limits{Result: 5, Account: 5, Total: 5})).To(Succeed())
	})

	It("holds for each account", func() {
		limits := store.Limits{Account: 14}
		Expect(atOnce(12, func(i int) error { return fiveBytes(replica(i), strconv.Itoa(i), limits) })).
			To(Equal(map[error]int{nil: 2, store.ErrFull: 10}))
		Expect(fiveBytes(a, "k", limits, from("bob"))).To(Succeed())
	})

	It("holds for all accounts together", func() {
		outcome := answer("12345")
		for round := range 4 {
			// Each round has room for one more, and all its commits start together.
			outcome.Limits.Total += 5
			var executions []string
			for i := range 8 {
				executions = append(executions, begin(a, strconv.Itoa(round), from(strconv.Itoa(i))))
			}
			Expect(atOnce(8, func(i int) error { return errorOf(replica(i).Commit(ctx, executions[i], outcome)) })).
				To(Equal(map[error]int{nil: 1, store.ErrFull: 7}))
		}
	})

	It("leaves unkeyed executions alone", func() {
		Expect(fiveBytes(a, "", store.Limits{Result: 1, Account: 1, Total: 1})).To(Succeed())
		Expect(fiveBytes(a, "k", store.Limits{Account: 5, Total: 5})).To(Succeed())
	})

	It("gets space back exactly once, from a sweep or from a key that is used again", func() {
		limits := store.Limits{Account: 10, Total: 10}
		Expect(fiveBytes(a, "reused", limits)).To(Succeed())
		Expect(fiveBytes(a, "refused", limits, refusing)).To(Succeed())
		must(a.Advance(ctx, day))
		Expect(fiveBytes(a, "reused", limits)).To(Succeed())
		Expect(fiveBytes(a, "third", limits)).To(MatchError(store.ErrFull))

		Expect(atOnce(4, func(i int) error { return replica(i).Sweep(ctx) })).To(Equal(map[error]int{nil: 4}))
		Expect(fiveBytes(a, "third", limits)).To(Succeed())
		Expect(fiveBytes(a, "fourth", limits)).To(MatchError(store.ErrFull))
	})
})
