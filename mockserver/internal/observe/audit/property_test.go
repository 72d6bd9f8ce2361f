package audit_test

import (
	"math/rand/v2"
	"slices"

	"github.com/google/uuid"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/internal/seam"
)

// order is one purchase that meets random setbacks, and is retried until it is answered.
// Before each retry, keyFor may change the key.
func order(dice *rand.Rand, item string, keyFor func(old string) string) (calls []call) {
	now, key, ran := dice.IntN(10_000), uuid.NewString(), false
	for {
		c, took := at(now, key).of(item), dice.IntN(2)*dice.IntN(800)
		if ran {
			c, took = c.replayed(), 0
		}
		switch dice.IntN(8) {
		case 0:
			c = c.until(now + took).lost()
		case 1:
			c = c.gets(seam.Dropped, 0, 0).lost()
		case 2:
			c = c.abandonedAt(now + took)
		case 3:
			c = c.busy()
		case 4:
			c = c.limited()
		default:
			return append(calls, c.until(now+took))
		}
		calls = append(calls, c)
		now = int(c.End.Add(c.RetryAfter).Sub(epoch).Milliseconds()) + 1 + dice.IntN(3000)
		next := keyFor(key)
		key, ran = next, next == key && (ran || c.Executed)
	}
}

var _ = Describe("Among random orders of a few items", func() {
	sameKey := func(old string) string { return old }
	shop := func(dice *rand.Rand) (calls []call) {
		for range 1 + dice.IntN(8) {
			calls = append(calls, order(dice, []string{"book", "lamp"}[dice.IntN(2)], sameKey)...)
		}
		return calls
	}

	It("a correct client is never at fault", func() {
		for seed := range uint64(500) {
			Expect(verdictOn(shop(rand.New(rand.NewPCG(seed, 0)))...)).
				To(Or(BeEmpty(), ConsistOf("double-submit?")), "seed %d", seed)
		}
	})

	It("one order that changes its key is always found", func() {
		found := 0
		for seed := range uint64(500) {
			dice := rand.New(rand.NewPCG(seed, 1))
			if faulty := order(dice, "book", func(string) string { return uuid.NewString() }); len(faulty) > 1 {
				findings := []string{"new-key-on-retry", "new-key-after-busy"}
				history := append(shop(dice), faulty...)
				// After nothing but refusals, nothing can have run twice.
				if !slices.ContainsFunc(faulty[:len(faulty)-1], func(c call) bool { return c.Outcome != seam.Rejected }) {
					findings = []string{"new-key-on-retry?"}
				}
				Expect(verdictIn("test", history...)).To(ContainElement(BeElementOf(findings)), "seed %d", seed)
				Expect(verdictOn(history...)).To(ContainElement(HavePrefix("new-key-")), "seed %d", seed)
				found++
			}
		}
		Expect(found).To(BeNumerically(">", 200))
	})
})
