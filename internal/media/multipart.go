package media

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/textproto"
	"strings"
)

// MaxParts is the most parts that a multipart body may have.
const MaxParts = 1000

// A Part is one field of a multipart body.
type Part struct {
	Name string
	// FileName is as it was sent, with any folder. A file's may be empty.
	FileName string
	IsFile   bool
	// Header may be nil. Its Content-Disposition is made from the fields above when the part is written.
	Header  textproto.MIMEHeader
	Content []byte
}

// ReadParts reads a multipart body. It decodes a part that is quoted-printable.
func ReadParts(body []byte, boundary string) ([]Part, error) {
	if boundary == "" {
		return nil, errors.New("its Content-Type names no boundary; let the HTTP library set that header")
	}
	reader := multipart.NewReader(bytes.NewReader(body), boundary)
	// No part is longer than it was in the body, so one buffer holds them all.
	contents := bytes.NewBuffer(make([]byte, 0, len(body)+bytes.MinRead))
	var parts []Part
	for len(parts) <= MaxParts {
		next, err := reader.NextPart()
		if err == io.EOF { //nolint:errorlint // a wrapped one means that the body broke off
			return parts, nil
		}
		start := contents.Len()
		if err == nil {
			_, err = contents.ReadFrom(next)
		}
		if err != nil {
			return nil, err
		}
		// Part.FileName would drop a folder, and so take two names for one.
		_, disposition, _ := mime.ParseMediaType(next.Header.Get("Content-Disposition"))
		part := Part{Name: disposition["name"], Header: next.Header, Content: contents.Bytes()[start:]}
		part.FileName, part.IsFile = disposition["filename"]
		parts = append(parts, part)
	}
	return nil, fmt.Errorf("it has more than %d parts", MaxParts)
}

// WriteParts returns a multipart body. It fails only for a boundary that is not allowed.
func WriteParts(parts []Part, boundary string) ([]byte, error) {
	var body bytes.Buffer
	writer := multipart.NewWriter(&body)
	if err := writer.SetBoundary(boundary); err != nil {
		return nil, err
	}
	for _, part := range parts {
		disposition := multipart.FileContentDisposition(part.Name, part.FileName)
		if !part.IsFile {
			disposition = strings.TrimSuffix(disposition, `; filename=""`)
		}
		header := textproto.MIMEHeader{}
		maps.Copy(header, part.Header)
		header.Set("Content-Disposition", disposition)
		content, _ := writer.CreatePart(header) // a buffer takes every write
		_, _ = content.Write(part.Content)
	}
	_ = writer.Close()
	return body.Bytes(), nil
}

// ContentType returns the header of a part that has only a media type, or nil if that is empty.
func ContentType(mediaType string) textproto.MIMEHeader {
	if mediaType == "" {
		return nil
	}
	return textproto.MIMEHeader{"Content-Type": {mediaType}}
}
