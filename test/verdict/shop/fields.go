package shop

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"mime"
	"mime/multipart"
	"net/url"
)

// Fields is a request's body, whatever its media type.
type Fields map[string]any

// Text returns a field if it is a string.
func (f Fields) Text(name string) string {
	text, _ := f[name].(string)
	return text
}

func parse(contentType string, body []byte) (Fields, error) {
	mediaType, parameters, _ := mime.ParseMediaType(contentType)
	switch mediaType {
	case "application/json":
		return parseJSON(body)
	case "application/x-www-form-urlencoded":
		values, err := url.ParseQuery(string(body))
		return fromValues(values), err
	case "multipart/form-data":
		return parseParts(multipart.NewReader(bytes.NewReader(body), parameters["boundary"]))
	default:
		return Fields{"sha256": fmt.Sprintf("%x", sha256.Sum256(body))}, nil
	}
}

func parseJSON(body []byte) (fields Fields, err error) {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	if err := decoder.Decode(&fields); err != nil {
		return nil, err
	}
	if fields == nil || !json.Valid(body) {
		return nil, errors.New("the body is not one object")
	}
	return fields, nil
}

func parseParts(parts *multipart.Reader) (Fields, error) {
	values := url.Values{}
	for {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a body that ends too soon
			return fromValues(values), nil
		}
		if err != nil {
			return nil, err
		}
		content, err := io.ReadAll(part)
		if err != nil {
			return nil, err
		}
		if name := part.FileName(); name != "" {
			content = fmt.Appendf(nil, "%s %x", name, sha256.Sum256(content))
		}
		values.Add(part.FormName(), string(content))
	}
}

func fromValues(values url.Values) Fields {
	fields := Fields{}
	for name, all := range values {
		if fields[name] = all; len(all) == 1 {
			fields[name] = all[0]
		}
	}
	return fields
}

// meaning spells a value so that equal values, and no others, are spelt alike.
func meaning(value any) string {
	switch value := value.(type) {
	case map[string]any:
		members := map[string]string{}
		for name, member := range value {
			members[name] = meaning(member)
		}
		return fmt.Sprintf("%q", members)
	case []any:
		items := make([]string, len(value))
		for i, item := range value {
			items[i] = meaning(item)
		}
		return fmt.Sprintf("%q", items)
	case json.Number:
		if exact, ok := new(big.Rat).SetString(value.String()); ok {
			return exact.String()
		}
	}
	return fmt.Sprintf("%#v", value)
}
