package store_test

import (
	"database/sql"
	"net/url"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/internal/pgtest"
	"github.com/idemspec/idemspec/mockserver/store"
)

var _ = Describe("Behind a pooler with one connection to the server, a store", func() {
	var location string
	var neighbour *sql.DB
	BeforeEach(func() {
		address := must(url.Parse(pgtest.PooledSchema(GinkgoT())))
		address.Path = pgtest.SingleConnection
		location = address.String()
		address.RawQuery = "sslmode=disable&default_query_exec_mode=simple_protocol"
		neighbour = onPostgres.raw(address.String())
		DeferCleanup(func() { must(neighbour.Exec("DISCARD ALL")) })
	})

	useEveryMethod := func(s store.Store) {
		GinkgoHelper()
		outcome := answer("x", order("1", "one"))
		outcome.Limits.Total = 1 << 20
		Expect(atOnce(8, func(i int) store.State { return execute(s, strconv.Itoa(i), outcome, quota(100)).State })).
			To(Equal(map[store.State]int{store.Complete: 8}))
		Expect(s.Claim(ctx, newClaim("refused", quota(1)))).Error().To(MatchError(store.ErrQuota))
		running := begin(s, "running")
		Expect(s.Renew(ctx, running, day)).To(Succeed())
		Expect(s.Release(ctx, running)).To(Succeed())
		Expect(s.Wait(ctx, running)).To(Succeed())
		Expect(s.Used(ctx, "alice")).To(BeEquivalentTo(8))
		Expect(s.Object(ctx, "alice", "orders", "1")).To(BeEquivalentTo("one"))
		Expect(orders(s)).To(HaveLen(1))
		must(s.Advance(ctx, day))
		must(s.Now(ctx))
		Expect(s.Sweep(ctx)).To(Succeed())
		Expect(s.Forget(ctx, "one")).To(Succeed())
		Expect(s.Reset(ctx)).To(Succeed())
	}

	It("leaves nothing on that connection", func() {
		session := func() (state string) {
			Expect(neighbour.QueryRow(`SELECT string_agg(line, E'\n' ORDER BY line) FROM (
				SELECT 'process ' || pg_backend_pid()
				UNION SELECT name || ' = ' || setting FROM pg_settings
				UNION SELECT 'prepared ' || statement FROM pg_prepared_statements
				UNION SELECT 'lock ' || objid FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()
				UNION SELECT 'listening to ' || pg_listening_channels()
				UNION SELECT 'temporary schema ' || pg_my_temp_schema()) AS session (line)`).Scan(&state)).To(Succeed())
			return state
		}
		before := session()
		useEveryMethod(onPostgres.mustOpen(location))
		useEveryMethod(onPostgres.mustOpen(location))
		Expect(session()).To(Equal(before))
	})

	It("keeps to its own schema and isolation, whatever another client has set", func() {
		s := onPostgres.mustOpen(location)
		must(neighbour.Exec("SET search_path = pg_catalog; SET default_transaction_isolation = serializable"))
		useEveryMethod(s)

		// The settings of a transaction show only from within it.
		schema := must(url.Parse(location)).Query().Get("search_path")
		must(neighbour.Exec(`ALTER TABLE ` + schema + `.idemspec_keys ADD CHECK (
			current_setting('transaction_isolation') = 'read committed'
			AND current_setting('idle_in_transaction_session_timeout') = '5s')`))
		execute(s, "k", answer("x"))
	})
})

var _ = Describe("The search_path of a PostgreSQL URL", func() {
	withPath := func(location, path string) string {
		address := must(url.Parse(location))
		query := address.Query()
		query.Set("search_path", path)
		address.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
		return address.String()
	}

	It("may be a list, and may need quotes", func() {
		location := onPostgres.newLocation()
		odd := `"` + must(url.Parse(location)).Query().Get("search_path") + ` {keys} $1;""É"`
		db := onPostgres.raw(location)
		must(db.Exec("CREATE SCHEMA " + odd))
		DeferCleanup(func() { must(db.Exec("DROP SCHEMA " + odd + " CASCADE")) })

		s := onPostgres.mustOpen(withPath(location, "missing, "+odd+", public"))
		execute(s, "k", answer("x"))
		Expect(s.Forget(ctx, "one")).To(Succeed())
		Expect(number(db, "SELECT count(*) FROM "+odd+".idemspec_keys")).To(Equal(1))
	})

	It("is refused if no such schema exists", func() {
		Expect(onPostgres.open(ctx, withPath(onPostgres.newLocation(), "missing"), secret)).Error().
			To(MatchError(And(ContainSubstring("missing"), ContainSubstring("CREATE SCHEMA"))))
	})
})
