package verdict_test

import (
	"context"
	"regexp"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"

	"github.com/idemspec/idemspec/suite"
)

// A run checks one server. It has a goroutine of its own, so it must not assert.
type run func(context.Context) (*suite.Report, error)

// A wave is runs that overlap, which Ginkgo's specs do not. A run mostly waits, so many fit on one core.
type wave struct {
	width int
	runs  []func() (*suite.Report, error)
}

// The faults that last only milliseconds go first, before the crowd starves their clocks.
var (
	calm  = &wave{width: 12}
	crowd = &wave{width: 40}
)

var timed = regexp.MustCompile(`^(concurrency|recovery)\.|^expiry\.(race|starts)|rate-limited|^\*$`)

func waveFor(check string) *wave {
	if timed.MatchString(check) {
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
	for _, w := range []*wave{calm, crowd} {
		var group errgroup.Group
		if *whole {
			w.width /= 2 // whole runs keep the CPU far busier
		}
		group.SetLimit(w.width)
		for _, once := range w.runs {
			group.Go(func() error {
				_, err := once()
				return err
			})
		}
		_ = group.Wait() // the spec that awaits a run reports its error
	}
})
