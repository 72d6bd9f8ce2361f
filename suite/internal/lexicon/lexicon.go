// Package lexicon guesses what a field holds from its name and its value, for APIs that come without a schema.
package lexicon

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/idemspec/idemspec/internal/schemas"
)

// Words spells a name in snake case, so that requestId, X-Request-ID and request_id look alike.
func Words(name string) string { return strings.Join(schemas.Words(name), "_") }

// Leaf returns the words of the last part of a path that is no array index.
func Leaf(path []string) string {
	for _, name := range slices.Backward(path) {
		if _, err := strconv.Atoi(name); err != nil {
			return Words(name)
		}
	}
	return ""
}

// AnyWord returns a pattern that finds one of the alternatives as whole words of a snake-case name.
func AnyWord(alternatives string) *regexp.Regexp {
	return regexp.MustCompile(`(^|_)(` + alternatives + `)(_|$)`)
}

// LastWord is like [AnyWord], for the end of the name.
func LastWord(alternatives string) *regexp.Regexp {
	return regexp.MustCompile(`(^|_)(` + alternatives + `)$`)
}

var (
	uuid    = `[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}`
	idValue = regexp.MustCompile(`^(` + uuid + `|[A-Za-z]{1,12}[_-]([A-Za-z0-9_-]*\d[A-Za-z0-9_-]*|[A-Za-z0-9]{12,})` +
		`|[0-9a-fA-F]{16,}|[0-9A-Z]{20,})$`)
	timeName = LastWord(`at|on|date|time|datetime|timestamp|ts|now|created|updated|modified|expires|epoch`)
	timeText = `\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d([.,]\d+)?)? ?(Z|[+-]\d\d:?\d\d)?)?` +
		`|(\w{3}, \d\d \w{3} \d{4} )?\d\d:\d\d:\d\d(\.\d+)?( GMT)?`
	unixTime = `1[5-9]\d{8}(\d{3}){0,3}(\.\d+)?`
	timeOnly = regexp.MustCompile(`^(` + timeText + `|` + unixTime + `)$`)
	anyTime  = regexp.MustCompile(timeText + `|\b` + unixTime + `\b`)
	digits   = regexp.MustCompile(`^[\d.]+$`)

	traceName = AnyWord(`(request|req|response|correlation|log|debug|error|incident|activity|cf|amzn?|amz_cf)` +
		`_?(id|uuid|no|number|count)` +
		`|trace|traceid|traceparent|tracestate|tracing|span|correlation|nonce|ray|rid|pid|hostname|served_by|handled_by` +
		`|elapsed|latency|took|duration|timing|timings|runtime|uptime|rate_?limit|csrf|xsrf`)
	traceOnly = regexp.MustCompile(`^(request|req)$`)
	tracePair = regexp.MustCompile(`(?i)\b(request|req|trace|span|correlation)[ _-]?(id)?\s*[:=]\s*[\w-]+`)
)

// IDName reports whether a name says that its value identifies something.
func IDName(words string) bool { return schemas.NamesID(words) }

// IDValue reports whether a value has the shape of an id: a UUID, "cus_4f2", a long hexadecimal.
func IDValue(value string) bool { return idValue.MatchString(value) }

// Time reports whether a field holds a moment.
func Time(words, value string) bool {
	if IDName(words) {
		return false
	}
	return timeOnly.MatchString(value) || timeName.MatchString(words) && digits.MatchString(value)
}

// Steady removes from a text what differs from answer to answer: times and trace ids.
func Steady(text []byte) []byte { return tracePair.ReplaceAll(anyTime.ReplaceAll(text, nil), nil) }

// Trace reports whether a name belongs to one request, and not to the work that was done.
func Trace(words string) bool { return traceName.MatchString(words) || traceOnly.MatchString(words) }
