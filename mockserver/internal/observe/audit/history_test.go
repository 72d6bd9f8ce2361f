package audit_test

import (
	"hash/maphash"
	"net/http"
	"net/http/httptest"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/observe/audit"
	"github.com/idemspec/idemspec/mockserver/internal/observe/journal"
	"github.com/idemspec/idemspec/mockserver/internal/observe/scenario"
)

var (
	epoch      = time.Date(2027, 1, 2, 10, 0, 0, 0, time.UTC)
	k1, k2, k3 = uuid.NewString(), uuid.NewString(), uuid.NewString()
	bodySeed   = maphash.MakeSeed()
)

// A call is one request of a test's history.
type call struct{ journal.Event }

func ms(n int) time.Duration { return time.Duration(n) * time.Millisecond }

// at is an order that is sent at a millisecond, executed and answered.
func at(start int, key string) call {
	return call{journal.Event{
		Start: epoch.Add(ms(start)), End: epoch.Add(ms(start)), Request: httptest.NewRequest(http.MethodPost, "/orders", nil),
		Operation: "order", Keyed: true, Key: key, Account: "alice",
		Outcome: seam.Executed, Status: http.StatusCreated, Executed: true,
	}}.of("book")
}

func (c call) of(item string) call {
	c.Body, c.Fingerprint = []byte(item), maphash.String(bodySeed, item)
	return c
}

func (c call) gets(outcome seam.Outcome, status, retryAfter int) call {
	c.Outcome, c.Status, c.RetryAfter, c.Executed = outcome, status, time.Duration(retryAfter)*time.Second,
		outcome == seam.Failed
	return c
}

func (c call) replayed() call    { return c.gets(seam.Replayed, http.StatusCreated, 0) }
func (c call) storedError() call { return c.gets(seam.Replayed, http.StatusBadGateway, 0) }
func (c call) failed() call      { return c.gets(seam.Failed, http.StatusBadGateway, 0) }
func (c call) conflict() call    { return c.gets(seam.Conflict, http.StatusConflict, 0) }
func (c call) expired() call     { return c.gets(seam.Expired, http.StatusGone, 0) }
func (c call) busy() call        { return c.gets(seam.InProgress, http.StatusConflict, 2) }
func (c call) limited() call     { return c.gets(seam.Rejected, http.StatusTooManyRequests, 1) }

func (c call) lost() call               { c.Lost = true; return c }
func (c call) until(end int) call       { c.End = epoch.Add(ms(end)); return c }
func (c call) abandonedAt(end int) call { c.Abandoned = true; return c.until(end) }
func (c call) by(account string) call   { c.Account = account; return c }
func (c call) to(operation string) call { c.Operation = operation; return c }
func (c call) spelt(body string) call   { c.Body = []byte(body); return c }
func (c call) unread() call             { c.Key, c.Body, c.Fingerprint = "", nil, 0; return c }

// as loses the answer behind an error.
func (c call) as(status scenario.Loss) call {
	c.Scenario.Drop = status
	return c.lost()
}

// holding sends the call with a token that names no account.
func (c call) holding(token string) call {
	c.Account, c.Credential = token, token
	return c
}

// on sends the call from a page, which may name its load.
func (c call) on(page string) call {
	c.Request.Header = http.Header{"Origin": {"http://localhost:3000"}, journal.PageHeader: {page}}
	return c
}

func pageReads(start int) call {
	c := at(start, "").gets(seam.Served, http.StatusOK, 0)
	c.Request, c.Keyed = httptest.NewRequest(http.MethodGet, "/cart", nil), false
	return c.on("")
}

// play records a history as the mock would: each call as it ends, and a slow execution as it starts too.
func play(auditor *audit.Auditor, calls ...call) audit.Report {
	type step struct {
		time time.Time
		do   func(*journal.Event)
		of   *journal.Event
	}
	j := journal.New(journal.LimitsOf(""), auditor.Observe)
	var steps []step
	for _, c := range calls {
		if c.Executed && c.End.After(c.Start) {
			steps = append(steps, step{c.Start, j.Start, &c.Event})
		}
		steps = append(steps, step{c.End, j.Record, &c.Event})
	}
	slices.SortStableFunc(steps, func(a, b step) int { return a.time.Compare(b.time) })
	for _, s := range steps {
		s.do(s.of)
	}
	return auditor.Report()
}

// verdictOn names the findings of a history, with a question mark after each that is advisory.
func verdictOn(calls ...call) []string { return verdictIn("", calls...) }

func verdictIn(namespace string, calls ...call) (names []string) {
	for _, finding := range play(audit.New(namespace, nil), calls...).Findings {
		if finding.Level == "advisory" {
			finding.Name += "?"
		}
		names = append(names, finding.Name)
	}
	return names
}
