// Package redact makes text from users and targets safe to show: without secrets, and without
// characters that a terminal would obey. It holds the project's one rule for what is a secret.
//
// A value is hidden for any of three reasons:
//
//   - Its origin. The user gave it as a credential (declare.go). It is then hidden wherever it appears,
//     whole or in part, escaped or encoded (index.go).
//   - Its shape. Only words, numbers and ids may be shown (shape.go).
//   - Its name, such as "password" (names.go). A name can hide a value, but never lets one be shown.
//
// A caller first declares what the user gave, with the Add methods, and then asks for safe text.
// All of it takes time in proportion to the text.
package redact

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// Mask stands where a secret was.
const Mask = "[redacted]"

// A Redactor knows what one user gave. It is safe for concurrent use.
type Redactor struct {
	mu      sync.RWMutex
	secrets index
	// given holds every declared value that could have been a secret, also those that are not.
	given set
	// ids may be shown though they look random.
	ids set
	// addressParts holds the parts of the hosts and paths that were declared.
	addressParts set
}

type set map[string]bool

// New returns a Redactor that knows these secrets.
func New(secrets ...string) *Redactor {
	r := &Redactor{secrets: newIndex(), given: set{}, ids: set{}, addressParts: set{}}
	r.Add(secrets...)
	return r
}

// A Span is where a secret stands in a text.
type Span struct {
	Start, End int
	// Name is that of the header, field or variable that held the secret. It may be empty.
	Name string
}

// Find returns where the declared secrets stand in a text, in order.
func (r *Redactor) Find(text string) []Span {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.findDeclared(viewsOf(text))
}

// Own makes safe a text that the user wrote, such as a name, a path or an error in the settings. It hides
// only the declared secrets.
func (r *Redactor) Own(text string) string { return masked(text, r.Find(text)) }

// Text makes safe any text, also one that quotes a target.
func (r *Redactor) Text(text string) string { return masked(text, r.findAll(text)) }

// Excerpt is like Text, but keeps only the start. It cuts after hiding, so that half a secret never shows.
func (r *Redactor) Excerpt(text string, length int) string {
	read := text[:min(len(text), length+readAhead)]
	spans, isCut := r.findAll(read), len(read) < len(text)
	if isCut {
		read = read[:len(read)-cutMargin]
	}
	shown := masked(read, spans)
	if len(shown) <= length && !isCut {
		return shown
	}
	return strings.ToValidUTF8(shown[:min(len(shown), length)], "") + "…"
}

const (
	// readAhead is how much is read beyond the length of an excerpt, since hiding shortens a text.
	readAhead = 4 << 10
	// cutMargin is the end of what was read. It is never shown: a secret that is cut there cannot be recognised.
	cutMargin = 512
)

// Line is like Excerpt, on one line.
func (r *Redactor) Line(text string, length int) string {
	return strings.Join(strings.Fields(r.Excerpt(text, length)), " ")
}

// Body returns the start of a body, or its whole size if it is not text.
func (r *Redactor) Body(body []byte, size int64, length int) string {
	head := string(body[:min(len(body), length)])
	if len(head)-len(strings.ToValidUTF8(head, "")) >= utf8.UTFMax || strings.Contains(head, "\x00") {
		return fmt.Sprintf("(%d bytes that are not text)", size)
	}
	return r.Excerpt(string(body[:min(len(body), length+readAhead+1)]), length)
}

// Header returns a copy of a header that is safe to show.
func (r *Redactor) Header(header http.Header) http.Header {
	const longestValue = 300
	safe := make(http.Header, len(header))
	for name, values := range header {
		for _, value := range values {
			if SecretName(name) || SecretField(name) {
				value = Mask
			}
			safe[name] = append(safe[name], r.Excerpt(value, longestValue))
		}
	}
	return safe
}

// Without takes one credential out of a text, unless it is so short that it could be there by chance.
// It is for a server's hot path, where a Redactor for each request would cost too much.
func Without(text, credential string) string {
	const distinctive = 8
	if len(credential) < distinctive {
		return text
	}
	return strings.ReplaceAll(text, credential, Mask)
}

func (r *Redactor) findAll(text string) []Span {
	r.mu.RLock()
	defer r.mu.RUnlock()
	views := viewsOf(text)
	return joined(slices.Concat(r.findDeclared(views), r.findEvident(views, targetLimit)))
}

// findDeclared leaves out a part of a secret that is also a part of an address, as in a cookie that holds one.
func (r *Redactor) findDeclared(views []view) []Span {
	var spans []Span
	for _, v := range views {
		spans = append(spans, v.inOriginal(r.secrets.find(v.text))...)
	}
	return slices.DeleteFunc(joined(spans), func(s Span) bool {
		found := views[0].text[s.Start:s.End]
		return !r.secrets.values[found] && r.inAddress(found) && IsPlain(found)
	})
}

// findEvident finds the secrets that a text gives away by their names and shapes.
func (r *Redactor) findEvident(views []view, limit int) []Span {
	var spans []Span
	for _, v := range views {
		spans = append(spans, v.inOriginal(r.findNamed(v.text))...)
	}
	decoded := views[len(views)-1]
	return joined(append(spans, decoded.inOriginal(r.findRandom(decoded.text, limit))...))
}

// joined sorts spans, and makes one of those that touch. That has the first name among them.
func joined(spans []Span) []Span {
	slices.SortStableFunc(spans, func(a, b Span) int { return a.Start - b.Start })
	var all []Span
	for _, s := range spans {
		switch last := len(all) - 1; {
		case s.Start >= s.End:
		case last >= 0 && s.Start <= all[last].End:
			all[last].End, all[last].Name = max(all[last].End, s.End), cmp.Or(all[last].Name, s.Name)
		default:
			all = append(all, s)
		}
	}
	return all
}

// masked replaces sorted spans, which may reach past the text's end, and control characters.
func masked(text string, spans []Span) string {
	var safe strings.Builder
	done := 0
	for _, s := range spans {
		if s.Start < len(text) {
			safe.WriteString(text[done:s.Start] + Mask)
			done = min(s.End, len(text))
		}
	}
	safe.WriteString(text[done:])
	return strings.Map(printable, safe.String())
}

func printable(r rune) rune {
	switch {
	case r == '\n' || r == '\t':
		return r
	case r == '\r':
		return -1
	case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
		return unicode.ReplacementChar
	}
	return r
}
