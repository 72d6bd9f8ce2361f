package store_test

import (
	"net/http"
	"os"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/mockserver/store"
)

// Every release must open these files. They are never made again: a new schema adds its own.
var _ = DescribeTable("A store of schema version 1",
	func(d database, load func(location string)) {
		location := d.newLocation()
		load(location)
		s := d.mustOpen(location)

		replay := must(s.Claim(ctx, newClaim("complete")))
		Expect(replay.State).To(Equal(store.Complete))
		Expect(replay.Execution).To(Equal("first"))
		Expect(replay.Fingerprint).To(Equal(store.Fingerprint{1, 2, 3}))
		Expect(replay.Bill).To(Equal(store.Bill{Charge: 1, Used: 1, Quota: 10}))
		Expect(replay.Response).To(Equal(store.Response{
			Status: 201, Header: http.Header{"Location": {"/orders/1"}}, Body: []byte("kept \xff"),
		}))
		renamed := func(c *store.Claim) {
			c.Key.Operation, c.LegacyOperations = "POST /orders", []string{"placeOrder", "createOrder"}
		}
		Expect(s.Claim(ctx, newClaim("complete", renamed))).To(Equal(replay))
		Expect(stateOf(s, "expired", renamed)).To(Equal(store.Expired))
		Expect(execute(s, "abandoned", store.Outcome{}, renamed).State).To(Equal(store.Complete))
		Expect(stateOf(s, "abandoned", renamed)).To(Equal(store.Complete), "the dead row hides no live one")
		Expect(stateOf(s, "expired")).To(Equal(store.Expired))
		Expect(stateOf(s, "abandoned")).To(Equal(store.New))
		Expect(s.Now(ctx)).To(BeTemporally("~", time.Now().Add(2*day), time.Minute))
		Expect(s.Object(ctx, "alice", "orders", "1")).To(BeEquivalentTo("one"))

		Expect(execute(s, "fresh", answer("x", order("3", "three"))).Bill.Used).To(BeEquivalentTo(3))
		Expect(orders(s)).To(Equal([]string{"one", "two", "three"}))
	},
	Entry("opens in SQLite", onSQLite, func(location string) {
		Expect(os.WriteFile(location, must(os.ReadFile("testdata/v1.sqlite")), 0o600)).To(Succeed())
	}),
	Entry("opens in PostgreSQL", onPostgres, func(location string) {
		must(onPostgres.raw(location).Exec(string(must(os.ReadFile("testdata/v1.postgres.sql")))))
	}),
)

var _ = It("A stored namespace of schema version 1 is still found, and forgotten", func() {
	location := newFile()
	Expect(os.WriteFile(location, must(os.ReadFile("testdata/v1-namespace.sqlite")), 0o600)).To(Succeed())
	s := onSQLite.mustOpen(location)
	Expect(must(s.Claim(ctx, newClaim("k", in("one")))).Response.Body).To(BeEquivalentTo("in one"))
	Expect(s.Object(ctx, alice("one"), "orders", "1")).To(BeEquivalentTo("of one"))
	Expect(s.Used(ctx, alice("one"))).To(BeEquivalentTo(1))

	Expect(s.Forget(ctx, "one")).To(Succeed())
	Expect(stateOf(s, "k", in("one"))).To(Equal(store.New))
	Expect(stateOf(s, "k")).To(Equal(store.Complete))
})
