package journal

import (
	"bytes"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// Searched is how much of a body is searched for an id.
const Searched = 64 << 10

// eventHeaders are the endings of the headers in which senders of webhooks name an event. The best come first.
var eventHeaders = []string{"Event-Id", "Webhook-Id", "Svix-Id", "Ce-Id", "Github-Delivery", "Event-Uuid"}

// EventID returns the id of the webhook event that a request may be, from its headers or else from its body.
func EventID(header http.Header, body []byte) string {
	id, best := "", len(eventHeaders)
	for name, values := range header {
		for rank, ending := range eventHeaders[:best] {
			start, found := strings.CutSuffix(name, ending)
			if found && (start == "" || strings.HasSuffix(start, "-")) && len(values) > 0 {
				id, best = values[0], rank
				break
			}
		}
	}
	if id != "" {
		return id
	}
	return firstOf(body, "event_id", "eventId", "id")
}

// ResultID returns the id of what a successful answer is about: from its body, from the only object in that body,
// or from its Location. The body may be cut short.
func ResultID(header http.Header, body []byte) string {
	if id := firstOf(body, "id", "data.id", "uuid", "sid", "_id"); id != "" {
		return id
	}
	if isObject(body) && len(body) < Searched {
		// Only an envelope counts. Beside other members, an object with an id is more likely something older.
		if members := gjson.GetBytes(body, "@values").Array(); len(members) == 1 && members[0].Get("id").Exists() {
			return members[0].Get("id").String()
		}
	}
	// A query may hold a signature.
	location, _, _ := strings.Cut(header.Get("Location"), "?")
	return location[strings.LastIndexByte(strings.TrimSuffix(location, "/"), '/')+1:]
}

// firstOf returns the first of some members of a JSON object that is a string or a number.
func firstOf(body []byte, paths ...string) string {
	if !isObject(body) {
		return ""
	}
	body = body[:min(len(body), Searched)]
	for _, path := range paths {
		if value := gjson.GetBytes(body, path); value.Type == gjson.String || value.Type == gjson.Number {
			return value.String()
		}
	}
	return ""
}

func isObject(body []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(body), []byte("{")) }
