package client

import (
	"cmp"
	"fmt"
	"time"

	"github.com/idemspec/idemspec/suite/internal/history"
)

// Restart restarts the target, and returns the answer to a call that is sent as soon as it is up again.
func (s *Sender) Restart(call history.Call) (*history.Exchange, error) {
	if err := s.Target.Given.Restart(s.Context); err != nil {
		return nil, cmp.Or(s.Err(), fmt.Errorf("the restart failed: %w", err))
	}
	call.Optional = true
	for deadline := time.Now().Add(s.Target.Config.MaxWait); ; {
		x, err := s.attempt(call)
		switch {
		case err != nil || x.Succeeded():
			return x, err
		case x.Refused():
			return s.Retry(call.Retry(), (*history.Exchange).Completed)
		case time.Now().After(deadline):
			return nil, s.GiveUp("the target was not back within --max-wait of its restart: %s", x)
		}
		_ = s.Sleep(4 * ShortPause) // attempt reports the interruption
	}
}
