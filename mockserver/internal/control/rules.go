package control

import (
	"net/http"
	"strconv"

	"github.com/gorilla/mux"

	"github.com/idemspec/idemspec/mockserver/internal/scenario"
)

func scenarios(*http.Request) (any, error) { return scenario.Kinds, nil }

func (c *controls) listRules(*http.Request) (any, error) { return c.Rules.List(), nil }

func (c *controls) addRule(r *http.Request) (any, error) {
	rule, err := decode[scenario.Rule](r, `{"scenario":"drop-response","next":1}`)
	if err != nil {
		return nil, err
	}
	var operations []string
	for _, operation := range c.Mock.Document().Operations {
		operations = append(operations, operation.ID)
	}
	active, err := c.Rules.Add(rule, operations)
	if err != nil {
		return nil, refusal{err, http.StatusBadRequest}
	}
	return active, nil
}

func (c *controls) clearRules(r *http.Request) (any, error) {
	c.Rules.Clear()
	return c.listRules(r)
}

func (c *controls) removeRule(r *http.Request) (any, error) {
	if id, err := strconv.Atoi(mux.Vars(r)["id"]); err != nil || !c.Rules.Remove(id) {
		return nil, refuse(http.StatusNotFound, "no rule with this id is in force; it may be used up")
	}
	return c.listRules(r)
}
