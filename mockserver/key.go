package mockserver

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/problem"
	"github.com/idemspec/idemspec/spec"
)

func (s *Server) readKey(r *seam.Request) *seam.Response {
	if r.Contract == nil {
		return nil
	}
	c, rules := callOf(r), &r.Contract.Key
	key, sent, err := c.route.sentKey(r)
	if err == nil && sent {
		err = c.route.grammar.Check(key)
	}
	switch {
	case err != nil:
		return s.refuseProblem(r, rules.Invalid, problem.InField(problem.InvalidKey, rules.Name, "the key is invalid: "+err.Error()))
	case sent:
		r.Key, c.event.Key = key, key
	case rules.Missing == spec.MissingGenerated:
		r.Key = uuid.NewString()
	case rules.Missing == spec.MissingRejected:
		place := map[spec.Place]string{spec.InHeader: "header", spec.InQuery: "query parameter", spec.InBody: "body member"}[rules.In]
		message := fmt.Sprintf("This operation needs an idempotency key. Send a new UUID in the %s %s.", place, rules.Name)
		return s.refuseProblem(r, rules.Rejection, &problem.Problem{Field: rules.Name, Message: message})
	}
	return nil
}

// sentKey returns the key in its place, unquoted.
func (rt *route) sentKey(r *seam.Request) (key string, sent bool, err error) {
	var values []string
	switch rt.contract.Key.In {
	case spec.InHeader:
		values = r.HTTP.Header[rt.keyHeader]
	case spec.InQuery:
		values = r.Query[rt.contract.Key.Name]
	case spec.InBody:
		if member := memberOf(r.Body, rt.contract.Key.Name); member != nil {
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
	if rt.contract.Key.Quoted && strings.HasPrefix(key, `"`) {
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

// spell writes a key as it travels.
func spell(rules *spec.Key, key string) string {
	if rules.Quoted {
		return `"` + escaper.Replace(key) + `"`
	}
	return key
}
