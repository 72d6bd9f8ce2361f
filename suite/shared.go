package suite

import "time"

// A role is what a shared key is used for. Checks that could damage a record keep away from the others' keys.
type role int

const (
	forReplays role = iota
	forConflicts
	forEquivalents
	roles
)

// shared returns an execution of the sample that several checks use, to spare the target.
func (t *trial) shared(r role) *exchange {
	key := &t.sharedKeys[r]
	key.Lock()
	defer key.Unlock()
	if key.first == nil || t.isAging(key.first) {
		key.first = t.establish(t.sample)
	}
	t.exchanges = append(t.exchanges, key.first)
	return key.first
}

// isAging reports whether a key might expire before a check that starts now is over.
func (s *session) isAging(x *exchange) bool {
	ttl := s.contract.Retention.TTL
	return ttl > 0 && s.now().Sub(x.account.opened) > ttl/2
}

// now is the time on the target's clock.
func (s *session) now() time.Time { return time.Now().Add(time.Duration(s.advanced.Load())) }
