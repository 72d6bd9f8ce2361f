package downstream

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/idemspec/idemspec/suite/internal/client"
	"github.com/idemspec/idemspec/suite/internal/history"
)

// A journal is our copy of a downstream's, from the start of the run.
type journal struct {
	instance         string
	revision, latest int
	// start is the id of the last call before the run.
	start   int
	entries map[int]*entry
	// kinds lists the kinds of marker that are looked for, by their place in [client.Client.Markers].
	kinds []int
}

type entry struct {
	history.DownstreamCall
	seen time.Time
	// marks holds the kinds of marker that it has.
	marks map[int]bool
}

// A page is what the control API lists.
type page struct {
	Instance                 string
	Revision, Oldest, Latest int
	Requests                 []history.DownstreamCall
}

// markedKeys is how many of the latest keys are looked for. A late call comes long before so many more were used.
const markedKeys = 200

func (d *Downstream) list(s *client.Sender, query url.Values) (listed page, err error) {
	x, err := d.call(s, http.MethodGet, "requests?"+query.Encode(), nil, &listed)
	// The Date header is in seconds, so it shows only a clock that is plainly wrong.
	if skew := x.ServerTime().Sub(x.Done); err == nil && skew.Abs() > 2*time.Second {
		for i, call := range listed.Requests {
			listed.Requests[i].Start, listed.Requests[i].End = call.Start.Add(-skew), call.End.Add(-skew)
		}
	}
	return listed, err
}

func (d *Downstream) skipPast(s *client.Sender) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	now, err := d.list(s, url.Values{"afterId": {strconv.Itoa(math.MaxInt32)}})
	d.journal = journal{
		instance: now.Instance, revision: now.Revision, latest: now.Latest, start: now.Latest, entries: map[int]*entry{},
	}
	for kind := range s.Markers("") {
		d.journal.kinds = append(d.journal.kinds, kind)
	}
	return err
}

// update copies what is new or has changed.
func (d *Downstream) update(s *client.Sender) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	j := &d.journal
	query := url.Values{"after": {strconv.Itoa(j.revision)}, "afterId": {strconv.Itoa(j.start)}}
	changes, err := d.list(s, query)
	switch {
	case err != nil:
		return err
	case changes.Instance != j.instance || changes.Oldest > j.latest+1:
		return fmt.Errorf("%s lost calls during the run: it was restarted or reset, or has too much other traffic", d)
	case len(changes.Requests) == 0:
		return s.Err()
	}
	for _, call := range changes.Requests {
		if j.entries[call.ID] == nil {
			j.entries[call.ID] = &entry{seen: time.Now(), marks: map[int]bool{}}
		}
		call.Downstream, call.Operation = d.address.Host, cmp.Or(call.Operation, call.Method+" "+call.Path)
		j.entries[call.ID].DownstreamCall = call
		s.API.Redactor.Allow(call.Key, call.Event)
	}
	j.revision, j.latest = changes.Revision, changes.Latest
	for _, kind := range j.kinds {
		if err := d.mark(s, query, kind); err != nil {
			return err
		}
	}
	return s.Err()
}

// mark notes which of the calls that a query lists have one kind of marker.
func (d *Downstream) mark(s *client.Sender, query url.Values, kind int) error {
	query.Del("contains")
	for _, slot := range s.Ledger.LatestSlots(markedKeys) {
		if marker := s.Markers(slot)[kind]; marker != "" {
			query.Add("contains", marker)
		}
	}
	if !query.Has("contains") {
		return nil
	}
	marked, err := d.list(s, query)
	for _, call := range marked.Requests {
		if known := d.journal.entries[call.ID]; known != nil {
			known.marks[kind] = true
		}
	}
	return err
}

// entries returns, in order, those of which a condition holds.
func (d *Downstream) entries(holds func(*entry) bool) (found []entry) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, id := range slices.Sorted(maps.Keys(d.journal.entries)) {
		if e := d.journal.entries[id]; holds(e) {
			found = append(found, *e)
		}
	}
	return found
}

func callsOf(entries []entry) (calls []history.DownstreamCall) {
	for _, e := range entries {
		calls = append(calls, e.DownstreamCall)
	}
	return calls
}

func (d *Downstream) latest() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.journal.latest
}

// await follows the journal until a condition holds or the time is up, and reports whether it holds.
func (d *Downstream) await(s *client.Sender, limit time.Duration, holds func() bool) (bool, error) {
	deadline := time.Now().Add(limit)
	for {
		if err := d.update(s); err != nil || holds() || time.Now().After(deadline) {
			return holds(), err
		}
		_ = s.Sleep(client.ShortPause) // update reports the interruption
	}
}
