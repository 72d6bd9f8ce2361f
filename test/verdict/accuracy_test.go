//go:build accuracy

package verdict_test

import (
	"context"
	"crypto/sha256"
	"flag"
	"fmt"
	"runtime"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"

	"github.com/idemspec/idemspec/internal/faults"
	"github.com/idemspec/idemspec/internal/selftest"
	"github.com/idemspec/idemspec/suite"
)

var (
	repeats = flag.Int("runs", 100, "how often to repeat each measurement")
	overlap = flag.Int("overlap", 10, "how many runs go on at once")
)

// TestAccuracy measures the figures of docs/accuracy.md. It is no Ginkgo spec, so that it runs without the matrix.
func TestAccuracy(t *testing.T) {
	fault, err := faults.Find("check-then-act")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	race := []string{fault.Check}
	for _, fault.API = range selftest.APIs() {
		detects(t, "1 ms in "+fault.API, checkFault(fault, suite.Config{Only: race}))
	}
	detects(t, "1 ms in an instant server with no counter", visit{in: racy, only: race, flags: withoutCounter}.run)
	detects(t, "1 ms in the same, in a quick run",
		visit{in: racy, only: race, flags: func(config *suite.Config, target *suite.Target) {
			config.Quick, target.Counter = true, ""
		}}.run)
	detects(t, "2 ms behind 50 ms of jitter", behindJitter)

	var seed atomic.Uint64
	passes(t, "behind a gateway that spoils 5% of requests", 95, func(ctx context.Context) (*suite.Report, error) {
		return onStaging(seed.Add(1))(ctx)
	})
	for style, merchant := range correctMerchants {
		passes(t, "that "+style, 100, trade{merchant: merchant}.run)
	}
	for _, api := range selftest.APIs() {
		t.Run("busy", func(t *testing.T) {
			keepBusy(t)
			passes(t, "as "+api+", with every core busy", 100, func(ctx context.Context) (*suite.Report, error) {
				return setting{}.check(ctx, api, suite.Config{}, nil)
			})
		})
	}
}

// passes expects a correct server to pass in so many runs of 100, and never to be accused.
func passes(t *testing.T, where string, percent int, run run) {
	t.Run("false alarms/"+where, func(t *testing.T) {
		g, passed, alarms := NewWithT(t), 0, 0
		for _, report := range repeat(g, run) {
			if alarms += len(roots(report)); report.Verdict != suite.Passed || len(roots(report)) > 0 {
				t.Log(describe(report))
			} else {
				passed++
			}
		}
		fmt.Printf("a correct server %s: %d of %d runs passed, with %d failures or warnings\n", where, passed, *repeats,
			alarms)
		g.Expect(passed * 100).To(BeNumerically(">=", *repeats*percent))
		g.Expect(alarms).To(BeZero())
	})
}

func detects(t *testing.T, where string, run run) {
	t.Run("detection/"+where, func(t *testing.T) {
		g, caught := NewWithT(t), 0
		for _, report := range repeat(g, run) {
			if report.Verdict == suite.Failed {
				caught++
			}
		}
		fmt.Printf("a gap of %s: caught in %d of %d runs\n", where, caught, *repeats)
		g.Expect(caught * 100).To(BeNumerically(">=", *repeats*99))
	})
}

func repeat(g Gomega, run run) []*suite.Report {
	reports := make([]*suite.Report, *repeats)
	var group errgroup.Group
	group.SetLimit(*overlap)
	for i := range reports {
		group.Go(func() (err error) {
			reports[i], err = run(context.Background())
			return err
		})
	}
	g.Expect(group.Wait()).To(Succeed())
	return reports
}

// keepBusy gives each core a thread that hashes until the test ends.
func keepBusy(t *testing.T) {
	ctx := t.Context()
	cores := runtime.GOMAXPROCS(0)
	runtime.GOMAXPROCS(2 * cores) // so that the kernel shares the cores out, as it does among processes
	t.Cleanup(func() { runtime.GOMAXPROCS(cores) })
	for range cores {
		go func() {
			for sum := [sha256.Size]byte{}; ctx.Err() == nil; {
				sum = sha256.Sum256(sum[:])
			}
		}()
	}
}
