package control

import (
	"net/http"
	"time"
)

type status struct {
	Status string `json:"status"`
}

func health(*http.Request) (any, error) { return status{"ok"}, nil }

func (c *controls) reset(r *http.Request) (any, error) {
	if err := c.Mock.Reset(r.Context()); err != nil {
		return nil, err
	}
	c.Rules.Reset()
	c.Journal.Reset()
	c.Auditor.Reset()
	return status{"ok"}, nil
}

type clock struct {
	Now time.Time `json:"now"`
}

// maxAhead keeps the mock's time far from where durations overflow.
const maxAhead = 100 * 365 * 24 * time.Hour

func (c *controls) readClock(*http.Request) (any, error) { return clock{c.Mock.Now().UTC()}, nil }

func (c *controls) advanceClock(r *http.Request) (any, error) {
	const example = `{"advance":"25h"}`
	body, err := decode[struct {
		Advance *time.Duration `yaml:"advance"`
	}](r, example)
	switch {
	case err != nil:
		return nil, err
	case body.Advance == nil:
		return nil, refuse(http.StatusBadRequest, "say how far to move the clock: %s", example)
	case *body.Advance > maxAhead-time.Until(c.Mock.Now()):
		return nil, refuse(http.StatusBadRequest, "the clock may be at most 100 years ahead; reset puts it back")
	}
	if err := c.Mock.Advance(r.Context(), *body.Advance); err != nil {
		return nil, err
	}
	return c.readClock(r)
}
