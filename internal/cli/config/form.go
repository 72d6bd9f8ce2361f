package config

import (
	"cmp"
	"errors"
	"mime"
	"path/filepath"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idemspec/idemspec/internal/media"
)

// A Form is a multipart body. Its parts are written as for curl: "name=text", "name=<FILE" for text from a
// file, or "name=@FILE" for an upload, each with an optional ";type=…" and ";filename=…".
type Form []part

type part struct {
	name, text          string
	file                Path
	mediaType, filename string
}

// formBoundary is the same in every run, so that a request that the state file records is recognized later.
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
		p.mediaType = cmp.Or(p.mediaType, mime.TypeByExtension(filepath.Ext(p.filename)), media.Bytes)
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
	parts, size := make([]media.Part, len(f)), 0
	for i, p := range f {
		parts[i] = media.Part{
			Name: p.name, FileName: p.filename, IsFile: p.filename != "",
			Header: media.ContentType(p.mediaType), Content: []byte(p.text),
		}
		if p.file != "" {
			if parts[i].Content, err = read(string(p.file)); err != nil {
				return nil, err
			}
		}
		if size += len(parts[i].Content); size > maxBodySize {
			return nil, errTooLarge
		}
	}
	return media.WriteParts(parts, boundary)
}
