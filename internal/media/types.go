// Package media reads and writes the encodings of HTTP bodies: JSON, forms and multipart. It knows no schemas.
package media

import (
	"net/url"
	"strings"
)

// The media types that have a meaning of their own.
const (
	JSON      = "application/json"
	Form      = "application/x-www-form-urlencoded"
	Multipart = "multipart/form-data"
	Bytes     = "application/octet-stream"
)

// Bare returns the media type of a Content-Type, in lower case and without its parameters.
func Bare(contentType string) string {
	bare, _, _ := strings.Cut(contentType, ";")
	return strings.ToLower(strings.TrimSpace(bare))
}

// IsJSON reports whether a body of this bare media type is one JSON value.
func IsJSON(mediaType string) bool {
	return strings.HasSuffix(mediaType, "/json") || strings.HasSuffix(mediaType, "+json") ||
		strings.HasSuffix(mediaType, "-json") || strings.HasPrefix(mediaType, "application/x-amz-json-")
}

// ParseForm reads a form or a query. A semicolon is text, as it is for browsers; package url alone refuses it.
func ParseForm(encoded string) (url.Values, error) {
	return url.ParseQuery(strings.ReplaceAll(encoded, ";", "%3B"))
}

// EncodeQuery is [url.Values.Encode] with commas left as they are: some servers split a list before they unescape it.
func EncodeQuery(query url.Values) string { return strings.ReplaceAll(query.Encode(), "%2C", ",") }
