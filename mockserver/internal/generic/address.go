package generic

import (
	"regexp"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/spec"
)

// An address is what a path says of the things behind it.
type address struct {
	// shape is the same for all the paths of one collection: "/customers/{}/card". It is part of stored names.
	shape string
	// path is that of the collection, as the document spells it.
	path string
	// parents are the variables in shape, and variable is the one that names an item of the collection, if any.
	parents  []string
	variable string
}

var (
	pathVariable = regexp.MustCompile(`\{([^{}]+)\}`)
	itemEnd      = regexp.MustCompile(`/\{([^{}]+)\}$`)
	// neutralEnding matches what does not change which collection is meant.
	neutralEnding = regexp.MustCompile(`(/(create|new|add|list|all))?(\.json)?/?$`)
	// otherWay matches another way to create or to list the things of a collection, if there is one.
	otherWay = regexp.MustCompile(`(?i)[/:]_?(search|query|filter|find[-_]?by\w*|create[-_]?(with\w+|async|many)|` +
		`(batch|bulk)([-_]?(create|add|insert))?)$`)
)

func addressOf(path string) address {
	var a address
	path = neutralEnding.ReplaceAllString(path, "")
	if end := itemEnd.FindStringSubmatch(path); end != nil {
		path, a.variable = strings.TrimSuffix(path, end[0]), end[1]
	}
	for _, variable := range pathVariable.FindAllStringSubmatch(path, -1) {
		a.parents = append(a.parents, variable[1])
	}
	a.path, a.shape = path, singular(strings.ToLower(pathVariable.ReplaceAllString(path, "{}")))
	return a
}

// addressesOf returns the address of each operation, in view of all the others.
func addressesOf(operations []*spec.Operation) []address {
	all, hasItems := make([]address, len(operations)), map[string]bool{}
	for i, operation := range operations {
		all[i] = addressOf(operation.Path)
		hasItems[all[i].shape] = hasItems[all[i].shape] || all[i].isItem()
	}
	for i, operation := range operations {
		path := neutralEnding.ReplaceAllString(operation.Path, "")
		if ending := otherWay.FindString(path); ending != "" && !hasItems[all[i].shape] {
			other := addressOf(strings.TrimSuffix(path, ending))
			if _, exists := hasItems[other.shape]; exists && !other.isItem() {
				all[i] = other
			}
		}
	}
	return all
}

func (a address) isItem() bool { return a.variable != "" }

// owner returns the address of the nearest thing that a collection lies beneath, and whether there is one.
func (a address) owner() (address, bool) {
	above := addressOf(a.path[:strings.LastIndexByte(a.path, '}')+1])
	return above, above.isItem()
}

// lastWord returns the last segment of a path that is no variable: "cancel" in /orders/{id}:cancel.
func lastWord(path string) string {
	path = strings.TrimSuffix(pathVariable.ReplaceAllString(path, ""), ".json")
	segments := strings.FieldsFunc(path, func(r rune) bool { return r == '/' || r == ':' })
	if len(segments) == 0 {
		return ""
	}
	return segments[len(segments)-1]
}

// routeOf is the same for paths that differ only in the names of their variables.
func routeOf(path string) string {
	return strings.TrimSuffix(pathVariable.ReplaceAllString(path, "{}"), "/")
}

// singular is part of stored names, and so stays as rough as it is. To compare words, use nounOf.
func singular(word string) string {
	if stem, found := strings.CutSuffix(word, "ies"); found {
		return stem + "y"
	}
	return strings.TrimSuffix(word, "s")
}

var (
	pluralEnding = regexp.MustCompile(`(ss|x|ch|sh|tus)es?$`)
	notPlural    = regexp.MustCompile(`(ss|us|is)$`)
)

// nounOf is the same for the singular and the plural of a name, in any case: line_items and LineItem.
func nounOf(name string) string {
	noun := pluralEnding.ReplaceAllString(schemas.Folded(name), "$1")
	if noun == "people" {
		return "person"
	}
	return strings.TrimRight(singular(noun), "s")
}

func isPlural(word string) bool {
	word = strings.ToLower(word)
	return strings.HasSuffix(word, "s") && !notPlural.MatchString(word) || word == "people" || word == "children"
}

func among(words string) func(string) bool {
	all := strings.Fields(words)
	return func(word string) bool { return slices.Contains(all, schemas.Folded(word)) }
}
