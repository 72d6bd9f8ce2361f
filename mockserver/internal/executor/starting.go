package executor

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/idemspec/idemspec/mockserver/internal/generic"
	"github.com/idemspec/idemspec/mockserver/store"
)

// startingObjects adds starting data to what is stored of one collection. The deletion of such an object is stored as
// an array with its id.
type startingObjects struct {
	store.ObjectReader
	collection string
	bodies     [][]byte
}

// withData returns an executor's work on a collection that has starting data.
func withData(plan *generic.Plan, execute func(*Call) (store.Outcome, error)) func(*Call) (store.Outcome, error) {
	return func(c *Call) (store.Outcome, error) {
		path, _, _ := strings.Cut(c.Operation.Path, "/{")
		objects := startingObjects{c.Objects, c.Collection, plan.Given(c.Data, path)}
		c.Objects = objects
		outcome, err := execute(c)
		for i, o := range outcome.Objects {
			if o.Body == nil && objects.find(o.ID) != nil {
				outcome.Objects[i].Body = encode([]string{o.ID})
			}
		}
		return outcome, err
	}
}

func isDeletion(body []byte) bool { return bytes.HasPrefix(body, []byte("[")) }

func (s startingObjects) find(id string) []byte {
	if i := slices.IndexFunc(s.bodies, func(body []byte) bool { return idOf(body) == id }); i >= 0 {
		return s.bodies[i]
	}
	return nil
}

func idOf(body []byte) string { return gjson.GetBytes(body, "id").String() }

func (s startingObjects) Object(ctx context.Context, account, collection, id string) ([]byte, error) {
	body, err := s.ObjectReader.Object(ctx, account, collection, id)
	switch {
	case isDeletion(body):
		return nil, store.ErrNotFound
	case errors.Is(err, store.ErrNotFound) && collection == s.collection && s.find(id) != nil:
		return s.find(id), nil
	}
	return body, err
}

func (s startingObjects) Objects(ctx context.Context, account, collection string) ([][]byte, error) {
	stored, err := s.ObjectReader.Objects(ctx, account, collection)
	deleted := map[string]bool{}
	for _, body := range stored {
		if isDeletion(body) {
			deleted[gjson.GetBytes(body, "0").Str] = true
		}
	}
	return slices.DeleteFunc(slices.Concat(s.bodies, stored), func(body []byte) bool {
		return isDeletion(body) || deleted[idOf(body)]
	}), err
}
