package store_test

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/mockserver/store"
)

var _ = onEveryStore("A claim", func() {
	It("shows a duplicate the execution and the fingerprint that hold the key", func() {
		first := newClaim("k")
		claimed := must(a.Claim(ctx, first))
		Expect(claimed.Started).To(BeTemporally("~", time.Now(), time.Minute))

		found := must(b.Claim(ctx, newClaim("k", anotherRequest)))
		Expect(found.Started).To(BeTemporally("~", claimed.Started, time.Microsecond))
		Expect(found).To(Equal(store.Record{
			State: store.Running, Execution: first.Execution, Fingerprint: first.Fingerprint, Started: found.Started,
		}))
	})

	It("replays the whole response, with the bill as it stood", func() {
		outcome := store.Outcome{Charge: 3, Response: store.Response{
			Status: 422,
			Header: http.Header{"Link": {"<a>, <b>", "<c>"}, "X-Empty": {""}},
			Body:   []byte("\x00\xff\xfe not text"),
		}}
		execute(a, "earlier", answer("x"))
		committed := execute(a, "k", outcome, quota(10))
		Expect(committed.Bill).To(Equal(store.Bill{Charge: 3, Used: 4, Quota: 10}))
		execute(a, "later", answer("x"))

		replay := must(b.Claim(ctx, newClaim("k", anotherRequest, quota(99))))
		Expect(replay.State).To(Equal(store.Complete))
		Expect(replay.Response).To(Equal(outcome.Response))
		Expect(replay.Bill).To(Equal(committed.Bill))
		Expect(replay.Execution).To(Equal(committed.Execution))
		Expect(replay.Fingerprint).To(Equal(newClaim("k").Fingerprint))
		Expect(replay.Expires).To(BeTemporally("~", committed.Expires, time.Microsecond))
		Expect(b.Used(ctx, "alice")).To(BeEquivalentTo(5))
	})

	It("replays a response with no header and no body", func() {
		execute(a, "k", store.Outcome{Response: store.Response{Status: 204}})
		replay := must(b.Claim(ctx, newClaim("k")))
		Expect(replay.State).To(Equal(store.Complete))
		Expect(replay.Response.Status).To(Equal(204))
		Expect(replay.Response.Body).To(BeEmpty())
	})

	It("keeps its own copy of what it is given", func() {
		outcome := answer("first", order("1", "other"))
		execute(a, "k", outcome)
		clear(outcome.Response.Body)
		clear(outcome.Objects[0].Body)
		Expect(must(b.Claim(ctx, newClaim("k"))).Response.Body).To(BeEquivalentTo("first"))
		Expect(orders(b)).To(Equal([]string{"other"}))
	})

	It("tells apart keys that are nearly the same", func() {
		long := strings.Repeat("x", 10_000)
		for _, key := range []store.Key{
			{Owner: "a", Operation: "b", Value: "c"},
			{Owner: "a", Operation: "b", Value: "C"},
			{Owner: "a", Operation: "b", Value: "c "},
			{Owner: "a", Operation: "b", Value: "c\x00"},
			{Owner: "a", Operation: "b", Value: "'; --\xff"},
			{Owner: "ab", Value: "c"},
			{Owner: "a", Value: "bc"},
			{Operation: "ab", Value: "c"},
			{Value: long + "1"},
			{Value: long + "2"},
		} {
			Expect(stateOf(a, "", func(c *store.Claim) { c.Key = key })).To(Equal(store.New), "%.40q", key)
		}
	})

	DescribeTable("goes to one of many who ask at once",
		func(prepare func(key string)) {
			for round := range 5 {
				key := strconv.Itoa(round)
				prepare(key)
				Expect(atOnce(16, func(i int) store.State { return stateOf(replica(i), key) })).
					To(Equal(map[store.State]int{store.New: 1, store.Running: 15}))
			}
		},
		Entry("for a fresh key", func(string) {}),
		Entry("for an abandoned key", func(key string) { begin(a, key, abandonedAtOnce) }),
		Entry("for an expired key", func(key string) {
			execute(a, key, answer("old"))
			must(a.Advance(ctx, day))
		}),
	)

	It("is free again, and unbilled, after a release", func() {
		execution := begin(a, "k", quota(1))
		Expect(a.Release(ctx, execution)).To(Succeed())
		Expect(a.Commit(ctx, execution, answer("late"))).Error().To(MatchError(store.ErrLost))
		Expect(stateOf(b, "k", quota(1))).To(Equal(store.New))
		Expect(b.Used(ctx, "alice")).To(BeZero())
	})

	It("commits once, and is not undone by a release", func() {
		execution := begin(a, "k")
		Expect(atOnce(8, func(i int) error { return errorOf(replica(i).Commit(ctx, execution, answer("x"))) })).
			To(Equal(map[error]int{nil: 1, store.ErrLost: 7}))
		Expect(a.Release(ctx, execution)).To(Succeed())
		Expect(stateOf(b, "k")).To(Equal(store.Complete))
		Expect(b.Used(ctx, "alice")).To(BeEquivalentTo(1))
	})

	It("commits although the caller has gone", func() {
		gone, cancel := context.WithCancel(ctx)
		cancel()
		must(a.Commit(gone, begin(a, "k"), answer("x")))
		Expect(stateOf(b, "k")).To(Equal(store.Complete))
	})

	It("is always new without a key, and still bills and creates", func() {
		first, second := begin(a, ""), begin(b, "")
		must(a.Commit(ctx, first, answer("x", order("1", "one"))))
		Expect(must(b.Commit(ctx, second, answer("x", order("2", "two")))).Bill.Used).To(BeEquivalentTo(2))
		Expect(stateOf(a, "")).To(Equal(store.New))
		Expect(orders(a)).To(Equal([]string{"one", "two"}))
	})
})

