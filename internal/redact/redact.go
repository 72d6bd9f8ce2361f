// Package redact makes text from users and targets safe to show: without secrets, and without
// characters that a terminal would obey.
package redact

import (
	"encoding/base64"
	"encoding/json"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// Mask stands where a secret was.
const Mask = "[redacted]"

// A secret shorter than this could be part of any word, so it is hidden only where it stands alone.
const distinctive = 8

// A Redactor hides the secrets that it was told of, in the encodings in which targets echo them.
// It is safe for concurrent use.
type Redactor struct {
	mu        sync.Mutex
	spellings []string
	pattern   *regexp.Regexp
}

// New returns a Redactor that knows these secrets.
func New(secrets ...string) *Redactor {
	r := &Redactor{}
	r.Add(secrets...)
	return r
}

// Add makes secrets known.
func (r *Redactor) Add(secrets ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, secret := range secrets {
		for _, spelling := range spellings(strings.ToValidUTF8(strings.TrimSpace(secret), "\uFFFD")) {
			if len(spelling) > 1 && !slices.Contains(r.spellings, spelling) {
				r.spellings, r.pattern = append(r.spellings, spelling), nil
			}
		}
	}
}

func spellings(secret string) []string {
	inJSON, _ := json.Marshal(secret) // a string always marshals
	all := []string{
		secret, url.QueryEscape(secret), url.PathEscape(secret), html.EscapeString(secret),
		unquoted(string(inJSON)), unquoted(strconv.Quote(secret)), strings.ReplaceAll(secret, "/", `\/`),
	}
	if len(secret) >= distinctive {
		all = append(all, base64.RawStdEncoding.EncodeToString([]byte(secret)), base64.RawURLEncoding.EncodeToString([]byte(secret)))
	}
	return all
}

func unquoted(quoted string) string { return quoted[1 : len(quoted)-1] }

// AddHeader makes known the secrets in headers that a user gave.
func (r *Redactor) AddHeader(header http.Header) {
	for name, values := range header {
		if !SecretHeader(name) {
			continue
		}
		for _, value := range values {
			r.Add(value)
			r.Add(partsOf(name, value)...)
		}
	}
}

// partsOf returns what a target might echo of a header: its token, its password, each cookie.
func partsOf(name, value string) []string {
	var parts []string
	if strings.EqualFold(name, "Cookie") {
		for cookie := range strings.SplitSeq(value, ";") {
			_, content, _ := strings.Cut(cookie, "=")
			parts = append(parts, strings.Trim(content, `" `))
		}
		return parts
	}
	_, token, _ := strings.Cut(value, " ")
	if user, password, ok := (&http.Request{Header: http.Header{"Authorization": {value}}}).BasicAuth(); ok {
		parts = append(parts, user, password)
	}
	return append(parts, token)
}

// AddURL makes known the user, the password and the secret parameters of a URL.
func (r *Redactor) AddURL(u *url.URL) {
	password, _ := u.User.Password()
	r.Add(u.User.Username(), password)
	for name, values := range u.Query() {
		if SecretName(name) {
			r.Add(values...)
		}
	}
}

var (
	secretMember = regexp.MustCompile(`(?i)("[\w-]*(?:` + secretWords + `|_token)"\s*:\s*")(?:[^"\\]|\\.)+`)
	secretPair   = regexp.MustCompile(`(?i)((?:^|[?&])[\w-]*(?:` + secretWords + `|token|signature)=)[^&\s"']+`)
)

// Text hides known secrets and members with names such as "password", and replaces control characters.
func (r *Redactor) Text(text string) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	if pattern := r.compiled(); pattern != nil {
		text = pattern.ReplaceAllLiteralString(text, Mask)
	}
	text = secretMember.ReplaceAllString(text, "${1}"+Mask)
	text = secretPair.ReplaceAllString(text, "${1}"+Mask)
	return strings.Map(printable, text)
}

// Excerpt is like Text, but keeps only the start. It cuts after hiding, so that half a secret never shows.
func (r *Redactor) Excerpt(text string, length int) string {
	const longestSecret = 16 << 10
	shown := r.Text(text[:min(len(text), length+longestSecret)])
	if len(shown) <= length {
		return shown
	}
	return strings.ToValidUTF8(shown[:length], "") + "…"
}

// Header returns a copy of a header that is safe to show.
func (r *Redactor) Header(header http.Header) http.Header {
	const longestValue = 300
	safe := make(http.Header, len(header))
	for name, values := range header {
		for _, value := range values {
			if SecretName(name) {
				value = Mask
			}
			safe[name] = append(safe[name], r.Excerpt(value, longestValue))
		}
	}
	return safe
}

func (r *Redactor) compiled() *regexp.Regexp {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.pattern != nil || len(r.spellings) == 0 {
		return r.pattern
	}
	choices := make([]string, len(r.spellings))
	for i, spelling := range r.spellings {
		choices[i] = regexp.QuoteMeta(spelling)
		if len(spelling) < distinctive {
			choices[i] = boundary(spelling[0]) + choices[i] + boundary(spelling[len(spelling)-1])
		} else {
			choices[i] = "(?i:" + choices[i] + ")"
		}
	}
	r.pattern = regexp.MustCompile(strings.Join(choices, "|"))
	r.pattern.Longest()
	return r.pattern
}

func boundary(edge byte) string {
	if edge <= unicode.MaxASCII && (unicode.IsLetter(rune(edge)) || unicode.IsDigit(rune(edge))) {
		return `\b`
	}
	return ""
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
