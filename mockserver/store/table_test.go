package store

import (
	"maps"
	"math/rand/v2"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = It("A table holds what a map would, over several pages, and reuses its slots", func() {
	var got table[int]
	want, most := map[digest]int{}, 0
	random := rand.New(rand.NewPCG(1, 2))
	for step := range 20 * pageSize {
		key := digest{byte(random.IntN(256)), byte(random.IntN(96))}
		if _, found := got.get(key); found {
			got.remove(key)
			delete(want, key)
		} else {
			got.add(key, step)
			want[key] = step
		}
		most = max(most, len(want))
	}
	Expect(maps.Collect(got.all)).To(Equal(want))
	Expect(most).To(BeNumerically(">", 2*pageSize))
	Expect(len(got.index) + len(got.free)).To(Equal(most))
})
