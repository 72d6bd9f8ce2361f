package generic

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

// An address is what a path says of the things behind it.
type address struct {
	// shape is the same for all the paths of one collection: "/customer/{}/card".
	shape string
	// parents are the variables in shape, and variable is the one that names an item of the collection, if any.
	parents  []string
	variable string
}

var (
	pathVariable = regexp.MustCompile(`\{([^{}]+)\}`)
	// neutralEndings are the endings that do not change which collection is meant.
	neutralEndings = regexp.MustCompile(`(/(create|new|add|list|all))?(\.json)?/?$`)
	itemEnd        = regexp.MustCompile(`/\{([^{}]+)\}$`)
)

func addressOf(path string) address {
	var a address
	path = neutralEndings.ReplaceAllString(path, "")
	if end := itemEnd.FindStringSubmatch(path); end != nil {
		path, a.variable = strings.TrimSuffix(path, end[0]), end[1]
	}
	for _, variable := range pathVariable.FindAllStringSubmatch(path, -1) {
		a.parents = append(a.parents, variable[1])
	}
	a.shape = singular(strings.ToLower(pathVariable.ReplaceAllString(path, "{}")))
	return a
}

func singular(noun string) string {
	if stem, found := strings.CutSuffix(noun, "ies"); found {
		return stem + "y"
	}
	return strings.TrimSuffix(noun, "s")
}

func (a address) isItem() bool { return a.variable != "" }

// noun is the last word of the collection's path.
func (a address) noun() string { return a.shape[strings.LastIndexByte(a.shape, '/')+1:] }

// A collection holds the operations on things of one kind.
type collection struct {
	shape          string
	reader, lister *Plan
	// isWritable is set if some operation creates its things. Otherwise they are the document's examples.
	isWritable bool
}

func (api *API) register(p *Plan) {
	c := api.collections[p.address.shape]
	if c == nil {
		c = &collection{shape: p.address.shape}
		api.collections[c.shape] = c
	}
	p.collection = c
	switch method, isItem := p.operation.Method, p.address.isItem(); {
	case method == http.MethodGet && isItem:
		c.reader = cmp.Or(c.reader, p)
	case method == http.MethodGet:
		c.lister = cmp.Or(c.lister, p)
	case method == http.MethodPost && !isItem, method == http.MethodPut && isItem:
		c.isWritable = true
	}
}

// form returns the template in which the collection's things are kept, or nil if nothing could show them.
func (c *collection) form() *template {
	for _, shows := range []*Plan{c.reader, c.lister} {
		if shows != nil && shows.answer().thing != nil && (shows == c.reader || shows.answer().isList) {
			return shows.answer().thing
		}
	}
	return nil
}

// name is the collection's name in the store. The cards of one customer are not those of another.
func (c *collection) name(from address, path map[string]string) string {
	name := c.shape
	for _, variable := range from.parents[:strings.Count(c.shape, "{}")] {
		name = strings.Replace(name, "{}", url.PathEscape(path[variable]), 1)
	}
	return name
}

// location returns the path at which a thing of the plan's collection is read, if the answer has a Location.
func (p *Plan) location(call *Call, id string) string {
	if !p.answer().hasLocation {
		return ""
	}
	values := make([]string, 0, len(p.address.parents)+1)
	for _, variable := range p.address.parents {
		values = append(values, call.Path[variable])
	}
	values = append(values, id)
	path := strings.TrimSuffix(p.operation.Path, "/")
	if reader := p.collection.reader; reader != nil {
		path = reader.operation.Path
	} else if !p.address.isItem() {
		path += "/{id}"
	}
	return pathVariable.ReplaceAllStringFunc(path, func(string) string {
		value := values[0]
		values = values[1:]
		return url.PathEscape(value)
	})
}
