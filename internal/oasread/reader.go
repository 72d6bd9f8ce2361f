// Package oasread reads Swagger 2 and OpenAPI 3 documents, flaws and all, into one form: kin-openapi's
// model, with every reference resolved.
//
// kin-openapi's own loader refuses a whole document for one flaw, and forgets the order of examples and
// members and the digits of long numbers. Here a flaw costs only the part that has it.
package oasread

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"go.yaml.in/yaml/v3"

	"github.com/idemspec/idemspec/internal/schemas"
)

// Options say which references are followed, beyond those to files in the document's folder.
type Options struct{ AllowExternalFiles, AllowURLs bool }

// A Document is what was read.
type Document struct {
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

// An Example is a value that the document gives for a body.
type Example struct {
	Name string
	// Kind is its x-idemspec-sample.
	Kind   string
	Value  any
	Layout *schemas.Layout
}

// An Extension is an x-idempotency, left as it is written so that its errors have a place. Node is nil if there is none.
type Extension struct {
	Source string
	Node   *yaml.Node
}

type reader struct {
	options Options
	result  *Document
	started time.Time
	main    *file
	// swagger is set for version 2, and siblings where keywords beside a $ref apply: from 3.1 on.
	swagger, siblings bool

	files    map[string]*file
	size     int
	indexes  map[*yaml.Node]map[string]*yaml.Node
	reported map[string]bool

	schemas map[*yaml.Node]*openapi3.Schema
	unread  []unreadSchema
	// What many references share is read once.
	media    map[*yaml.Node]*openapi3.MediaType
	examples map[*yaml.Node]Example

	routes map[string]string
	ids    map[string]bool
}

var knownVersion = regexp.MustCompile(`^(2(\.0)?$|3(\.\d|$))`)

// Read reads a document. Source names it in errors, and its folder holds the document's other files.
func Read(source string, content []byte, options Options) (*Document, error) {
	if len(content) > MaxSize {
		return nil, tooLarge(source)
	}
	node, err := parse(source, content)
	if err != nil {
		return nil, err
	}
	main := &file{name: source, root: node}
	root := place{node, main}
	version, err := versionOf(root)
	if err != nil {
		return nil, err
	}
	r := &reader{
		options: options, started: time.Now(), main: main, size: len(content),
		swagger: version[0] == '2', siblings: version >= "3.1",
		files:   map[string]*file{filepath.Clean(source): main},
		indexes: map[*yaml.Node]map[string]*yaml.Node{}, reported: map[string]bool{},
		schemas: map[*yaml.Node]*openapi3.Schema{}, routes: map[string]string{}, ids: map[string]bool{},
		media: map[*yaml.Node]*openapi3.MediaType{}, examples: map[*yaml.Node]Example{},
		result: &Document{
			Examples: map[*openapi3.MediaType][]Example{}, MediaTypes: map[*openapi3.RequestBody][]string{},
			Idempotency: idempotencyOf(root),
		},
	}
	r.document(root)
	return r.result, nil
}

func versionOf(root place) (string, error) {
	stated := root.at("openapi")
	if stated.Node == nil {
		stated = root.at("swagger")
	}
	switch {
	case stated.Node == nil:
		return "", fmt.Errorf(`%s:%d: this is no OpenAPI document: it needs "openapi: 3.x" or "swagger: 2.0" at its top level`, root.file.name, root.Line)
	case !knownVersion.MatchString(stated.Value):
		return "", fmt.Errorf("%s:%d: version %q is not supported: use OpenAPI 3 or Swagger 2.0", root.file.name, stated.Line, stated.Value)
	}
	return stated.Value, nil
}

func (r *reader) document(root place) {
	info := r.follow(root.at("info"))
	r.result.OpenAPI = &openapi3.T{
		OpenAPI:    "3.0.3",
		Extensions: extensionsOf(root.Node),
		Info:       &openapi3.Info{Title: info.text("title"), Version: info.text("version"), Description: info.text("description")},
		Components: &openapi3.Components{SecuritySchemes: r.securitySchemes(root)},
		Paths:      openapi3.NewPaths(),
		Servers:    r.servers(root),
		Security:   securityOf(root.at("security")),
	}
	paths := r.follow(root.at("paths"))
	for path, item := range members(paths.Node) {
		if !strings.HasPrefix(path, "x-") {
			r.pathItem(path, paths.with(item))
		}
	}
	r.readSchemas()
}

func (r *reader) servers(holder place) openapi3.Servers {
	if base := holder.text("basePath"); r.swagger && base != "" {
		return openapi3.Servers{{URL: "/" + strings.TrimPrefix(base, "/")}}
	}
	var servers openapi3.Servers
	for _, server := range list(get(holder.Node, "servers")) {
		address := text(get(server, "url"))
		for name, variable := range members(get(server, "variables")) {
			address = strings.ReplaceAll(address, "{"+name+"}", text(get(variable, "default")))
		}
		servers = append(servers, &openapi3.Server{URL: address})
	}
	return servers
}

func (r *reader) securitySchemes(root place) openapi3.SecuritySchemes {
	all := r.follow(r.follow(root.at("components")).at("securitySchemes"))
	if r.swagger {
		all = r.follow(root.at("securityDefinitions"))
	}
	schemes := openapi3.SecuritySchemes{}
	for name, node := range members(all.Node) {
		at := r.follow(all.with(node))
		scheme := &openapi3.SecurityScheme{
			Extensions: extensionsOf(at.Node), Type: at.text("type"), Name: at.text("name"), In: strings.ToLower(at.text("in")),
			Scheme: strings.ToLower(at.text("scheme")), BearerFormat: at.text("bearerFormat"),
		}
		if scheme.Type == "basic" {
			scheme.Type, scheme.Scheme = "http", "basic"
		}
		schemes[name] = &openapi3.SecuritySchemeRef{Value: scheme}
	}
	return schemes
}

func securityOf(at place) openapi3.SecurityRequirements {
	var alternatives openapi3.SecurityRequirements
	for _, alternative := range list(at.Node) {
		needed := openapi3.SecurityRequirement{}
		for name, scopes := range members(alternative) {
			needed[name] = texts(scopes)
		}
		alternatives = append(alternatives, needed)
	}
	return alternatives
}

func idempotencyOf(holder place) Extension {
	return Extension{Source: holder.file.name, Node: get(holder.Node, "x-idempotency")}
}

func (r *reader) warn(at place, kind, format string, args ...any) {
	r.result.Warnings.Add(kind, fmt.Sprintf("%s:%d: ", at.file.name, at.Line)+fmt.Sprintf(format, args...))
}
