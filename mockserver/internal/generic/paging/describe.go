package paging

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/schemas"
)

// envelopeDepth is how far down an envelope may describe its page: meta.cursors.next.
const envelopeDepth = 3

var (
	isTotal = named("total totalcount totalitems totalresults totalelements totalrecords totalentries totalsize " +
		"totalrows totalhits numresults numfound recordcount totalitemcount totalrecordcount totalnumber odatacount")
	isLength    = named("numberofelements itemsonpage returned itemcount resultcount returnedcount")
	isPageCount = named("totalpages pages pagecount numpages numberofpages totalpagecount")
	isMore      = named("hasmore more hasnext hasnextpage hasmorepages hasmoreitems istruncated truncated moreresults")
	isLess      = named("hasprevious hasprev haspreviouspage hasprevpage")
)

func integer(n int) json.Number { return json.Number(strconv.Itoa(n)) }

// figure returns the count or the flag that a member's name asks for, or nil.
func (p Page) figure(name string, member schemas.Part, hasTotal bool) any {
	folded, r := schemas.Folded(name), p.rules
	if member.Type() == openapi3.TypeBoolean {
		return p.flag(strings.TrimSuffix(strings.TrimPrefix(folded, "is"), "page"), folded)
	}
	switch {
	case isTotal(folded), folded == "count" && !hasTotal:
		return integer(p.total)
	case isLength(folded), folded == "count":
		return integer(len(p.Items))
	case isPageCount(folded):
		return integer(p.count())
	case folded == "number":
		return integer(p.number() + first(r.page, 0))
	case isPage(folded):
		return integer(p.pageAt(p.start))
	case isSize(folded) && folded != "first":
		stated, _ := strconv.Atoi(schemas.Text(member.Value)) // zero if the example has none
		return integer(cmp.Or(p.size, max(p.total, stated, 1)))
	case folded == "from" || folded == "to":
		return integer(p.start + map[string]int{"from": min(len(p.Items), 1), "to": len(p.Items)}[folded])
	case isOffset(folded):
		return integer(p.start + r.firstOffset())
	}
	return nil
}

func (p Page) flag(stem, folded string) any {
	switch {
	case isMore(folded) || stem == "next":
		return p.hasMore()
	case isLess(folded):
		return p.start > 0
	case stem == "first":
		return p.start == 0
	case stem == "last" || stem == "done":
		return !p.hasNext()
	case stem == "empty":
		return len(p.Items) == 0
	}
	return nil
}

// relationIn returns the related page that a member is named for, or "".
func relationIn(name string, inLinks bool) string {
	switch folded := schemas.Folded(name); {
	case schemas.Mentions(name, "previous", "prev", "before") || folded == "startcursor":
		return "prev"
	case schemas.Mentions(name, "next", "cursor", "after", "continuation", "marker") || folded == "pagetoken":
		return "next"
	case inLinks && (folded == "self" || folded == "current"):
		return "self"
	}
	for _, relation := range []string{"first", "last"} {
		if named(relation + " " + relation + "page " + relation + "pageurl " + relation + "pageuri")(schemas.Folded(name)) {
			return relation
		}
	}
	return ""
}

// Describe returns the envelope of a list with its counts, flags, cursors and links made true of the page. Self is the
// request's URL.
func (p Page) Describe(envelope schemas.Part, self url.URL) schemas.Part {
	if envelope.Object() != nil {
		envelope.Value = description{p, self}.object(envelope, "", 1)
	}
	return envelope
}

type description struct {
	Page
	self url.URL
}

func (d description) object(holder schemas.Part, holderName string, depth int) map[string]any {
	object := map[string]any{}
	maps.Copy(object, holder.Object())
	inLinks, names := schemas.EndsIn(holderName, "links", "link"), holder.Names()
	hasTotal := slices.ContainsFunc(names, func(name string) bool { return isTotal(schemas.Folded(name)) })
	for _, name := range names {
		member, relation := holder.At(name), relationIn(name, inLinks)
		asked := name
		if name == "size" && holder.Find("pagelen", "limit", "pagesize", "perpage") != "" {
			asked = "count" // as another member has the size of a page
		}
		switch figure := d.figure(asked, member, hasTotal); {
		case name == "sort" && member.Value != nil:
			object[name] = d.sorting(member)
		case member.Type() == openapi3.TypeArray:
			d.setLinks(object, name, member)
		case member.Type() == openapi3.TypeObject && (relation == "" || member.Find("href", "url") == ""):
			if depth < envelopeDepth && (member.Value != nil || relation != "" || isAboutPages(name)) {
				object[name] = d.object(member, name, depth+1)
				unsetIfInvalid(object, name, holder, relation == "next" && member.Find("next") == "" && !d.hasNext())
			}
		case figure != nil:
			setFigure(object, name, member, figure)
		case relation != "" && member.Type() != openapi3.TypeBoolean:
			d.setPointer(object, name, holder, relation, inLinks)
		}
	}
	return object
}

