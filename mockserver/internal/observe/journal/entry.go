package journal

import (
	"cmp"
	"hash/maphash"
	"strings"

	"github.com/idemspec/idemspec/internal/redact"
)

// What is longer than this is not kept whole.
const (
	maxBody = 256 << 10
	maxText = 2 << 10
)

// PageHeader is the request header in which a page may send a value that is new with every load.
const PageHeader = "Idemspec-Page"

// An Entry is an event as the journal keeps it. It never changes.
type Entry struct {
	Event
	Method string
	// Target is the path and the query.
	Target    string
	MediaType string
	// Site is the origin of the calling page, if a browser called, and Page is its [PageHeader].
	Site, Page string
	// BodySize is that of the whole body. Body is empty if that was too large to keep.
	BodySize int
	// Caller is a hash of the account, and Bytes of the method, target and body.
	Caller, Bytes uint64
	// Continues says that the request was shown before, as running.
	Continues bool
	// Revision orders the changes to the journal.
	Revision uint64
}

var seed = maphash.MakeSeed()

func newEntry(event *Event) *Entry {
	r := event.Request
	target := r.RequestURI
	if target == "" {
		target = r.URL.RequestURI()
	}
	entry := &Entry{
		Event:     *event,
		Method:    clip(r.Method),
		Target:    clip(redact.Without(target, event.Credential)),
		MediaType: clip(r.Header.Get("Content-Type")),
		Site:      clip(cmp.Or(r.Header.Get("Origin"), siteOf(r.Header.Get("Referer")))),
		Page:      clip(r.Header.Get(PageHeader)),
		BodySize:  len(event.Body),
		Continues: event.ID != 0,
		Caller:    maphash.String(seed, cmp.Or(event.Account, event.Credential)),
		Bytes:     (maphash.String(seed, r.Method)*31+maphash.String(seed, target))*31 + maphash.Bytes(seed, event.Body),
	}
	entry.Request, entry.Body, entry.Account = nil, nil, ""
	entry.Key = clip(redact.Without(event.Key, event.Credential))
	entry.Credential, entry.Message = clip(event.Credential), clip(event.Message)
	entry.Route = cmp.Or(event.Route, event.Operation)
	if cap(event.Body) <= maxBody {
		entry.Body = event.Body
	}
	return entry
}

func (e *Entry) size() int {
	return cap(e.Body) + len(e.Method) + len(e.Target) + len(e.MediaType) + len(e.Site) + len(e.Page) +
		len(e.Key) + len(e.Credential) + len(e.Message)
}

func siteOf(referer string) string {
	scheme, rest, found := strings.Cut(referer, "://")
	if !found {
		return ""
	}
	host, _, _ := strings.Cut(rest, "/")
	return scheme + "://" + host
}

func clip(text string) string {
	if len(text) <= maxText {
		return text
	}
	return text[:maxText] + "…"
}
