package request

import (
	"net/url"
	"strings"

	"github.com/idemspec/idemspec/internal/media"
	"github.com/idemspec/idemspec/internal/openapi"
	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/spec"
)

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
