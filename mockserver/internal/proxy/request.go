package proxy

import (
	"bytes"
	"hash/maphash"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/idemspec/idemspec/internal/media"
	"github.com/idemspec/idemspec/internal/redact"
	"github.com/idemspec/idemspec/mockserver/internal/accounts"
	"github.com/idemspec/idemspec/spec"
)

// maxStart is how much of a body is read before the request is forwarded. The rest is streamed.
const maxStart = 1 << 20

var seed = maphash.MakeSeed()

// readStart puts the start of the body into the event. It reads nothing of what may be a stream, since the client
// may wait for an answer before it sends more.
func (c *call) readStart() {
	r, e := c.request, &c.Event
	mediaType := media.Bare(r.Header.Get("Content-Type"))
	switch isDocument := media.IsJSON(mediaType) || mediaType == media.Form || mediaType == media.Multipart; {
	case r.ContentLength == 0:
	case r.ContentLength < 0 && !isDocument:
		e.Partial = true
	default:
		e.Body, _ = io.ReadAll(io.LimitReader(upload{c}, maxStart+1)) // upload notes the error
		e.Partial = len(e.Body) > maxStart || c.uploadErr.Load() != nil
	}
}

// An upload is the body that the client is sending. It tells an error of the client from one of the upstream.
type upload struct{ call *call }

func (u upload) Read(buffer []byte) (int, error) {
	if broken := u.call.uploadErr.Load(); broken != nil {
		return 0, *broken
	}
	n, err := u.call.request.Body.Read(buffer)
	if err != nil && err != io.EOF {
		u.call.uploadErr.Store(new(err))
	}
	return n, err
}

// identify fills in the event's operation, key, caller and fingerprint.
func (c *call) identify() {
	r, e := c.request, &c.Event
	e.Credential = credentialOf(r.Header)
	e.Account = accounts.Directory{}.Find(e.Credential).Account
	if !isRead(r.Method) {
		e.Key = unquoted(keyOf(r, e.Body, c.handler.config.KeyHeader))
	}
	e.Operation = r.Method + " " + templateOf(redact.Without(r.URL.EscapedPath(), e.Credential))
	e.Keyed = c.seen.routes.note(e.Operation, e.Key != "") && !c.handler.isSink()
	e.MayTakeKey = !e.Keyed && !c.handler.isSink() && (r.Method == http.MethodPost || r.Method == http.MethodPatch)
	if (e.Keyed || e.MayTakeKey) && (!e.Partial || r.ContentLength > 0) {
		e.Fingerprint = fingerprint(r, e.RequestTarget(), e.Body, e.Key)
	}
}

func isRead(method string) bool {
	return method == http.MethodGet || method == http.MethodHead || method == http.MethodOptions
}

// credentialOf returns what a request authenticates with, unless that is a cookie.
func credentialOf(header http.Header) string {
	_, credential := redact.CutScheme(header.Get("Authorization"))
	for name, values := range header {
		for _, ending := range [...]string{"Api-Key", "Apikey", "Api-Token", "Auth-Token", "Access-Token"} {
			if strings.HasSuffix(name, ending) && header["Authorization"] == nil {
				credential = max(credential, values[0]) // the same one each time, if there are several
			}
		}
	}
	return credential
}

// keyOf looks for a key in the headers, then in the query, and then in the body.
func keyOf(r *http.Request, body []byte, keyHeader string) string {
	if keyHeader != "" {
		return r.Header.Get(keyHeader)
	}
	if key := keyAmong(r.Header); key != "" {
		return key
	}
	// A body is parsed only if it may name a key. The first letter is left out, as it may be a capital.
	if key := keyAmong(r.URL.Query()); key != "" || !bytes.Contains(body, []byte("dempoten")) {
		return key
	}
	return keyAmong(fieldsOf(r.Header.Get("Content-Type"), body))
}

// keyAmong returns the value of the field whose name says that it is a key. Of several it takes the first by name.
func keyAmong(fields map[string][]string) (key string) {
	chosen := ""
	for name, values := range fields {
		if len(values) > 0 && (chosen == "" || name < chosen) && spec.NamesKey(name) {
			chosen, key = name, values[0]
		}
	}
	return key
}

// fieldsOf returns the fields of a form, or the strings at the top of a JSON object, as far as they can be read.
func fieldsOf(contentType string, body []byte) url.Values {
	fields := url.Values{}
	switch mediaType, parameters, _ := mime.ParseMediaType(contentType); {
	case mediaType == media.Multipart:
		parts, _ := media.ReadParts(body, parameters["boundary"])
		for _, part := range parts {
			if !part.IsFile {
				fields.Add(part.Name, string(part.Content))
			}
		}
	case mediaType == media.Form && body[0] != '{':
		fields, _ = media.ParseForm(string(body))
	default:
		for name, value := range gjson.ParseBytes(body).ForEach {
			if value.Type == gjson.String {
				fields.Add(name.Str, strings.Clone(value.Str)) // or the journal would keep a copy of the body alive
			}
		}
	}
	return fields
}

func unquoted(key string) string {
	if len(key) > 2 && key[0] == '"' && key[len(key)-1] == '"' {
		return key[1 : len(key)-1]
	}
	return key
}

// fingerprint is the same for requests that differ only in their keys and their multipart boundaries.
func fingerprint(r *http.Request, target string, body []byte, key string) uint64 {
	_, boundary, _ := strings.Cut(r.Header.Get("Content-Type"), "boundary=")
	boundary, _, _ = strings.Cut(boundary, ";")
	text := append([]byte(target), body...)
	for _, varying := range [...]string{key, strings.Trim(boundary, `"`)} {
		// A short key may be there by chance, as the 1 in "qty":1.
		if len(varying) >= 8 {
			text = bytes.ReplaceAll(text, []byte(varying), nil)
		}
	}
	if len(body) > maxStart {
		return maphash.Bytes(seed, text) + uint64(r.ContentLength)
	}
	return maphash.Bytes(seed, text)
}
