package generic

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/zeebo/xxh3"
	"golang.org/x/net/http/httpguts"

	"github.com/idemspec/idemspec/internal/openapi"
	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/spec"
)

// ExecutionHeader tells executions apart where the body has no fresh id to do so.
const ExecutionHeader = "Idemspec-Execution-Id"

var (
	// notOurs matches the headers that are for the connection, the middleware or the state machine to set.
	notOurs = regexp.MustCompile(`^(content-(type|length|encoding|range|md5|digest)|transfer-encoding|connection|` +
		`keep-alive|trailer|upgrade|date|vary|www-authenticate|access-control-.*|.*idempoten.*)$`)
	// isWarning holds for the headers that say something is wrong, and so are sent only if they are required.
	isWarning = among("retryafter deprecation sunset warning")
)

// headers returns those that an answer documents, each with its example or a made-up value.
func (p *Plan) headers(declared spec.Response) http.Header {
	header := http.Header{}
	for name, ref := range declared.Headers {
		if notOurs.MatchString(strings.ToLower(name)) || p.isContracts(name) || isWarning(name) && !ref.Value.Required {
			continue
		}
		value := headerValue(name, ref.Value)
		if httpguts.ValidHeaderFieldName(name) && httpguts.ValidHeaderFieldValue(value) {
			header.Set(name, value)
		}
	}
	if cookie, err := http.ParseSetCookie(header.Get("Set-Cookie")); err == nil {
		header.Set("Set-Cookie", local(cookie).String())
	}
	if declared.ContentType != "" {
		header.Set("Content-Type", declared.ContentType)
	}
	return header
}

func (p *Plan) isContracts(name string) bool {
	c := p.operation.Contract
	if c == nil {
		return false
	}
	identity, _ := c.Identity.Header()
	names := []string{identity, c.Key.Name, c.Replay.Marker.Header, c.Replay.Echo, c.Replay.ExpiresHeader,
		c.Errors.TransientHeader}
	isSame := func(other string) bool { return strings.EqualFold(name, other) }
	return !isSame("Location") && slices.ContainsFunc(append(names, c.Replay.FrozenHeaders...), isSame)
}

// usualValues are for the standard headers that have a syntax of their own.
var usualValues = map[string]string{
	"Cache-Control": "no-store", "Content-Disposition": `attachment; filename="file"`, "Content-Language": "en",
	"Last-Modified": "Mon, 06 Jan 2025 09:30:00 GMT", "Expires": "0", "Set-Cookie": "session=1; Path=/; HttpOnly",
	"Location": "https://example.com/", "Link": `<https://example.com/>; rel="help"`,
}

func headerValue(name string, declared *openapi3.Header) string {
	schema, value := declared.Schema.Value, declared.Example
	usual, flat := usualValues[http.CanonicalHeaderKey(name)], schemas.Flatten(schema, nil)
	switch {
	case value != nil:
	case usual != "" && flat.Example == nil && flat.Default == nil && schemas.Response.Accepts(schema, usual):
		value = usual
	default:
		value, _ = schemas.Response.Invent(schema, name, 0)
	}
	parameter := &openapi3.Parameter{Name: name, In: openapi3.ParameterInHeader, Schema: declared.Schema}
	return openapi.Serialize(parameter, value, nil)
}

// local returns a cookie that a client will keep for the mock, whatever host and day its example was written for.
func local(cookie *http.Cookie) *http.Cookie {
	cookie.Domain, cookie.Path = "", "/"
	cookie.Secure = cookie.SameSite == http.SameSiteNoneMode || strings.HasPrefix(cookie.Name, "__")
	if !isRemoval(cookie) {
		cookie.Expires = time.Time{}
	}
	return cookie
}

func isRemoval(cookie *http.Cookie) bool {
	return cookie.Value == "" || cookie.MaxAge < 0 || !cookie.Expires.IsZero() && cookie.Expires.Year() <= 1970
}

// varyingHeaders lists the documented headers that differ by execution.
func varyingHeaders(header http.Header) (names []string) {
	for name := range header {
		if name == "Etag" || schemas.NamesID(name) && schemas.NamesTrace(name) {
			names = append(names, name)
		}
	}
	return names
}

// setVarying tags a body, and gives a request its own id or the one that it came with.
func (r *Responder) setVarying(x *run, header http.Header, body []byte) {
	for _, name := range r.varying {
		if name == "Etag" {
			header.Set(name, fmt.Sprintf(`"%016x"`, xxh3.Hash(body)))
		} else if sent := x.HTTP.Header.Get(name); sent != "" {
			header.Set(name, sent)
		}
	}
}

// location returns the path at which a thing is read.
func (r *Responder) location(x *run, key string) string {
	path, values := strings.TrimSuffix(r.plan.operation.Path, "/"), r.parents(x)
	reader := cmp.Or(
		r.kind.find(func(p *Plan) bool { return p.readsItem() && p.collection == r.route }),
		r.kind.find(func(p *Plan) bool { return p.readsItem() && p.collection == r.kind.home }))
	switch {
	case reader != nil:
		path, values = reader.operation.Path, values[:len(reader.collection.parents)]
	case r.intent == creates && r.verb == "":
		path += "/{id}"
	default:
		return x.HTTP.URL.EscapedPath()
	}
	values = append(values, key)
	return x.Base + pathVariable.ReplaceAllStringFunc(path, func(string) string {
		value := values[0]
		values = values[min(1, len(values)-1):]
		return url.PathEscape(value)
	})
}
