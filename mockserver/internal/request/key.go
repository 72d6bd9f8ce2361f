package request

import (
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/idemspec/idemspec/internal/media"
	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/spec"
)

// Key returns the key that a validated request has in the contract's place, unquoted.
func Key(r *seam.Request) (key string, sent bool, err error) {
	rules := &r.Contract.Key
	var values []string
	switch rules.In {
	case spec.InHeader:
		values = r.HTTP.Header.Values(rules.Name)
	case spec.InQuery:
		values = r.Query[rules.Name]
	case spec.InBody:
		if member := memberOf(r.Body, rules.Name); member != nil {
			text, isText := member.(string)
			if !isText {
				return "", true, errors.New("it must be a string")
			}
			values = []string{strings.Clone(text)} // or the journal would keep the whole body alive
		}
	}
	if len(values) == 0 {
		return "", false, nil
	}
	key = values[0]
	if slices.ContainsFunc(values, func(other string) bool { return other != key }) {
		return "", true, errors.New("the request has several; send one")
	}
	if rules.Quoted && strings.HasPrefix(key, `"`) {
		key, err = unquote(key)
	}
	return key, true, err
}

// memberOf returns the value at a dotted name, or nil.
func memberOf(value any, name string) any {
	for part := range strings.SplitSeq(name, ".") {
		object, _ := value.(map[string]any)
		value = object[part]
	}
	return value
}

// unquote reads a structured-field String: RFC 8941, section 4.2.5.
func unquote(quoted string) (string, error) {
	var text strings.Builder
	text.Grow(len(quoted))
	for i := 1; i < len(quoted); i++ {
		switch char := quoted[i]; {
		case char == '"' && i == len(quoted)-1:
			return text.String(), nil
		case char == '"':
			return "", errors.New("text follows its closing quote")
		case char < ' ' || char > '~':
			return "", errors.New("a quoted key may hold only printable ASCII")
		case char == '\\':
			if i++; i == len(quoted) || quoted[i] != '"' && quoted[i] != '\\' {
				return "", errors.New("a backslash may stand only before a quote or a backslash")
			}
		}
		text.WriteByte(quoted[i])
	}
	return "", errors.New("its closing quote is missing")
}

var escaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// SpellKey writes a key as it travels.
func SpellKey(rules *spec.Key, key string) string {
	if rules.Quoted {
		return `"` + escaper.Replace(key) + `"`
	}
	return key
}

// RefusedKey returns what stands in the key's place, however little of a request is valid. Unread says that this
// cannot be told, because the place is in a body that was not understood.
func RefusedKey(r *seam.Request) (key string, unread bool) {
	if r.Contract == nil {
		return "", false
	}
	if key, _, _ = Key(r); key != "" {
		return key, false
	}
	switch rules := &r.Contract.Key; rules.In {
	case spec.InHeader:
		return strings.Join(r.HTTP.Header.Values(rules.Name), ", "), false
	case spec.InQuery:
		query, _ := media.ParseForm(r.HTTP.URL.RawQuery) // what it could read is enough
		return strings.Join(query[rules.Name], ", "), false
	default:
		key = strings.Clone(gjson.GetBytes(r.Raw, rules.Name).String())
		return key, key == "" && r.Body == nil && r.HTTP.ContentLength != 0
	}
}
