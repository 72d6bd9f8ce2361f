// Package template fills the fields of a request into the example of an answer.
//
// A template is compiled once, and keeps the constant parts of its example as text. What it writes is valid for the
// answer's schema, and has each of the request's values that is valid there.
package template

import (
	"regexp"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/schemas"
)

// Options say what is known of the thing that a template writes.
type Options struct {
	// Noun is what the API calls it, such as "order".
	Noun string
	// Request describes the fields that a request may give, and may be nil.
	Request *openapi3.Schema
	// IDName is the member that holds its id, which IDs make. KeyName is one that paths know it by, such as a slug.
	IDName, KeyName string
	IDs             IDs
	// ExampleID is the id that the example has, also in its URLs.
	ExampleID any
	// MadeUp says that the example is not the document's.
	MadeUp bool
}

// A Template writes one value: the whole of a thing, or a member or an item. It is safe for concurrent use.
type Template struct {
	*shared
	name    string
	place   place
	example schemas.Part
	request *openapi3.Schema
	// pieces are the example's text, cut where it holds the thing's id.
	pieces [][]byte
	// plainType is set if the schema asks for no more than this type.
	plainType string
	// varies is set if the example has ids or times inside it, and so is written part by part.
	varies bool

	// forms has a *form for each alternative of an object, by its flat schema.
	forms     sync.Map
	formCount atomic.Int32
	// items are those of the example, and item is for those of a request.
	items []*Template
	item  func() *Template
}

// shared is what all the templates of one thing have in common.
type shared struct {
	Options
	// mentions matches the example's id in JSON text.
	mentions *regexp.Regexp
	// blanks has the templates without an example, so that those of a recursive schema are not without end.
	blanks sync.Map
}

type blankKey struct {
	name            string
	at              place
	schema, request *openapi3.Schema
}

type place int

const (
	atRoot place = iota
	inObject
	inArray
)

// New compiles a template.
func New(example schemas.Part, options Options) *Template {
	s := &shared{Options: options, mentions: mentionsOf(options.ExampleID)}
	return s.compile(options.Noun, atRoot, example, options.Request)
}

// mentionsOf matches an id as a segment of a path. One that is too long for a coincidence also matches as a string.
func mentionsOf(id any) *regexp.Regexp {
	const distinct = 4
	text := schemas.Text(id)
	if id == nil || text == "" {
		return nil
	}
	before := `[^/][/=]`
	if _, isText := id.(string); isText && len(text) >= distinct && !slices.Contains([]string{"string", "example"}, text) {
		before = `(?:[^/][/=]|^"|[:\[]")`
	}
	found, _ := regexp.Compile(before + `(` + regexp.QuoteMeta(text) + `)[/."?&#]`) // nil if the id is no UTF-8
	return found
}

func (s *shared) compile(name string, at place, example schemas.Part, request *openapi3.Schema) *Template {
	if example.Value != nil {
		return s.compileAnew(name, at, example, request)
	}
	key := blankKey{name, at, example.Schema, request}
	known, ok := s.blanks.Load(key)
	if !ok {
		known, _ = s.blanks.LoadOrStore(key, s.compileAnew(name, at, example, request))
	}
	return known.(*Template)
}

func (s *shared) compileAnew(name string, at place, example schemas.Part, request *openapi3.Schema) *Template {
	t := &Template{shared: s, name: name, place: at, example: example, request: request}
	t.plainType = plainTypeOf(example.Schema)
	t.pieces, t.item = s.cut(example), sync.OnceValue(t.compileItem)
	switch value := example.Value.(type) {
	case map[string]any:
		t.varies = slices.ContainsFunc(t.formOf(example.Flat).members, (*member).varies)
	case []any:
		for i, item := range value {
			index := strconv.Itoa(i)
			part := schemas.PartOf(item, schemas.Member(example.Flat, value, index), example.Layout.Of(index))
			t.items = append(t.items, s.compile(name, inArray, part, itemOf(request)))
			t.varies = t.varies || t.items[i].varies
		}
	}
	return t
}

func plainTypeOf(schema *openapi3.Schema) string {
	if schema == nil || !schema.Type.IsSingle() {
		return ""
	}
	rest := *schema
	if rest.Type, rest.Nullable = nil, false; !rest.IsEmpty() {
		return ""
	}
	return schema.Type.Slice()[0]
}

func (s *shared) cut(example schemas.Part) (pieces [][]byte) {
	text, start := example.JSON(), 0
	if flat := example.Flat; s.mentions != nil && (flat == nil || flat.Pattern == "" && len(flat.Enum) == 0) {
		for _, at := range s.mentions.FindAllSubmatchIndex(text, -1) {
			pieces, start = append(pieces, text[start:at[2]]), at[3]
		}
	}
	return append(pieces, text[start:])
}

func (t *Template) compileItem() *Template {
	if len(t.items) > 0 {
		return t.items[0]
	}
	return t.compile(t.name, inArray, schemas.PartOf(nil, itemOf(t.example.Schema), nil), itemOf(t.request))
}

// itemOf returns the schema of the items in the first alternative that has any.
func itemOf(array *openapi3.Schema) *openapi3.Schema {
	for _, shape := range schemas.Shapes(array) {
		if shape != nil && shape.Items != nil {
			return shape.Items.Value
		}
	}
	return nil
}