var _ = onEveryStore("A lease", func() {
	It("fences off an owner whose key has passed to another", func() {
		stale := begin(a, "k", lease(30*time.Millisecond))
		Expect(b.Wait(ctx, stale)).To(Succeed())
		heir := begin(b, "k")

		Expect(a.Renew(ctx, stale, time.Hour)).To(MatchError(store.ErrLost))
		Expect(a.Commit(ctx, stale, answer("stale", order("1", "stale")))).Error().To(MatchError(store.ErrLost))
		Expect(a.Release(ctx, stale)).To(Succeed())

		must(b.Commit(ctx, heir, answer("heir")))
		Expect(must(a.Claim(ctx, newClaim("k"))).Response.Body).To(BeEquivalentTo("heir"))
		Expect(a.Used(ctx, "alice")).To(BeEquivalentTo(1))
		Expect(orders(a)).To(BeEmpty())
	})

	It("is lost once it has run out, heir or not", func() {
		Expect(a.Commit(ctx, begin(a, "k", abandonedAtOnce), answer("x"))).Error().To(MatchError(store.ErrLost))
		Expect(a.Renew(ctx, begin(a, "l", abandonedAtOnce), time.Hour)).To(MatchError(store.ErrLost))
	})

	It("runs from its last renewal", func() {
		execution := begin(a, "k")
		Expect(a.Renew(ctx, execution, 2*time.Hour)).To(Succeed())
		Expect(stateOf(b, "k")).To(Equal(store.Running))
		Expect(a.Renew(ctx, execution, 0)).To(Succeed())
		Expect(stateOf(b, "k")).To(Equal(store.New))
	})

	It("pays no heed to the movable clock, or to sweeps", func() {
		execution := begin(a, "k")
		must(b.Advance(ctx, 7*day))
		Expect(b.Sweep(ctx)).To(Succeed())
		Expect(stateOf(b, "k")).To(Equal(store.Running))
		must(a.Commit(ctx, execution, answer("x")))
	})
})

var _ = onEveryStore("Waiting", func() {
	DescribeTable("lasts until the execution ends",
		func(end func(execution string) error) {
			execution := begin(a, "k")
			waited := make(chan error, 3)
			for range cap(waited) {
				go func() { waited <- b.Wait(ctx, execution) }()
			}
			Consistently(waited, 50*time.Millisecond).ShouldNot(Receive())
			Expect(end(execution)).To(Succeed())
			for range cap(waited) {
				Eventually(waited).Should(Receive(Succeed()))
			}
		},
		Entry("by a commit", func(execution string) error { return errorOf(a.Commit(ctx, execution, answer("x"))) }),
		Entry("by a release", func(execution string) error { return a.Release(ctx, execution) }),
		Entry("by a reset", func(string) error { return a.Reset(ctx) }),
	)

	It("is over at once for an execution that is not running", func() {
		Expect(a.Wait(ctx, "unknown")).To(Succeed())
	})

	It("ends for a caller who gives up, and for nobody else", func() {
		execution := begin(a, "k")
		brief, cancel := context.WithTimeout(ctx, 30*time.Millisecond)
		defer cancel()
		patient := make(chan error, 1)
		go func() { patient <- b.Wait(ctx, execution) }()
		Expect(b.Wait(brief, execution)).To(MatchError(context.DeadlineExceeded))
		Expect(patient).NotTo(Receive())
		Expect(a.Release(ctx, execution)).To(Succeed())
		Eventually(patient).Should(Receive(Succeed()))
	})
})
