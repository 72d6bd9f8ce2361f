package suite_test

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite"
)

var _ = Describe("A state file", func() {
	var (
		target *till
		config suite.Config
	)
	BeforeEach(func() {
		target = newTill()
		contract, err := spec.ParseContract("test", []byte("retention: {ttl: 24h, after: execute}"))
		Expect(err).NotTo(HaveOccurred())
		config = target.config("expiry.kept", "expiry.ends", "expiry.not-refreshed")
		config.StateFile, config.Targets[0].Contract = filepath.Join(GinkgoT().TempDir(), "state.json"), &contract
	})

	// pass makes every saved key older.
	pass := func(duration time.Duration) {
		text, err := os.ReadFile(config.StateFile)
		Expect(err).NotTo(HaveOccurred())
		text = regexp.MustCompile(`\d{4}-\d\d-\d\dT[^"]+`).ReplaceAllFunc(text, func(stamp []byte) []byte {
			moment, err := time.Parse(time.RFC3339Nano, string(stamp))
			Expect(err).NotTo(HaveOccurred())
			return moment.Add(-duration).AppendFormat(nil, time.RFC3339Nano)
		})
		Expect(os.WriteFile(config.StateFile, text, 0o600)).To(Succeed())
	}
	statuses := func(ctx context.Context) (found []suite.Status) {
		for _, result := range run(ctx, config).Results {
			found = append(found, result.Status)
		}
		return found
	}

	It("lets later runs see a key kept, and then gone", func(ctx context.Context) {
		Expect(run(ctx, config).Results).
			To(HaveEach(And(HaveField("Status", suite.Skip), HaveField("Message", ContainSubstring("run again between")))))
		firstKeys := maps.Clone(target.records)
		pass(23 * time.Hour)
		Expect(statuses(ctx)).To(HaveExactElements(suite.Pass, suite.Skip, suite.Skip))
		pass(2 * time.Hour)
		maps.DeleteFunc(target.records, func(key string, _ *receipt) bool { return firstKeys[key] != nil })
		Expect(statuses(ctx)).To(HaveExactElements(suite.Skip, suite.Pass, suite.Pass))
	})

	It("catches a key that went early", func(ctx context.Context) {
		run(ctx, config)
		pass(23 * time.Hour)
		clear(target.records)
		Expect(statuses(ctx)).To(HaveExactElements(suite.Fail, suite.Skip, suite.Skip))
	})

	It("tries a key in every run, so that one which is forgotten after a third of its time is caught",
		func(ctx context.Context) {
			run(ctx, config)
			pass(14 * time.Hour)
			clear(target.records)
			Expect(statuses(ctx)).To(HaveExactElements(suite.Fail, suite.Skip, suite.Skip))
		})

	It("takes a young key that is kept for no proof, and leaves another untouched until late", func(ctx context.Context) {
		run(ctx, config)
		firstKeys := maps.Clone(target.records)
		for range 3 {
			pass(5 * time.Hour)
			Expect(statuses(ctx)).To(HaveEach(suite.Skip))
		}
		// This target renews a key with each retry, and so has lost just those that nobody asked for.
		maps.DeleteFunc(target.records, func(key string, r *receipt) bool { return firstKeys[key] != nil && r.seen == 1 })
		pass(5 * time.Hour)
		Expect(statuses(ctx)).To(HaveExactElements(suite.Fail, suite.Skip, suite.Skip))
	})

	It("says that nightly runs cannot prove a retention of a day", func(ctx context.Context) {
		run(ctx, config)
		pass(24*time.Hour + 5*time.Minute)
		clear(target.records)
		Expect(resultOf(run(ctx, config), "expiry.kept")).To(And(
			HaveField("Status", suite.Skip),
			HaveField("Message", MatchRegexp("cannot prove the retention.* run at least every 5h42m")),
		))
	})

	It("catches a key that stayed", func(ctx context.Context) {
		run(ctx, config)
		pass(25 * time.Hour)
		Expect(statuses(ctx)).To(HaveExactElements(suite.Skip, suite.Fail, suite.Skip))
	})

	DescribeTable("opens version 1, and keeps the keys of other requests whole", func(ctx context.Context, name string) {
		fixture, err := os.ReadFile("testdata/" + name)
		Expect(err).NotTo(HaveOccurred())
		Expect(os.WriteFile(config.StateFile, fixture, 0o600)).To(Succeed())
		run(ctx, config)
		Expect(os.ReadFile(config.StateFile)).To(HavePrefix(string(fixture[:len(fixture)-len("\n  ]\n}\n")])))
	}, Entry(nil, "state-v1.json"), Entry(nil, "state-v1-setup.json"))

	DescribeTable("refuses a file that it does not understand, and leaves it",
		func(ctx context.Context, text, message string) {
			Expect(os.WriteFile(config.StateFile, []byte(text), 0o600)).To(Succeed())
			_, err := suite.Run(ctx, config)
			Expect(err).To(MatchError(ContainSubstring(message)))
			Expect(os.ReadFile(config.StateFile)).To(BeEquivalentTo(text))
		},
		Entry("a newer one", `{"version":2,"plants":{}}`, "newer idemspec"),
		Entry("another JSON file", `{"name":"app"}`, "no state file"),
	)
})
