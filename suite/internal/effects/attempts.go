package effects

import (
	"net/http"
	"slices"
	"time"

	"github.com/idemspec/idemspec/suite/internal/client"
	"github.com/idemspec/idemspec/suite/internal/history"
)

// An Attempt makes the next attempt with a key. The first is made after nil.
type Attempt func(previous *history.Exchange) (*history.Exchange, error)

// CountAttempts counts how many of the attempts with one key have an effect, of which one may. It needs no step,
// so it suits a request whose effect has another size than the sample's.
func (m *Meter) CountAttempts(s *client.Sender, attempt Attempt) (history.Effect, error) {
	var rest time.Duration
	return m.count(s, func(int) (history.Effect, error) {
		defer func() { rest = client.LongPause / 2 }() // one effect may have come in parts, so each now gets more time
		return m.measureAttempts(s, attempt, rest)
	})
}

func (m *Meter) measureAttempts(s *client.Sender, attempt Attempt, rest time.Duration) (history.Effect, error) {
	before, err := m.readSettled(s)
	if err != nil {
		return nil, err
	}
	var effect history.Effect
	for _, g := range m.usable() {
		effect = append(effect, history.Count{Counter: g.Name(), Counted: true, InAttempts: true, Most: 1})
	}
	var x *history.Exchange
	for n := 0; n < client.Tries && !effect.Off(); n++ {
		setUpsBefore := s.SetUps()
		if x, err = attempt(x); err != nil {
			return nil, err
		}
		pause := max(m.Hold(), rest)
		if slices.Contains([]int{http.StatusGatewayTimeout, http.StatusRequestTimeout}, x.Status) {
			pause += client.LongPause // the work that was given up on may still go on
		}
		_ = s.Sleep(pause) // Read reports the interruption
		after, err := m.Read(s)
		if err != nil {
			return nil, err
		}
		for i, g := range m.usable() {
			if g.lessSetUps(after[i].Value-before[i].Value, s.SetUps()-setUpsBefore) > 0 {
				effect[i].Moved++
			}
		}
		before = after
	}
	return append(effect, m.Doubts()...), nil
}
