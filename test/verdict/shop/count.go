package shop

import (
	"math/rand/v2"
	"time"
)

type execution struct {
	account string
	at      time.Time
}

// Executions is how many orders were really made.
func (s *Shop) Executions() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.executions)
}

// count is what the account's counter shows.
func (s *Shop) count(account string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	seen := s.othersOrders()
	for _, execution := range s.executions {
		if execution.account == account && time.Since(execution.at) >= s.Lag {
			seen++
		}
	}
	return seen * max(s.Units, 1)
}

// othersOrders counts the arrivals, so far, of one Poisson process.
func (s *Shop) othersOrders() (orders int) {
	if s.Noise == 0 {
		return 0
	}
	arrivals := rand.New(rand.NewPCG(uint64(s.opened.UnixNano()), 0))
	for left := time.Since(s.opened); ; orders++ {
		if left -= time.Duration(arrivals.ExpFloat64() * float64(s.Noise)); left < 0 {
			return orders
		}
	}
}