// sorting returns Spring's description of a page's order, and any other as it is.
func (d description) sorting(member schemas.Part) any {
	for name, value := range map[string]bool{"sorted": d.isSorted, "unsorted": !d.isSorted, "empty": !d.isSorted} {
		if member.Object()[name] != nil && member.At(name).Accepts(value) {
			member = member.With([]string{name}, value)
		}
	}
	return member.Value
}

func isAboutPages(name string) bool {
	return schemas.Mentions(name, "page", "pages", "paging", "pagination", "pageable", "links", "meta", "cursors")
}

func setFigure(object map[string]any, name string, member schemas.Part, figure any) {
	candidates := []any{figure, schemas.Text(figure)}
	switch text, isText := member.Value.(string); {
	case isText && !schemas.IsNumber(text) && member.Accepts(figure):
		return // it is something else of that name
	case isText:
		candidates = candidates[1:]
	case figure == integer(0):
		candidates = append(candidates, integer(1)) // where there must be one page at least
	}
	if i := slices.IndexFunc(candidates, member.Accepts); i >= 0 {
		object[name] = candidates[i]
	}
}

func (d description) setPointer(object map[string]any, name string, holder schemas.Part, relation string, isLink bool) {
	member := holder.At(name)
	var candidates []any
	if inner := member.Find("href", "url"); inner == "" {
		candidates = d.pointers(relation, name, member, isLink, d.self)
	} else if link := d.link(relation, d.self); link != "" {
		candidates = []any{member.With([]string{inner}, link).Value}
	}
	i := slices.IndexFunc(candidates, member.Accepts)
	if i >= 0 {
		object[name] = candidates[i]
	}
	unsetIfInvalid(object, name, holder, i < 0)
}

// unsetIfInvalid makes a member say that there is nothing, if it is invalid or isNone is set. It is then null, or left
// out, or empty.
func unsetIfInvalid(object map[string]any, name string, holder schemas.Part, isNone bool) {
	switch member := holder.At(name); {
	case !isNone && member.Accepts(object[name]):
	case member.Accepts(nil):
		object[name] = nil
	case !holder.Requires(name):
		delete(object, name)
	default:
		object[name] = member.Value
		if empty := []any{"", integer(0), map[string]any{}}; slices.ContainsFunc(empty, member.Accepts) {
			object[name] = empty[slices.IndexFunc(empty, member.Accepts)]
		}
	}
}

// setLinks rewrites an array of links, each of which has a rel and an href.
func (d description) setLinks(object map[string]any, name string, array schemas.Part) {
	item := array.At(schemas.FirstItem)
	if !schemas.EndsIn(name, "links") || item.Find("rel") == "" || item.Find("href") == "" {
		return
	}
	var links []any
	for _, relation := range append([]string{"self"}, relations...) {
		link := item.With([]string{"rel"}, relation).With([]string{"href"}, d.link(relation, d.self))
		if link.Object()["href"] != "" && item.Accepts(link.Value) {
			links = append(links, link.Value)
		}
	}
	if array.Accepts(links) {
		object[name] = links
	}
}

// SetHeaders sets or removes those of the declared headers that describe a page.
func (p Page) SetHeaders(header http.Header, declared openapi3.Headers, self url.URL) {
	for name, ref := range declared {
		bare := strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(name), "x-"), "pagination-")
		member := schemas.PartOf(nil, ref.Value.Schema.Value, nil)
		var values []any
		if figure := p.figure(bare, member, false); figure != nil {
			values = []any{figure}
		} else if relation := relationIn(bare, false); relation != "" {
			values = p.pointers(relation, bare, member, false, self)
		} else if bare == "link" {
			values = p.linkHeader(self)
		} else {
			continue
		}
		if header.Del(name); len(values) > 0 {
			header.Set(name, schemas.Text(values[0]))
		}
	}
}

func (p Page) linkHeader(self url.URL) []any {
	var links []string
	for _, relation := range relations {
		if link := p.link(relation, self); link != "" {
			links = append(links, fmt.Sprintf("<%s>; rel=%q", link, relation))
		}
	}
	return []any{strings.Join(links, ", ")}
}
