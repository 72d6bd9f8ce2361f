package verdict_test

import (
	"context"
	"regexp"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/semaphore"

	"github.com/idemspec/idemspec/suite"
)

// A run checks one server. It has a goroutine of its own, so it must not assert.
type run func(context.Context) (*suite.Report, error)

// A wave is runs that overlap, which Ginkgo's specs do not. A run mostly waits, so many fit on one core.
type wave struct {
	// share is how much of the machine's capacity each of its runs takes.
	share int64
	runs  []func() (*suite.Report, error)
}

const capacity = 120

// The waves start in this order.
var (
	// patient runs wait for up to a minute, so all of them start at once.
	patient = &wave{}
	// calm runs meet faults that last only milliseconds, which a crowd would hide.
	calm  = &wave{share: 10}
	crowd = &wave{share: 3}
)

var timed = regexp.MustCompile(`^(concurrency|recovery)\.|^expiry\.(race|starts)|rate-limited|^\*$`)

func waveFor(check string) *wave {
	switch {
	case check == "failure.no-second-effect": // only a counter shows it, and an excess is confirmed between long pauses
		return patient
	case timed.MatchString(check):
		return calm
	}
	return crowd
}

// add registers a run, and returns a function with which a spec awaits its report.
func (w *wave) add(run run) func() *suite.Report {
	once := sync.OnceValues(func() (*suite.Report, error) { return run(context.Background()) })
	w.runs = append(w.runs, once)
	return func() *suite.Report {
		GinkgoHelper()
		runAll()
		report, err := once()
		Expect(err).NotTo(HaveOccurred())
		GinkgoWriter.Print(describe(report))
		return report
	}
}

// runAll does nothing if only some specs will run here: each then does its own run.
var runAll = sync.OnceFunc(func() {
	if config, _ := GinkgoConfiguration(); len(config.FocusStrings) > 0 || config.ParallelTotal > 1 {
		return
	}
	free := semaphore.NewWeighted(capacity)
	var all sync.WaitGroup
	for _, w := range []*wave{patient, calm, crowd} {
		if *whole {
			w.share = max(2*w.share, 3) // whole runs keep the CPU far busier
		}
		for _, once := range w.runs {
			Expect(free.Acquire(context.Background(), w.share)).To(Succeed())
			all.Go(func() {
				defer free.Release(w.share)
				_, _ = once() // the spec that awaits a run reports its error
			})
		}
	}
	all.Wait()
})
