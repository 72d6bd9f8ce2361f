package main

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
)

func TestSoak(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Soak")
}

var binary string

var _ = BeforeSuite(func() {
	var err error
	binary, err = gexec.Build("github.com/idemspec/idemspec/cmd/idemspec")
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(gexec.CleanupBuildArtifacts)
})

// That it passes on sound stores is for `make soak` to show, as that must wait out a lease.
var _ = DescribeTable("The soak fails",
	func(ctx context.Context, s soak, kind, violation string) {
		s.binary, s.kills = binary, 4
		verdict, err := s.runOn(ctx, kind)
		Expect(err).NotTo(HaveOccurred())
		Expect(verdict.String()).To(MatchRegexp(violation + ` +[1-9]`))
		Expect(verdict.passed()).To(BeFalse())
	},
	Entry("on a store that forgets", soak{patience: time.Minute}, "memory", "result lost"),
	Entry("on a server that bills a replay", soak{fault: "hidden-effect", patience: 300 * time.Millisecond}, "sqlite",
		"charged twice"),
	Entry("on keys that stay busy", soak{patience: 300 * time.Millisecond}, "sqlite", "stuck"),
)

var _ = It("does not pass when no kill interrupted anything", func() {
	sound := &key{results: map[[32]byte]bool{{1}: true}, answered: true, replays: true, charges: 1}
	Expect(judge([]*key{sound}, 1).passed()).To(BeFalse())
	sound.cut = true
	Expect(judge([]*key{sound}, 1).passed()).To(BeTrue())
})
