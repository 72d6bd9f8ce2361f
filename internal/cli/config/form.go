package config

import (
	"bytes"
	"cmp"
	"errors"
	"mime"
	"mime/multipart"
	"net/textproto"
	"path/filepath"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A Form is a multipart body. Its parts are written as for curl: "name=text", "name=<FILE" for text from a
// file, or "name=@FILE" for an upload, each with an optional ";type=…" and ";filename=…".
type Form []part

type part struct {
	name, text          string
	file                Path
	mediaType, filename string
}

// formBoundary is the same in every run, so that a request planted in the state file is recognized later.
const formBoundary = "idemspec-7f3c9a1e5b8d4620"

var partOption = regexp.MustCompile(`;\s*(type|filename)=([^;]*)$`)

// Set adds one part.
func (f *Form) Set(pair string) error {
	name, value, found := strings.Cut(pair, "=")
	if !found || name == "" {
		return errors.New("write a part as name=value or name=@FILE")
	}
	options := map[string]string{}
	for option := partOption.FindStringSubmatch(value); option != nil; option = partOption.FindStringSubmatch(value) {
		options[option[1]], value = strings.Trim(option[2], `"`), strings.TrimSuffix(value, option[0])
	}
	p := part{name: name, mediaType: options["type"], filename: options["filename"]}
	if strings.ContainsAny(p.mediaType, "\r\n") {
		return errors.New("the type of a part holds a line break")
	}
	switch {
	case strings.HasPrefix(value, "@"):
		p.file = Path(strings.Trim(value[1:], `"`))
		p.filename = cmp.Or(p.filename, filepath.Base(string(p.file)))
		p.mediaType = cmp.Or(p.mediaType, mime.TypeByExtension(filepath.Ext(p.filename)), "application/octet-stream")
	case strings.HasPrefix(value, "<") && !strings.Contains(value, ">"):
		p.file = Path(value[1:])
	default:
		p.text = value
	}
	*f = append(*f, p)
	return nil
}

// UnmarshalYAML implements [yaml.Unmarshaler].
func (f *Form) UnmarshalYAML(node *yaml.Node) error { return eachPair(node, "=", f.Set) }

func (f Form) rebase(dir string) {
	for i, p := range f {
		f[i].file = p.file.from(dir)
	}
}

func (f Form) encode(boundary string, read func(name string) ([]byte, error)) (body []byte, err error) {
	var out bytes.Buffer
	writer := multipart.NewWriter(&out)
	if err := writer.SetBoundary(boundary); err != nil {
		return nil, err
	}
	for _, p := range f {
		content := []byte(p.text)
		if p.file != "" {
			if content, err = read(string(p.file)); err != nil {
				return nil, err
			}
		}
		if out.Len()+len(content) > maxBodySize {
			return nil, errTooLarge
		}
		destination, err := writer.CreatePart(p.header())
		if err != nil {
			return nil, err
		}
		if _, err := destination.Write(content); err != nil {
			return nil, err
		}
	}
	err = writer.Close()
	return out.Bytes(), err
}

func (p part) header() textproto.MIMEHeader {
	disposition := multipart.FileContentDisposition(p.name, p.filename)
	header := textproto.MIMEHeader{"Content-Disposition": {strings.TrimSuffix(disposition, `; filename=""`)}}
	if p.mediaType != "" {
		header.Set("Content-Type", p.mediaType)
	}
	return header
}
