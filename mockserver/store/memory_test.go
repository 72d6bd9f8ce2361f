package store_test

import (
	"context"
	"errors"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/mockserver/store"
)

var _ = Describe("The memory store", func() {
	// fill executes fresh keys until the store refuses one, and returns how many it took.
	fill := func(s store.Store) int {
		for i := 0; ; i++ {
			record, err := s.Claim(ctx, newClaim(strconv.Itoa(i)))
			if err == nil {
				_, err = s.Commit(ctx, record.Execution, answer(strings.Repeat("x", 300)))
				Expect(s.Release(ctx, record.Execution)).To(Succeed())
			}
			if err != nil {
				Expect(err).To(MatchError(store.ErrFull))
				return i
			}
		}
	}

	It("refuses new keys at its capacity, forgets none, and takes as many again once they expire", func() {
		s := store.NewMemory(1 << 20)
		taken := fill(s)
		Expect(taken).To(BeNumerically("~", 2000, 300))
		for i := range taken {
			Expect(stateOf(s, strconv.Itoa(i))).To(Equal(store.Complete))
		}
		Expect(s.Used(ctx, "alice")).To(BeEquivalentTo(taken))

		must(s.Advance(ctx, day))
		Expect(s.Sweep(ctx)).To(Succeed())
		Expect(fill(s)).To(BeNumerically("~", taken, 5))
	})

	It("counts accounts and objects against its capacity", func() {
		s := store.NewMemory(1 << 10)
		Expect(s.Commit(ctx, begin(s, ""), answer("", order("1", strings.Repeat("x", 2<<10))))).Error().
			To(MatchError(store.ErrFull))
		Expect(atOnce(20, func(i int) bool {
			return errors.Is(errorOf(s.Commit(ctx, begin(s, "", from(strconv.Itoa(i))), answer(""))), store.ErrFull)
		})).To(HaveKeyWithValue(true, BeNumerically(">", 10)))
	})

	It("keeps a key and its object in under 500 bytes beyond the answer", func() {
		const keys, size = 30_000, 200
		s, text := store.NewMemory(0), strings.Repeat("x", size)
		before := liveBytes()
		for i := range keys {
			execute(s, strconv.Itoa(i), answer(text, order(strconv.Itoa(i), text)))
		}
		Expect((liveBytes()-before)/keys - size).To(BeNumerically("<", 500))
		runtime.KeepAlive(s)
	})
})

func liveBytes() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

// flaky fails its first renewal.
type flaky struct {
	store.Store
	renewals int
}

func (f *flaky) Renew(ctx context.Context, execution string, lease time.Duration) error {
	if f.renewals++; f.renewals == 1 {
		return errors.New("the store is down")
	}
	return f.Store.Renew(ctx, execution, lease)
}

// This is no Ginkgo spec because the fake clock of synctest needs a *testing.T.
func TestKeepAlive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, s := NewWithT(t), store.NewMemory(0)
		claim := newClaim("k", lease(store.DefaultLease))
		g.Expect(s.Claim(ctx, claim)).To(HaveField("State", store.New))

		stop := store.KeepAlive(&flaky{Store: s}, claim.Execution, claim.Lease)
		time.Sleep(time.Minute)
		g.Expect(s.Claim(ctx, newClaim("k"))).To(HaveField("State", store.Running))

		stop()
		stopped := time.Now()
		g.Expect(s.Wait(ctx, claim.Execution)).To(Succeed())
		g.Expect(time.Since(stopped)).To(BeNumerically("<=", store.DefaultLease))
	})
}
