package control

import (
	"net/http"
	"strconv"

	"github.com/gorilla/mux"

	"github.com/idemspec/idemspec/mockserver/internal/observe/scenario"
)

func scenarios(*http.Request) (any, error) { return scenario.Kinds, nil }

func (c *controls) listRules(*http.Request) (any, error) { return c.state.Rules.List(), nil }

func (c *controls) addRule(r *http.Request) (any, error) {
	rule, err := decode[scenario.Rule](r, `{"scenario":"drop-response","next":1}`)
	if err != nil {
		return nil, err
	}
	document := c.api.Document()
	active, err := c.state.Rules.Add(rule, document.IDs, document.Routes...)
	if err != nil {
		return nil, refusal{err, http.StatusBadRequest}
	}
	return active, nil
}

func (c *controls) clearRules(r *http.Request) (any, error) {
	c.state.Rules.Clear()
	return c.listRules(r)
}

func (c *controls) removeRule(r *http.Request) (any, error) {
	if id, err := strconv.Atoi(mux.Vars(r)["id"]); err != nil || !c.state.Rules.Remove(id) {
		return nil, refuse(http.StatusNotFound, "no rule with this id is in force; it may be used up")
	}
	return c.listRules(r)
}
