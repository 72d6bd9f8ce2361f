package suite

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/idemspec/idemspec/spec"
)

// overlap is how many checks run at a time. Most of them wait on a shared experiment.
const overlap = 24

// A session is a run's dealings with one target.
type session struct {
	*run
	*target
	config *Config
	token  *token
	ledger ledger

	// The baseline sets these, before any two trials overlap.
	began    sync.Once
	baseline baseline
	identification
	gauge  gauge
	timing timing

	sharedKeys [roles]struct {
		sync.Mutex
		first *exchange
	}
	mu        sync.Mutex
	histories map[*experiment]*history

	// halted, once set, is how every trial ends that wants to send.
	halted atomic.Pointer[ending]
	// advanced is how far the target's clock has been moved.
	advanced atomic.Int64
	// silences and lockouts count requests that got no answer, or nothing but 429.
	silences, lockouts atomic.Int32
	// strained is set once the target has dropped a connection. From then on, each needs a seat.
	strained atomic.Bool
	seats    *semaphore.Weighted
	// unsteady is set once a request has broken down that met no other with its key.
	unsteady atomic.Bool
	// controls counts those of a quick run.
	controls atomic.Int32
}

func (r *run) newSession(t *target) *session {
	return &session{
		run: r, target: t, config: r.config, histories: map[*experiment]*history{}, seats: semaphore.NewWeighted(gentleConnections),
		token: &token{fetch: t.given.Token, redactor: r.redactor},
	}
}

func (s *session) halt(end *ending) { s.halted.CompareAndSwap(nil, end) }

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

// checkAll runs the selected checks, overlapping those that can, and returns their results in the
// catalogue's order.
func (s *session) checkAll(ctx context.Context) []Result {
	together, alone := s.schedule()
	judgements := make([]judgement, len(s.checks))
	of := func(c *check) *judgement { return &judgements[slices.Index(s.checks, c)] }
	if slices.ContainsFunc(s.checks, func(c *check) bool { return c.unmet(s.target) == "" }) {
		s.begin(ctx)
	}
	s.tally(ctx, experimentsOf(s.target, together...))

	var group errgroup.Group
	group.SetLimit(overlap)
	for _, c := range together {
		group.Go(func() error {
			s.tell(s.resultOf(c))
			if *of(c) = s.judge(ctx, c, false); !of(c).disturbed {
				s.tell(of(c).Result)
			}
			return nil
		})
	}
	_ = group.Wait() // trials return no errors

	for _, c := range together {
		if of(c).disturbed {
			*of(c) = s.judgeAgain(ctx, c)
			s.tell(of(c).Result)
		}
	}
	for _, c := range alone {
		s.tell(s.resultOf(c))
		*of(c) = s.checkAlone(ctx, c)
		s.tell(of(c).Result)
	}
	return attribute(judgements)
}

// checkAlone runs one check while nothing else runs.
func (s *session) checkAlone(ctx context.Context, c *check) judgement {
	if c.unmet(s.target) == "" {
		s.begin(ctx)
		s.tally(ctx, experimentsOf(s.target, c))
	}
	if j := s.judge(ctx, c, false); !j.disturbed {
		return j
	}
	return s.judgeAgain(ctx, c)
}

// judgeAgain gives a disturbed check its second and last go.
func (s *session) judgeAgain(ctx context.Context, c *check) judgement {
	experiments := experimentsOf(s.target, c)
	s.forgetDisturbed(experiments)
	s.tally(ctx, experiments)
	return s.judge(ctx, c, true)
}

// A judgement is a result, with what is needed to repeat it or to find its cause.
type judgement struct {
	Result
	symptoms  symptom
	disturbed bool
}

func (s *session) judge(ctx context.Context, c *check, isLastGo bool) judgement {
	began := time.Now()
	t := s.newTrial(ctx, s.level(c))
	end := t.attempt(func() {
		if reason := c.unmet(s.target); reason != "" {
			t.skip("%s", reason)
		}
		if s.baseline.end != nil {
			t.exchanges = s.baseline.exchanges
			t.undecided("%s", s.baseline.end.message)
		}
		c.run(t)
	})
	if doubt := t.attempt(func() { t.crossExamine(isLastGo) }); doubt != nil && doubt.status == Inconclusive {
		end, t.breaches = doubt, slices.DeleteFunc(t.breaches, t.mayBeIllness)
	}

	j := judgement{Result: s.resultOf(c)}
	j.Status, j.DurationMS = Pass, milliseconds(time.Since(began))
	for _, b := range t.breaches {
		if j.symptoms |= b.symptom; j.Status != Fail {
			j.Status = map[spec.Level]Status{spec.Required: Fail, spec.Advisory: Warn}[b.level]
		}
	}
	// A warning must not stand in for a required verdict that was never reached.
	if end != nil && (j.Status == Pass || j.Status == Warn && end.status == Inconclusive && j.Level == spec.Required) {
		j.Status, j.CausedBy, j.disturbed = end.status, end.causedBy, end.passing
		t.notes = []string{end.message}
	}
	s.explain(&j.Result, t)
	return j
}

// mayBeIllness reports a breach that a target in trouble would show too, whatever it does with keys.
func (t *trial) mayBeIllness(b breach) bool {
	return b.symptom == broke || b.symptom == wasRefused && !t.saysConflict(b.on) && !t.saysBusy(b.on)
}

// crossExamine ends the trial if its errors and refusals cannot be blamed on the key.
func (t *trial) crossExamine(isLastGo bool) {
	for _, b := range t.breaches {
		if b.symptom == broke && b.on.brokeDown() && !isLastGo {
			t.disturbed("an error came while other checks loaded the target: %s", b.Got)
		}
	}
	if slices.ContainsFunc(t.breaches, t.mayBeIllness) {
		t.execute(t.sample)
	}
}
