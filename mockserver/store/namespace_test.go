package store_test

import (
	"errors"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/mockserver/store"
)

func alice(namespace string) string { return store.InNamespace(namespace, "alice") }

func in(namespace string) option { return func(c *store.Claim) { c.Account = alice(namespace) } }

var _ = onEveryStore("A namespace", func() {
	others := []string{"", "one more", "ONE", "on", "one\"\x00\xff"}

	It("has its own keys, quota and objects", func() {
		for _, namespace := range append(others, "one") {
			execute(a, "k", answer(namespace, order("1", "of "+namespace)), in(namespace), quota(1))
		}
		for _, namespace := range append(others, "one") {
			Expect(must(b.Claim(ctx, newClaim("k", in(namespace)))).Response.Body).To(BeEquivalentTo(namespace))
			Expect(b.Objects(ctx, alice(namespace), "orders")).To(ConsistOf(BeEquivalentTo("of " + namespace)))
		}
	})

	It("is forgotten whole, while the others go on", func() {
		running := map[string][]string{}
		for _, namespace := range append(others, "one") {
			execute(a, "refused", answer("x"), in(namespace), refusing)
		}
		must(a.Advance(ctx, day))
		Expect(a.Sweep(ctx)).To(Succeed())
		for _, namespace := range append(others, "one") {
			execute(a, "done", answer("x", order("1", "x")), in(namespace))
			running[namespace] = []string{begin(a, "running", in(namespace)), begin(a, "", in(namespace))}
		}
		bob := store.InNamespace("one", "bob")
		execute(a, "done", answer("x"), from(bob))

		Expect(b.Forget(ctx, "one")).To(Succeed())
		for _, execution := range running["one"] {
			Expect(a.Wait(ctx, execution)).To(Succeed())
			Expect(a.Commit(ctx, execution, answer("x"))).Error().To(MatchError(store.ErrLost))
		}
		for _, key := range []string{"refused", "done", "running"} {
			Expect(stateOf(a, key, in("one"))).To(Equal(store.New), key)
		}
		Expect(a.Used(ctx, alice("one"))).To(BeZero())
		Expect(a.Used(ctx, bob)).To(BeZero())
		Expect(a.Objects(ctx, alice("one"), "orders")).To(BeEmpty())

		for _, namespace := range others {
			Expect(stateOf(a, "refused", in(namespace))).To(Equal(store.Expired))
			Expect(stateOf(a, "done", in(namespace))).To(Equal(store.Complete))
			Expect(a.Objects(ctx, alice(namespace), "orders")).To(HaveLen(1))
			for _, execution := range running[namespace] {
				must(a.Commit(ctx, execution, answer("x")))
			}
			Expect(a.Used(ctx, alice(namespace))).To(BeEquivalentTo(4))
		}
		Expect(a.Now(ctx)).To(BeTemporally("~", time.Now().Add(day), time.Minute))
	})

	It("gives its storage back", func() {
		outcome := answer("12345")
		outcome.Limits.Total = 5
		execute(a, "k", outcome, in("one"))
		Expect(a.Commit(ctx, begin(a, "refused"), outcome)).Error().To(MatchError(store.ErrFull))
		Expect(b.Forget(ctx, "one")).To(Succeed())
		execute(a, "k", outcome)
	})

	It("goes with a reset", func() {
		execute(a, "k", answer("x"), in("one"))
		Expect(b.Reset(ctx)).To(Succeed())
		Expect(stateOf(a, "k", in("one"))).To(Equal(store.New))
	})

	It("cannot be entered by the name of an account, and must be named to be forgotten", func() {
		lookalike := store.InNamespace("", alice("one"))
		execute(a, "k", answer("x"), from(lookalike))
		Expect(b.Used(ctx, alice("one"))).To(BeZero())
		Expect(b.Forget(ctx, "one")).To(Succeed())
		Expect(b.Forget(ctx, "")).To(MatchError(store.ErrNoNamespace))
		Expect(b.Used(ctx, lookalike)).To(BeEquivalentTo(1))
	})

	It("parts no key from its charge or its object when it is forgotten under load", func() {
		const workers, rounds = 8, 12
		key := func(i, round int) string { return strconv.Itoa(i*rounds + round) }
		atOnce(workers, func(i int) bool {
			s := replica(i)
			for round := range rounds {
				if i == 0 {
					Expect(s.Forget(ctx, "one")).To(Succeed())
				}
				execute(s, key(i, round), answer("x"), in("two"))
				execution := begin(s, key(i, round), in("one"), quota(1000))
				if _, err := s.Commit(ctx, execution, answer("x", order(execution, "x"))); !errors.Is(err, store.ErrLost) {
					Expect(err).NotTo(HaveOccurred())
				}
			}
			return true
		})
		kept := atOnce(workers*rounds, func(n int) store.State { return stateOf(a, key(0, n), in("one")) })[store.Complete]
		Expect(a.Used(ctx, alice("one"))).To(BeEquivalentTo(kept))
		Expect(a.Objects(ctx, alice("one"), "orders")).To(HaveLen(kept))
		Expect(a.Used(ctx, alice("two"))).To(BeEquivalentTo(workers * rounds))
	})
})

var _ = It("The memory store has all its room back from each namespace that it forgets", func() {
	s := store.NewMemory(4096)
	for i := range 200 {
		namespace := strconv.Itoa(i)
		execute(s, "k", answer(strings.Repeat("x", 500), order("1", "x")), in(namespace))
		Expect(s.Forget(ctx, namespace)).To(Succeed())
	}
	Expect(s.Commit(ctx, begin(s, "k"), answer(strings.Repeat("x", 4096)))).Error().To(MatchError(store.ErrFull))
})

var _ = It("PostgreSQL lets no execution slip between the deletions of a namespace", func() {
	location := onPostgres.newLocation()
	s, db := onPostgres.mustOpen(location), onPostgres.raw(location)
	execute(s, "k", answer("x"), from(store.InNamespace("one", "bob")))
	// This stops Forget after the keys and before the objects.
	obstacle := must(db.Begin())
	must(obstacle.Exec(`SELECT FROM idemspec_accounts FOR UPDATE`))

	var calls sync.WaitGroup
	var ended atomic.Int64
	for i, call := range []func(){
		func() { Expect(s.Forget(ctx, "one")).To(Succeed()) },
		func() { execute(s, "k", answer("x", order("1", "one")), in("one")) },
	} {
		calls.Go(func() {
			defer GinkgoRecover()
			defer ended.Add(1)
			call()
		})
		Eventually(func() int {
			return int(ended.Load()) + number(db, `SELECT count(*) FROM pg_locks
				WHERE relation = 'idemspec_keys'::regclass AND (NOT granted OR mode = 'RowExclusiveLock')
				AND cardinality(pg_blocking_pids(pid)) > 0`)
		}).Should(Equal(i + 1))
	}
	Expect(obstacle.Rollback()).To(Succeed())
	calls.Wait()
	Expect(stateOf(s, "k", in("one"))).To(Equal(store.Complete))
	Expect(s.Object(ctx, alice("one"), "orders", "1")).To(BeEquivalentTo("one"))
})
