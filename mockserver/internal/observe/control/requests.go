package control

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"

	"github.com/gorilla/mux"

	"github.com/idemspec/idemspec/mockserver/internal/observe/audit"
	"github.com/idemspec/idemspec/mockserver/internal/observe/journal"
	"github.com/idemspec/idemspec/mockserver/internal/observe/scenario"
)

type requests struct {
	Totals   journal.Totals    `json:"totals"`
	Requests []journal.Summary `json:"requests"`
	Revision uint64            `json:"revision"`
	Oldest   uint64            `json:"oldest"`
	Latest   uint64            `json:"latest"`
	// Missed counts the requests after afterId that the journal no longer has.
	Missed   uint64 `json:"missed"`
	Instance string `json:"instance"`
}

func listRequests(state *State, r *http.Request) (any, error) {
	query := r.URL.Query()
	after, err := strconv.ParseUint(cmp.Or(query.Get("after"), "0"), 10, 64)
	if err != nil {
		return nil, refuse(http.StatusBadRequest, "after must be the revision of an earlier answer")
	}
	afterID, err := strconv.ParseUint(cmp.Or(query.Get("afterId"), "0"), 10, 64)
	if err != nil {
		return nil, refuse(http.StatusBadRequest, "afterId must be the id of a request, or 0")
	}
	changes := state.Journal.Since(after)
	list := requests{
		Totals: changes.Totals, Requests: []journal.Summary{}, Revision: changes.Revision, Instance: state.instance,
		Oldest: changes.Oldest, Latest: changes.Latest, Missed: max(changes.Oldest-1, afterID) - afterID,
	}
	for _, entry := range changes.Entries {
		isIn := func(text string) bool { return scenario.Contains(entry.Target, entry.Body, text) }
		if entry.ID > afterID && (len(query["contains"]) == 0 || slices.ContainsFunc(query["contains"], isIn)) {
			list.Requests = append(list.Requests, entry.Summary())
		}
	}
	return list, nil
}

func showRequest(state *State, r *http.Request) (any, error) {
	id, _ := strconv.ParseUint(mux.Vars(r)["id"], 10, 64) // no request has the id 0
	entry, first := state.Journal.Find(id)
	if entry == nil {
		return nil, refuse(http.StatusNotFound, "the journal has no such request; it keeps the latest %d",
			journal.LimitsOf(state.Namespace).Entries)
	}
	return entry.Details(first), nil
}

type auditAnswer struct {
	audit.Report
	// Troubles is by operation.
	Troubles map[string]scenario.Progress `json:"troubles,omitempty"`
}

func (c *controls) audit(state *State, r *http.Request) (any, error) {
	answer := auditAnswer{Troubles: map[string]scenario.Progress{}}
	switch since := r.URL.Query().Get("since"); {
	case since == "" || since == "reset":
		answer.Report = state.Auditor.Report()
	case since != "start":
		return nil, refuse(http.StatusBadRequest, "since must be reset or start")
	case state.Namespace == "":
		answer.Report = c.namespaces.auditSinceStart()
	default:
		answer.Report = state.Auditor.ReportSinceStart()
	}
	if troubles := c.namespaces.rules.Troubles; troubles != nil {
		for operation := range answer.Operations {
			answer.Troubles[operation] = troubles.Progress(operation)
		}
	}
	return answer, nil
}
