package journal

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/idemspec/idemspec/internal/redact"
	"github.com/idemspec/idemspec/internal/seam"
)

const (
	shownBody  = 8 << 10
	shownValue = 200
)

// A Summary is an entry as it is listed.
type Summary struct {
	ID    uint64    `json:"id"`
	Start time.Time `json:"start"`
	// Duration is in milliseconds.
	Duration  float64 `json:"duration"`
	Method    string  `json:"method"`
	Path      string  `json:"path"`
	Operation string  `json:"operation,omitempty"`
	Key       string  `json:"key,omitempty"`
	// Caller stands for the account, and means nothing outside this process.
	Caller     string       `json:"caller"`
	Scenario   string       `json:"scenario,omitempty"`
	Outcome    seam.Outcome `json:"outcome"`
	Status     int          `json:"status,omitempty"`
	RetryAfter int          `json:"retryAfter,omitempty"`
	Executed   bool         `json:"executed,omitempty"`
	Charged    int          `json:"charged,omitempty"`
	Lost       bool         `json:"lost,omitempty"`
	Abandoned  bool         `json:"abandoned,omitempty"`
}

// Summary leaves out the query and the body, where secrets may be.
func (e *Entry) Summary() Summary {
	path, _, _ := strings.Cut(e.Target, "?")
	summary := Summary{
		ID: e.ID, Start: e.Start.UTC(), Duration: float64(e.End.Sub(e.Start).Microseconds()) / 1000,
		Method: e.Method, Path: path, Operation: e.Operation, Key: e.Key, Caller: fmt.Sprintf("%08x", uint32(e.Caller)),
		Scenario: e.Scenario.String(), Outcome: e.Outcome, Status: e.Status, RetryAfter: int(e.RetryAfter.Seconds()),
		Executed: e.Executed, Charged: e.Charged, Lost: e.Lost, Abandoned: e.Abandoned,
	}
	if e.Abandoned {
		summary.Status = 0
	}
	return summary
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
	// ConflictsWith is the request that took the key, and Differences is where this one differs from it.
	ConflictsWith uint64       `json:"conflictsWith,omitempty"`
	Differences   []Difference `json:"differences,omitempty"`
}

// Details shows an entry without its secrets and, unless first is nil, how it differs from that.
func (e *Entry) Details(first *Entry) Details {
	secrets := redact.New()
	e.tell(secrets)
	details := Details{Summary: e.Summary(), BodySize: e.BodySize}
	if first != nil {
		first.tell(secrets)
		details.ConflictsWith, details.Differences = first.ID, differences(first, e, secrets)
	}
	details.Target, details.Site, details.Message = secrets.Text(e.Target), secrets.Text(e.Site), secrets.Text(e.Message)
	if utf8.Valid(e.Body) {
		details.Body = secrets.Excerpt(string(e.Body), shownBody)
	}
	return details
}

// tell declares what the caller sent.
func (e *Entry) tell(secrets *redact.Redactor) {
	secrets.Add(e.Credential)
	secrets.AddURL(e.Target)
	secrets.AddBody(e.Body)
	secrets.Allow(e.Key)
}
