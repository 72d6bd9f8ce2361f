package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/spec"
)

// isPlainList reports whether a list can be had without a filter.
func isPlainList(o *spec.Operation) bool {
	return !slices.ContainsFunc(o.Parameters, func(p *openapi3.ParameterRef) bool {
		return p.Value.Required && p.Value.In == openapi3.ParameterInQuery && len(p.Value.Schema.Value.Properties) == 0 &&
			!schemas.Mentions(p.Value.Name, "version", "page", "limit", "offset")
	})
}

// parameter returns the first of some query parameters that the list has, by itself or in an object.
func (s *sequence) parameter(folded ...string) (name string, schema *openapi3.Schema) {
	for _, ref := range s.List.Parameters {
		if p := ref.Value; p.In == openapi3.ParameterInQuery {
			holder := schemas.PartOf(nil, p.Schema.Value, nil)
			if inner := holder.Find(folded...); inner != "" && p.Style != openapi3.SerializationDeepObject {
				return inner, holder.At(inner).Flat
			} else if slices.Contains(folded, schemas.Folded(p.Name)) && holder.Flat.Format != "date-time" {
				return p.Name, holder.Flat
			}
		}
	}
	return "", nil
}

// list compares all the pages of the list with the model, now and then under a filter.
func (s *sequence) list(ctx context.Context) error {
	filter, field, value := url.Values{}, "", any(nil)
	if s.random.IntN(2) == 0 && len(s.before) == 0 {
		field, value = s.filter(filter)
	}
	listed, err := s.loadAll(ctx, filter)
	if err != nil {
		return err
	}
	wanted := slices.Clone(s.before)
	for _, t := range s.things {
		written, isKnown := t.fields[field]
		if !t.deleted && (field == "" || schemas.Equal(written, value) || !isKnown && slices.Contains(listed, t.id)) {
			wanted = append(wanted, t.id)
		}
	}
	if !slices.Equal(listed, wanted) {
		return fmt.Errorf("the list has %v, and should have %v", listed, wanted)
	}
	return nil
}

// filter adds a parameter that is named for a field of a thing, with that thing's value, if there is one.
func (s *sequence) filter(query url.Values) (field string, value any) {
	t := s.things[s.random.IntN(len(s.things))]
	for _, field := range slices.Sorted(maps.Keys(t.fields)) {
		name, schema := s.parameter(schemas.Folded(field))
		text, isText := t.fields[field].(string)
		member := s.item.At(field)
		isShown := member.Schema != nil && member.Type() == openapi3.TypeString
		for _, other := range s.things {
			isShown = isShown && (other.fields[field] == nil || member.Accepts(other.fields[field]))
		}
		if name == field && isText && text != "" && text != "all" && isShown && schemas.Request.Accepts(schema, text) {
			query.Set(name, text)
			return field, text
		}
	}
	return "", nil
}

// loadAll returns the ids of all the pages, as a client that loads until the last one would.
func (s *sequence) loadAll(ctx context.Context, filter url.Values) (ids []string, err error) {
	query, totals := url.Values{}, []string{}
	maps.Copy(query, filter)
	small := strconv.Itoa(1 + s.random.IntN(3))
	if name, schema := s.parameter("limit", "pagesize", "perpage", "size"); name != "" && s.canGoOn() &&
		schemas.Request.Accepts(schema, schemas.FromText(schema, small)) {
		query.Set(name, small)
	}
	if name, schema := s.parameter("page"); name != "" && schemas.TypeFor(schema) != openapi3.TypeString {
		query.Set(name, strconv.Itoa(firstPage(schema)))
	}
	if name, _ := s.parameter("offset"); name != "" && len(query["page"]) == 0 && s.isRequired(name) {
		query.Set(name, "0")
	}
	const mostPages = 100
	for pages := 0; query != nil; pages++ {
		a, err := s.send(ctx, call{operation: s.List, values: s.parents, query: query})
		if err != nil {
			return nil, err
		}
		page, err := s.idsIn(a.body)
		switch {
		case err != nil:
			return nil, err
		case pages == mostPages:
			return nil, errors.New("the list has no last page")
		case a.body.Find(totalNames...) != "" && a.body.At(a.body.Find(totalNames...)).Type() == openapi3.TypeNumber:
			totals = append(totals, schemas.Text(a.body.At(a.body.Find(totalNames...)).Value))
		}
		ids = append(ids, page...)
		query = s.nextQuery(a, query, ids, len(page), pages)
	}
	if i := slices.IndexFunc(totals, func(total string) bool { return total != strconv.Itoa(len(ids)) }); i >= 0 {
		return nil, fmt.Errorf("the total is %s, and the pages have %d things", totals[i], len(ids))
	}
	return ids, nil
}

