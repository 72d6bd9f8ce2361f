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
		return p.createWithoutBody(call)
	}
	var objects []store.Object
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
			first, location = f, p.location(call, address)
		}
		if a.keeps {
			objects = append(objects, p.object(call, p.collection, address, p.asStored(things[start:], fields, &f)))
		}
	}
	execution := call.Execution
	if a.thing.hasID {
		execution = ""
	}
	return a.respond(a.wrap(things, &first), execution, location, objects...)
}

// createWithoutBody is for an answer that does not show what it made, such as a 201 with only a Location.
func (p *Plan) createWithoutBody(call *Call) store.Outcome {
	a := p.answer()
	if !a.keeps {
		return a.respond(a.fixed, call.Execution, p.location(call, call.Execution))
	}
	form, fields := p.collection.form(), a.fieldsIn(call.Body)[0]
	f := filling{call: call, id: form.ids.next(call.Execution, 0)}
	created := p.object(call, p.collection, form.addressOf(fields, f.id), form.render(nil, fields, &f))
	return a.respond(a.fixed, call.Execution, p.location(call, created.ID), created)
}

// asStored returns a thing as it is stored. Some operations answer with less than can be read back, such as an id.
func (p *Plan) asStored(thing []byte, fields map[string]any, f *filling) []byte {
	form := p.collection.form()
	if form.schema == p.answer().thing.schema && form.schema != nil {
		return thing
	}
	facts := map[string]any{}
	maps.Copy(facts, fields)
	maps.Copy(facts, objectIn(thing))
	return form.render(nil, facts, f)
}

func (p *Plan) object(call *Call, c *collection, address string, body []byte) store.Object {
	return store.Object{Collection: c.name(p.address, call.Path), ID: address, Body: body}
}

// update changes the thing that the path names. If there is none it succeeds all the same, so that any
// operation can be tried alone: a PUT creates the thing, and a POST answers as if it had made a new one.
func (p *Plan) update(ctx context.Context, call *Call, of subject) (store.Outcome, error) {
	c, address := of.collection, call.Path[of.variable]
	a, form, method, location := p.answer(), c.form(), p.operation.Method, p.location(call, address)
	fields, f := a.fieldsIn(call.Body)[0], filling{call: call, id: address}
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
			return a.respond(a.show(call, stored), call.Execution, location, p.object(call, c, address, stored)), nil
		}
	}
	if method == http.MethodPost && a.thing != nil && a.thing.hasID {
		f.id = a.thing.ids.next(call.Execution, 0)
	}
	return a.respond(a.invent(fields, &f), call.Execution, location), nil
}

func (p *Plan) remove(call *Call) store.Outcome {
	a, address := p.answer(), call.Path[p.address.variable]
	outcome := a.respond(a.invent(nil, &filling{call: call, id: address}), call.Execution, "")
	if p.address.isItem() && p.collection.form() != nil {
		outcome.Objects = []store.Object{p.object(call, p.collection, address, nil)}
	}
	return outcome
}

func (p *Plan) read(ctx context.Context, call *Call) (store.Outcome, error) {
	a, address := p.answer(), call.Path[p.address.variable]
	if !p.collection.isWritable || a.thing == nil {
		return a.respond(a.invent(nil, &filling{call: call, id: address, isExample: true}), "", ""), nil
	}
	stored, err := load(ctx, call, p.collection.name(p.address, call.Path), address)
	if err != nil {
		return store.Outcome{}, err
	}
	return a.respond(a.show(call, stored), "", ""), nil
}

func (p *Plan) list(ctx context.Context, call *Call) (store.Outcome, error) {
	a := p.answer()
	if !a.isList {
		return a.respond(a.fixed, "", ""), nil
	}
	stored, err := call.Store.Objects(ctx, call.Account, p.collection.name(p.address, call.Path))
	if err != nil || len(stored) < a.fewest {
		return a.respond(a.fixed, "", ""), err
	}
	return a.respond(a.show(call, stored[max(len(stored)-a.most, 0):]...), "", ""), nil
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
