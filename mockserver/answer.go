package mockserver

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/executor"
	"github.com/idemspec/idemspec/mockserver/internal/request"
	"github.com/idemspec/idemspec/mockserver/store"
	"github.com/idemspec/idemspec/spec"
)

// A client has writeTimeout to read an answer that is larger than largeAnswer.
const (
	writeTimeout = time.Minute
	largeAnswer  = 64 << 10
)

// present makes the first answer and every replay from the same record, so they cannot differ.
func present(r *seam.Request, record store.Record, replayed bool) *seam.Response {
	response := &seam.Response{Response: withOwnHeader(record.Response), Outcome: seam.Executed,
		Execution: record.Execution}
	header, succeeded := response.Header, !failed(record.Response)
	addKeyHeaders(r, header, record, replayed)
	if succeeded {
		for _, name := range callOf(r).route.settings.QuotaHeaders {
			if header.Get(name) == "" {
				header.Set(name, strconv.FormatInt(quotaFigure(name, record.Bill), 10))
			}
		}
	} else {
		response.Outcome = seam.Failed
		if r.Contract != nil {
			markTransient(r, header, r.Contract.Errors.Execution == spec.Released)
		}
	}
	if !replayed {
		return response
	}

	response.Outcome = seam.Replayed
	replay := &r.Contract.Replay
	if succeeded && response.Status != http.StatusNoContent {
		response.Status = cmp.Or(replay.Status, response.Status)
	}
	if replay.ExpiresHeader != "" {
		header.Set(replay.ExpiresHeader, record.Expires.UTC().Format(time.RFC3339))
	}
	return response
}

// pending is the 202 of an execution that goes on.
func (s *Server) pending(r *seam.Request, record store.Record, replayed bool) *seam.Response {
	response := &seam.Response{Outcome: seam.Pending}
	if pending := callOf(r).route.executor.Pending; pending != nil {
		response.Response = pending(record.Execution)
	} else {
		response.Response = store.Response{
			Status: http.StatusAccepted, Header: http.Header{"Content-Type": {"application/json"}},
			Body: fmt.Appendf(nil, `{"id":%q,"status":"pending"}`, record.Execution),
		}
	}
	addKeyHeaders(r, response.Header, record, replayed)
	return response
}

// addKeyHeaders says which execution an answer comes from, under which key, and whether it is a replay.
func addKeyHeaders(r *seam.Request, header http.Header, record store.Record, replayed bool) {
	if name := callOf(r).route.settings.IDHeader; name != "" && header.Get(name) == "" {
		header.Set(name, record.Execution)
	}
	if r.Key == "" {
		return
	}
	replay := &r.Contract.Replay
	if replay.Echo != "" {
		header.Set(replay.Echo, request.SpellKey(&r.Contract.Key, r.Key))
	}
	value := replay.Marker.First
	if replayed {
		value = replay.Marker.Repeat
	}
	if value != "" {
		header.Set(replay.Marker.Header, value)
	}
}

func markTransient(r *seam.Request, header http.Header, transient bool) {
	if name := r.Contract.Errors.TransientHeader; name != "" {
		header.Set(name, strconv.FormatBool(transient))
	}
}

// quotaFigure returns the figure of a bill that a header's name asks for.
func quotaFigure(header string, bill store.Bill) int64 {
	quota := cmp.Or(bill.Quota, executor.Unlimited)
	switch strings.ToLower(header[strings.LastIndexByte(header, '-')+1:]) {
	case "limit":
		return quota
	case "remaining":
		return max(quota-bill.Used, 0)
	}
	return bill.Used
}

// withOwnHeader returns a response whose header may be changed.
func withOwnHeader(response store.Response) store.Response {
	if response.Header = maps.Clone(response.Header); response.Header == nil {
		response.Header = http.Header{}
	}
	return response
}

func write(w http.ResponseWriter, r *seam.Request, response *seam.Response) {
	header := w.Header()
	maps.Copy(header, response.Header)
	// net/http works out the length only of what fits its buffer, and is not flushed early.
	if len(response.Body) >= 2<<10 || callOf(r).upload.Unread {
		header["Content-Length"] = []string{strconv.Itoa(len(response.Body))}
	}
	if len(response.Body) > largeAnswer {
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout)) // a test's recorder has none
	}
	w.WriteHeader(response.Status)
	_, _ = w.Write(response.Body) // a client that has left will retry
}
