package paging

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/tidwall/gjson"

	"github.com/idemspec/idemspec/internal/schemas"
)

// fieldsOf returns the paths of an item's members, and of theirs, by folded name: customer.id is customerid.
func fieldsOf(item schemas.Part) map[string]string {
	fields := map[string]string{}
	add := func(name, path string) {
		if folded := schemas.Folded(name); fields[folded] == "" {
			fields[folded] = path
		}
	}
	for _, name := range item.Names() {
		add(name, gjson.Escape(name))
	}
	for _, name := range item.Names() {
		member := item.At(name)
		if member.Type() != openapi3.TypeObject {
			continue
		}
		for _, inner := range member.Names() {
			path := gjson.Escape(name) + "." + gjson.Escape(inner)
			if add(name+" "+inner, path); slices.Contains([]string{"attributes", "properties", "fields"}, name) {
				add(inner, path)
			}
		}
	}
	return fields
}

var (
	// notOfField matches what stands around a field in a parameter's folded name: filter[status][eq].
	notOfField = regexp.MustCompile(`^(query)?(filters?|where)(by)?|eq$`)
	index      = regexp.MustCompile(`\[\d*\]$`)

	isSearch    = named("q query search searchterm searchtext keyword keywords term")
	isSort      = named("sort sortby orderby ordering order sortfield sortkey")
	isDirection = named("order direction dir sortorder sortdirection sortdir orderdirection")
	isAny       = named("all any *")
)

// fieldFor returns the path of the member that a parameter is named for, or "".
func (r *Rules) fieldFor(parameter string) string {
	whole := schemas.Folded(parameter)
	name := notOfField.ReplaceAllString(whole, "")
	singular := strings.TrimSuffix(name, "s")
	candidates := []string{whole, name, singular, strings.TrimSuffix(name, "es"), name + "s", name + "id",
		strings.TrimSuffix(singular, "id")}
	for _, candidate := range candidates {
		if path := r.fields[candidate]; path != "" {
			return path
		}
	}
	// A member of a map of free names: metadata[order].
	if head, key, found := strings.Cut(parameter, "["); found && schemas.EndsIn(head, "metadata", "labels", "tags") {
		return gjson.Escape(head) + "." + gjson.Escape(strings.TrimSuffix(key, "]"))
	}
	return ""
}

// A test says whether an item belongs in a list.
type test func(item []byte) bool

func (r *Rules) tests(query url.Values) (tests []test) {
	wanted := map[string][]string{}
	for name, texts := range query {
		head, _, _ := strings.Cut(name, "[")
		filters, isKnown := r.declared[name]
		folded := schemas.Folded(name)
		switch {
		case !filters && (isKnown || !r.declared[head]), texts[0] == "":
		case isSort(folded) && r.sortField(texts[0]) != "", isDirection(folded) && directionIn(texts[0]) != 0:
		case isSearch(folded) && r.fields[folded] == "":
			// With an operator it is in a query language of the API's own.
			if !strings.ContainsAny(texts[0], ":=~<>*") {
				tests = append(tests, hasText(strings.ToLower(texts[0])))
			}
		case !isAny(strings.ToLower(texts[0])):
			if path := r.fieldFor(index.ReplaceAllString(name, "")); path != "" {
				wanted[path] = slices.Concat(wanted[path], texts, strings.Split(strings.Join(texts, ","), ","))
			}
		}
	}
	for path, texts := range wanted {
		tests = append(tests, func(item []byte) bool { return isAmong(gjson.GetBytes(item, path), texts) })
	}
	return tests
}

// isAmong compares a value with some texts. An array is compared by its items, and an object by its id or its name.
func isAmong(value gjson.Result, texts []string) bool {
	switch {
	case value.IsArray():
		return slices.ContainsFunc(value.Array(), func(item gjson.Result) bool { return isAmong(item, texts) })
	case value.IsObject():
		return isAmong(value.Get("id"), texts) || isAmong(value.Get("name"), texts)
	}
	return slices.ContainsFunc(texts, func(text string) bool {
		switch value.Type {
		case gjson.True, gjson.False, gjson.Null:
			truth, err := strconv.ParseBool(text)
			return err == nil && truth == value.Bool()
		case gjson.Number:
			number, err := strconv.ParseFloat(text, 64)
			return value.Raw == text || err == nil && number == value.Num && strings.Contains(text+value.Raw, ".")
		}
		return strings.EqualFold(value.Str, text)
	})
}

func hasText(lower string) test {
	var has func(value gjson.Result) bool
	has = func(value gjson.Result) (found bool) {
		if value.Type != gjson.JSON {
			return strings.Contains(strings.ToLower(value.Str), lower)
		}
		value.ForEach(func(_, part gjson.Result) bool {
			found = has(part)
			return !found
		})
		return found
	}
	return func(item []byte) bool { return has(gjson.ParseBytes(item)) }
}

// sortField returns the path of the member that a value such as -created_at or name,desc starts with.
func (r *Rules) sortField(text string) string {
	name, _, _ := strings.Cut(text, ",")
	name = strings.TrimSuffix(strings.TrimSuffix(schemas.Folded(name), "desc"), "asc")
	return cmp.Or(r.fields[name], r.fields[name+"at"])
}

// directionIn returns 1 for ascending, -1 for descending, and 0 if a value does not say.
func directionIn(text string) int {
	switch {
	case strings.HasPrefix(text, "-") || schemas.EndsIn(text, "desc", "descending"):
		return -1
	case schemas.EndsIn(text, "asc", "ascending"):
		return 1
	}
	return 0
}

// sort orders items by the first member that a query names, and reports whether it names one.
func (r *Rules) sort(items []Item, query url.Values) bool {
	path, direction := "", 0
	for name, texts := range query {
		if folded := schemas.Folded(name); r.declared[name] && (isSort(folded) || isDirection(folded)) {
			path, direction = cmp.Or(path, r.sortField(texts[0])), cmp.Or(direction, directionIn(texts[0]))
		}
	}
	if path != "" {
		for i := range items {
			items[i].key = new(gjson.GetBytes(items[i].Body, path))
		}
		slices.SortStableFunc(items, func(a, b Item) int {
			return cmp.Or(cmp.Compare(a.key.Num, b.key.Num),
				strings.Compare(strings.ToLower(a.key.String()), strings.ToLower(b.key.String())))
		})
	}
	if direction < 0 {
		slices.Reverse(items)
	}
	return path != ""
}
