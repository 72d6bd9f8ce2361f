package request

import (
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/idemspec/idemspec/internal/media"
	"github.com/idemspec/idemspec/internal/openapi"
	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/spec"
)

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

// Recorded decodes a request again from what the journal has of it. It was valid, so errors are only those of a
// target that was cut short.
func Recorded(operation *spec.Operation, target, contentType string, body []byte) *seam.Request {
	r := &seam.Request{Operation: operation, Raw: body}
	path, query, _ := strings.Cut(target, "?")
	r.Query, _ = media.ParseForm(query)
	r.Path, _ = url.PathUnescape(path)
	for _, base := range operation.BasePaths {
		rest, found := strings.CutPrefix(r.Path, base)
		if found && strings.Count(path, "/") == strings.Count(base+operation.Path, "/") {
			r.Path = rest
			break
		}
	}
	if len(body) > 0 {
		r.MediaType = media.Bare(contentType)
		if declared := Bodies(operation).Get(r.MediaType); declared != nil {
			r.Schema = openapi.SchemaOf(declared)
		}
		_ = decode(r, contentType)
	}
	return r
}
