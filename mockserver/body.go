package mockserver

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/jsonbody"
	"github.com/idemspec/idemspec/mockserver/internal/problem"
	"github.com/idemspec/idemspec/spec"
)

const (
	// A body larger than smallBody takes its size from bodyBudget, which all requests share.
	smallBody  = 64 << 10
	bodyBudget = 256 << 20
	maxDrained = 64 << 20
	maxParts   = 1000

	formType      = "application/x-www-form-urlencoded"
	multipartType = "multipart/form-data"
)

// read takes in the whole body before anything is claimed, so a broken upload leaves its key free.
func (s *Server) read(r *seam.Request) *seam.Response {
	c, length := callOf(r), r.HTTP.ContentLength
	limit := int64(c.route.settings.MaxBody)
	tooLarge := func() *seam.Response {
		return s.reject(r, problem.TooLarge, fmt.Sprintf("The body is larger than the limit of %s.", Size(limit)))
	}
	if !c.unread {
		return nil
	}
	if length > limit {
		return tooLarge()
	}

	// Room for more than a small body is made only once that much has come.
	size := length
	if length < 0 {
		size = limit + 1
	}
	var err error
	if r.Raw, err = readUpTo(r.HTTP.Body, nil, min(size, smallBody), length); err == nil && len(r.Raw) == smallBody {
		if c.reserved = size; s.bodyBytes.Add(size) > max(bodyBudget, size) {
			return s.reject(r, problem.Unavailable, "Too many large bodies are being read. Send the request again.")
		}
		r.Raw, err = readUpTo(r.HTTP.Body, r.Raw, size, length)
	}
	switch {
	case int64(len(r.Raw)) > limit:
		return tooLarge()
	case errors.Is(err, os.ErrDeadlineExceeded):
		c.unread = false
		return s.reject(r, problem.TooSlow, "The body did not come in time.")
	case err != nil:
		c.unread = false
		return s.reject(r, problem.Invalid, "The body broke off before its end.")
	}
	c.unread = false
	return nil
}

// readUpTo reads until there are size bytes, or the body ends. Its length is negative if unknown.
func readUpTo(body io.Reader, read []byte, size, length int64) ([]byte, error) {
	if length < 0 {
		return io.ReadAll(io.MultiReader(bytes.NewReader(read), io.LimitReader(body, size-int64(len(read)))))
	}
	all := make([]byte, size)
	n, err := io.ReadFull(body, all[copy(all, read):])
	return all[:len(read)+n], err
}

// drain lets a client that is still uploading reach the answer, and not a broken pipe.
func drain(w http.ResponseWriter, request *http.Request) {
	if request.ContentLength >= 0 && request.ContentLength < smallBody || request.Header.Get("Expect") != "" {
		return // net/http sees to the first, and the second has sent nothing
	}
	if http.NewResponseController(w).Flush() == nil {
		_, _ = io.CopyN(io.Discard, request.Body, maxDrained) // it has its answer, whatever comes of this
	}
}

// decode parses the body by its media type. It is the only place that does.
func decode(r *seam.Request, contentType string) (err error) {
	schema := callOf(r).schema
	switch {
	case isJSON(r.MediaType):
		if r.Body, err = jsonbody.Decode(r.Raw); err != nil {
			return fmt.Errorf("the body is not valid JSON: %w", err)
		}
		return nil
	case r.MediaType != formType && r.MediaType != multipartType:
		r.Body = r.Raw
		return nil
	}
	var fields url.Values
	if r.MediaType == formType {
		fields, err = url.ParseQuery(string(r.Raw))
	} else {
		fields, r.Files, err = readParts(r.Raw, contentType)
	}
	if err == nil {
		r.Body, err = spec.DecodeForm(schema, fields)
	}
	if err != nil {
		return fmt.Errorf("the body is not a valid form: %w", err)
	}
	return nil
}

func isJSON(mediaType string) bool {
	return strings.HasSuffix(mediaType, "/json") || strings.HasSuffix(mediaType, "+json")
}

// readParts returns the fields of a multipart body, among which a file is its name, and the files.
func readParts(body []byte, contentType string) (url.Values, []seam.File, error) {
	_, parameters, err := mime.ParseMediaType(contentType)
	if err != nil || parameters["boundary"] == "" {
		return nil, nil, errors.New("its Content-Type names no boundary; let the HTTP library set that header")
	}
	reader := multipart.NewReader(bytes.NewReader(body), parameters["boundary"])
	// No part is longer than it was in the body, so one buffer holds them all.
	contents := bytes.NewBuffer(make([]byte, 0, len(body)+bytes.MinRead))
	fields, files := url.Values{}, []seam.File(nil)
	for range maxParts + 1 {
		part, err := reader.NextPart()
		if err == io.EOF { //nolint:errorlint // a wrapped one means that the body broke off
			return fields, files, nil
		}
		start := contents.Len()
		if err == nil {
			_, err = contents.ReadFrom(part)
		}
		if err != nil {
			return nil, nil, err
		}
		// Part.FileName would drop a folder, and so take two names for one.
		_, disposition, _ := mime.ParseMediaType(part.Header.Get("Content-Disposition"))
		field, data := disposition["name"], contents.Bytes()[start:]
		if name, isFile := disposition["filename"]; isFile {
			fields.Add(field, name)
			files = append(files, seam.File{Field: field, Name: name, Data: data})
		} else {
			fields.Add(field, string(data))
		}
	}
	return nil, nil, fmt.Errorf("it has more than %d parts", maxParts)
}
