package paging

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/schemas"
)

// relations are the ways in which one page leads to another, as a Link header names them.
var relations = []string{"next", "prev", "first", "last"}

// A step leads to another page.
type step struct {
	start int
	// cursor is empty if no cursor leads there, and by has the parameter that takes it.
	cursor string
	by     []Parameter
}

func (p Page) step(relation string) (s step, exists bool) {
	switch relation {
	case "next":
		if exists = p.hasNext() && len(p.Items) > 0; exists {
			s = step{p.start + len(p.Items), p.Items[len(p.Items)-1].ID, p.rules.after}
		}
		return s, exists
	case "prev":
		if s = (step{start: max(p.start-p.size, 0), by: p.rules.before}); len(p.Items) > 0 {
			s.cursor = p.Items[0].ID
		}
		return s, p.start > 0
	case "last":
		return step{start: max(p.count()-1, 0) * p.size}, true
	}
	return step{}, true
}

// pageAt returns the number of the page that has an index.
func (p Page) pageAt(start int) int { return start/max(p.size, 1) + first(p.rules.page, 1) }

// link returns the address of a related page, or "" if there is none or no parameter leads there.
func (p Page) link(relation string, self url.URL) string {
	s, exists := p.step(relation)
	if relation == "self" {
		return self.String()
	}
	r, query := p.rules, url.Values{}
	maps.Copy(query, self.Query())
	for _, parameter := range slices.Concat(r.page, r.offsets(), r.after, r.before) {
		query.Del(parameter.Name)
	}
	_, hasPage := number(p.query, r.page)
	_, hasOffset := number(p.query, r.offsets())
	switch {
	case !exists:
		return ""
	case s.cursor != "" && len(s.by) > 0 && !hasPage && !hasOffset:
		query.Set(spelling(p.query, s.by), s.cursor)
	case len(r.page) > 0 && !hasOffset:
		query.Set(spelling(p.query, r.page), strconv.Itoa(p.pageAt(s.start)))
	case len(r.offsets()) > 0:
		query.Set(spelling(p.query, r.offsets()), strconv.Itoa(s.start+r.firstOffset()))
	case s.start > 0:
		return ""
	}
	self.RawQuery = query.Encode()
	return self.String()
}

// spelling returns a parameter's name as a query has it, or else as the document does.
func spelling(query url.Values, spellings []Parameter) string {
	name, _ := given(query, spellings)
	return cmp.Or(name, spellings[0].Name)
}

// pointers lists the values by which a member might name a related page, the likeliest first.
func (p Page) pointers(relation, name string, member schemas.Part, isLink bool, self url.URL) []any {
	s, exists := p.step(relation)
	example, _ := member.Value.(string)
	r, link := p.rules, p.link(relation, self)
	page, offset := integer(p.pageAt(s.start)), integer(s.start+r.firstOffset())
	isLink = isLink || schemas.EndsIn(name, "url", "uri", "link", "href") || strings.ContainsAny(example, "/?") ||
		member.Flat != nil && strings.HasPrefix(member.Flat.Format, "ur")
	isNumber := member.Type() == openapi3.TypeNumber || member.Type() == openapi3.TypeInteger
	isCursor := schemas.Mentions(name, "cursor", "token", "after", "before", "marker") || len(r.after) > 0 ||
		len(r.page) > 0 && schemas.TypeFor(r.page[0].Schema) == openapi3.TypeString
	switch {
	case !exists:
		return nil
	case isLink && !isNumber && link == "":
		return nil
	case isLink && !isNumber:
		return []any{link}
	case isNumber && schemas.EndsIn(name, "page"):
		return []any{page}
	case schemas.EndsIn(name, "offset", "start") || (isNumber || isCursor) && len(r.page)+len(r.after) == 0:
		return []any{offset, string(offset)}
	case isCursor && len(r.page) > 0 && len(r.after) == 0 && schemas.IsNumber(s.cursor):
		return []any{page, string(page)} // the parameter would take such a cursor for a page's number
	case isCursor && (!isNumber || len(r.after) > 0) && s.cursor != "":
		return []any{schemas.FromText(member.Schema, s.cursor)}
	case isNumber || schemas.EndsIn(name, "page", "number"):
		return []any{page, string(page)}
	case link == "":
		return nil
	}
	return []any{link}
}
