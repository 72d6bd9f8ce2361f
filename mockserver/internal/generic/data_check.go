package generic

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/internal/strictyaml"
	"github.com/idemspec/idemspec/mockserver/internal/generic/template"
)

func (g *givenThings) add(path string, value any) error {
	t, parents, err := g.api.targetAt(path)
	if err != nil {
		return err
	}
	s := shelf{run: &run{}, kind: t.kind, route: t.route, parents: parents}
	items, isList := value.([]any)
	if t.intent == reads {
		if _, isObject := value.(map[string]any); !isObject {
			return errors.New("there is only one thing at this path; give it as an object")
		}
		only, err := s.fill(value, path)
		only.Key = t.kind.selfKey(only.body)
		g.selves[s.name()] = only
		return err
	}
	if !isList {
		return errors.New("this path has many things; give them as a list")
	}
	taken := map[string]bool{}
	for _, other := range g.things[s.name()] {
		taken[other.Key] = true
	}
	for i, item := range items {
		one, err := s.fill(item, fmt.Sprint(path, i))
		if err == nil && taken[one.Key] {
			err = fmt.Errorf("another thing is called %q too; give each its own %s", one.Key, t.kind.keyName)
		}
		if err != nil {
			return fmt.Errorf("item %d: %w", i+1, err)
		}
		taken[one.Key], g.things[s.name()] = true, append(g.things[s.name()], one)
	}
	g.kinds[t.kind] = true
	return nil
}

// targetAt finds the collection or the only thing that a path leads to, and the values of the path's variables.
func (api *API) targetAt(path string) (found target, parents []string, err error) {
	var known []string
	for _, p := range api.inOrder {
		if p.address.isItem() || p.operation.Method != http.MethodGet && p.operation.Method != http.MethodPost {
			continue
		}
		route := routeOf(p.operation.Path)
		known = append(known, p.operation.Path)
		values, matches := valuesIn(path, route, p.operation.BasePaths)
		if !matches || found.kind != nil && len(values) >= len(parents) {
			continue
		}
		if t := p.target(); t.kind.isKept() && t.variable == "" && t.intent != updates && t.intent != answers {
			found, parents = t, values
		} else {
			err = errors.New("no operation reads things of their own at this path; give them where they are listed")
		}
	}
	switch {
	case strings.Contains(path, "{"):
		return found, nil, errors.New("put an id in the place of each variable, as in /orders/17/payments")
	case found.kind != nil:
		return found, parents[:len(found.route.parents)], nil
	case err == nil:
		err = fmt.Errorf("no collection has this path; %s", strictyaml.Suggest(path, slices.Compact(known)))
	}
	return found, nil, err
}

// valuesIn returns what a path has in the places of a route's variables.
func valuesIn(path, route string, bases []string) (values []string, matches bool) {
	if !strings.Contains(path, lastWord(route)) {
		return nil, false // which spares most routes their pattern
	}
	pattern := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(route), `\{\}`, "([^/]+)") + "/?$")
	for _, base := range append([]string{""}, bases...) {
		if found := pattern.FindStringSubmatch("/" + strings.TrimPrefix(strings.TrimPrefix(path, base), "/")); found != nil {
			return found[1:], true
		}
	}
	return nil, false
}

// fill returns a thing of the user's. What it lacks is the same for the same seed.
func (s shelf) fill(value any, seed string) (thing, error) {
	fields, isObject := value.(map[string]any)
	if !isObject {
		return thing{}, errors.New("a thing must be an object")
	}
	k, m := s.kind, s.kind.maker()
	f := template.Filling{Seed: seed}
	if f.ID = f.NextID(m.ids); fields[m.view.idName] != nil {
		f.ID = schemas.Text(fields[m.view.idName])
	}
	all := maps.Clone(fields)
	for i, noun := range s.route.parents {
		if name := k.parentMember(noun); name != "" && all[name] == nil {
			all[name] = m.view.At(name).FromText(s.parents[i])
		}
	}
	body := m.make(all, &f)
	if err := checkKept(fields, schemas.ParsePart(body, m.view.Schema), nil); err != nil {
		return thing{}, err
	}
	return k.withOwn(s.newThing(cmp.Or(keyIn(body, k.keyName), f.ID), body), fields), nil
}

// checkKept says why a value of the user's is not in the thing that was made of it.
func checkKept(given any, made schemas.Part, path []string) error {
	object, isObject := given.(map[string]any)
	array, isArray := given.([]any)
	items, _ := made.Value.([]any)
	switch {
	case isObject && made.Object() != nil:
		for _, name := range slices.Sorted(maps.Keys(object)) {
			at := append(slices.Clip(path), name)
			if _, has := made.Object()[name]; !has && made.At(name).Schema == nil {
				return fmt.Errorf("%s is not a known field; %s", strings.Join(at, "."), strictyaml.Suggest(name, made.Names()))
			}
			if err := checkKept(object[name], made.At(name), at); err != nil {
				return err
			}
		}
	case isArray && len(items) == len(array):
		for i, item := range array {
			index := strconv.Itoa(i)
			kept := schemas.PartOf(items[i], schemas.Member(made.Flat, items, index), nil)
			if err := checkKept(item, kept, append(slices.Clip(path), index)); err != nil {
				return err
			}
		}
	case schemas.Text(given) != schemas.Text(made.Value) || !made.Accepts(made.Value):
		violation := &schemas.Violation{Reason: "has no place in the thing"}
		errors.As(schemas.Response.Check(made.Schema, given), &violation)
		violation.Path = slices.Concat(path, violation.Path)
		return violation
	}
	return nil
}
