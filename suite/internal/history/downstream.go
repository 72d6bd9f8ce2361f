package history

import (
	"fmt"
	"net/http"
	"regexp"
	"time"
)

// A DownstreamCall is a request that the target made, as the journal of a mock or a proxy has it.
type DownstreamCall struct {
	// Downstream is the host of that mock or proxy.
	Downstream string `json:"-"`

	ID                      int
	Method, Path, Operation string
	// Key is its idempotency key, Event its id as a webhook, and Digest names its body.
	Key, Event, Digest string
	Outcome, Result    string
	Status             int
	Executed, Held     bool
	// Scenario is how it was broken, and Rule is the rule that did that.
	Scenario   string
	Rule       int
	Start, End time.Time
}

// signInPath finds the calls with which a service gets or checks a token, which it may repeat at will.
var signInPath = regexp.MustCompile(`(?i)oauth|/(token|introspect|login|auth)/?$`)

// TookEffect reports whether the downstream did some work for it. A proxy cannot always tell, and a success is
// then taken to have.
func (c DownstreamCall) TookEffect() bool {
	isUnsure := c.Outcome == "unknown" || c.Outcome == "pending"
	didWork := c.Executed && c.Status < http.StatusBadRequest || isUnsure && c.Status/100 == 2
	return didWork && !signInPath.MatchString(c.Path)
}

// identity is the same for calls whose receiver can tell that they are one.
func (c DownstreamCall) identity() string {
	switch {
	case c.Key != "":
		return "key " + c.Key
	case c.Method == http.MethodPut || c.Method == http.MethodDelete:
		return fmt.Sprint(c.Method, c.Path, c.Digest)
	case c.Event != "":
		return fmt.Sprint("event ", c.Event, c.Result)
	}
	return fmt.Sprint("call ", c.ID)
}

// Effects returns one call for each effect among the calls of one operation.
func Effects(calls []DownstreamCall) []DownstreamCall {
	seen := map[string]bool{}
	return Where(calls, func(c DownstreamCall) bool {
		isNew := c.TookEffect() && !seen[c.identity()]
		if isNew {
			seen[c.identity()] = true
		}
		return isNew
	})
}

func (c DownstreamCall) String() string {
	switch {
	case c.Key != "":
		return fmt.Sprintf("call %d under the key %s", c.ID, c.Key)
	case c.Event != "":
		return fmt.Sprintf("call %d with the id %s", c.ID, c.Event)
	}
	return fmt.Sprintf("call %d with no key", c.ID)
}
