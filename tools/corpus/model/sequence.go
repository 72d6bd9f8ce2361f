package model

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/spec"
)

// ErrUnfit says that the model does not fit a resource, and so nothing is known of it.
var ErrUnfit = errors.New("the model does not fit")

// A thing is what the model knows of one that was created.
type thing struct {
	id      string
	fields  map[string]any
	deleted bool
}

// A sequence is random requests on one resource, and the model that they are held to.
type sequence struct {
	Server
	Resource
	random *rand.Rand
	// parents are the values of the variables in the collection's path.
	parents []string
	// credentials are the headers by which the creator is known.
	credentials http.Header
	// before has the ids that were listed at the start.
	before []string
	// item describes those of the list.
	item   schemas.Part
	things []*thing
	steps  []string
}

// Check sends so many random requests, and says where the server first disagrees with the model. Nothing else may
// write to the resource meanwhile.
func Check(ctx context.Context, server Server, resource Resource, seed uint64, length int) error {
	s := &sequence{Server: server, Resource: resource, random: rand.New(rand.NewPCG(seed, seed))}
	err := s.start(ctx)
	for i := 0; err == nil && i < length; i++ {
		err = s.step(ctx)
	}
	if err != nil {
		const shown = 3
		return fmt.Errorf("%w\n%s", err, strings.Join(s.steps[max(len(s.steps)-shown, 0):], "\n"))
	}
	return nil
}

func (s *sequence) start(ctx context.Context) error {
	samples, err := s.Create.Samples()
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUnfit, err)
	}
	if request, err := s.Sample(s.Create); err == nil {
		s.credentials = request.Header
		maps.DeleteFunc(s.credentials, func(name string, _ []string) bool {
			return name == "Content-Type" || samples[0].Header[name] != nil || spec.NamesKey(name)
		})
	}
	for _, name := range variable.FindAllStringSubmatch(s.Create.Path, -1) {
		s.parents = append(s.parents, samples[0].Path[name[1]])
	}
	if s.List != nil && !isPlainList(s.List) {
		s.List = nil
	}
	if s.List != nil {
		if s.before, err = s.loadAll(ctx, nil); errors.Is(err, ErrUnfit) {
			s.List, err = nil, nil
		}
	}
	if err != nil {
		return err
	}
	return s.create(ctx)
}

func (s *sequence) step(ctx context.Context) error {
	t := s.things[s.random.IntN(len(s.things))]
	switch n := s.random.IntN(10); {
	case n < 3:
		return s.create(ctx)
	case n < 5 && s.Update != nil:
		return s.update(ctx, t)
	case n < 6 && s.Delete != nil:
		return s.remove(ctx, t)
	case n < 8 && s.List != nil:
		return s.list(ctx)
	}
	return s.read(ctx, t)
}

func (s *sequence) create(ctx context.Context) error {
	a, err := s.send(ctx, call{operation: s.Create, values: s.parents, writes: true})
	if err != nil {
		return err
	}
	shown, _ := search(a.body, func(p schemas.Part) bool { return s.idIn(p) != "" })
	t := &thing{id: s.idIn(shown), fields: a.written}
	if location := a.header.Get("Location"); location != "" {
		t.id, _ = url.PathUnescape(path.Base(location))
	}
	switch isTaken := slices.ContainsFunc(s.things, func(other *thing) bool { return other.id == t.id }); {
	case a.status == http.StatusNotFound:
		return errors.New("nothing can be created")
	case t.id == "":
		return fmt.Errorf("%w: the answer has no id", ErrUnfit)
	case isTaken && a.written == nil && !schemas.NamesID(s.idNames()[0]):
		return fmt.Errorf("%w: the caller names its things, in a body that cannot be varied", ErrUnfit)
	case isTaken:
		return fmt.Errorf("two things have the id %s", t.id)
	}
	s.things = append(s.things, t)
	if err := agree(t.fields, shown, ""); err != nil {
		return err
	}
	return s.read(ctx, t)
}

// on sends a request about a thing, which must be found unless it was deleted.
func (s *sequence) on(ctx context.Context, t *thing, o *spec.Operation, writes bool) (answer, error) {
	count := len(variable.FindAllString(o.Path, -1))
	values := append(slices.Clip(s.parents[:count-1]), t.id)
	a, err := s.send(ctx, call{operation: o, values: values, writes: writes, id: t.id})
	if err == nil && t.deleted != (a.status == http.StatusNotFound) {
		err = fmt.Errorf("%s got %d, and deleted is %v", o.Method, a.status, t.deleted)
	}
	return a, err
}

func (s *sequence) read(ctx context.Context, t *thing) error {
	a, err := s.on(ctx, t, s.Reads[s.random.IntN(len(s.Reads))], false)
	if err != nil || t.deleted {
		return err
	}
	shown, found := search(a.body, func(p schemas.Part) bool { return s.idIn(p) == t.id })
	if other, hasID := search(a.body, func(p schemas.Part) bool { return s.idIn(p) != "" }); !found && hasID {
		return fmt.Errorf("the thing %s reads back as %s", t.id, s.idIn(other))
	}
	return agree(t.fields, shown, "")
}

func (s *sequence) update(ctx context.Context, t *thing) error {
	if t.deleted && s.Update.Method == http.MethodPut && s.Update.OpenAPI.Responses.Status(http.StatusCreated) != nil {
		return nil // it may create the thing again
	}
	a, err := s.on(ctx, t, s.Update, true)
	if err != nil || t.deleted {
		return err
	}
	// The model knows no more of a field that an update has spelt otherwise, or whose value it has not seen.
	maps.DeleteFunc(t.fields, func(name string, _ any) bool {
		return a.written == nil || slices.ContainsFunc(slices.Collect(maps.Keys(a.written)), func(other string) bool {
			return strings.TrimSuffix(schemas.Folded(other), "id") == strings.TrimSuffix(schemas.Folded(name), "id")
		})
	})
	t.fields = mergeFields(t.fields, a.written)
	return s.read(ctx, t)
}

func mergeFields(old, written map[string]any) map[string]any {
	all := map[string]any{}
	maps.Copy(all, old)
	maps.Copy(all, written)
	return all
}

func (s *sequence) remove(ctx context.Context, t *thing) error {
	if _, err := s.on(ctx, t, s.Delete, false); err != nil {
		return err
	}
	t.deleted = true
	return s.read(ctx, t)
}

// agree says where a thing lacks a value that was written, though its schema has a place for that.
func agree(written any, shown schemas.Part, name string) error {
	switch written := written.(type) {
	case map[string]any:
		for _, inner := range slices.Sorted(maps.Keys(written)) {
			if member := shown.At(inner); shown.Object() != nil && member.Schema != nil && !member.Flat.WriteOnly {
				if err := agree(written[inner], member, name+"."+inner); err != nil {
					return err
				}
			}
		}
	case []any:
		items, isArray := shown.Value.([]any)
		if len(written) > 0 && len(items) > 0 {
			return agree(written[0], shown.At(schemas.FirstItem), name+".0")
		} else if (isArray || shown.Type() == openapi3.TypeArray) && len(items) != len(written) && shown.Accepts(written) {
			return fmt.Errorf("%s has %d items, and %d were written", name[1:], len(items), len(written))
		}
	default:
		if shown.Schema != nil && shown.Accepts(written) && !schemas.Equal(written, shown.Value) {
			return fmt.Errorf("%s is %s, and %s was written", name[1:], schemas.Text(shown.Value), schemas.Text(written))
		}
	}
	return nil
}
