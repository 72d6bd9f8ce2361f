// Package model checks a server against a simple model of its OpenAPI document: a collection is a list of things, each
// with the fields that were last written to it. It shares none of the mock's reasoning about documents.
package model

import (
	"cmp"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/spec"
)

// A Resource is a POST that creates things, with the operations on those. Update, Delete and List may be nil.
type Resource struct {
	Create, Update, Delete, List *spec.Operation
	// Reads are the routes to one thing: beneath the collection, and at the top.
	Reads []*spec.Operation
}

var variable = regexp.MustCompile(`\{([^{}]+)\}`)

func routeOf(path string) string {
	return strings.TrimSuffix(variable.ReplaceAllString(path, "{}"), "/")
}

// Resources lists those of a document whose things can be read back.
func Resources(document *spec.Document) (all []Resource) {
	byRoute := map[string]*spec.Operation{}
	for _, o := range document.Operations {
		byRoute[o.Method+" "+routeOf(o.Path)] = o
	}
	for _, o := range document.Operations {
		route := routeOf(o.Path)
		if o.Method != http.MethodPost || strings.HasSuffix(route, "}") {
			continue
		}
		item := route + "/{}"
		r := Resource{
			Create: o, List: byRoute["GET "+route], Delete: byRoute["DELETE "+item],
			Update: cmp.Or(byRoute["PATCH "+item], byRoute["PUT "+item], byRoute["POST "+item]),
		}
		if read := byRoute["GET "+item]; read != nil {
			r.Reads = append(r.Reads, read)
		}
		// /v1/orders/{}/payments has the things of /v1/payments/{}, if those have the same schema.
		if before, _, isNested := strings.Cut(route, "/{}"); isNested {
			flat := byRoute["GET "+path.Join(path.Dir(before), path.Base(route), "{}")]
			if flat != nil && successOf(flat) != nil && successOf(flat) == successOf(o) {
				r.Reads = append(r.Reads, flat)
			}
		}
		if len(r.Reads) > 0 {
			all = append(all, r)
		}
	}
	return all
}

func successOf(o *spec.Operation) *openapi3.Schema {
	for _, status := range []int{http.StatusCreated, http.StatusOK} {
		if o.OpenAPI.Responses.Status(status) != nil {
			declared, _ := o.Response(status)
			return declared.Schema
		}
	}
	return nil
}

// idNames lists, folded, the members that may hold what a path calls one of the resource's things.
func (r Resource) idNames() []string {
	variables := variable.FindAllStringSubmatch(r.Reads[0].Path, -1)
	named, noun := schemas.Folded(variables[len(variables)-1][1]), schemas.Folded(path.Base(r.Create.Path))
	noun = strings.TrimSuffix(noun, "s")
	names := []string{"id", noun + "id", "uuid", "sid"}
	if schemas.NamesID(variables[len(variables)-1][1]) {
		return slices.Insert(names, 1, named)
	}
	if named == noun || strings.HasSuffix(noun, named) {
		return names
	}
	return slices.Concat([]string{named, strings.TrimPrefix(named, noun)}, names)
}

// idIn returns the id of a thing, or "".
func (r Resource) idIn(thing schemas.Part) string {
	if name := thing.Find(r.idNames()...); thing.Object()[name] != nil && !schemas.IsNested(thing.Object()[name]) {
		return schemas.Text(thing.Object()[name])
	}
	return ""
}

// search returns the part of a body nearest its top that passes a test.
func search(body schemas.Part, test func(schemas.Part) bool) (schemas.Part, bool) {
	const depth = 3
	level := []schemas.Part{body}
	for range depth {
		var next []schemas.Part
		for _, p := range level {
			if test(p) {
				return p, true
			}
			for _, name := range p.Layout.Order(nil, p.Object()) {
				next = append(next, p.At(name))
			}
			if p.Type() == openapi3.TypeArray {
				next = append(next, p.At(schemas.FirstItem))
			}
		}
		level = next
	}
	return schemas.Part{}, false
}
