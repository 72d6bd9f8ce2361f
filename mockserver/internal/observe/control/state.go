package control

import (
	"cmp"
	"errors"
	"net/http"
	"time"

	"github.com/idemspec/idemspec/mockserver/store"
)

type status struct {
	Status string `json:"status"`
	Kind   string `json:"kind,omitempty"`
}

// health needs no token, so it does not say what is wrong with the store.
func (c *controls) health(r *http.Request) (any, error) {
	if _, err := c.api.Now(r.Context()); err != nil {
		return nil, errors.New("the store is unavailable")
	}
	return status{"ok", c.api.Kind}, nil
}

func (c *controls) reset(state *State, r *http.Request) (any, error) {
	if state.Namespace == "" {
		return status{Status: "ok"}, c.api.Reset(r.Context())
	}
	defer state.reset()
	return status{Status: "ok"}, c.api.Forget(r.Context(), state.Namespace)
}

func (c *controls) listNamespaces(*http.Request) (any, error) {
	return append([]string{}, c.namespaces.names()...), nil
}

func (c *controls) removeNamespace(r *http.Request) (any, error) {
	name, err := namespaceOf(r)
	if name == "" {
		return nil, refusal{cmp.Or(err, errNoNamespace), http.StatusBadRequest}
	}
	defer c.namespaces.remove(name)
	return status{Status: "ok"}, c.api.Forget(r.Context(), name)
}

type clock struct {
	Now time.Time `json:"now"`
}

func (c *controls) readClock(r *http.Request) (any, error) {
	now, err := c.api.Now(r.Context())
	return clock{now.UTC()}, err
}

func (c *controls) advanceClock(r *http.Request) (any, error) {
	const example = `{"advance":"25h"}`
	body, err := decode[struct {
		Advance *time.Duration `yaml:"advance"`
	}](r, example)
	switch {
	case err != nil:
		return nil, err
	case c.api.Advance == nil:
		return nil, refuse(http.StatusBadRequest, "a proxy cannot move the clock of its upstream")
	case r.Header[NamespaceHeader] != nil:
		return nil, refuse(http.StatusBadRequest, "all namespaces share one clock; use the scenario expired, "+
			"or move it for all of them without the header %s", NamespaceHeader)
	case body.Advance == nil:
		return nil, refuse(http.StatusBadRequest, "say how far to move the clock: %s", example)
	}
	switch err := c.api.Advance(r.Context(), *body.Advance); {
	case errors.Is(err, store.ErrClock):
		return nil, refusal{err, http.StatusBadRequest}
	case err != nil:
		return nil, err
	}
	return c.readClock(r)
}
