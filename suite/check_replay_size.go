package suite

import (
	"bytes"
	"net/http"

	"github.com/idemspec/idemspec/suite/internal/payload"
	"github.com/idemspec/idemspec/suite/internal/witness"
)

// worthCompressing returns requests whose answer may be long enough for a server to compress, and then the sample.
func (t *target) worthCompressing() []payload.Change {
	const modest = 10_000
	for _, pair := range t.longValues() {
		if len(pair.First.Request.Body()) < len(t.sample.Body())+modest {
			return []payload.Change{pair.First, {Request: t.sample}}
		}
	}
	return []payload.Change{{Request: t.sample}}
}

var gzipMagic = []byte{0x1f, 0x8b}

var replayEncoding = &check{
	id:        "replay.encoding",
	footprint: footprint{cost: executions(1), changes: (*target).worthCompressing},
	run: func(t *trial) {
		t.replayPair()
		var first *exchange
		for _, change := range t.worthCompressing() {
			c := t.fresh(change.Request)
			c.extra = http.Header{"Accept-Encoding": {"gzip"}}
			if first = t.start(c); first.succeeded() {
				break
			}
		}
		isZipped := func(x *exchange) bool { return x.Header.Get("Content-Encoding") != "" }
		if !first.succeeded() || !isZipped(first) || isZipped(t.baseline.first) {
			t.skip("the target does not compress on request")
		}
		replay := t.settle(first.retry())
		if t.saysConflict(replay) {
			t.skip("the target compares Accept-Encoding")
		}
		t.Expect(replay).To(t.showing("a plain body, since the retry did not ask for gzip", func(x *exchange) string {
			if isZipped(x) || bytes.HasPrefix(x.Body, gzipMagic) && !bytes.HasPrefix(first.Body, gzipMagic) {
				return "gzip, or its header, with " + headerLine("Content-Encoding", x.Header.Get("Content-Encoding"))
			}
			return ""
		}))
		t.Expect(replay).To(t.beReplayOf(first))
	},
}

// longValue executes the longest text that the target accepts, retries it, and changes its end.
var longValue = &experiment{
	footprint: footprint{
		needs:   []need{unless("the sample has no free text; name a field with --vary", func(t *target) bool { return len(t.longValues()) > 0 })},
		cost:    executions(2),
		changes: func(t *target) []payload.Change { return changesIn(t.longValues()) },
	},
	run: func(t *trial) []episode {
		for _, pair := range t.longValues() {
			if first := t.try(t.fresh(pair.First.Request)); first.succeeded() {
				if t.pending(first) {
					first = t.seeThrough(first)
				}
				t.note("with %s, whose answer had %d bytes", pair.First.To, first.Size)
				return []episode{{first: first, last: t.settle(first.retry()), change: pair.Others[0]}}
			}
		}
		t.skip("the target accepts no long text")
		return nil
	},
}

var replayLarge = &check{
	id: "replay.large", uses: []*experiment{longValue},
	run: func(t *trial) {
		t.requireIdentity()
		e := t.observe(longValue)[0]
		t.Expect(e.last).To(t.beReplayOf(e.first))
		t.expectNoDifferences(e.first, e.last, witness.Lost)
	},
}
