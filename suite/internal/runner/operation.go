package runner

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/idemspec/idemspec/suite/internal/history"
	"github.com/idemspec/idemspec/suite/internal/target"
	"github.com/idemspec/idemspec/suite/internal/trial"
	"github.com/idemspec/idemspec/suite/report"
)

// checksAtOnce is how many checks run at a time. Most of them wait for a shared experiment.
const checksAtOnce = 32

// An operation is a run's work on one target.
type operation struct {
	run       *Run
	target    *target.Target
	selection selection
	session   *trial.Session

	mu         sync.Mutex
	judgements map[string]*judgement

	cleaning  sync.Once
	removed   int
	remaining []string
	// stopped is the error with which the run stopped sending before its end, if it did.
	stopped error
}

func (o *operation) plans() []*trial.Plan { return trial.Plans(o.target, o.selection.selected...) }

// checkAll runs the selected checks. Those that may overlap go first: the quick ones, and then the rest in the
// order that the seed gives.
func (o *operation) checkAll(ctx context.Context) {
	order := slices.Clone(o.selection.selected)
	runsAlone := func(check *trial.Check) bool { return check.TurnOn(o.target) != trial.Together }
	alone := history.Where(order, runsAlone)
	slices.SortStableFunc(alone, func(a, b *trial.Check) int { return int(a.Turn - b.Turn) })
	order = slices.DeleteFunc(order, runsAlone)
	o.target.Random().Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	isQuick := func(check *trial.Check) bool { return check.Quick }
	together := append(history.Where(order, isQuick), slices.DeleteFunc(order, isQuick)...)

	o.prepare(ctx, together...)
	needsSecondTry := make([]bool, len(together))
	var group errgroup.Group
	group.SetLimit(checksAtOnce)
	for i, check := range together {
		group.Go(func() error {
			needsSecondTry[i] = !o.tryFirst(ctx, check)
			return nil
		})
	}
	_ = group.Wait() // what goes wrong is in the judgements
	for i, check := range together {
		if needsSecondTry[i] {
			o.tryAgain(ctx, check)
		}
	}
	o.checkCauses(ctx)
	for _, check := range alone {
		o.checkAlone(ctx, check)
		o.checkCauses(ctx)
	}
}

// prepare calibrates, if any of the checks can run, and has their experiments counted.
func (o *operation) prepare(ctx context.Context, checks ...*trial.Check) {
	if len(trial.Plans(o.target, checks...)) == 0 {
		return
	}
	isTimed := slices.ContainsFunc(o.plans(), func(plan *trial.Plan) bool { return plan.Timed })
	// A user who skips a check accepts its fault, and wants the others anyway.
	o.session.Calibrate(ctx, isTimed, func(fault string) bool { return withID(o.selection.allowed, fault) == nil })
	o.session.Tally(ctx, checks...)
}

// tryFirst reports whether the check's first try is its last.
func (o *operation) tryFirst(ctx context.Context, check *trial.Check) bool {
	o.run.tell(o.blankResult(check))
	began := time.Now()
	j := o.judge(check, o.session.Run(ctx, check), began)
	if !j.isTemporary {
		o.keep(j)
	}
	return !j.isTemporary
}

func (o *operation) tryAgain(ctx context.Context, check *trial.Check) {
	began := time.Now()
	o.keep(o.judge(check, o.session.RunAgain(ctx, check), began))
}

func (o *operation) keep(j *judgement) {
	o.mu.Lock()
	o.judgements[j.ID] = j
	result := j.Result
	if j.Broken() {
		soFar := o.results()
		result.Known = soFar[slices.IndexFunc(soFar, func(r report.Result) bool { return r.ID == j.ID })].Known
	}
	o.mu.Unlock()
	o.run.tell(result)
}

// checkAlone runs a check while nothing else runs, unless that has been done.
func (o *operation) checkAlone(ctx context.Context, check *trial.Check) {
	if o.judgements[check.ID] != nil {
		return
	}
	if o.prepare(ctx, check); !o.tryFirst(ctx, check) {
		o.tryAgain(ctx, check)
	}
}

// checkCauses runs the checks for whose failure others have stood back, also those that were not selected.
func (o *operation) checkCauses(ctx context.Context) {
	for before := -1; before < len(o.judgements); {
		before = len(o.judgements)
		for _, id := range slices.Sorted(maps.Keys(o.judgements)) {
			if cause := withID(o.selection.allowed, o.judgements[id].CausedBy); cause != nil {
				o.checkAlone(ctx, cause)
			}
		}
	}
}

func (o *operation) checkOne(ctx context.Context, check *trial.Check) []report.Result {
	o.checkAlone(ctx, check)
	for _, other := range o.selection.selected {
		// The failure may follow from a known one, whose turn has not come yet.
		if o.judgements[check.ID].Broken() && o.isListed(other.ID) && couldExplain(other, check.ID) {
			o.checkAlone(ctx, other)
		}
	}
	o.checkCauses(ctx)
	results := o.results()
	named := func(id string) []report.Result {
		return history.Where(results, func(result report.Result) bool { return result.ID == id })
	}
	own := named(check.ID)
	return append(own, named(own[0].CausedBy)...)
}

// cleanUp removes what the run created, also after the context has ended, unless the user stops that too.
func (o *operation) cleanUp(ctx context.Context) {
	o.cleaning.Do(func() {
		ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
		defer cancel()
		go func() {
			select {
			case <-o.run.config.StopCleanup:
				cancel()
			case <-ctx.Done():
			}
		}()
		o.stopped = o.session.Client.Halted()
		o.session.Client.Resume()
		o.removed, o.remaining = o.session.Cleaner.RemoveAll(o.session.Client.NewSender(ctx))
	})
}
