package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/witness"
)

// A cleanupRule is the request that removes one thing.
type cleanupRule struct {
	method, template string
	// example is the template with any value in it, which shows the host.
	example *url.URL
}

const locationPlaceholder = "{location}"

var cleanupPlaceholder = regexp.MustCompile(`\{(id|location|/[^{}]*)\}`)

func cleanupAddress(rule string) string {
	words := strings.Fields(rule)
	if len(words) == 0 {
		return ""
	}
	return words[len(words)-1]
}

func (t *target) readCleanup() (err error) {
	words := strings.Fields(t.given.Cleanup)
	if len(words) == 0 {
		return nil
	}
	rule := &cleanupRule{method: http.MethodDelete, template: cleanupAddress(t.given.Cleanup)}
	if len(words) == 2 {
		rule.method = strings.ToUpper(words[0])
	}
	example := cleanupPlaceholder.ReplaceAllString(rule.template, "x")
	if len(words) > 2 || example == rule.template || strings.ContainsAny(example, "{}") {
		return errors.New("--cleanup is a method and a URL that holds {id}, {location} or {/json/pointer}, such as 'DELETE /orders/{id}'")
	}
	t.cleanup = rule
	rule.example, err = webAddress("--cleanup", t.sample.URL(), example)
	return err
}

// cleanUp removes what the session created, and lists what it could not.
func (s *session) cleanUp(ctx context.Context) (removed int, remaining []string) {
	if s.cleanup == nil {
		return 0, nil
	}
	s.halted.Store(nil)
	s.silences.Store(0)
	t := s.newTrial(context.WithoutCancel(ctx), spec.Required)
	var done []string
	for _, x := range s.ledger.creations() {
		address, obstacle := s.addressToClean(x)
		if obstacle == "" && slices.Contains(done, fmt.Sprint(x.as, address)) {
			continue
		}
		if obstacle == "" {
			done, obstacle = append(done, fmt.Sprint(x.as, address)), t.remove(address, x.as)
		}
		if obstacle == "" {
			removed++
		} else {
			remaining = append(remaining, s.line(fmt.Sprintf("%s: %s", cmp.Or(x.marks.String(), "what the key "+x.key+" may have created"), obstacle)))
		}
	}
	return removed, remaining
}

// addressToClean returns the URL that removes what an exchange created, or why there is none. It errs on
// the side of leaving things: a wrong guess would delete something that is not the suite's.
func (s *session) addressToClean(x *exchange) (address *url.URL, obstacle string) {
	switch {
	case !x.succeeded():
		return nil, "its answer never came"
	case !x.keyless && x.key != "" && len(x.key) <= guessableKeyLength:
		return nil, "its key is so short that it may be someone else's"
	case x.request.URL().Path != s.sample.URL().Path && !strings.HasPrefix(s.cleanup.template, locationPlaceholder):
		return nil, "it was made by " + x.outgoing.Method + " " + x.outgoing.URL.Path
	}
	filled := cleanupPlaceholder.ReplaceAllStringFunc(s.cleanup.template, func(placeholder string) string {
		value := valueOf(placeholder, x)
		if strings.Trim(value, "./") == "" {
			obstacle = "its answer has no " + placeholder
		}
		return value
	})
	address, err := webAddress("its address", x.outgoing.URL, filled)
	if obstacle == "" && (err != nil || !slices.ContainsFunc(s.addresses(), func(named *url.URL) bool { return named.Host == address.Host && named.Scheme == address.Scheme })) {
		obstacle = "its address is on a host that was not named"
	}
	return address, obstacle
}

func valueOf(placeholder string, x *exchange) string {
	switch name := strings.Trim(placeholder, "{}"); {
	case placeholder == locationPlaceholder:
		return x.Header.Get("Location")
	case name != "id":
		return url.PathEscape(witness.Find(witness.Leaves(x.Body), name))
	case len(x.marks) == 0 || x.marks[0].IsDigest():
		return ""
	case x.marks[0].Place == "header:Location":
		return path.Base(x.marks.String())
	}
	return url.PathEscape(x.marks.String())
}

// remove makes one clean-up request, and returns what went wrong, if anything did.
func (t *trial) remove(address *url.URL, as *caller) (obstacle string) {
	if end := t.attempt(func() {
		x := t.visit(t.cleanup.method, address, as, nil)
		if !x.answered() {
			t.unanswered(x)
		}
		if !x.succeeded() {
			obstacle = "the clean-up got " + t.describe(x)
		}
	}); end != nil {
		return end.message
	}
	return obstacle
}
