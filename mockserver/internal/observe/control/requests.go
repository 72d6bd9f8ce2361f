package control

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/gorilla/mux"

	"github.com/idemspec/idemspec/mockserver/internal/observe/journal"
)

type requests struct {
	Totals   journal.Totals    `json:"totals"`
	Requests []journal.Summary `json:"requests"`
	Revision uint64            `json:"revision"`
	Oldest   uint64            `json:"oldest"`
	Instance string            `json:"instance"`
}

func (c *controls) listRequests(r *http.Request) (any, error) {
	after, err := strconv.ParseUint(cmp.Or(r.URL.Query().Get("after"), "0"), 10, 64)
	if err != nil {
		return nil, refuse(http.StatusBadRequest, "after must be the revision of an earlier answer")
	}
	changes := c.state.Journal.Since(after)
	summaries := make([]journal.Summary, len(changes.Entries))
	for i, entry := range changes.Entries {
		summaries[i] = entry.Summary()
	}
	return requests{changes.Totals, summaries, changes.Revision, changes.Oldest, c.instance}, nil
}

func (c *controls) showRequest(r *http.Request) (any, error) {
	id, _ := strconv.ParseUint(mux.Vars(r)["id"], 10, 64) // no request has the id 0
	entry, first := c.state.Journal.Find(id)
	if entry == nil {
		return nil, refuse(http.StatusNotFound, "the journal has no such request; it keeps the latest %d", journal.MaxEntries)
	}
	return entry.Details(first), nil
}

func (c *controls) audit(r *http.Request) (any, error) {
	switch r.URL.Query().Get("since") {
	case "", "reset":
		return c.state.Auditor.Report(), nil
	case "start":
		return c.state.Auditor.ReportSinceStart(), nil
	}
	return nil, refuse(http.StatusBadRequest, "since must be reset or start")
}
