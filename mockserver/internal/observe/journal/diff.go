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
	// Field is a dotted name in the body, "?name" for a query parameter, "(path)", "(media type)" or "(body)".
	Field  string `json:"field"`
	First  string `json:"first"`
	Second string `json:"second"`
}

// A Comparer knows which differences between two requests count.
type Comparer interface {
	Differences(first, second *Entry) []Difference
}

func differences(first, second *Entry) []Difference {
	if !first.hasBody() || !second.hasBody() {
		a, b := *first, *second
		a.Body, a.BodySize, b.Body, b.BodySize = nil, 0, nil, 0
		found := differences(&a, &b)
		if first.Digest != second.Digest {
			found = append(found, Difference{wholeBody, first.sizeOnly(), second.sizeOnly()})
		}
		return found
	}
	if second.Contract != nil {
		return second.Contract.Differences(first, second)
	}
	before, after := first.fields(), second.fields()
	all := maps.Clone(before)
	maps.Copy(all, after)
	var found []Difference
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if before[name] != after[name] {
			found = append(found, Difference{name, before[name], after[name]})
		}
	}
	return found
}

// shown returns a difference that is short, and has no secret.
func (d Difference) shown(secrets *redact.Redactor) Difference {
	hide := func(value string) string {
		if value != "" && redact.SecretField(d.Field) {
			return redact.Mask
		}
		return secrets.Text(value)
	}
	a, b := fromFirstDifference(hide(d.First), hide(d.Second))
	return Difference{
		secrets.Excerpt(d.Field, deepestField), secrets.Excerpt(a, shownValue), secrets.Excerpt(b, shownValue),
	}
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
	return fmt.Sprintf("%d bytes, checksum %08x", e.BodySize, uint32(e.Digest))
}

func (e *Entry) fields() fields {
	path, query, _ := strings.Cut(e.Target, "?")
	all := fields{"(path)": path}
	all.addForm("?", query)
	mediaType, parameters, _ := mime.ParseMediaType(e.MediaType) // without one, only JSON is recognized
	all["(media type)"] = mediaType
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
