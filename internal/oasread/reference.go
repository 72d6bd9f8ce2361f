package oasread

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/go-openapi/jsonpointer"
	"go.yaml.in/yaml/v3"
)

const (
	maxFiles = 10_000
	// fetchTimeout bounds all the downloads of one document together.
	fetchTimeout = time.Minute
)

var (
	errURL     = errors.New("it is a URL, which is followed only with --allow-urls")
	errOutside = errors.New("it is outside the document's folder, and is followed only with --allow-external-files")
	errNowhere = errors.New("nothing stands there")
)

// A file is one part of a document.
type file struct {
	name string // a path, or else url as text
	url  *url.URL
	root *yaml.Node
	err  error
	// named holds the schemas that have an $anchor ("#name") or an $id, once one is asked for.
	named map[string]*yaml.Node
}

// A place is a node, with the file against which its references are resolved.
type place struct {
	*yaml.Node
	file *file
}

func (p place) at(name string) place { return p.with(get(p.Node, name)) }

func (p place) with(node *yaml.Node) place { return place{node, p.file} }

func (p place) text(name string) string { return text(get(p.Node, name)) }

// follow returns what a chain of references ends in, or no node and a warning.
func (r *reader) follow(from place) place {
	at := from
	for range maxDepth {
		if at.text("$ref") == "" {
			return at
		}
		at = r.target(at.at("$ref"))
	}
	r.warn(from, "reference", "the reference %q leads round in a circle", from.text("$ref"))
	return from.with(nil)
}

// target returns what one reference names, or no node and a warning.
func (r *reader) target(ref place) place {
	found, err := r.resolve(ref.file, ref.Value)
	if err != nil && !r.reported[ref.Value] {
		r.reported[ref.Value] = true
		r.warn(ref, err.Error(), "the reference %q is left open: %v", ref.Value, err)
	}
	return found
}

func (r *reader) resolve(from *file, ref string) (place, error) {
	location, fragment, _ := strings.Cut(ref, "#")
	if unescaped, err := url.PathUnescape(fragment); err == nil {
		fragment = unescaped
	}
	at := place{from.root, from}
	if location != "" {
		if at.Node = from.find(location); at.Node == nil {
			other := r.open(from, location)
			if other.err != nil {
				return at, other.err
			}
			at = place{other.root, other}
		}
	}
	steps, isPointer := strings.CutPrefix(fragment, "/")
	switch {
	case isPointer && steps != "":
		for step := range strings.SplitSeq(steps, "/") {
			at.Node = r.child(at.Node, jsonpointer.Unescape(step))
		}
	case !isPointer && fragment != "":
		at.Node = at.file.find("#" + fragment)
	}
	if at.Node == nil {
		return at, errNowhere
	}
	return at, nil
}

// child takes one step of a pointer. Mappings are indexed, since thousands of references may pass through one.
func (r *reader) child(node *yaml.Node, step string) *yaml.Node {
	if node != nil && node.Kind == yaml.SequenceNode {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(node.Content) {
			return node.Content[i]
		}
	}
	if r.indexes[node] == nil {
		r.indexes[node] = maps.Collect(members(node))
	}
	return r.indexes[node][step]
}

func (f *file) find(name string) *yaml.Node {
	if f.named == nil {
		f.named = map[string]*yaml.Node{}
		f.collectNames(f.root)
	}
	return f.named[name]
}

func (f *file) collectNames(node *yaml.Node) {
	for keyword, value := range members(node) {
		switch keyword {
		case "$id":
			f.named[value.Value] = node
		case "$anchor", "$dynamicAnchor":
			f.named["#"+value.Value] = node
		}
	}
	for _, child := range node.Content {
		f.collectNames(child)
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
	if f.url == nil && !filepath.IsAbs(f.name) {
		f.name = filepath.Join(filepath.Dir(from.name), f.name)
	}
	if known := r.files[f.name]; known != nil {
		return known
	}
	r.files[f.name] = f
	var text []byte
	switch {
	case len(r.files) > maxFiles:
		f.err = fmt.Errorf("a document may have at most %d files", maxFiles)
	case f.url != nil:
		text, f.err = r.fetch(f.url)
	default:
		text, f.err = r.readFile(f.name)
	}
	if f.err == nil {
		r.size += len(text)
		f.root, f.err = parse(f.name, text)
	}
	return f
}

func (r *reader) readFile(name string) ([]byte, error) {
	if !r.options.AllowExternalFiles && !isInside(filepath.Dir(r.main.name), name) {
		return nil, errOutside
	}
	r.result.Files = append(r.result.Files, name)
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

func (r *reader) fetch(address *url.URL) ([]byte, error) {
	if !r.options.AllowURLs {
		return nil, errURL
	}
	ctx, cancel := context.WithDeadline(context.Background(), r.started.Add(fetchTimeout))
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("its server answered %d", response.StatusCode)
	}
	return readAll(address.Redacted(), response.Body, MaxSize-r.size)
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
