package spec

import (
	"fmt"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// An Identity says where an answer shows which execution it came from: "header:Name",
// a JSON pointer such as "/id", or "body" for the bytes of a file.
type Identity string

// BodyIdentity tells executions apart by the whole of their answers.
const BodyIdentity Identity = "body"

// ParseIdentity reads an identity. It also takes "#/id", a dotted name such as "data.id", and "Location".
func ParseIdentity(text string) (Identity, error) {
	kind, name, hasKind := strings.Cut(text, ":")
	name = strings.TrimSpace(name)
	switch {
	case text == "" || strings.HasPrefix(text, "/"):
		return Identity(text), nil
	case strings.HasPrefix(text, "#/"):
		return Identity(text[1:]), nil
	case strings.EqualFold(text, string(BodyIdentity)):
		return BodyIdentity, nil
	case strings.EqualFold(text, "Location"):
		return "header:Location", nil
	case !hasKind:
		return Identity("/" + strings.ReplaceAll(strings.TrimPrefix(text, "$."), ".", "/")), nil
	case strings.EqualFold(kind, "header") && httpguts.ValidHeaderFieldName(name):
		return Identity("header:" + name), nil
	}
	return "", fmt.Errorf("%q is no identity: write a JSON pointer such as /id, header:Name, or body", text)
}

// UnmarshalText implements [encoding.TextUnmarshaler] with [ParseIdentity].
func (i *Identity) UnmarshalText(text []byte) (err error) {
	*i, err = ParseIdentity(string(text))
	return err
}

// Header returns the name of the header that holds the identity, if one does.
func (i Identity) Header() (string, bool) { return strings.CutPrefix(string(i), "header:") }
