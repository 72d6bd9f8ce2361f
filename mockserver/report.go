package mockserver

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/journal"
	"github.com/idemspec/idemspec/mockserver/store"
)

// describe puts what is known of a request into its event.
func (s *Server) describe(r *seam.Request) *journal.Event {
	c := callOf(r)
	e := &c.event
	e.Body, e.Credential, e.Account = r.Raw, r.Credential, r.Account
	if r.Operation != nil {
		e.Operation, e.Route, e.Keyed = r.Operation.ID, c.route.name, r.Contract != nil
	}
	// The audit also compares the requests that claimed no key.
	if e.Keyed && c.valid && c.fingerprint == (store.Fingerprint{}) {
		c.fingerprint = s.steps.Fingerprint(r)
	}
	e.Fingerprint = binary.LittleEndian.Uint64(c.fingerprint[:])
	return e
}

// noteStart shows a request in the journal while its work runs in the background.
func (s *Server) noteStart(r *seam.Request) {
	e := s.describe(r)
	s.journal.Start(e)
	callOf(r).started = e.ID
}

func (s *Server) noteCharge(r *seam.Request, units int64) {
	if c := callOf(r); c.started != 0 {
		s.journal.Charge(c.started, int(units))
	} else {
		c.event.Charged += int(units)
	}
}

// report comes before the answer, so that no retry is recorded ahead of its cause.
func (s *Server) report(r *seam.Request, response *seam.Response) {
	e := s.describe(r)
	e.End, e.Abandoned = time.Now(), r.HTTP.Context().Err() != nil
	e.Outcome, e.Status, e.Message = response.Outcome, response.Status, response.Message
	if wait := response.Header["Retry-After"]; wait != nil {
		seconds, _ := strconv.Atoi(wait[0]) // the mock sends no dates
		e.RetryAfter = time.Duration(seconds) * time.Second
	}
	s.journal.Record(e)
	if s.config.Log != nil {
		s.log.printf(s.config.Log, "%s", line(e, r.HTTP))
	}
}

// complain tells the operator of trouble that clients see only as a 5xx.
func (s *Server) complain(format string, args ...any) {
	if to := cmp.Or(s.config.ErrorLog, s.config.Log); to != nil {
		s.complaints.Do(func() { s.log.printf(to, format, args...) })
	}
}

// line leaves out the query and the headers, which may hold a credential.
func line(e *journal.Event, request *http.Request) []byte {
	status := strconv.Itoa(e.Status)
	if e.Lost || e.Abandoned {
		status = "---"
	}
	text := fmt.Appendf(nil, "#%-3d %s %-11s %s %s", e.ID, status, e.Outcome, request.Method, shorten(request.URL.EscapedPath(), 120))
	if e.Key != "" {
		text = fmt.Appendf(text, "  key %+q", shorten(e.Key, 64))
	}
	text = fmt.Appendf(text, "  %.1f ms", e.End.Sub(e.Start).Seconds()*1000)
	if scenario := e.Scenario.String(); scenario != "" {
		text = fmt.Appendf(text, "  [%s]", scenario)
	}
	if e.Abandoned {
		text = append(text, "  (the client left)"...)
	}
	if e.Outcome == seam.Rejected {
		text = fmt.Appendf(text, "  %q", e.Message)
	}
	return text
}

// A logger writes whole lines, each after the time.
type logger struct{ mu sync.Mutex }

func (l *logger) printf(to io.Writer, format string, args ...any) {
	text := fmt.Appendf(time.Now().AppendFormat(nil, "15:04:05.000 "), format+"\n", args...)
	l.mu.Lock()
	defer l.mu.Unlock()
	_, _ = to.Write(text) // a lost line must not cost an answer
}