var totalNames = []string{"total", "totalcount", "totalelements", "totalitems"}

func (s *sequence) idsIn(body schemas.Part) (ids []string, err error) {
	array, found := search(body, func(p schemas.Part) bool {
		item := p.At(schemas.FirstItem)
		return p.Type() == openapi3.TypeArray && p.Value != nil &&
			(item.Find(s.idNames()...) != "" || item.Value == nil && item.Schema == nil)
	})
	if !found {
		return nil, fmt.Errorf("%w: the list has no ids", ErrUnfit)
	}
	s.item = schemas.PartOf(nil, array.At(schemas.FirstItem).Schema, nil)
	for i, value := range array.Value.([]any) {
		item := schemas.PartOf(value, s.item.Schema, array.Layout.Of(strconv.Itoa(i)))
		ids = append(ids, s.idIn(item))
		if j := slices.IndexFunc(s.things, func(t *thing) bool { return t.id == s.idIn(item) }); j >= 0 {
			if err := agree(s.things[j].fields, item, ""); err != nil {
				return nil, fmt.Errorf("in the list, %w", err)
			}
		}
	}
	return ids, nil
}

var (
	cursorNames = []string{"cursor", "aftercursor", "pagetoken", "startingafter", "after"}
	nextLink    = regexp.MustCompile(`<([^>]*)>; rel="next"`)
)

func (s *sequence) canGoOn() bool {
	name, _ := s.parameter(append([]string{"page", "offset"}, cursorNames...)...)
	return name != ""
}

func (s *sequence) isRequired(name string) bool {
	p := s.List.Parameters.GetByInAndName(openapi3.ParameterInQuery, name)
	return p == nil || p.Required
}

func firstPage(schema *openapi3.Schema) int {
	if schemas.Text(schema.Default) == "0" || schema.Default == nil && schema.Min != nil && *schema.Min == 0 {
		return 0
	}
	return 1
}

// nextQuery returns that of the next page, or nil after the last one. It takes the answer's word where it can.
func (s *sequence) nextQuery(a answer, query url.Values, ids []string, length, pages int) url.Values {
	member := func(names ...string) (any, bool) {
		holder, found := search(a.body, func(p schemas.Part) bool {
			return p.Object() != nil && s.idIn(p) == "" && p.Find(names...) != ""
		})
		return holder.Object()[holder.Find(names...)], found
	}
	more, hasFlag := member("hasmore", "hasnextpage")
	next, hasNext := member("nextcursor", "nextpagetoken", "nextpageurl", "next", "cursor")
	pointer, _ := next.(string)
	if link := nextLink.FindStringSubmatch(a.header.Get("Link")); link != nil {
		pointer = link[1]
	}
	pointer = cmp.Or(pointer, a.header.Get("X-After-Cursor"))
	if address, err := url.Parse(pointer); err == nil && address.Host != "" {
		return address.Query()
	}
	query = maps.Clone(query)
	cursor, cursorSchema := s.parameter(cursorNames...)
	offset, _ := s.parameter("offset")
	page, schema := s.parameter("page")
	switch {
	case length == 0 && more != true && pointer == "", hasFlag && more == false:
		return nil
	case cursor != "" && pointer != "":
		query.Set(cursor, pointer)
	case cursor != "" && hasNext && (next == nil || next == ""):
		return nil
	case cursor != "" && length > 0 && cursor == "cursor" && schemas.TypeFor(cursorSchema) != openapi3.TypeString:
		query.Set(cursor, cmp.Or(strings.TrimPrefix(schemas.Text(next), "null"), strconv.Itoa(len(ids))))
	case cursor != "" && length > 0:
		query.Set(cursor, ids[len(ids)-1])
	case offset != "":
		query.Set(offset, strconv.Itoa(len(ids)))
	case page != "":
		query.Set(page, strconv.Itoa(firstPage(schema)+pages+1))
	default:
		return nil
	}
	return query
}
