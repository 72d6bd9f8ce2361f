package wire

import (
	"sync"
	"time"
)

// A Gate lets requests go together, once each has its connection open.
type Gate struct {
	// lastByte sends all but the last byte ahead. That is the tightest race for a server that reads the
	// whole request first; holding everything back is the tightest for one that acts on the headers.
	lastByte bool

	mu       sync.Mutex
	awaited  int
	releases []func()
	patience *time.Timer
	openOnce sync.Once
	opened   chan struct{}

	answerOnce sync.Once
	answered   chan struct{}
}

// NewGate returns a gate for a number of requests.
func NewGate(requests int, lastByte bool) *Gate {
	return &Gate{lastByte: lastByte, awaited: requests, opened: make(chan struct{}), answered: make(chan struct{})}
}

// A Start is the moment at which one request leaves its gate.
type Start struct {
	Gate *Gate
	// Delay is counted from the opening of the gate.
	Delay time.Duration
	// OnAnswer ends the delay at the first byte that any other request of the gate gets back.
	OnAnswer bool

	arrival sync.Once
}

// arrive takes the request's place. The last to arrive makes every release itself, in one loop,
// which is far tighter than waking a goroutine for each.
func (s *Start) arrive(release func()) {
	s.arrival.Do(func() {
		g := s.Gate
		g.mu.Lock()
		defer g.mu.Unlock()
		if g.releases = append(g.releases, release); g.patience == nil {
			g.patience = time.AfterFunc(stragglerTime, func() {
				g.mu.Lock()
				defer g.mu.Unlock()
				g.open()
			})
		}
		if g.awaited--; g.awaited <= 0 {
			g.open()
		}
	})
}

// stragglerTime is how long the first request waits for the last. A server that takes one connection at a
// time would never let them all connect.
const stragglerTime = 500 * time.Millisecond

// open releases those that have arrived, and lets later ones through at once.
func (g *Gate) open() {
	for _, release := range g.releases {
		release()
	}
	g.patience.Stop()
	g.releases, g.awaited = nil, 0
	g.openOnce.Do(func() { close(g.opened) })
}

// leave keeps the others from waiting for a request that has ended.
func (s *Start) leave() {
	s.arrive(func() {})
	s.Gate.answer()
}

func (g *Gate) answer() { g.answerOnce.Do(func() { close(g.answered) }) }
