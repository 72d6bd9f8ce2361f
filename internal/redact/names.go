package redact

import "regexp"

const secretWords = `secret|password|passwd|api[_-]?key|private[_-]?key`

var (
	harmlessHeader = regexp.MustCompile(`(?i)^(accept(-.*)?|content-.*|user-agent|host|origin|prefer|cache-control|idemspec-scenario|.*-version)$`)
	secretName     = regexp.MustCompile(`(?i)` + secretWords + `|token|cookie|credential|session|signature|jwt|authorization|(^|[_-])(auth|key|sig|pass)($|[_-])|[a-z]key$`)
	notSecret      = regexp.MustCompile(`(?i)idempot|^access-control-`)
)

// SecretHeader reports whether the value of a header that a user gave must be hidden. Since a
// credential can have any name, all are but a few well-known ones.
func SecretHeader(name string) bool { return !harmlessHeader.MatchString(name) }

// SecretName reports whether the name of a header or a parameter says that it holds a secret.
func SecretName(name string) bool {
	return secretName.MatchString(name) && !notSecret.MatchString(name)
}
