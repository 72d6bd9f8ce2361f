package journal

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"math/rand/v2"
	"strings"

	"github.com/idemspec/idemspec/internal/redact"
)

// What is longer than this is not kept whole.
const (
	maxBody = 256 << 10
	maxText = 2 << 10
	// maxResponse is over twice what is shown, so that a secret at the end of that is still recognized.
	maxResponse = 2*shownResponse + 1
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
	// BodySize is that of the whole body, or -1 if that is unknown. Body is empty if it was too large to keep.
	BodySize int
	// responseSize is the length that Response had before it was cut.
	responseSize int
	// Caller is a hash of the account, Digest of the body, and Bytes of the method, target and body.
	Caller, Digest, Bytes uint64
	// OpaqueCredential says that the credential names no account, so that another may be the same user's.
	OpaqueCredential bool
	// eventID is set if it cannot be read from Body later.
	eventID string
	// Continues says that the request was shown before, as running.
	Continues bool
	// Revision orders the changes to the journal.
	Revision uint64
}

var seed = maphash.MakeSeed()

func newEntry(event *Event) *Entry {
	r, target := event.Request, event.RequestTarget()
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
		Digest:    maphash.Bytes(seed, event.Body),
	}
	if event.Partial {
		entry.BodySize, entry.Digest = int(r.ContentLength), entry.Digest+uint64(r.ContentLength)
		if r.ContentLength < 0 {
			entry.Digest = rand.Uint64() // nothing shows that it equals another body
		}
	}
	entry.Bytes = (maphash.String(seed, r.Method)*31+maphash.String(seed, target))*31 + entry.Digest
	entry.OpaqueCredential = event.Credential != "" && event.Account == event.Credential
	entry.Request, entry.Account, entry.Route = nil, "", cmp.Or(event.Route, event.Operation)
	entry.Key, entry.Result = clip(redact.Without(event.Key, event.Credential)), clip(event.Result)
	entry.Credential, entry.Message = clip(event.Credential), clip(event.Message)
	entry.RefusedKey = clip(redact.Without(event.RefusedKey, event.Credential))
	if entry.responseSize = len(event.Response); cap(event.Response) > maxResponse {
		entry.Response = bytes.Clone(event.Response[:min(len(event.Response), maxResponse)])
	}
	var notKept []byte
	if event.Partial || cap(event.Body) > maxBody {
		entry.Body, notKept = nil, event.Body
	}
	entry.eventID = clip(EventID(r.Header, notKept))
	return entry
}

func (e *Entry) size() int {
	return cap(e.Body) + len(e.Method) + len(e.Target) + len(e.MediaType) + len(e.Site) + len(e.Page) +
		len(e.Key) + len(e.Credential) + len(e.Message) + len(e.Notice) + len(e.Result) + len(e.eventID) +
		len(e.RefusedKey) + cap(e.Response)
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
