package paging

import (
	"cmp"
	"errors"
	"math"
	"net/url"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/idemspec/idemspec/internal/schemas"
)

// An Item is a thing in a list.
type Item struct {
	// ID is also the cursor that leads to the items after it.
	ID   string
	Body []byte
	// Gone is set for a thing that was deleted. It keeps its place, for a cursor that names it.
	Gone bool
	// Index is the caller's own.
	Index int

	key *gjson.Result
}

// A Page is the part of a list that a request asks for.
type Page struct {
	Items []Item

	rules *Rules
	query url.Values
	// start is the index of the first item among all that match, and size is zero if the page has no limit.
	start, size, total int
	isSorted           bool
}

// given returns the first of a parameter's spellings that a query has, with its value.
func given(query url.Values, spellings []Parameter) (name, text string) {
	for _, p := range spellings {
		if text := query.Get(p.Name); text != "" {
			return p.Name, text
		}
	}
	return "", ""
}

func number(query url.Values, spellings []Parameter) (n int, isGiven bool) {
	_, text := given(query, spellings)
	value, err := strconv.ParseFloat(text, 64)
	return int(max(min(value, math.MaxInt32), 0)), err == nil && !math.IsNaN(value)
}

// Select filters, sorts and cuts a list, which it may reorder. Its error is a [*schemas.Violation].
func (r *Rules) Select(items []Item, query url.Values) (Page, error) {
	isSorted, tests := r.sort(items, query), r.tests(query)
	// cursors has, for each id, how many items that match come before it, and how many up to it.
	cursors := map[string][2]int{}
	_, after := given(query, slices.Concat(r.after, r.page))
	_, before := given(query, r.before)
	var matches []Item
	for _, item := range items {
		passed := len(matches)
		if !item.Gone && !slices.ContainsFunc(tests, func(holds test) bool { return !holds(item.Body) }) {
			matches = append(matches, item)
		}
		if item.ID != "" && (item.ID == after || item.ID == before) {
			cursors[item.ID] = [2]int{passed, len(matches)}
		}
	}

	p := Page{rules: r, query: query, total: len(matches), size: r.defaultSize(), isSorted: isSorted}
	if size, _ := number(query, r.size); size > 0 {
		p.size = size
	}
	if r.most > 0 {
		p.size = min(cmp.Or(p.size, r.most), r.most)
	}
	end, err := p.locate(cursors, after, before)
	p.Items = matches[min(p.start, end):end]
	return p, err
}

// locate sets the page's start, and returns its end.
func (p *Page) locate(cursors map[string][2]int, after, before string) (end int, err error) {
	r, length := p.rules, cmp.Or(p.size, p.total)
	name, _ := given(p.query, r.after)
	page, hasPage := number(p.query, r.page)
	offset, hasOffset := number(p.query, r.offsets())
	if at, known := cursors[before]; known {
		p.start = max(at[0]-length, 0)
		return at[0], nil
	}
	switch at, known := cursors[after]; {
	case known && (name != "" || !hasPage):
		p.start = at[1]
	// A first cursor may be a time, any number, or one from another operation.
	case name != "" && !r.after[0].Required && !schemas.NamesID(name) && name != "after" && after != "0":
		err = schemas.InParameter("query", name, errors.New("is no cursor of this list; start again without it"))
	case hasOffset:
		p.start = max(offset-r.firstOffset(), 0)
	case hasPage:
		p.start = max(page-first(r.page, 1), 0) * length
	}
	return min(p.start+length, p.total), err
}

// offsets returns the parameter for an offset. A list with no way to go on gets one, for its links.
func (r *Rules) offsets() []Parameter {
	if len(r.offset)+len(r.page)+len(r.after) == 0 {
		return []Parameter{{Name: "offset"}}
	}
	return r.offset
}

func (p Page) hasNext() bool { return p.start+len(p.Items) < p.total }

// hasMore looks the way in which the request is going.
func (p Page) hasMore() bool {
	if name, _ := given(p.query, p.rules.before); name != "" {
		return p.start > 0
	}
	return p.hasNext()
}

// number counts from zero.
func (p Page) number() int { return p.start / max(p.size, 1) }

func (p Page) count() int {
	if p.size == 0 {
		return min(p.total, 1)
	}
	return (p.total + p.size - 1) / p.size
}
