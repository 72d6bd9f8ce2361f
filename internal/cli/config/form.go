package config

import (
	"cmp"
	"mime"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idemspec/idemspec/internal/cli/curl"
	"github.com/idemspec/idemspec/internal/media"
)

// A Form is a multipart body. Its parts are written as for curl.
type Form []curl.Part

// formBoundary is the same in every run, so that a request that the state file records is recognized later.
const formBoundary = "idemspec-7f3c9a1e5b8d4620"

// Set adds one part.
func (f *Form) Set(pair string) error {
	p, err := curl.ParsePart(pair)
	if err != nil {
		return err
	}
	if p.IsFile && p.File != "" {
		p.Type = cmp.Or(p.Type, mime.TypeByExtension(filepath.Ext(p.FileName)), media.Bytes)
	}
	*f = append(*f, p)
	return nil
}

// UnmarshalYAML implements [yaml.Unmarshaler].
func (f *Form) UnmarshalYAML(node *yaml.Node) error {
	return eachPair(node, "=", func(pair string) error {
		// YAML has its own quotes, so those in the value of a mapping are part of the text.
		if name, text, _ := strings.Cut(pair, "="); node.Kind == yaml.MappingNode && strings.HasPrefix(text, `"`) {
			pair = curl.Part{Name: name, Text: text}.String()
		}
		return f.Set(pair)
	})
}

func (f Form) rebase(dir string) {
	for i, p := range f {
		f[i].File = string(Path(p.File).from(dir))
	}
}

func (f Form) encode(boundary string, read func(name string) ([]byte, error)) (body []byte, err error) {
	parts, size := make([]media.Part, len(f)), 0
	for i, p := range f {
		parts[i] = media.Part{
			Name: p.Name, FileName: p.FileName, IsFile: p.IsFile,
			Header: media.ContentType(p.Type), Content: []byte(p.Text),
		}
		if p.File != "" {
			if parts[i].Content, err = read(p.File); err != nil {
				return nil, err
			}
		}
		if size += len(parts[i].Content); size > maxBodySize {
			return nil, errTooLarge
		}
	}
	return media.WriteParts(parts, boundary)
}
