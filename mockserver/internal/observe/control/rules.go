package control

import (
	"net/http"
	"strconv"

	"github.com/gorilla/mux"

	"github.com/idemspec/idemspec/mockserver/internal/observe/scenario"
)

func scenarios(*http.Request) (any, error) { return scenario.Kinds, nil }

func listRules(state *State, _ *http.Request) (any, error) { return state.Rules.List(), nil }

func (c *controls) addRule(state *State, r *http.Request) (any, error) {
	rule, err := decode[scenario.Rule](r, `{"scenario":"drop-response","next":1}`)
	if err != nil {
		return nil, err
	}
	document := c.api.Document(state.Namespace)
	active, err := state.Rules.Add(rule, document.IDs, document.Routes...)
	if err != nil {
		return nil, refusal{err, http.StatusBadRequest}
	}
	return active, nil
}

func clearRules(state *State, r *http.Request) (any, error) {
	state.Rules.Clear()
	return listRules(state, r)
}

func removeRule(state *State, r *http.Request) (any, error) {
	if id, err := strconv.Atoi(mux.Vars(r)["id"]); err != nil || !state.Rules.Remove(id) {
		return nil, refuse(http.StatusNotFound, "no rule with this id is in force; it may be used up")
	}
	return listRules(state, r)
}
