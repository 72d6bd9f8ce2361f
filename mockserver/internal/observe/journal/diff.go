package journal

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"mime"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/idemspec/idemspec/internal/media"
	"github.com/idemspec/idemspec/internal/redact"
	"github.com/idemspec/idemspec/internal/schemas"
)

const (
	maxDifferences = 50
	// deepestField is the length of name beyond which a value is compared as a whole.
	deepestField = 200
)

// A Difference is one field in which two requests differ. An empty side lacks the field.
type Difference struct {
	// Field is "(path)", "?name" for a query parameter, a dotted name in the body, or "(body)".
	Field  string `json:"field"`
	First  string `json:"first"`
	Second string `json:"second"`
}

func differences(first, second *Entry, secrets *redact.Redactor) []Difference {
	before, after := first.fields(), second.fields()
	if !first.hasBody() || !second.hasBody() {
		before, after = first.targetFields(), second.targetFields()
		before[wholeBody], after[wholeBody] = first.sizeOnly(), second.sizeOnly()
	}
	all := maps.Clone(before)
	maps.Copy(all, after)
	var found []Difference
	for _, name := range slices.Sorted(maps.Keys(all)) {
		a, b := before[name], after[name]
		if a == b || len(found) == maxDifferences {
			continue
		}
		if redact.SecretField(name) {
			a, b = redact.Mask, redact.Mask
		}
		a, b = fromFirstDifference(secrets.Text(a), secrets.Text(b))
		a, b = secrets.Excerpt(a, shownValue), secrets.Excerpt(b, shownValue)
		found = append(found, Difference{secrets.Excerpt(name, deepestField), a, b})
	}
	return found
}

// fromFirstDifference drops a common start that would push the difference out of sight.
func fromFirstDifference(a, b string) (string, string) {
	common := 0
	for common < min(len(a), len(b)) && a[common] == b[common] {
		common++
	}
	if common < shownValue/2 {
		return a, b
	}
	from := common - shownValue/8
	return "…" + strings.ToValidUTF8(a[from:], ""), "…" + strings.ToValidUTF8(b[from:], "")
}

const wholeBody = "(body)"

// fields are the values of a request by name, written as in JSON.
type fields map[string]string

func (e *Entry) hasBody() bool { return len(e.Body) == e.BodySize }

func (e *Entry) sizeOnly() string {
	return fmt.Sprintf("%d bytes, checksum %08x", e.BodySize, uint32(e.Bytes))
}

func (e *Entry) targetFields() fields {
	path, query, _ := strings.Cut(e.Target, "?")
	all := fields{"(path)": path}
	all.addForm("?", query)
	return all
}

func (e *Entry) fields() fields {
	all := e.targetFields()
	mediaType, parameters, _ := mime.ParseMediaType(e.MediaType) // without one, only JSON is recognized
	switch value, err := media.DecodeJSON(e.Body); {
	case len(e.Body) == 0:
	case err == nil:
		all.addJSON("", value)
	case mediaType == media.Form:
		all.addForm("", string(e.Body))
	case mediaType == media.Multipart:
		all.addParts(e.Body, parameters["boundary"])
	default:
		all[wholeBody] = textOrDigest(e.Body)
	}
	return all
}

// add gives a repeated name a number.
func (f fields) add(name string, times int, value string) {
	if times > 0 {
		name += "." + strconv.Itoa(times)
	}
	f[name] = value
}

func (f fields) addForm(prefix, form string) {
	values, _ := media.ParseForm(form) // what it could read is enough
	for name, all := range values {
		for i, value := range all {
			f.add(prefix+name, i, textOrDigest([]byte(value)))
		}
	}
}

func (f fields) addParts(body []byte, boundary string) {
	parts, _ := media.ReadParts(body, boundary) // what it could read is enough
	seen := map[string]int{}
	for _, part := range parts {
		value := textOrDigest(part.Content)
		if part.IsFile {
			value = fmt.Sprintf("file %q, %s", part.FileName, digest(part.Content))
		}
		f.add(part.Name, seen[part.Name], value)
		seen[part.Name]++
	}
}

func (f fields) addJSON(name string, value any) {
	child := func(part string) string { return strings.TrimPrefix(name+"."+part, ".") }
	object, _ := value.(map[string]any)
	array, _ := value.([]any)
	if len(object)+len(array) == 0 || len(name) > deepestField {
		if name == "" {
			name = wholeBody
		}
		f[name] = asJSON(value)
		return
	}
	for member, inner := range object {
		f.addJSON(child(member), inner)
	}
	for i, inner := range array {
		f.addJSON(child(strconv.Itoa(i)), inner)
	}
}

func asJSON(value any) string { return string(schemas.AppendJSON(nil, value, nil, nil)) }

func textOrDigest(content []byte) string {
	if utf8.Valid(content) {
		return asJSON(string(content))
	}
	return digest(content)
}

func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return fmt.Sprintf("%d bytes, checksum %x", len(content), sum[:4])
}
