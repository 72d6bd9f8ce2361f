package payload

import (
	"cmp"
	"errors"
	"fmt"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// A Reference names a value in the answer of an earlier step. A user writes it {{setup/data/id}}.
type Reference struct{ Step, Pointer string }

func (r Reference) String() string { return "{{" + r.Step + r.Pointer + "}}" }

// A Value is what a reference stands for.
type Value struct {
	Text string
	// IsLiteral is set for a number or a switch.
	IsLiteral bool
}

// A Lookup finds the value of a reference.
type Lookup func(Reference) (Value, error)

// A sample holds a stand-in for each reference. It is a number, which is valid wherever a value is, and it spells
// the reference in three digits for each byte.
const standInStart, standInEnd = "73918460", "999"

var (
	writtenReference = regexp.MustCompile(`\{\{([A-Za-z][\w-]*)((/|%2F)[^{}\s]*)\}\}`)
	referenceStandIn = regexp.MustCompile(standInStart + `([012]\d\d)+` + standInEnd)
)

// StandInFor replaces the references to the steps with these names. Any other text in braces stays.
func StandInFor(steps []string, text string) string {
	return writtenReference.ReplaceAllStringFunc(text, func(written string) string {
		parts := writtenReference.FindStringSubmatch(written)
		if !slices.Contains(steps, parts[1]) {
			return written
		}
		digits := []byte(standInStart)
		for _, b := range []byte(parts[1] + strings.ReplaceAll(parts[2], "%2F", "/")) {
			digits = fmt.Appendf(digits, "%03d", b)
		}
		return string(digits) + standInEnd
	})
}

func referenceOf(standIn string) Reference {
	var text []byte
	for digits := range slices.Chunk([]byte(standIn[len(standInStart):len(standIn)-len(standInEnd)]), 3) {
		b, _ := strconv.Atoi(string(digits)) // the pattern matched
		text = append(text, byte(b))
	}
	step, pointer, _ := strings.Cut(string(text), "/")
	return Reference{step, "/" + pointer}
}

// References lists those in a text.
func References(text string) (references []Reference) {
	for _, standIn := range referenceStandIn.FindAllString(text, -1) {
		references = append(references, referenceOf(standIn))
	}
	return references
}

func hasReference(text string) bool {
	return strings.Contains(text, standInStart) && References(text) != nil
}

// References lists those in the request.
func (r *Request) References() []Reference {
	return References(fmt.Sprint(r.URL(), r.Header, string(r.Body())))
}

// FieldReferences lists those in its URL and its body, which a server must compare.
func (r *Request) FieldReferences() []Reference {
	return References(r.URL().String() + " " + string(r.Body()))
}

// Resolve puts the values of a text's references into it, as a function spells them.
func (lookup Lookup) Resolve(text string, spell func(string) (string, error)) (_ string, err error) {
	return referenceStandIn.ReplaceAllStringFunc(text, func(standIn string) string {
		value, lookupErr := lookup(referenceOf(standIn))
		spelt, spellErr := spell(value.Text)
		if lookupErr == nil && spellErr != nil {
			lookupErr = fmt.Errorf("the value of %s %w", referenceOf(standIn), spellErr)
		}
		err = cmp.Or(err, lookupErr)
		return spelt
	}), err
}

// InURL spells a value for a path or a query.
func InURL(value string) (string, error) {
	value, err := inPath(value)
	return strings.ReplaceAll(url.QueryEscape(value), "+", "%20"), err
}

// inPath refuses a value with which a path would lead to something else.
func inPath(value string) (string, error) {
	if strings.Trim(value, "./") == "" {
		return "", errors.New("is empty, and cannot stand in a path")
	}
	return value, nil
}

// InHeader spells a value for a header.
func InHeader(value string) (string, error) {
	if !httpguts.ValidHeaderFieldValue(value) {
		return "", errors.New("has a line break, and cannot stand in a header")
	}
	return value, nil
}

func asItIs(value string) (string, error) { return value, nil }

// Resolve returns the request with the values of its references. Each is encoded as its place demands.
func (r *Request) Resolve(lookup Lookup) (_ *Request, err error) {
	resolved := *r
	resolved.Header = r.Header.Clone()
	for _, values := range resolved.Header {
		for i := 0; i < len(values) && err == nil; i++ {
			values[i], err = lookup.Resolve(values[i], InHeader)
		}
	}
	for part, text := range []string{Path: r.URL().Path, Query: r.URL().RawQuery, Body: string(r.Body())} {
		if err == nil && hasReference(text) {
			resolved.parts[part], resolved.edited[part] = r.parts[part].clone(), true
			err = resolved.parts[part].resolve(lookup, Part(part))
		}
	}
	return &resolved, err
}

func (n *node) resolve(lookup Lookup, part Part) (err error) {
	spell := asItIs
	switch {
	case part == Path:
		spell = inPath
	case n.kind == Null: // the markup of XML, with its attributes
		spell = func(value string) (string, error) { return html.EscapeString(value), nil }
	case n.kind == Number && hasReference(n.text): // without quotes, a value keeps its own type
		if value, _ := lookup(References(n.text)[0]); !value.IsLiteral {
			n.kind = Text
		}
	}
	if part != Path && hasReference(n.name) {
		n.name, err = lookup.Resolve(n.name, asItIs)
	}
	if err == nil {
		n.text, err = lookup.Resolve(n.text, spell)
	}
	for i := 0; i < len(n.children) && err == nil; i++ {
		err = n.children[i].resolve(lookup, part)
	}
	return err
}
