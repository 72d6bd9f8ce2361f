package request

import (
	"fmt"
	"mime"
	"net/url"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/media"
	"github.com/idemspec/idemspec/internal/openapi"
	"github.com/idemspec/idemspec/internal/seam"
)

func (u *Upload) decodeWithinBudget(r *seam.Request, contentType string) error {
	if len(r.Raw) <= tinyBody {
		return decode(r, contentType)
	}
	u.Budget.decoders <- struct{}{}
	defer func() { <-u.Budget.decoders }()
	if err := decode(r, contentType); err != nil {
		return err
	}
	if size := decodedSize(r.Body); size > smallBody {
		return u.hold(int64(cap(r.Raw)) + size)
	}
	return nil
}

// decode parses the body by its media type. It is the only place that does.
func decode(r *seam.Request, contentType string) (err error) {
	declared := Bodies(r.Operation).Get(r.MediaType)
	var fields url.Values
	switch {
	case media.IsJSON(r.MediaType):
		if r.Body, err = media.DecodeJSON(r.Raw); err != nil {
			return fmt.Errorf("the body is not valid JSON: %w", err)
		}
		return nil
	case r.MediaType == media.Form:
		fields, err = media.ParseForm(string(r.Raw))
	case r.MediaType == media.Multipart:
		fields, r.Files, err = readParts(r.Raw, contentType, declared)
	default:
		r.Body = r.Raw
		return nil
	}
	if err == nil {
		r.Body, err = openapi.DecodeForm(declared, fields)
	}
	if err != nil {
		return fmt.Errorf("the body is not a valid form: %w", err)
	}
	return nil
}

// readParts returns the fields of a multipart body, among which a file is its name, and the files.
func readParts(body []byte, contentType string, declared *openapi3.MediaType) (url.Values, []seam.File, error) {
	_, parameters, _ := mime.ParseMediaType(contentType) // if that is malformed, the boundary is missed
	parts, err := media.ReadParts(body, parameters["boundary"])
	fields, files := url.Values{}, []seam.File(nil)
	for _, part := range parts {
		if part.IsFile && !openapi.IsJSONField(declared, part) {
			fields.Add(part.Name, part.FileName)
			files = append(files, seam.File{Field: part.Name, Name: part.FileName, Data: part.Content})
		} else {
			fields.Add(part.Name, string(part.Content))
		}
	}
	return fields, files, err
}
