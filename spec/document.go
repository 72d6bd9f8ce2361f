package spec

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/openapi"
	"github.com/idemspec/idemspec/internal/strictyaml"
)

// LoadOptions adjust how a document is read.
type LoadOptions struct {
	// Contract is for keyed operations that state none. If no operation declares a key, it is for every POST.
	Contract *Contract
	// AllowExternalFiles follows references to files outside the document's folder, and AllowURLs those to URLs.
	AllowExternalFiles, AllowURLs bool
}

func (o LoadOptions) allowed() openapi.Options {
	return openapi.Options{AllowExternalFiles: o.AllowExternalFiles, AllowURLs: o.AllowURLs}
}

// A Document is an API's description, in Swagger 2 or OpenAPI 3. It is safe for concurrent use.
type Document struct {
	// OpenAPI has the form of 3.0 whatever the version, with references resolved in place. Of its
	// components it keeps only the security schemes, and it has no servers. Numbers in its values are
	// [encoding/json.Number].
	OpenAPI *openapi3.T
	Title   string
	// Operations stand in the document's order.
	Operations []*Operation
	// Warnings has a line for each kind of flaw that was worked around.
	Warnings []string
	// Files lists every file that was read, or looked for.
	Files []string
}

// LoadDocument reads a document from a file or from an HTTP URL, and from those that it refers to.
func LoadDocument(path string, options LoadOptions) (*Document, error) {
	if openapi.IsURL(path) {
		read, err := openapi.Download(path, options.allowed())
		if err != nil {
			return nil, err
		}
		return newDocument(read, options)
	}
	text, err := openapi.ReadFile(path, openapi.MaxSize)
	if err != nil {
		return nil, err
	}
	document, err := ParseDocument(path, text, options)
	if err != nil {
		return nil, err
	}
	document.Files = append([]string{path}, document.Files...)
	return document, nil
}

// ParseDocument reads a document in YAML or JSON. Source names it in errors, and is the path
// against which references to other files are resolved.
func ParseDocument(source string, text []byte, options LoadOptions) (*Document, error) {
	read, err := openapi.Read(source, text, options.allowed())
	if err != nil {
		return nil, err
	}
	return newDocument(read, options)
}

func newDocument(read *openapi.Document, options LoadOptions) (*Document, error) {
	if len(read.Operations) == 0 {
		lines := append([]string{read.Source + ": the document has no operation under paths"}, read.Warnings.Lines()...)
		return nil, errors.New(strings.Join(lines, "\n  "))
	}
	document := &Document{
		OpenAPI: read.OpenAPI, Files: read.Files,
		Title: cmp.Or(openapi.Printable(read.OpenAPI.Info.Title), filepath.Base(read.Source)),
	}
	for _, operation := range read.Operations {
		document.Operations = append(document.Operations, newOperation(read, operation))
	}
	if err := document.assignContracts(read, options.Contract); err != nil {
		return nil, err
	}
	for _, operation := range document.Keyed() {
		operation.warnOfExamples()
	}
	document.Warnings = read.Warnings.Lines()
	return document, nil
}

// Operation finds one by its operationId, or by its method and path: "POST /orders".
func (d *Document) Operation(id string) (*Operation, error) {
	route := strings.Join(strings.Fields(id), " ")
	var names []string
	var alike []*Operation
	for _, operation := range d.Operations {
		name := operation.ID
		if strings.Contains(route, " /") {
			name = operation.Method + " " + operation.Path
		}
		if operation.ID == id || name == route {
			return operation, nil
		}
		if strings.EqualFold(name, route) {
			alike = append(alike, operation)
		}
		names = append(names, name)
	}
	if len(alike) == 1 {
		return alike[0], nil
	}
	return nil, fmt.Errorf("%s has no operation %q; %s", d.Title, id, strictyaml.Suggest(route, names))
}

// Keyed lists the operations that take an idempotency key.
func (d *Document) Keyed() []*Operation {
	var keyed []*Operation
	for _, operation := range d.Operations {
		if operation.Contract != nil {
			keyed = append(keyed, operation)
		}
	}
	return keyed
}
