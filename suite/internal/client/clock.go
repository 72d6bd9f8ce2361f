package client

import (
	"fmt"
	"net/http"
	"time"

	"github.com/idemspec/idemspec/suite/internal/history"
)

// Now is the time on the target's clock.
func (c *Client) Now() time.Time { return time.Now().Add(time.Duration(c.clockShift.Load())) }

// IsAging reports whether a key might expire before a check that starts now is over.
func (c *Client) IsAging(x *history.Exchange) bool {
	ttl := c.Target.Contract.Retention.TTL
	return ttl > 0 && c.Now().Sub(x.KeyFirstSent) > ttl/2
}

// AdvanceTo lets time pass until a moment on the target's clock. It moves that clock if it can.
func (s *Sender) AdvanceTo(moment time.Time) error {
	wait := moment.Sub(s.Now())
	if !s.Target.HasClock() || wait <= 0 {
		return s.Sleep(wait)
	}
	if err := s.advance(wait); err != nil {
		return fmt.Errorf("the target's clock did not move: %w", err)
	}
	s.clockShift.Add(int64(wait))
	return nil
}

func (s *Sender) advance(by time.Duration) error {
	if s.Target.Clock == nil {
		return s.Target.Given.Advance(s.Context, by)
	}
	x, err := s.prepareSide(Side{
		Method: http.MethodPost, URL: s.Target.Clock, Unsigned: true,
		Header: http.Header{"Content-Type": {"application/json"}}, Body: fmt.Appendf(nil, `{"advance":%q}`, by),
	})
	if err == nil {
		err = s.dispatch(false, x) // only once: a second try could move it twice
	}
	if err == nil && !x.Succeeded() {
		err = fmt.Errorf("--clock gave %s", x)
	}
	return err
}
