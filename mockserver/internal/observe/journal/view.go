package journal

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/idemspec/idemspec/internal/redact"
	"github.com/idemspec/idemspec/internal/seam"
)

const (
	shownBody     = 8 << 10
	shownResponse = 4 << 10
	shownValue    = 200
)

// A Summary is an entry as it is listed. The control API's openapi.yaml describes its fields.
type Summary struct {
	ID       uint64    `json:"id"`
	Start    time.Time `json:"start"`
	End      time.Time `json:"end,omitzero"`
	Duration float64   `json:"duration"`

	Method    string `json:"method"`
	Path      string `json:"path"`
	Operation string `json:"operation,omitempty"`
	Key       string `json:"key,omitempty"`
	KeyUnread bool   `json:"keyUnread,omitempty"`
	Caller    string `json:"caller"`
	Digest    string `json:"digest,omitempty"`
	Event     string `json:"event,omitempty"`
	Notice    string `json:"notice,omitempty"`

	Scenario string `json:"scenario,omitempty"`
	Rule     int    `json:"rule,omitempty"`

	Outcome        seam.Outcome `json:"outcome"`
	Status         int          `json:"status,omitempty"`
	RetryAfter     int          `json:"retryAfter,omitempty"`
	Reached        bool         `json:"reached,omitempty"`
	Executed       bool         `json:"executed,omitempty"`
	Charged        int          `json:"charged,omitempty"`
	Result         string       `json:"result,omitempty"`
	SecondResultOf uint64       `json:"secondResultOf,omitempty"`
	KeyTaken       time.Time    `json:"keyTaken,omitzero"`
	Retention      float64      `json:"retention,omitempty"`

	Held      bool `json:"held,omitempty"`
	Lost      bool `json:"lost,omitempty"`
	Gateway   int  `json:"gateway,omitempty"`
	Abandoned bool `json:"abandoned,omitempty"`
}

// Summary leaves out the query and the body, where secrets may be.
func (e *Entry) Summary() Summary {
	path, _, _ := strings.Cut(e.Target, "?")
	s := Summary{
		ID: e.ID, Start: e.Start.UTC(), Duration: float64(e.End.Sub(e.Start).Microseconds()) / 1000,
		Method: e.Method, Path: path, Operation: e.Operation, Caller: fmt.Sprintf("%08x", uint32(e.Caller)),
		Key: e.SentKey(), KeyUnread: e.KeyUnread, KeyTaken: e.KeyTaken.UTC(), Retention: e.Retention.Seconds(),
		Event:    redact.Without(cmp.Or(e.eventID, clip(EventID(nil, e.Body))), e.Credential),
		Scenario: e.Scenario.String(), Rule: e.Rule, Notice: e.Notice,
		Outcome: e.Outcome, Status: e.Status, RetryAfter: int(e.RetryAfter.Seconds()),
		Reached: e.Reached || e.Executed, Executed: e.Executed, Charged: e.Charged,
		Result: redact.Without(e.Result, e.Credential), SecondResultOf: e.SecondResultOf,
		Held: e.Held, Lost: e.Lost, Gateway: e.Scenario.Drop.Gateway(), Abandoned: e.Abandoned,
	}
	if !e.IsOpen() {
		s.End = e.End.UTC()
	}
	if e.BodySize != 0 {
		s.Digest = fmt.Sprintf("%016x", e.Digest)
	}
	if e.Abandoned && e.Outcome == seam.Pending {
		s.Status = 0 // the mock only stopped waiting for the work
	}
	return s
}

// Details are all that may be shown of an entry.
type Details struct {
	Summary
	Target   string `json:"target"`
	Site     string `json:"site,omitempty"`
	Message  string `json:"message,omitempty"`
	BodySize int    `json:"bodySize"`
	// Body is the start of one that is text.
	Body string `json:"body,omitempty"`
	// Response is the start of the answer's body, or its size if it is not text.
	Response string `json:"response,omitempty"`
	// ConflictsWith is the request that took the key, and Differences is where this one differs from it.
	// MoreDifferences counts those that are left out.
	ConflictsWith   uint64       `json:"conflictsWith,omitempty"`
	Differences     []Difference `json:"differences,omitempty"`
	MoreDifferences int          `json:"moreDifferences,omitempty"`
}

// Details shows an entry without its secrets and, unless first is nil, how it differs from that.
func (e *Entry) Details(first *Entry) Details {
	secrets := redact.New()
	e.tell(secrets)
	details := Details{Summary: e.Summary(), BodySize: e.BodySize}
	if first != nil {
		first.tell(secrets)
		all := differences(first, e)
		details.ConflictsWith, details.MoreDifferences = first.ID, max(len(all)-maxDifferences, 0)
		for _, difference := range all[:len(all)-details.MoreDifferences] {
			details.Differences = append(details.Differences, difference.shown(secrets))
		}
	}
	details.Target, details.Site, details.Message = secrets.Text(e.Target), secrets.Text(e.Site), secrets.Text(e.Message)
	if utf8.Valid(e.Body) {
		details.Body = secrets.Excerpt(string(e.Body), shownBody)
	}
	if len(e.Response) > 0 {
		secrets.Allow(e.Result)
		details.Response = secrets.Body(e.Response, int64(e.responseSize), shownResponse)
	}
	return details
}

// tell declares what the caller sent.
func (e *Entry) tell(secrets *redact.Redactor) {
	secrets.Add(e.Credential)
	secrets.AddURL(e.Target)
	secrets.AddBody(e.Body)
	secrets.Allow(e.SentKey())
}
