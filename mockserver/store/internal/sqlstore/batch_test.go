package sqlstore_test

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/internal/pgtest"
	"github.com/idemspec/idemspec/mockserver/store"
	"github.com/idemspec/idemspec/mockserver/store/internal/sqlstore"
	"github.com/idemspec/idemspec/mockserver/store/postgres"
	"github.com/idemspec/idemspec/mockserver/store/sqlite"
)

func TestBatches(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(20 * time.Second)
	RunSpecs(t, "Batches")
}

var ctx = context.Background()

type opener func(ctx context.Context, location, secret string) (store.Store, error)

func mustOpen(open opener, location string) *sqlstore.Store {
	GinkgoHelper()
	s := must(open(ctx, location, "a secret for the tests alone"))
	DeferCleanup(s.Close)
	return s.(*sqlstore.Store)
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

// claimOf gives an execution the name of its key.
func claimOf(account, key string) store.Claim {
	return store.Claim{
		Key: store.Key{Owner: account, Value: key}, Execution: key, Account: account,
		Lease: time.Hour, Retention: store.Retention{TTL: time.Hour},
	}
}

func paid() store.Outcome {
	return store.Outcome{Response: store.Response{Status: 201, Body: []byte("paid")}, Charge: 1}
}

func redoneBy(redo func() error) store.Outcome {
	outcome := paid()
	outcome.Redo = func(store.ObjectReader) (store.Outcome, error) { return paid(), redo() }
	return outcome
}

// commitTogether claims the keys "0", "1" and so on for alice, and commits the outcomes in one batch.
func commitTogether(s *sqlstore.Store, outcomes ...store.Outcome) []error {
	for i := range outcomes {
		must(s.Claim(ctx, claimOf("alice", strconv.Itoa(i))))
	}
	errs := make([]error, len(outcomes))
	s.Together().Commit(len(outcomes), func(i int) {
		defer func() {
			if value := recover(); value != nil {
				errs[i] = fmt.Errorf("panic: %v", value)
			}
		}()
		_, errs[i] = s.Commit(ctx, strconv.Itoa(i), outcomes[i])
	})
	return errs
}

var _ = DescribeTableSubtree("A batch",
	func(open opener, newLocation func() string) {
		var s, replica *sqlstore.Store
		BeforeEach(func() {
			location := newLocation()
			s, replica = mustOpen(open, location), mustOpen(open, location)
		})

		It("answers as its requests would be answered one after another", func() {
			inTurn := func(n int, call func(int)) {
				for i := range n {
					call(i)
				}
			}
			s.ForbidFailedBatches()
			oneByOne := sqlstore.Schedules{Claim: inTurn, Renew: inTurn, Commit: inTurn, Release: inTurn}
			for seed := range uint64(4) {
				Expect(s.Reset(ctx)).To(Succeed())
				Expect(play(s, seed, s.Together())).
					To(Equal(play(store.NewMemory(0), seed, oneByOne)), "seed %d", seed)
			}
		})

		It("renews each lease by its own length, and frees only the keys whose lease is over", func() {
			s.ForbidFailedBatches()
			const keys = 4
			for i := range keys {
				must(s.Claim(ctx, claimOf("alice", strconv.Itoa(i))))
			}
			s.Together().Renew(keys, func(i int) {
				Expect(s.Renew(ctx, strconv.Itoa(i), time.Duration(i%2)*time.Hour)).To(Succeed())
			})
			states := make([]store.State, keys)
			s.Together().ClaimStale(keys, func(i int) {
				states[i] = must(s.Claim(ctx, claimOf("alice", strconv.Itoa(i)))).State
			})
			Expect(states).To(Equal([]store.State{store.New, store.Running, store.New, store.Running}))
		})

		It("is one transaction, and answers nobody before that is committed", func() {
			for _, key := range []string{"0", "1", "2"} {
				must(s.Claim(ctx, claimOf("alice", key)))
			}
			var billedMeanwhile []int64
			outcomes := []store.Outcome{paid(), paid(), redoneBy(func() error {
				used, err := replica.Used(ctx, "alice")
				billedMeanwhile = append(billedMeanwhile, used)
				return err
			})}
			s.Together().Commit(3, func(i int) {
				must(s.Commit(ctx, strconv.Itoa(i), outcomes[i]))
				Expect(replica.Used(ctx, "alice")).To(BeEquivalentTo(3))
			})
			Expect(billedMeanwhile).To(Equal([]int64{0}))
		})

		DescribeTable("leaves to one commit its own", func(fail func() error, message string) {
			Expect(commitTogether(s, paid(), redoneBy(fail), paid())).
				To(HaveExactElements(Succeed(), MatchError(message), Succeed()))
			Expect(replica.Used(ctx, "alice")).To(BeEquivalentTo(2))
			Expect(replica.Claim(ctx, claimOf("alice", "1"))).To(HaveField("State", store.Running))
		},
			Entry("error", func() error { return errors.New("broken") }, "broken"),
			Entry("panic", func() error { panic("broken") }, "panic: broken"),
		)

		It("leaves to one claim the error of a statement", func() {
			must(s.Claim(ctx, claimOf("bob", "1")))
			errs := make([]error, 3)
			s.Together().Claim(3, func(i int) { _, errs[i] = s.Claim(ctx, claimOf("alice", strconv.Itoa(i))) })
			Expect(errs).To(HaveExactElements(Succeed(), MatchError(MatchRegexp("(?i)unique")), Succeed()))
		})

		It("takes more requests, and more objects, than one statement holds", func() {
			const requests, objects = 200, 7000
			errs := make(chan error)
			for i := range requests {
				go func() {
					outcome := paid()
					for j := 0; i == 0 && j < objects; j++ {
						outcome.Objects = append(outcome.Objects, store.Object{ID: strconv.Itoa(j), Body: []byte(strconv.Itoa(j))})
					}
					_, claimErr := s.Claim(ctx, claimOf("alice", strconv.Itoa(i)))
					_, commitErr := s.Commit(ctx, strconv.Itoa(i), outcome)
					errs <- errors.Join(claimErr, commitErr)
				}()
			}
			for range requests {
				Expect(<-errs).To(Succeed())
			}
			Expect(replica.Used(ctx, "alice")).To(BeEquivalentTo(requests))
			listed := must(replica.Objects(ctx, "alice", ""))
			Expect(listed).To(HaveLen(objects))
			Expect(listed[objects-1]).To(BeEquivalentTo(strconv.Itoa(objects - 1)))
		})
	},
	Entry("in SQLite", opener(sqlite.Open), func() string { return filepath.Join(GinkgoT().TempDir(), "mock.db") }),
	Entry("in PostgreSQL", opener(postgres.Open), func() string { return pgtest.Schema(GinkgoT()) }),
)

var _ = Describe("A batch in PostgreSQL", func() {
	var s *sqlstore.Store
	var db *sql.DB
	BeforeEach(func() {
		location := pgtest.Schema(GinkgoT())
		s, db = mustOpen(postgres.Open, location), must(sql.Open("pgx", location))
		DeferCleanup(db.Close)
	})

	It("is not tried again after its COMMIT has failed", func() {
		// Either commit alone would pass this.
		must(db.Exec(`ALTER TABLE idemspec_keys
			ADD EXCLUDE (body_size WITH =) WHERE (body_size > 0) DEFERRABLE INITIALLY DEFERRED`))
		Expect(commitTogether(s, paid(), paid())).To(HaveEach(MatchError(ContainSubstring("exclusion"))))
		Expect(s.Used(ctx, "alice")).To(BeZero())
	})

	Context("while a frozen replica has locked alice's account", func() {
		var frozen *sql.Tx
		BeforeEach(func() {
			Expect(commitTogether(s, paid())).To(HaveEach(Succeed()))
			must(s.Claim(ctx, claimOf("alice", "alice")))
			must(s.Claim(ctx, claimOf("bob", "bob")))
			frozen = must(db.Begin())
			must(frozen.Exec(`SELECT FROM idemspec_accounts FOR UPDATE`))
		})
		// Alice's commit can succeed only after bob's has.
		commit := func(account string) {
			must(s.Commit(ctx, account, paid()))
			if account == "bob" {
				Expect(frozen.Rollback()).To(Succeed())
			}
		}

		It("lets its other requests pass", func() {
			s.Together().Commit(2, func(i int) { commit([]string{"alice", "bob"}[i]) })
		})

		It("lets the next batch pass", func() {
			var holder int
			Expect(frozen.QueryRow(`SELECT pg_backend_pid()`).Scan(&holder)).To(Succeed())
			done := make(chan struct{})
			go func() {
				defer GinkgoRecover()
				defer close(done)
				commit("alice")
			}()
			Eventually(func() error {
				return db.QueryRow(`SELECT 1 FROM pg_stat_activity WHERE $1 = ANY (pg_blocking_pids(pid))`, holder).Scan(new(int))
			}).Should(Succeed())
			commit("bob")
			Eventually(done).Should(BeClosed())
		})
	})
})

// play makes rounds of random claims and commits, and writes down their answers.
func play(s store.Store, seed uint64, run sqlstore.Schedules) (history []string) {
	const size = 12
	random := rand.New(rand.NewPCG(seed, 0))
	accounts := []string{"alice", "bob", "carol"}
	describe := func(r store.Record, err error) string {
		return fmt.Sprintln(r.State, r.Execution, r.Bill, string(r.Response.Body), err)
	}
	for round := range 5 {
		var claims [size]store.Claim
		var executions [size]string
		var outcomes [size]store.Outcome
		for i := range size {
			// Twins of one key ask for the same, as retries do.
			key := random.IntN(size) + round*size/2
			claims[i] = claimOf(accounts[key%3], strconv.Itoa(key))
			claims[i].Execution = fmt.Sprint(round, "/", i)
			claims[i].Reserve, claims[i].Quota = int64(key%4), int64(key%5*3)
			if key%7 == 0 {
				claims[i].Key = store.Key{}
			}
		}
		for i := range size {
			chosen := claims[random.IntN(size)]
			executions[i], outcomes[i] = chosen.Execution, randomOutcome(random, chosen.Account)
		}

		var claimed, renewed, committed [size]string
		run.Claim(size, func(i int) { claimed[i] = describe(s.Claim(ctx, claims[i])) })
		run.Renew(size, func(i int) { renewed[i] = fmt.Sprint(s.Renew(ctx, executions[i], time.Duration(i+1)*time.Hour)) })
		run.Release(3, func(i int) { Expect(s.Release(ctx, executions[i])).To(Succeed()) })
		run.Commit(size, func(i int) { committed[i] = describe(s.Commit(ctx, executions[i], outcomes[i])) })
		history = slices.Concat(history, claimed[:], renewed[:], committed[:])
		for _, account := range accounts {
			history = append(history, fmt.Sprintf("%d %q", must(s.Used(ctx, account)), must(s.Objects(ctx, account, ""))))
		}
	}
	return history
}

func randomOutcome(random *rand.Rand, account string) store.Outcome {
	outcome := store.Outcome{
		Response: store.Response{Status: 201, Body: []byte(strings.Repeat("x", random.IntN(12)))},
		Charge:   random.Int64N(3),
		Limits:   store.Limits{Result: 10, Account: 25, Total: 55},
	}
	for range random.IntN(4) {
		object := store.Object{ID: strconv.Itoa(random.IntN(4))}
		if random.IntN(4) > 0 {
			object.Body = []byte(strconv.Itoa(random.IntN(1000)))
		}
		outcome.Objects = append(outcome.Objects, object)
	}
	if random.IntN(3) == 0 {
		first := outcome
		outcome.Redo = func(objects store.ObjectReader) (store.Outcome, error) {
			listed, err := objects.Objects(ctx, account, "")
			redone := first
			redone.Charge, redone.Response.Body = int64(len(listed)), bytes.Join(listed, nil)
			return redone, err
		}
	}
	return outcome
}
