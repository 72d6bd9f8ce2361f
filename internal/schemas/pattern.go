package schemas

import (
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"
	"time"

	"github.com/dlclark/regexp2/v2"
)

// matchTimeout stops a pattern that needs backtracking from holding a request.
const matchTimeout = 100 * time.Millisecond

const alphanumerics = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

var (
	matchers   sync.Map // of pattern to matcher
	codePoint  = regexp.MustCompile(`\\\\|\\u[0-9A-Fa-f]{4}|\\u\{[0-9A-Fa-f]+\}`)
	longRepeat = regexp.MustCompile(`\{(\d*),\d{4,}\}`)
)

// RE2 returns a pattern in the spelling of package regexp. That may still refuse it: for a lookahead, say.
func RE2(pattern string) string {
	return codePoint.ReplaceAllStringFunc(pattern, func(escape string) string {
		if escape == `\\` {
			return escape
		}
		return `\x{` + strings.Trim(escape[2:], "{}") + `}`
	})
}

// isRE2 only parses. That is much cheaper than compiling, and most of a document's patterns are never used.
func isRE2(pattern string) bool {
	_, err := syntax.Parse(pattern, syntax.Perl)
	return err == nil
}

// IsPattern reports whether a pattern can be enforced.
func IsPattern(pattern string) bool { return isRE2(RE2(pattern)) || compile(pattern) != nil }

// A matcher is a compiled pattern.
type matcher func(string) bool

// MatchString is for kin-openapi. A broken pattern matches everything.
func (m matcher) MatchString(text string) bool { return m == nil || m(text) }

func matcherOf(pattern string) matcher {
	known, ok := matchers.Load(pattern)
	if !ok {
		known, _ = matchers.LoadOrStore(pattern, compile(pattern))
	}
	return known.(matcher)
}

// compile prefers the engine that takes linear time.
func compile(pattern string) matcher {
	if linear, err := regexp.Compile(RE2(pattern)); err == nil {
		return linear.MatchString
	}
	backtracking, err := regexp2.Compile(pattern, regexp2.ECMAScript)
	if err != nil {
		return nil
	}
	backtracking.MatchTimeout = matchTimeout
	return func(text string) bool {
		matched, _ := backtracking.MatchString(text) // a time-out is no match
		return matched
	}
}
