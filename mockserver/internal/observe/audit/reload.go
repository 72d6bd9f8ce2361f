package audit

import (
	"net/http"
	"time"

	"github.com/idemspec/idemspec/mockserver/internal/observe/journal"
)

// A page on another origin reloads without the mock's knowledge. It may say so in a header; otherwise the
// only sign is that it repeats the request with which it began.

const maxVisitors = 1000

type visitor struct {
	caller uint64
	site   string
}

type visit struct {
	// opening is the hash of the visitor's first request, if that was a GET.
	opening  uint64
	loadedAt time.Time
}

func (a *Auditor) noteVisit(entry *journal.Entry) {
	if entry.Site == "" {
		return
	}
	who := visitor{entry.Caller, entry.Site}
	known := a.visits[who]
	if known == nil {
		if len(a.visits) == maxVisitors {
			clear(a.visits)
		}
		known = &visit{}
		a.visits[who] = known
		if entry.Method == http.MethodGet {
			known.opening = entry.Bytes
		}
	}
	if entry.Bytes == known.opening {
		known.loadedAt = entry.Start
	}
}

// reloadBetween describes the evidence of a reload between two attempts, if there is any.
func (a *Auditor) reloadBetween(earlier, later *attempt) string {
	if earlier.page != later.page {
		return "In between, " + journal.PageHeader + " changed."
	}
	known := a.visits[visitor{later.caller, later.site}]
	if later.page == "" && known != nil && known.loadedAt.After(earlier.start) {
		return "In between, the page repeated its opening request, as it does on a reload."
	}
	return ""
}
