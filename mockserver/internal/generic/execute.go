package generic

import (
	"context"
	"errors"
	"maps"
	"net/http"

	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/mockserver/store"
)

// create makes a thing with a fresh id, or one for each item of a batch.
func (p *Plan) create(call *Call) store.Outcome {
	a := p.answer()
	if a.thing == nil {
		return p.createUnseen(call)
	}
	var result store.Outcome
	var things []byte
	var first filling
	var location string
	for i, fields := range a.fieldsIn(call.Body) {
		f := filling{call: call, id: a.thing.ids.next(call.Execution, i)}
		if i > 0 {
			things = append(things, ',')
		}
		start := len(things)
		things = a.thing.render(things, fields, &f)
		address := a.thing.addressOf(fields, f.id)
		if i == 0 {
			first, location = f, p.locationIfWanted(call, address)
		}
		if a.keeps {
			result.Objects = append(result.Objects, p.keep(address, things[start:], fields, &f))
		}
	}
	execution := call.Execution
	if a.thing.hasID {
		execution = ""
	}
	result.Response = a.respond(a.wrap(things, &first), execution, location)
	return result
}

// createUnseen is for an answer that does not show what it made, such as a 201 with only a Location.
func (p *Plan) createUnseen(call *Call) store.Outcome {
	a, address := p.answer(), call.Execution
	var result store.Outcome
	if a.keeps {
		form, fields := p.collection.form(), a.fieldsIn(call.Body)[0]
		f := filling{call: call, id: form.ids.next(call.Execution, 0)}
		address = form.addressOf(fields, f.id)
		result.Objects = []store.Object{{Collection: p.collection.name(p.address, call.Path), ID: address, Body: form.render(nil, fields, &f)}}
	}
	result.Response = a.respond(a.fixed, call.Execution, p.locationIfWanted(call, address))
	return result
}

func (p *Plan) locationIfWanted(call *Call, id string) string {
	if !p.answer().hasLocation {
		return ""
	}
	return p.location(call, id)
}

// keep returns a thing as it is stored. Some operations answer with less than can be read back, such as only an id.
func (p *Plan) keep(address string, thing []byte, fields map[string]any, f *filling) store.Object {
	c := p.collection
	if form := c.form(); form.schema != p.answer().thing.schema || form.schema == nil {
		facts := map[string]any{}
		maps.Copy(facts, fields)
		maps.Copy(facts, objectIn(thing))
		thing = form.render(nil, facts, f)
	}
	return store.Object{Collection: c.name(p.address, f.call.Path), ID: address, Body: thing}
}

// update changes the thing that the path names. If there is none it succeeds all the same, so that any
// operation can be tried alone: a PUT creates the thing, and a POST answers as if it had made a new one.
func (p *Plan) update(ctx context.Context, call *Call, of subject) (store.Outcome, error) {
	c, address := of.collection, call.Path[of.variable]
	a, form, method := p.answer(), c.form(), p.operation.Method
	fields, f := a.fieldsIn(call.Body)[0], filling{call: call, id: address}
	var result store.Outcome
	if form != nil {
		stored, err := load(ctx, call, c.name(p.address, call.Path), address)
		switch {
		case err == nil:
			f.id, f.isUpdate = form.idIn(stored, address), true
			stored = form.around(stored).render(nil, fields, &f)
		case !errors.Is(err, store.ErrNotFound):
			return store.Outcome{}, err
		case method == http.MethodPut:
			stored = form.render(nil, fields, &f)
		}
		if stored != nil {
			result.Objects = []store.Object{{Collection: c.name(p.address, call.Path), ID: address, Body: stored}}
			result.Response = a.respond(a.show(call, stored), call.Execution, p.locationIfWanted(call, address))
			return result, nil
		}
	}
	if method == http.MethodPost && a.thing != nil && a.thing.hasID {
		f.id = a.thing.ids.next(call.Execution, 0)
	}
	return store.Outcome{Response: a.respond(a.imagine(fields, &f), call.Execution, p.locationIfWanted(call, address))}, nil
}

func (p *Plan) remove(call *Call) store.Outcome {
	a, address := p.answer(), call.Path[p.address.variable]
	result := store.Outcome{Response: a.respond(a.imagine(nil, &filling{call: call, id: address}), call.Execution, "")}
	if p.address.isItem() && p.collection.form() != nil {
		result.Objects = []store.Object{{Collection: p.collection.name(p.address, call.Path), ID: address}}
	}
	return result
}

func (p *Plan) read(ctx context.Context, call *Call) (store.Outcome, error) {
	a, address := p.answer(), call.Path[p.address.variable]
	if !p.collection.isWritable || a.thing == nil {
		return store.Outcome{Response: a.respond(a.imagine(nil, &filling{call: call, id: address, isExample: true}), "", "")}, nil
	}
	stored, err := load(ctx, call, p.collection.name(p.address, call.Path), address)
	if err != nil {
		return store.Outcome{}, err
	}
	return store.Outcome{Response: a.respond(a.show(call, stored), "", "")}, nil
}

func (p *Plan) list(ctx context.Context, call *Call) (store.Outcome, error) {
	a := p.answer()
	if !a.isList {
		return store.Outcome{Response: a.respond(a.fixed, "", "")}, nil
	}
	stored, err := call.Store.Objects(ctx, call.Account, p.collection.name(p.address, call.Path))
	if err != nil {
		return store.Outcome{}, err
	}
	if len(stored) < a.fewest {
		return store.Outcome{Response: a.respond(a.fixed, "", "")}, nil
	}
	return store.Outcome{Response: a.respond(a.show(call, stored[max(len(stored)-a.most, 0):]...), "", "")}, nil
}

func load(ctx context.Context, call *Call, collection, address string) ([]byte, error) {
	stored, err := call.Store.Object(ctx, call.Account, collection, address)
	if errors.Is(err, store.ErrRunning) {
		err = store.ErrNotFound
	}
	return stored, err
}

func objectIn(text []byte) map[string]any {
	value, _ := schemas.ParseJSON(text)
	object, _ := value.(map[string]any)
	return object
}
