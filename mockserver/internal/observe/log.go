package observe

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/idemspec/idemspec/internal/redact"
	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/observe/journal"
	"github.com/idemspec/idemspec/mockserver/internal/problem"
)

// A Log writes whole lines, each after the time of day.
type Log struct {
	mu               sync.Mutex
	requests, errors io.Writer
	errorRate        rate.Sometimes
}

// NewLog returns a log. Errors go to the writer of the requests if they have none of their own. Both may be nil.
func NewLog(requests, errors io.Writer) *Log {
	return &Log{requests: requests, errors: cmp.Or(errors, requests), errorRate: rate.Sometimes{Interval: time.Second}}
}

// Errorf tells the operator of trouble that clients see only as a 5xx. It writes at most one line a second.
func (l *Log) Errorf(format string, args ...any) {
	if l.errors != nil {
		l.errorRate.Do(func() { l.write(l.errors, fmt.Sprintf(format, args...)) })
	}
}

// findings returns the function that logs the audit's findings, or nil.
func (l *Log) findings() func(string) {
	if l.requests == nil {
		return nil
	}
	return func(line string) { l.write(l.requests, line) }
}

// request leaves out the query and the headers, which may hold a credential.
func (l *Log) request(e *journal.Event, namespace string) {
	if l.requests == nil {
		return
	}
	status := strconv.Itoa(e.Status)
	if gateway := e.Scenario.Drop.Gateway(); gateway != 0 && !e.Abandoned {
		status = strconv.Itoa(gateway)
	} else if !e.Answered() {
		status = "---"
	}
	path := problem.Shorten(redact.Without(e.Request.URL.EscapedPath(), e.Credential), 120)
	line := fmt.Sprintf("#%-3d %s %-11s %s %s", e.ID, status, e.Outcome, e.Request.Method, path)
	if key := e.SentKey(); key != "" {
		line += fmt.Sprintf("  key %+q", problem.Shorten(redact.Without(key, e.Credential), 64))
	}
	if namespace != "" {
		line += fmt.Sprintf("  in %q", namespace)
	}
	line += fmt.Sprintf("  %.1f ms", e.End.Sub(e.Start).Seconds()*1000)
	if scenario := e.Scenario.String(); scenario != "" {
		line += "  [" + scenario + "]"
	}
	if e.SecondResultOf != 0 {
		line += fmt.Sprintf("  (a second result, after #%d)", e.SecondResultOf)
	}
	if e.Abandoned {
		line += "  (the client left)"
	}
	if e.Message != "" && (e.Outcome == seam.Rejected || e.Outcome == journal.Unknown) {
		line += fmt.Sprintf("  %q", safeMessage(e))
	}
	if e.Notice != "" {
		line += fmt.Sprintf("  %q", e.Notice)
	}
	l.write(l.requests, line)
}

// safeMessage returns why a request was rejected, which may quote it. The client waits, so only the start of a
// body is searched for secrets.
func safeMessage(e *journal.Event) string {
	const searched = 8 << 10
	secrets := redact.New(e.Credential)
	secrets.AddURL(e.Request.URL.RequestURI())
	secrets.AddBody(e.Body[:min(len(e.Body), searched)])
	return secrets.Text(e.Message)
}

func (l *Log) write(to io.Writer, line string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	fmt.Fprintln(to, time.Now().Format("15:04:05.000"), line)
}
