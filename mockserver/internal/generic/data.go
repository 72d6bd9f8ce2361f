package generic

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/idemspec/idemspec/internal/schemas"
)

// Data is things that every account has before anything is stored. It lies beneath the store, so a reset brings it
// back. It is safe for concurrent use.
type Data struct {
	byPath map[string]any
	// latest is what was made of it for the document that is served.
	latest atomic.Pointer[givenThings]
}

// givenThings are starting data with the members that it lacks filled in.
type givenThings struct {
	api *API
	// things and selves are by the name of their collection in the store.
	things map[string][]thing
	selves map[string]thing
	// kinds are those that have been given things, which take the place of the document's examples.
	kinds map[*kind]bool
	// err says what does not fit the document, and is left out.
	err error
}

// NewData takes, by the path of each collection, a list of its things, or else the only thing at a path.
func NewData(byPath map[string]any) (*Data, error) {
	text, err := json.Marshal(byPath)
	if err != nil {
		return nil, err
	}
	return &Data{byPath: objectIn(text)}, nil
}

// MarshalJSON returns the things as they were given.
func (d *Data) MarshalJSON() ([]byte, error) { return schemas.AppendJSON(nil, d.byPath, nil, nil), nil }

// Names reports whether there are things for a path.
func (d *Data) Names(path string) bool { return d.byPath[path] != nil }

// Check says what does not fit a document.
func (d *Data) Check(api *API) error { return d.in(api).err }

func (d *Data) in(api *API) *givenThings {
	if latest := d.latest.Load(); latest != nil && latest.api == api {
		return latest
	}
	g := &givenThings{api: api, things: map[string][]thing{}, selves: map[string]thing{}, kinds: map[*kind]bool{}}
	for _, path := range slices.Sorted(maps.Keys(d.byPath)) {
		if err := g.add(path, d.byPath[path]); err != nil && g.err == nil {
			g.err = fmt.Errorf("%s: %w", path, err)
		}
	}
	d.latest.Store(g)
	return g
}

// given returns the things that the user has given for the shelf, and whether they have given any of its kind.
func (s shelf) given() (things []thing, isGiven bool) {
	for _, data := range s.Data {
		if g := data.in(s.kind.home.api); g.kinds[s.kind] {
			return slices.Clip(g.things[s.name()]), true
		}
	}
	return nil, false
}

// givenSelf returns what the user has given for a path without a variable.
func (s shelf) givenSelf() (thing, bool) {
	for _, data := range s.Data {
		if t, isGiven := data.in(s.kind.home.api).selves[s.name()]; isGiven {
			return t, true
		}
	}
	return thing{}, false
}

// Given returns the starting data of a collection without variables, for an executor that keeps its own things.
func (p *Plan) Given(data []*Data, path string) (bodies [][]byte) {
	if len(data) == 0 {
		return nil
	}
	c := cmp.Or(p.api.collections[addressOf(path).shape], p.collection)
	if len(c.parents) > 0 {
		return nil
	}
	things, _ := shelf{run: &run{Call: Call{Data: data}}, kind: c.kind(), route: c}.given()
	for _, t := range things {
		bodies = append(bodies, t.body)
	}
	return bodies
}
