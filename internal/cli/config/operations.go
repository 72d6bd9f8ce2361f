package config

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/internal/strictyaml"
	"github.com/idemspec/idemspec/suite"
)

// An entry is the settings of one operation, or of all that it takes from a document.
type entry struct {
	Operation
	// inFile is what the file's list says of it, or nil if it is not in that list.
	inFile *Operation
	// refinesAll is set if the whole document is checked, and the entry only says how for the operations that it names.
	refinesAll bool
}

// addOperations adds the targets of the settings, and returns the name by which --operation picks each.
func (r *Run) addOperations(flagged Operation) (names []string, err error) {
	shared, wanted := r.Settings.Operation, r.flags.texts("operation")
	if len(wanted) > 0 && !r.flags.has("all") && len(r.file.Operations) == 0 {
		shared.Document.All = false // the flag wins over the file
	}
	operations, err := r.file.operations(shared, flagged, r.flags.has)
	if err != nil {
		return nil, err
	}
	r.operations = operations
	picks := len(wanted) > 0 && len(r.file.Operations) > 0
	var skipped []string
	for i, operation := range operations {
		if picks && !operation.mayBeAmong(wanted) {
			skipped = append(skipped, operation.label())
			continue
		}
		switch err := r.addTargets(operation); {
		case err != nil && len(operations) > 1 && operation.inFile != nil:
			return nil, fmt.Errorf("%s: operation %d (%s): %w", r.file.name, i+1, operation.label(), err)
		case err != nil:
			return nil, err
		}
	}
	names = namesOf(r.Suite.Targets)
	if picks {
		return r.pick(wanted, names, skipped)
	}
	return names, nil
}

// operations lays each operation of the file over the shared settings, and the flags over that.
func (f *file) operations(shared, flagged Operation, hasFlag func(key string) bool) ([]entry, error) {
	if len(f.Operations) == 0 {
		return []entry{{Operation: shared}}, nil
	}
	shared.Document.IDs = f.Settings.Document.IDs
	var all []entry
	for i, own := range f.Operations {
		place := fmt.Sprintf("operations.%d.", i)
		operation := overlay(shared, own, func(field Field) bool { return f.places.Has(place + field.Key) })
		operation = overlay(operation, flagged, func(field Field) bool {
			return hasFlag(field.Key) && field.Key != "url" && field.Key != "operation"
		})
		switch address := own.Request.URL; {
		case strings.HasPrefix(address, "/") && shared.Request.URL == "":
			return nil, f.places.Errorf(place+"url", "a path needs a base: put url at the top of the file, or give --url")
		case strings.HasPrefix(address, "/"):
			operation.Request.URL = beneath(shared.Request.URL, address)
		case address != "" && hasFlag("url"):
			return nil, f.places.Errorf(place+"url", "--url cannot replace this one; write only the path here")
		}
		refinesAll := shared.Document.All && len(own.Document.IDs) > 0 && !f.places.Has(place+"all")
		all = append(all, entry{Operation: operation, inFile: &f.Operations[i], refinesAll: refinesAll})
	}
	if slices.ContainsFunc(all, func(e entry) bool { return e.refinesAll }) {
		all = append(all, entry{Operation: shared}) // for the rest of the document
	}
	return all, nil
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

// mayBeAmong reports whether an operation has to be read to learn if --operation names one of its targets.
func (o Operation) mayBeAmong(wanted []string) bool {
	return o.Request.Name == "" && o.Document.used() ||
		slices.ContainsFunc(wanted, func(text string) bool { return strings.Contains(text, o.label()) })
}

// pick keeps the targets that the values of --operation name, and returns their names. Skipped are the names of
// the operations that were not read.
func (r *Run) pick(wanted, names, skipped []string) (kept []string, err error) {
	isPicked := make([]bool, len(names))
	for _, text := range wanted {
		list := []string{text} // a name may hold a comma
		if !slices.Contains(names, text) {
			list = splitList(text)
		}
		for _, name := range list {
			i := slices.Index(names, name)
			if i < 0 {
				i = slices.IndexFunc(r.Suite.Targets, func(target suite.Target) bool {
					return target.Operation != nil && target.Operation.Method+" "+target.Operation.Path == name
				})
			}
			isIt := func(u suite.Unchecked) bool { return u.Name == name || u.Method+" "+u.URL == name }
			if j := slices.IndexFunc(r.Suite.Unchecked, isIt); i < 0 && j >= 0 {
				return nil, fmt.Errorf("%s cannot be checked: %s", name, r.Suite.Unchecked[j].Reason)
			}
			if i < 0 {
				hint := strictyaml.Suggest(name, slices.Concat(names, skipped))
				return nil, fmt.Errorf("--operation: the file has no operation %q; %s", name, hint)
			}
			isPicked[i] = true
		}
	}
	all := r.Suite.Targets
	r.Suite.Targets, r.Suite.Unchecked = nil, nil
	for i, target := range all {
		if !isPicked[i] {
			continue
		}
		if names[i] != nameOf(target) {
			target.Name = names[i] // it keeps its number, which a baseline may know it by
		}
		r.Suite.Targets, kept = append(r.Suite.Targets, target), append(kept, names[i])
	}
	return kept, nil
}

// namesOf returns what the suite calls each target. It numbers those that share a name.
func namesOf(targets []suite.Target) []string {
	names, uses := make([]string, len(targets)), map[string]int{}
	for i, target := range targets {
		name := nameOf(target)
		if uses[name]++; uses[name] > 1 {
			name = fmt.Sprintf("%s (%d)", name, uses[name])
		}
		names[i] = name
	}
	return names
}

func nameOf(target suite.Target) string {
	if target.Operation != nil {
		return cmp.Or(target.Name, target.Operation.ID)
	}
	return cmp.Or(target.Name, route(target.Method, target.URL))
}

// label names an operation of the settings before its targets are known.
func (o Operation) label() string {
	return cmp.Or(o.Request.Name, strings.Join(o.Document.IDs, ", "), route(o.Request.Method, o.Request.URL))
}

func route(method, address string) string {
	path := "/"
	if parsed, err := url.Parse(address); err == nil {
		path = cmp.Or(parsed.Path, path)
	}
	return strings.ToUpper(cmp.Or(method, http.MethodPost)) + " " + path
}
