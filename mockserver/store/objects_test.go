package store_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/mockserver/store"
)

var _ = onEveryStore("An object", func() {
	It("is read by id and in its list, by its own account alone", func() {
		execute(a, "1", answer("z", order("z", "z"), order("y", "y")))
		execute(b, "2", answer("a", order("a", "a"), store.Object{Collection: "refunds", ID: "r", Body: []byte{}}))

		Expect(orders(a)).To(Equal([]string{"z", "y", "a"}))
		Expect(b.Object(ctx, "alice", "orders", "z")).To(BeEquivalentTo("z"))
		Expect(b.Object(ctx, "alice", "refunds", "r")).To(BeEmpty())
		Expect(b.Object(ctx, "alice", "refunds", "z")).Error().To(MatchError(store.ErrNotFound))
		Expect(b.Object(ctx, "alice", "orders", "\x00\xff")).Error().To(MatchError(store.ErrNotFound))
		Expect(b.Object(ctx, "bob", "orders", "z")).Error().To(MatchError(store.ErrNotFound))
		Expect(b.Objects(ctx, "bob", "orders")).To(BeEmpty())
	})

	It("keeps its place when it changes, and can be deleted", func() {
		execute(a, "", answer("", order("1", "one"), order("2", "two"), order("3", "three")))
		execute(b, "", answer("", order("1", "changed"), store.Object{Collection: "orders", ID: "2"}))
		Expect(orders(a)).To(Equal([]string{"changed", "three"}))
	})

	It("is known to be on its way, to its own account alone", func() {
		execution := begin(a, "k")
		Expect(b.Object(ctx, "alice", "orders", execution)).Error().To(MatchError(store.ErrRunning))
		Expect(b.Object(ctx, "bob", "orders", execution)).Error().To(MatchError(store.ErrNotFound))
		Expect(b.Object(ctx, "alice", "orders", begin(a, "dead", abandonedAtOnce))).Error().To(MatchError(store.ErrNotFound))
		must(a.Commit(ctx, execution, answer("x", order(execution, "done"))))
		Expect(b.Object(ctx, "alice", "orders", execution)).To(BeEquivalentTo("done"))
	})

	It("outlives its key, but not a time of its own", func() {
		brief := order("2", "brief")
		brief.TTL = time.Hour
		execute(a, "k", answer("kept", order("1", "kept"), brief))
		Expect(orders(b)).To(HaveLen(2))
		must(a.Advance(ctx, day))
		for range 2 {
			Expect(orders(b)).To(Equal([]string{"kept"}))
			Expect(b.Object(ctx, "alice", "orders", "2")).Error().To(MatchError(store.ErrNotFound))
			Expect(b.Sweep(ctx)).To(Succeed())
		}
	})
})
