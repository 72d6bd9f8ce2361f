package store_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/mockserver/store"
)

// The memory store and the SQL logic share no code, so each is the other's model.
var _ = Describe("Random histories", func() {
	for _, d := range databases {
		It("read the same in memory and in "+d.name, func() {
			s := d.mustOpen(d.newLocation())
			for seed := range uint64(3) {
				Expect(s.Reset(ctx)).To(Succeed())
				Expect(play(s, seed)).To(Equal(play(store.NewMemory(0), seed)), "seed %d", seed)
			}
		})
	}
})

// play makes random calls and writes down their answers.
func play(s store.Store, seed uint64) (history []string) {
	random := rand.New(rand.NewPCG(seed, 0))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	note := func(values ...any) { history = append(history, fmt.Sprintln(values...)) }
	noteRecord := func(r store.Record, err error) {
		note(r.State, r.Execution, r.Fingerprint[0], r.Bill, r.Response.Status, string(r.Response.Body), err)
	}

	started := []string{"unknown"}
	recent := func() string { return pick(started[max(0, len(started)-3):]...) }
	for step := range 250 {
		account := store.InNamespace(pick("", "", "test"), pick("alice", "bob"))
		switch pick("claim", "claim", "claim", "commit", "commit", "commit",
			"release", "lapse", "advance", "sweep", "forget", "read") {
		case "claim":
			claim := newClaim(pick("", "a", "b", "c", "d", "e", "f", "g"), from(account), quota(random.Int64N(3)*8))
			claim.Execution, claim.Fingerprint[0] = strconv.Itoa(step), byte(step)
			claim.Retention = store.Retention{TTL: day, FromCompletion: random.IntN(2) == 0, Refuse: random.IntN(8) == 0}
			record, err := s.Claim(ctx, claim)
			noteRecord(record, err)
			if record.State == store.New {
				started = append(started, record.Execution)
			}
		case "commit":
			object := order(pick("1", "2", "3"), strconv.Itoa(step))
			object.TTL = time.Duration(random.IntN(2)) * day
			outcome := answer(strings.Repeat("x", random.IntN(12)), object)
			outcome.Charge, outcome.Limits = random.Int64N(3), store.Limits{Result: 10, Account: 15, Total: 25}
			noteRecord(s.Commit(ctx, recent(), outcome))
		case "release":
			note(s.Release(ctx, recent()))
		case "lapse":
			note(s.Renew(ctx, recent(), 0))
		case "advance":
			note(errorOf(s.Advance(ctx, 13*time.Hour)))
		case "sweep":
			note(s.Sweep(ctx))
		case "forget":
			note(s.Forget(ctx, pick("test", "other")))
		case "read":
			note(s.Used(ctx, account))
			note(s.Objects(ctx, account, "orders"))
			note(s.Object(ctx, account, "orders", recent()))
		}
	}
	return history
}
