// Package paging picks the page of a list that a request asks for, and describes it as the document does.
//
// It knows parameters, members and headers by the names that APIs commonly give them.
package paging

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/schemas"
)

// A Parameter is one of a list's, with its flat schema.
type Parameter struct {
	Name     string
	Schema   *openapi3.Schema
	Required bool
}

// Rules are what one operation's parameters mean. A member of an object is a parameter of its own.
type Rules struct {
	// Each has its spellings, the usual one first.
	size, page, offset, after, before []Parameter
	// declared has every name that may stand before a bracket, and is false for those that page.
	declared map[string]bool
	// fields has the path of each member of an item, by its folded name.
	fields map[string]string
	// most is the longest list that the answer may hold, or zero.
	most int
}

func named(names string) func(folded string) bool {
	all := strings.Fields(names)
	return func(folded string) bool { return slices.Contains(all, folded) }
}

var (
	isSize = named("limit pagesize perpage size maxresults top take count max itemsperpage pagelimit rows maxitems " +
		"resultsperpage pagelen first pageperpage")
	isPage   = named("page pagenumber pageno pagenum pageindex currentpage")
	isOffset = named("offset skip start startindex startat from pageoffset")
	isAfter  = named("cursor pagetoken nexttoken after aftercursor startingafter pagecursor continuationtoken " +
		"nextpagetoken marker sinceid afterid pageafter nextcursor startcursor skiptoken continuation nextpage")
	isBefore = named("before endingbefore beforeid beforecursor pagebefore")
)

// NewRules reads the parameters of a list. Array is the list in the answer, and each item is one of its things
// as some answer shows it.
func NewRules(parameters []Parameter, array schemas.Part, items ...schemas.Part) *Rules {
	r := &Rules{declared: map[string]bool{}, fields: map[string]string{}}
	for _, item := range slices.Backward(items) {
		maps.Copy(r.fields, fieldsOf(item))
	}
	if array.Flat != nil && array.Flat.MaxItems != nil {
		r.most = int(*array.Flat.MaxItems)
	}
	for _, p := range parameters {
		r.add(p, p.Name)
		for _, name := range schemas.PropertyNames(p.Schema) {
			member := schemas.Flatten(p.Schema.Properties[name].Value, nil)
			r.add(Parameter{Name: name, Schema: member}, p.Name+name, p.Name+"["+name+"]", p.Name+"."+name)
		}
	}
	return r
}

// add sorts a parameter in by its name, or by its full name. The spellings are other names for it in a query.
func (r *Rules) add(p Parameter, fullName string, spellings ...string) {
	kind := schemas.TypeFor(p.Schema)
	is := func(test func(string) bool) bool {
		return test(schemas.Folded(p.Name)) || test(schemas.Folded(fullName))
	}
	isNumber := kind == openapi3.TypeInteger || kind == openapi3.TypeNumber
	// A name such as size or from may as well be that of a field, or of a date.
	isPlain := r.fields[schemas.Folded(p.Name)] == "" || schemas.Mentions(p.Name, "limit", "offset", "page", "cursor")
	var role *[]Parameter
	switch {
	case schemas.IsCompound(kind) || kind == openapi3.TypeBoolean || strings.HasPrefix(p.Schema.Format, "date"):
	case is(isPage):
		role = &r.page
	case is(isSize) && (isPlain || p.Schema.Default != nil || len(spellings) > 0 || r.page != nil):
		role = &r.size
	case is(isOffset) && isPlain && (isNumber || !schemas.EndsIn(p.Name, "from", "start", "at")):
		role = &r.offset
	case is(isAfter) && isNumber && schemas.Mentions(p.Name, "cursor", "token"): // which no id need fit
		role = &r.offset
	case is(isAfter):
		role = &r.after
	case is(isBefore):
		role = &r.before
	}
	for _, name := range append([]string{p.Name}, spellings...) {
		if r.declared[name] = role == nil; role != nil {
			*role = append(*role, Parameter{name, p.Schema, p.Required})
		}
	}
}

// Pages reports whether the list has a parameter for paging.
func (r *Rules) Pages() bool { return len(r.size)+len(r.page)+len(r.offset)+len(r.after) > 0 }

// first returns the number at which a parameter starts to count, by its default or its minimum.
func first(spellings []Parameter, usual int) int {
	if len(spellings) == 0 {
		return usual
	}
	schema := spellings[0].Schema
	stated := schemas.Text(schema.Default)
	if schema.Default == nil && schema.Min != nil {
		stated = schemas.Text(*schema.Min)
	}
	prose := strings.ToLower(schema.Description)
	switch {
	case stated == "1":
		return 1
	case stated == "0" || strings.Contains(prose, "zero-") || strings.Contains(prose, "0-based"):
		return 0
	}
	return usual
}

// firstOffset is 1 where an index counts from there, as SCIM's startIndex does.
func (r *Rules) firstOffset() int {
	if len(r.offset) > 0 && !schemas.Mentions(r.offset[0].Name, "start") && r.offset[0].Schema.Min == nil {
		return 0
	}
	return first(r.offset, 0)
}

// usualSize is that of a page where pages have numbers, and the document gives them no size.
const usualSize = 20

func (r *Rules) defaultSize() int {
	size := 0
	if len(r.size) > 0 {
		size, _ = strconv.Atoi(schemas.Text(r.size[0].Schema.Default)) // zero if there is none
	}
	if len(r.page) > 0 {
		return cmp.Or(max(size, 0), usualSize)
	}
	return max(size, 0)
}
