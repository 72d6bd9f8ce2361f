package redact

import (
	"regexp"
	"slices"
	"strings"
)

var (
	credentialName = regexp.MustCompile(`(?i)secret|password|passwd|api[_-]?key|private[_-]?key|token|cookie|` +
		`credential|session|signature|jwt|authorization|(^|[_-])(auth|key|sig|pass)($|[_-])|[a-z]key$`)
	notCredential = regexp.MustCompile(`(?i)idempot|^access-control-`)
)

// SecretName reports whether the name of a header or a query parameter says that it holds a credential.
// The suite also asks it which ones sign a request in, and state files hold digests that depend on the answer.
func SecretName(name string) bool {
	return credentialName.MatchString(name) && !notCredential.MatchString(name)
}

// These are for the secrets that no shape gives away: a password may be a word, and a PIN is a number.
var (
	// secretAnywhere holds for all that lies beneath the name too.
	secretAnywhere = regexp.MustCompile(`secret|passw(or)?d|pass_?(phrase|code)|credential|` +
		`(^|_)(pw|pwd|pin|pan|cv[cv]2?|otp|totp|ssn)(_|$)|(card|cc)_?(number|no)$|` +
		`(security|verification|access|recovery|auth|authorization)_?code$`)
	// secretAtEnd counts only as the last word: max_tokens and token_type are no secrets.
	secretAtEnd = regexp.MustCompile(`(token|jwt|cookies?|session|signature|authorization|[a-z]_?key|` +
		`(^|_)(auth|sig|pass))(_?(id|value))?$`)

	wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])`)
)

// SecretField reports whether the name of a field says that its value is not to be shown. Of a path such as
// "user.password" or "card[cvc]", the last name counts.
func SecretField(name string) bool {
	words := lastName(name)
	return (secretAnywhere.MatchString(words) || secretAtEnd.MatchString(words)) && !notCredential.MatchString(name)
}

// lastName returns the last name of a path that is no index, in snake case.
func lastName(path string) string {
	names := strings.FieldsFunc(path, func(r rune) bool { return strings.ContainsRune(".[]/?:", r) })
	for _, name := range slices.Backward(names) {
		if !isDigits(name) {
			return strings.ToLower(strings.ReplaceAll(wordStart.ReplaceAllString(name, "${1}_${2}"), "-", "_"))
		}
	}
	return ""
}

// standardHeader matches the headers that are known to carry no credential. Any other may.
var standardHeader = regexp.MustCompile(`(?i)^(accept(-.*)?|content-.*|user-agent|host|origin|referer|prefer|` +
	`cache-control|pragma|priority|connection|te|dnt|if-.*|sec-(ch|fetch)-.*|x-requested-with|` +
	`idemspec-(scenario|namespace)|.*idempoten.*|.*-version)$`)
