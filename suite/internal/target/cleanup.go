package target

import (
	"errors"
	"net/http"
	"regexp"
	"strings"
)

// A CleanupRule is the request that removes one thing.
type CleanupRule struct {
	Method string
	// Template is a URL with placeholders.
	Template string
}

// CleanupPlaceholder matches what a rule takes from an answer.
var CleanupPlaceholder = regexp.MustCompile(`\{(id|location|/[^{}]*)\}`)

// cleanupExample returns a rule's URL with any value in it, which shows the host.
func cleanupExample(rule string) string {
	words := strings.Fields(rule)
	if len(words) == 0 {
		return ""
	}
	return CleanupPlaceholder.ReplaceAllString(words[len(words)-1], "x")
}

func (t *Target) readCleanup() error {
	words := strings.Fields(t.Given.Cleanup)
	if len(words) == 0 {
		return nil
	}
	t.Cleanup = &CleanupRule{Method: http.MethodDelete, Template: words[len(words)-1]}
	if len(words) == 2 {
		t.Cleanup.Method = strings.ToUpper(words[0])
	}
	example := cleanupExample(t.Given.Cleanup)
	if len(words) > 2 || example == t.Cleanup.Template || strings.ContainsAny(example, "{}") {
		return errors.New("--cleanup is a method and a URL that holds {id}, {location} or {/json/pointer}, " +
			"such as 'DELETE /orders/{id}'")
	}
	return nil
}
