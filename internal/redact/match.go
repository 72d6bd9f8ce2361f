package redact

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Matches reports whether a name that an earlier run wrote down, as in a baseline, is the one that is shown now.
// That run may have hidden less, or more: each mask in it may stand for any value that the user gave.
func (r *Redactor) Matches(written, shown string) bool {
	if written == shown || r.Own(written) == shown {
		return true
	}
	if !strings.Contains(written, Mask) {
		return false
	}
	mask := regexp.QuoteMeta(Mask)
	choices := []string{mask}
	for _, value := range r.givenValues() {
		if value = r.Own(value); value != "" && strings.Contains(strings.ToLower(shown), strings.ToLower(value)) {
			choices = append(choices, regexp.QuoteMeta(value))
		}
	}
	pattern := strings.ReplaceAll(regexp.QuoteMeta(r.Own(written)), mask, "(?i:"+strings.Join(choices, "|")+")")
	matches, _ := regexp.MatchString("^"+pattern+"$", shown) // a pattern that is too large matches nothing
	return matches
}

func (r *Redactor) givenValues() []string {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.Collect(maps.Keys(r.given))
}
