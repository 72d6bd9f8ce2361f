package store_test

import (
	"context"
	"crypto/rand"
	"database/sql"
	"net/http"
	"path/filepath"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/internal/pgtest"
	"github.com/idemspec/idemspec/mockserver/store"
	"github.com/idemspec/idemspec/mockserver/store/postgres"
	"github.com/idemspec/idemspec/mockserver/store/sqlite"
)

func TestStores(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(20 * time.Second)
	RunSpecs(t, "Stores")
}

const (
	secret = "a secret for the tests alone"
	day    = 24 * time.Hour
)

var ctx = context.Background()

// A database is a kind of SQL store.
type database struct {
	name, driver string
	newLocation  func() string
	open         func(ctx context.Context, location, secret string) (store.Store, error)
}

var (
	onSQLite   = database{"SQLite", "sqlite", newFile, sqlite.Open}
	onPostgres = database{"PostgreSQL", "pgx", func() string { return pgtest.Schema(GinkgoT()) }, postgres.Open}
	databases  = []database{onSQLite, onPostgres}

	behindPgBouncer = database{
		name: "PostgreSQL behind PgBouncer", newLocation: func() string { return pgtest.PooledSchema(GinkgoT()) },
		open: postgres.Open,
	}
)

func newFile() string { return filepath.Join(GinkgoT().TempDir(), "mock.db") }

func (d database) mustOpen(location string) store.Store {
	GinkgoHelper()
	s := must(d.open(ctx, location, secret))
	DeferCleanup(s.Close)
	return s
}

// raw goes to the tables behind a store's back.
func (d database) raw(location string) *sql.DB {
	GinkgoHelper()
	db := must(sql.Open(d.driver, location))
	DeferCleanup(db.Close)
	return db
}

// Each spec of a shared behaviour runs on all three stores. In a SQL store, a and b are two replicas.
var a, b store.Store

func onEveryStore(behaviour string,
	specs func()) bool { //nolint:unparam // As with Describe, the result allows a call at the top level.
	return Describe(behaviour, func() {
		Context("in memory", func() {
			BeforeEach(func() {
				a = store.NewMemory(0)
				b = a
			})
			specs()
		})
		for _, d := range append(databases, behindPgBouncer) {
			Context("in "+d.name, func() {
				BeforeEach(func() {
					location := d.newLocation()
					a, b = d.mustOpen(location), d.mustOpen(location)
				})
				specs()
			})
		}
	})
}

func replica(i int) store.Store { return []store.Store{a, b}[i%2] }

// An option changes the claim that newClaim makes.
type option func(*store.Claim)

func newClaim(key string, options ...option) store.Claim {
	claim := store.Claim{
		Key:         store.Key{Owner: "alice", Operation: "createOrder", Value: key},
		Fingerprint: store.Fingerprint{1, 2, 3},
		Execution:   rand.Text(),
		Lease:       time.Hour,
		Account:     "alice",
		Reserve:     1,
		Retention:   store.Retention{TTL: day},
	}
	for _, change := range options {
		change(&claim)
	}
	return claim
}

func quota(units int64) option     { return func(c *store.Claim) { c.Quota = units } }
func lease(d time.Duration) option { return func(c *store.Claim) { c.Lease = d } }
func from(account string) option {
	return func(c *store.Claim) { c.Account, c.Key.Owner = account, account }
}
func refusing(c *store.Claim)        { c.Retention.Refuse = true }
func fromCompletion(c *store.Claim)  { c.Retention.FromCompletion = true }
func anotherRequest(c *store.Claim)  { c.Fingerprint = store.Fingerprint{9} }
func abandonedAtOnce(c *store.Claim) { c.Lease = 0 }
func order(id, body string) store.Object {
	return store.Object{Collection: "orders", ID: id, Body: []byte(body)}
}

func answer(text string, objects ...store.Object) store.Outcome {
	return store.Outcome{
		Response: store.Response{Status: 201, Header: http.Header{"Location": {"/orders/1"}}, Body: []byte(text)},
		Charge:   1,
		Objects:  objects,
	}
}

// begin claims a key that must be free, and returns the execution.
func begin(s store.Store, key string, options ...option) string {
	GinkgoHelper()
	record := must(s.Claim(ctx, newClaim(key, options...)))
	Expect(record.State).To(Equal(store.New))
	return record.Execution
}

func execute(s store.Store, key string, outcome store.Outcome, options ...option) store.Record {
	GinkgoHelper()
	return must(s.Commit(ctx, begin(s, key, options...), outcome))
}

func stateOf(s store.Store, key string, options ...option) store.State {
	GinkgoHelper()
	return must(s.Claim(ctx, newClaim(key, options...))).State
}

func orders(s store.Store) (bodies []string) {
	GinkgoHelper()
	for _, body := range must(s.Objects(ctx, "alice", "orders")) {
		bodies = append(bodies, string(body))
	}
	return bodies
}

// atOnce runs n calls together, and counts the times that each result came.
func atOnce[T comparable](n int, call func(i int) T) map[T]int {
	results, start := make([]T, n), make(chan struct{})
	var calls sync.WaitGroup
	for i := range n {
		calls.Go(func() {
			defer GinkgoRecover()
			<-start
			results[i] = call(i)
		})
	}
	close(start)
	calls.Wait()
	counts := map[T]int{}
	for _, result := range results {
		counts[result]++
	}
	return counts
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

func errorOf[T any](_ T, err error) error { return err }
