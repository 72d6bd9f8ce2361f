package mockserver

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/url"
	"strings"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/jsonbody"
	"github.com/idemspec/idemspec/spec"
)

const (
	formType      = "application/x-www-form-urlencoded"
	multipartType = "multipart/form-data"
	maxParts      = 1000
)

func (s *Server) decodeWithinBudget(r *seam.Request, contentType string) error {
	if len(r.Raw) <= tinyBody {
		return decode(r, contentType)
	}
	s.bodies.decoders <- struct{}{}
	defer func() { <-s.bodies.decoders }()
	if err := decode(r, contentType); err != nil {
		return err
	}
	if weight := weigh(r.Body); weight > smallBody {
		return s.bodies.hold(callOf(r), int64(cap(r.Raw))+weight)
	}
	return nil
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
