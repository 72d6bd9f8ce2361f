package store

import (
	"maps"
	"math/rand/v2"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
)

var _ = ginkgo.It("keeps in a table what a map would, over several pages and in places that were freed", func() {
	random := rand.New(rand.NewPCG(1, 2))
	var got table[int]
	want := map[digest]int{}
	for step := range 20 * pageSize {
		key := digest{byte(random.Uint()), byte(random.IntN(12))}
		value, found := got.get(key)
		wanted, isThere := want[key]
		gomega.Expect([]any{value, found}).To(gomega.Equal([]any{wanted, isThere}))
		if found {
			got.delete(key)
			delete(want, key)
		} else {
			got.add(key, step)
			want[key] = step
		}
	}
	gomega.Expect(len(got.pages)).To(gomega.BeNumerically(">", 2))
	gomega.Expect(maps.Collect(got.all())).To(gomega.Equal(want))
})
