package redact

import (
	"regexp"
	"slices"
	"strings"
)

// nameBeforeValue matches a name and what follows it up to its value. The groups are the name and, of the
// rest, the sign that tells the syntax.
var nameBeforeValue = regexp.MustCompile(`([\w.\[\]-]+)(?:` +
	`["']\s*(:)\s*|` + // JSON
	`"(\r\n)(?:Content-.*\n)?\r\n|` + // multipart
	`(>)|` + // XML
	` ?(=) ?|` + // a form, a cookie, a variable
	`(:) *(?:(?i:bearer|basic) +)?|` + // a header in a text, YAML
	`( ) *)`) // an option of a command

// How far a value reaches. None of these can fail after reading far, which keeps the search linear.
var (
	quotedValue = regexp.MustCompile(`^(?:"((?:[^"\\]|\\.)*)|'([^']*))`)
	listValue   = regexp.MustCompile(`^\[([^\[\]{}]*)`)
	bareValue   = regexp.MustCompile(`^([^\s,;&"'<>{}()\\]*)`)
	formValue   = regexp.MustCompile(`^([^\s&"'<>#\\]*)`)
	elementText = regexp.MustCompile(`^([^<]*)`)
	lineValue   = regexp.MustCompile(`^([^\r\n]*)`)
)

// notAValue matches what holds no secret under any name: a switch, a placeholder, or a shell's variable.
var notAValue = regexp.MustCompile(`^(\s*|true|false|null|\[redacted\].*|.*\{\{\w.*|\$[{(A-Z_].*)$`)

// findNamed finds the values that their names or places mark as secrets, in any common syntax.
func (r *Redactor) findNamed(text string) []Span {
	spans := slices.Concat(r.findInQueries(text), findLogins(text))
	done, secretUntil := 0, 0
	for _, at := range nameBeforeValue.FindAllStringSubmatchIndex(text, -1) {
		start := at[1]
		at = slices.DeleteFunc(at, func(offset int) bool { return offset < 0 })
		name, sign, isQuoted := text[at[2]:at[3]], text[at[4]:at[5]], at[4] > at[3]
		if start <= done || !namesSecret(name, sign) && (start >= secretUntil || !isQuoted) {
			continue
		}
		if strings.HasPrefix(text[start:], "{") && start >= secretUntil && secretAnywhere.MatchString(lastName(name)) {
			object, _, _ := strings.Cut(text[start:], "}")
			secretUntil = start + len(object)
		}
		span := valueAt(text, start, sign)
		span.Name, done = name, span.End
		value := text[span.Start:span.End]
		// "invalid token: expired" is a sentence, and "no credentials: 401" too.
		isSentence := sign == ":" && !isQuoted && span.Start == start && isSimple(value) &&
			(!isDigits(value) || len(value) == len("401"))
		if !isSentence && !notAValue.MatchString(value) && !r.ids[value] {
			spans = append(spans, span)
		}
	}
	return spans
}

func namesSecret(name, sign string) bool {
	if sign == " " {
		return name == "-u" || name == "--user" || strings.HasPrefix(name, "--") && SecretField(name)
	}
	return SecretField(name)
}

func valueAt(text string, start int, sign string) Span {
	rest, pattern := text[start:], bareValue
	switch {
	case sign == ">":
		pattern = elementText
	case sign == "\r\n":
		pattern = lineValue
	case strings.HasPrefix(rest, `"`) || strings.HasPrefix(rest, "'"):
		pattern = quotedValue
	case strings.HasPrefix(rest, "[") && !strings.HasPrefix(rest, Mask):
		pattern = listValue
	case sign != ":":
		pattern = formValue
	}
	at := slices.DeleteFunc(pattern.FindStringSubmatchIndex(rest), func(offset int) bool { return offset < 0 })
	return Span{Start: start + at[2], End: start + at[3]}
}

var (
	query     = regexp.MustCompile(`\?[^\s"'<>#\\]+`)
	parameter = regexp.MustCompile(`([^?&=;]+)=([^&]+)`)
	login     = regexp.MustCompile(`://([^/?#\s"']+)@`)
)

// findInQueries finds each parameter that is more than words, numbers and known ids. Credentials and signatures
// travel there under any name.
func (r *Redactor) findInQueries(text string) []Span {
	var spans []Span
	for _, q := range query.FindAllStringIndex(text, -1) {
		for _, at := range parameter.FindAllStringSubmatchIndex(text[q[0]:q[1]], -1) {
			span := Span{q[0] + at[4], q[0] + at[5], text[q[0]+at[2] : q[0]+at[3]]}
			value := unescaped(text[span.Start:span.End])
			isUnknown := slices.ContainsFunc(partsOf(value), func(p part) bool { return !p.isPlain() && !r.ids[p.text] })
			// Only here is a "code" a credential, and not the name of an error.
			isNamed := (SecretName(span.Name) && !isSimple(value) || span.Name == "key" || span.Name == "code") && !r.ids[value]
			if (isUnknown || isNamed) && !notAValue.MatchString(value) {
				spans = append(spans, span)
			}
		}
	}
	return spans
}

// findLogins finds the secrets in the user:password of URLs.
func findLogins(text string) []Span {
	var spans []Span
	for _, at := range login.FindAllStringSubmatchIndex(text, -1) {
		user, password, _ := strings.Cut(text[at[2]:at[3]], ":")
		if isKey(user, password) && !notAValue.MatchString(user) {
			spans = append(spans, Span{at[2], at[2] + len(user), "api_key"})
		}
		if !notAValue.MatchString(password) {
			spans = append(spans, Span{at[3] - len(password), at[3], "password"})
		}
	}
	return spans
}

// isKey reports whether the user name of a login is itself a secret, as in "sk_live_4eC39:" and "k3y:X".
func isKey(user, password string) bool { return len(password) < 2 || !IsPlain(user) }
