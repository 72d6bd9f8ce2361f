package config

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/internal/strictyaml"
)

// operations lays each operation of the file over the shared settings, and the flags over that.
func (f *file) operations(shared, flagged Operation, hasFlag func(key string) bool) ([]Operation, error) {
	if len(f.Operations) == 0 {
		return []Operation{shared}, nil
	}
	shared.Document.IDs = f.Settings.Document.IDs
	var all []Operation
	for i, own := range f.Operations {
		place := fmt.Sprintf("operations.%d.", i)
		operation := overlay(shared, own, func(field Field) bool { return f.places.Has(place + field.Key) })
		operation = overlay(operation, flagged, func(field Field) bool {
			return hasFlag(field.Key) && field.Key != "url" && field.Key != "operation"
		})
		switch address := own.Request.URL; {
		case strings.HasPrefix(address, "/") && shared.Request.URL == "":
			return nil, f.places.Errorf(place+"url", "a path needs a base: put url at the top of the file, or give it on the command line")
		case strings.HasPrefix(address, "/"):
			operation.Request.URL = beneath(shared.Request.URL, address)
		case address != "" && hasFlag("url"):
			return nil, f.places.Errorf(place+"url", "the URL on the command line cannot replace this one; write only the path here")
		}
		all = append(all, operation)
	}
	return pick(all, flagged.Document.IDs)
}

// beneath appends a path to a base, and keeps the query of both.
func beneath(base, path string) string {
	base, query, hasQuery := strings.Cut(base, "?")
	joined := strings.TrimRight(base, "/") + path
	switch {
	case !hasQuery:
		return joined
	case strings.Contains(path, "?"):
		return joined + "&" + query
	}
	return joined + "?" + query
}

// pick keeps the operations that are named, or all if none is.
func pick(all []Operation, names []string) ([]Operation, error) {
	if len(names) == 0 {
		return all, nil
	}
	var picked []Operation
	var valid []string
	for _, operation := range all {
		own := operation.Document.IDs
		if operation.Request.Name != "" || len(own) == 0 {
			own = []string{operation.label()}
		} else {
			operation.Document.IDs = slices.DeleteFunc(slices.Clone(own), func(id string) bool { return !slices.Contains(names, id) })
		}
		if valid = append(valid, own...); slices.ContainsFunc(own, func(name string) bool { return slices.Contains(names, name) }) {
			picked = append(picked, operation)
		}
	}
	for _, name := range names {
		if !slices.Contains(valid, name) {
			return nil, fmt.Errorf("--operation: the file has no operation %q; %s", name, strictyaml.Suggest(name, valid))
		}
	}
	return picked, nil
}

// label is what the suite will call the operation.
func (o Operation) label() string {
	path := "/"
	if address, err := url.Parse(o.Request.URL); err == nil {
		path = cmp.Or(address.Path, path)
	}
	method := strings.ToUpper(cmp.Or(o.Request.Method, http.MethodPost))
	return cmp.Or(o.Request.Name, strings.Join(o.Document.IDs, ", "), method+" "+path)
}
