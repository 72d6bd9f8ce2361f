package suite

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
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
