// Package openapi loads Swagger 2 and OpenAPI 3 documents with kin-openapi, and reads and writes parameters and
// forms in the styles that they state.
//
// kin-openapi refuses a whole document for one flaw, and forgets the order of members and the digits of long
// numbers. So a document is read in three steps. The repair gathers its files and makes a copy without flaws,
// kin-openapi loads that copy, and the restoration puts back order, examples and other literal values.
package openapi

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"go.yaml.in/yaml/v3"

	"github.com/idemspec/idemspec/internal/media"
	"github.com/idemspec/idemspec/internal/schemas"
)

// Options say which references are followed, beyond those to files in the document's folder.
type Options struct{ AllowExternalFiles, AllowURLs bool }

// A Document is what was read.
type Document struct {
	// Source is its path, or its URL without credentials and query.
	Source  string
	OpenAPI *openapi3.T
	// Operations stand in the document's order.
	Operations []*Operation
	// Examples has those of each body in the document's order, followed by those of its schema.
	Examples map[*openapi3.MediaType][]Example
	// MediaTypes has those of each request body in the document's order.
	MediaTypes  map[*openapi3.RequestBody][]string
	Idempotency Extension
	Files       []string
	Warnings    Warnings
}

// An Operation is one method on one path.
type Operation struct {
	// ID is the operationId, or the method and path where that is missing or taken.
	ID, Method, Path string
	// Place is its file and line.
	Place string
	// BasePaths are the paths of its servers, but for the root.
	BasePaths []string
	// OpenAPI has the parameters of its path too, and the security that applies to it.
	OpenAPI     *openapi3.Operation
	Idempotency Extension
}

// An Example is a value that the document gives for a body.
type Example struct {
	Name string
	// Kind is its x-idemspec-sample.
	Kind   string
	Value  any
	Layout *schemas.Layout
}

// An Extension is an x-idempotency, as it is written so that its errors have a place. Node is nil if there is none.
type Extension struct {
	Source string
	Node   *yaml.Node
}

type reader struct {
	Options
	*Document
	started time.Time
	root    place
	// swagger is set for version 2, and modern from 3.1 on.
	swagger, modern bool

	files    map[string]*file
	size     int
	indexes  map[*media.Node]map[string]*media.Node
	reported map[string]bool

	// routes has the path that each method and pattern was first seen with, and ids each operation's ID.
	routes map[string]string
	ids    map[string]bool
	// components are the schemas that the copy names by their index here.
	components []component
	names      map[component]int
	// scope is that of the schema being copied, and scopes makes equal ones identical.
	scope  *scope
	scopes map[scope]*scope
	// sources has the original of each object in the copy, and copied counts the bytes of text in them.
	sources []place
	copied  int
	values  map[*media.Node]any
}

var knownVersion = regexp.MustCompile(`^(2(\.0)?$|3(\.\d|$))`)

// Read reads a document. Source names it in errors, and its folder holds the document's other files.
func Read(source string, content []byte, options Options) (*Document, error) {
	return read(&file{name: source}, content, options)
}

func read(main *file, content []byte, options Options) (*Document, error) {
	source, key := main.name, filepath.Clean(main.name)
	if main.url != nil {
		key = main.url.String()
	}
	if len(content) > MaxSize {
		return nil, tooLarge(source)
	}
	main.parse(content)
	if main.err != nil {
		return nil, main.err
	}
	root := place{main.root, main}
	version := cmp.Or(root.Member("openapi"), root.Member("swagger"))
	switch {
	case version == nil:
		return nil, fmt.Errorf(`%s:%d: this is no OpenAPI document: it needs "openapi: 3.x" or "swagger: 2.0" at the top`,
			source, root.At.Line)
	case !knownVersion.MatchString(version.Text):
		return nil, fmt.Errorf("%s:%d: version %q is not supported: use OpenAPI 3 or Swagger 2.0",
			source, version.At.Line, version.Text)
	}
	r := &reader{
		Options: options, started: time.Now(), root: root, swagger: version.Text[0] == '2', modern: version.Text >= "3.1",
		files: map[string]*file{key: main}, size: len(content),
		indexes: map[*media.Node]map[string]*media.Node{}, reported: map[string]bool{},
		routes: map[string]string{}, ids: map[string]bool{}, values: map[*media.Node]any{},
		names: map[component]int{}, scopes: map[scope]*scope{},
		Document: &Document{
			Source:   source,
			Examples: map[*openapi3.MediaType][]Example{}, MediaTypes: map[*openapi3.RequestBody][]string{},
		},
	}
	repaired := r.repair()
	components := r.repairComponents()
	if r.copied > maxCopied {
		return nil, fmt.Errorf("%s: with its references unfolded, the document is larger than %d MiB", source, maxCopied>>20)
	}
	if err := r.load(repaired, components); err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	r.restore()
	return r.Document, nil
}

func (r *reader) warn(at place, kind, format string, args ...any) {
	r.Warnings.Add(kind, fmt.Sprintf("%s:%d: ", at.file.name, at.At.Line)+fmt.Sprintf(format, args...))
}
