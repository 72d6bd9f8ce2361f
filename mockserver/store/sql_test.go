package store_test

import (
	"database/sql"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/mockserver/store"
	"github.com/idemspec/idemspec/mockserver/store/internal/sqlstore"
)

var _ = Describe("A SQL store", func() {
	for _, d := range databases {
		Context("in "+d.name, func() { sqlSpecs(d) })
	}
})

func sqlSpecs(d database) {
	var location string
	BeforeEach(func() { location = d.newLocation() })

	It("is created once when replicas start together", func() {
		Expect(atOnce(6, func(int) store.State { return stateOf(d.mustOpen(location), "k") })).
			To(Equal(map[store.State]int{store.New: 1, store.Running: 5}))
	})

	It("holds nothing that a client sent or was sent", func() {
		outcome := answer("private body",
			store.Object{Collection: "private/path", ID: "private id", Body: []byte("private object")})
		outcome.Response.Header = http.Header{"Location": {"private header"}}
		execute(d.mustOpen(location), "private key", outcome, from("private credential"), func(c *store.Claim) {
			c.Account = store.InNamespace("private namespace", c.Account)
			c.Execution = "the execution"
			copy(c.Fingerprint[:], "private fingerprint")
		})
		Expect(dump(d.raw(location))).To(And(ContainSubstring("the execution"), Not(ContainSubstring("private"))))
	})

	It("neither replays nor runs again a result that was moved to another key", func() {
		s := d.mustOpen(location)
		execute(s, "k", answer("for alice"))
		execute(s, "k", answer("for bob"), from("bob"))
		must(d.raw(location).Exec(
			`UPDATE idemspec_keys SET response = (SELECT response FROM idemspec_keys WHERE body_size = 9)`))

		Expect(stateOf(s, "k")).To(Equal(store.Complete))
		Expect(s.Claim(ctx, newClaim("k", from("bob")))).Error().To(MatchError(ContainSubstring("damaged")))
	})

	It("bills nothing when the last step of a commit fails", func() {
		s := d.mustOpen(location)
		execution := begin(s, "k")
		must(d.raw(location).Exec(`DROP TABLE idemspec_objects`))

		Expect(s.Commit(ctx, execution, answer("x", order("1", "x")))).Error().To(HaveOccurred())
		Expect(s.Used(ctx, "alice")).To(BeZero())
		Expect(stateOf(s, "k")).To(Equal(store.Running))
	})

	It("is swept down to its short records, however many batches that takes", func() {
		s, db := d.mustOpen(location), d.raw(location)
		brief := order("1", "x")
		brief.TTL = day
		execute(s, "refused", answer("x", brief), refusing)
		begin(s, "dead", abandonedAtOnce)
		for i := range 201 {
			execute(s, strconv.Itoa(i), answer("x"))
		}
		must(s.Advance(ctx, day))
		Expect(s.Sweep(ctx)).To(Succeed())

		Expect(number(db, `SELECT count(*) FROM idemspec_keys`)).To(Equal(1))
		Expect(number(db, `SELECT count(response) FROM idemspec_keys`)).To(BeZero())
		Expect(number(db, `SELECT count(*) FROM idemspec_objects`)).To(BeZero())
		Expect(number(db, `SELECT stored FROM idemspec_accounts`)).To(BeZero())
	})

	DescribeTable("refuses to open, and changes nothing,",
		func(statement, secret string, refusal error) {
			execute(d.mustOpen(location), "k", answer("x"))
			db := d.raw(location)
			must(db.Exec(statement))
			before := dump(db)
			Expect(d.open(ctx, location, secret)).Error().To(MatchError(refusal))
			Expect(dump(db)).To(Equal(before))
		},
		Entry("with a wrong secret", `SELECT 1`, "another secret altogether", store.ErrWrongSecret),
		Entry("with a short secret", `SELECT 1`, "secret", store.ErrWeakSecret),
		Entry("with a newer schema",
			`UPDATE idemspec_store SET version = 2; ALTER TABLE idemspec_store DROP COLUMN salt`, secret,
			sqlstore.ErrNewerSchema),
	)
}

func number(db *sql.DB, query string) (n int) {
	GinkgoHelper()
	Expect(db.QueryRow(query).Scan(&n)).To(Succeed())
	return n
}

// dump returns every value in a store's tables.
func dump(db *sql.DB) string {
	GinkgoHelper()
	var all strings.Builder
	for _, table := range []string{"store", "keys", "accounts", "objects"} {
		rows, err := db.Query("SELECT * FROM idemspec_" + table)
		Expect(err).NotTo(HaveOccurred())
		values := make([]any, len(must(rows.Columns())))
		for i := range values {
			values[i] = new(sql.NullString)
		}
		for rows.Next() {
			Expect(rows.Scan(values...)).To(Succeed())
			fmt.Fprintln(&all, values...)
		}
		Expect(rows.Err()).To(Succeed())
	}
	return all.String()
}
