package openapi

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"github.com/idemspec/idemspec/internal/media"
)

const maxFiles = 10_000

var errOutside = errors.New("it is outside the document's folder, and is followed only with --allow-external-files")

// A file is one part of a document.
type file struct {
	name string // a path, or else url as text
	url  *url.URL
	root *media.Node
	err  error
	// named holds the schemas that have an $id or an $anchor, and bases the $id that applies to a value.
	named map[string]*media.Node
	bases map[*media.Node]string
	// dynamic holds the schemas that have a $dynamicAnchor, by their base.
	dynamic map[string][]*media.Node
}

func (f *file) parse(text []byte) {
	if f.root, f.err = parse(f.name, text); f.err == nil {
		f.named, f.bases, f.dynamic = map[string]*media.Node{}, map[*media.Node]string{}, map[string][]*media.Node{}
		f.indexNames(f.root, "")
	}
}

// open reads the file that a reference names, once.
func (r *reader) open(from *file, location string) *file {
	f := &file{name: location}
	address, err := url.Parse(location)
	switch {
	case err == nil && from.url != nil:
		f.url = from.url.ResolveReference(address)
		f.name = f.url.String()
	case err == nil && address.Host != "":
		f.url = address
	case err == nil && !filepath.IsAbs(location):
		f.name = filepath.FromSlash(address.Path)
	}
	key := f.name
	if f.url != nil {
		f.name = nameOf(f.url)
	} else if !filepath.IsAbs(f.name) {
		f.name = filepath.Join(filepath.Dir(from.name), f.name)
		key = f.name
	}
	if known := r.files[key]; known != nil {
		return known
	}
	r.files[key] = f
	var text []byte
	switch {
	case len(r.files) > maxFiles:
		f.err = fmt.Errorf("a document may have at most %d files", maxFiles)
	case f.url == nil && from.url != nil:
		f.err = errors.New("it is no URL")
	case f.url != nil:
		text, f.err = r.fetch(f.url)
	default:
		text, f.err = r.readFile(f.name)
	}
	if f.err == nil {
		r.size += len(text)
		f.parse(text)
	}
	return f
}

func (r *reader) readFile(name string) ([]byte, error) {
	if !r.AllowExternalFiles && !isInside(filepath.Dir(r.root.file.name), name) {
		return nil, errOutside
	}
	r.Files = append(r.Files, name)
	// A pipe or a device might never end.
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is no plain file")
	}
	text, err := ReadFile(name, MaxSize-r.size)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("there is no such file")
	}
	return text, err
}

// isInside reports whether a file lies in a folder, also with symbolic links followed.
func isInside(folder, name string) bool {
	folder, _ = filepath.Abs(folder) // without a working directory both are empty, and nothing can be read
	name, _ = filepath.Abs(name)
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		name = resolved
		folder, _ = filepath.EvalSymlinks(folder)
	}
	relative, err := filepath.Rel(folder, name)
	return err == nil && filepath.IsLocal(relative)
}

// ReadFile reads a file, unless it has more than limit bytes.
func ReadFile(name string, limit int) ([]byte, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return readAll(name, f, limit)
}

func readAll(name string, from io.Reader, limit int) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(from, int64(limit)+1))
	if len(text) > limit {
		return nil, tooLarge(name)
	}
	return text, err
}

func tooLarge(name string) error {
	return fmt.Errorf("%s: a document may have at most %d MiB", name, MaxSize>>20)
}
