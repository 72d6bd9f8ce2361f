package suite

import (
	"math/rand/v2"
	"slices"
)

// schedule returns the checks that may overlap, the most telling first and the rest as the seed has it,
// and those that run alone, in an order in which none spoils the next.
func (t *target) schedule() (together, alone []*check) {
	for _, c := range t.checks {
		if c.alone != nil && c.alone(t) {
			alone = append(alone, c)
		} else {
			together = append(together, c)
		}
	}
	t.random().Shuffle(len(together), func(i, j int) { together[i], together[j] = together[j], together[i] })
	slices.SortStableFunc(together, func(a, b *check) int { return before(a.quick, b.quick) })
	movesClock := func(c *check) bool { return c.requirement().Area() == "expiry" && c.id != "expiry.not-evicted" }
	slices.SortStableFunc(alone, func(a, b *check) int { return before(a.id == "expiry.not-evicted", b.id == "expiry.not-evicted") })
	slices.SortStableFunc(alone, func(a, b *check) int { return before(movesClock(b), movesClock(a)) })
	return together, alone
}

// before orders what has a quality before what lacks it.
func before(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

func (t *target) random() *rand.Rand { return rand.New(rand.NewPCG(uint64(t.config.Seed), 0)) }
