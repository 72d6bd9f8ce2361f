package generic

import (
	"maps"
	"slices"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/media"
	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/mockserver/internal/generic/paging"
)

// A requestShape says where the fields of a thing stand in a request.
type requestShape struct {
	// schema describes the fields of one thing.
	schema *openapi3.Schema
	// envelopes are the members in which they may stand, outermost first.
	envelopes []string
	// readOnly are the fields that a request may have, but that are not its to set.
	readOnly []string
	// fromPath has, by the member that takes it, each variable of the path that names a parent.
	fromPath map[string]pathMember
	// isBatch is set if an array among the body's members holds many things.
	isBatch bool
	// isOpen is set if the thing takes any member, and so would take what stands beside its envelope.
	isOpen bool
}

type pathMember struct {
	schemas.Part
	variable string
}

func (p *Plan) requestSchema() *openapi3.Schema {
	body := p.operation.OpenAPI.RequestBody
	if body == nil {
		return nil
	}
	types := slices.Sorted(maps.Keys(body.Value.Content))
	return p.operation.BodySchema(types[max(slices.IndexFunc(types, media.IsJSON), 0)])
}

func (p *Plan) requestShape(a *answer, t target) requestShape {
	shown := a.thing
	if t.kind.isKept() && !t.isAside && t.member == "" {
		shown = t.kind.views[0]
	}
	_, inArray := a.array()
	shape := requestShape{
		fromPath: p.pathMembers(t, a.thing, shown), isOpen: schemas.TakesOthers(shown.Flat),
		isBatch: t.intent == creates && (inArray || otherWay.MatchString(p.operation.Path)),
	}
	request := shape.unwrap(schemas.PartOf(nil, p.requestSchema(), nil), shown, a.path, t.route.noun)
	if holdsObjects(request) {
		request = request.At(schemas.FirstItem)
	}
	shape.schema = request.Schema
	for _, name := range request.Names() {
		if request.At(name).Flat.ReadOnly {
			shape.readOnly = append(shape.readOnly, name)
		}
	}
	return shape
}

// unwrap notes the members that may be envelopes, among them those of the answer, and returns what stands inside.
func (shape *requestShape) unwrap(request schemas.Part, shown view, ofAnswer []string, noun string) schemas.Part {
	holdsThing := func(p schemas.Part) bool { return p.Type() == openapi3.TypeObject || shape.isBatch && holdsObjects(p) }
	candidates, names := slices.Concat(ofAnswer, []string{noun, "data"}), request.Names()
	for _, name := range names {
		member := request.At(name)
		if holdsThing(member) && (len(names) == 1 || nounOf(name) == noun || holdsObjects(member)) {
			candidates = append(candidates, name)
		}
	}
	for _, name := range candidates {
		inner := request.At(name)
		isMember := shown.Find(name) != "" && (schemas.IsCompound(shown.At(name).Type()) || inner.Schema == nil)
		if name != schemas.FirstItem && !isMember && !slices.Contains(shape.envelopes, name) {
			if shape.envelopes = append(shape.envelopes, name); holdsThing(inner) {
				request = inner
			}
		}
	}
	return request
}

// pathMembers returns the variables of the path, by the members of these views that take their values.
func (p *Plan) pathMembers(t target, views ...view) map[string]pathMember {
	members := map[string]pathMember{}
	for _, v := range views {
		add := func(name, variable string) { members[name] = pathMember{v.At(name), variable} }
		for i, variable := range p.address.parents {
			if noun := p.collection.parents[i]; variable != t.variable || t.isAside {
				add(v.Find(variable, noun+"id", noun), variable)
			}
		}
		if !t.kind.isKept() {
			add(v.Find(p.address.variable), p.address.variable)
		}
	}
	for _, v := range views {
		delete(members, v.idName)
	}
	delete(members, "")
	return members
}

func holdsObjects(p schemas.Part) bool {
	return p.Type() == openapi3.TypeArray && p.At(schemas.FirstItem).Type() == openapi3.TypeObject
}

// batchIn returns what a request says of each thing. Unless it is a batch, there is one.
func (r *Responder) batchIn(x *run) (batch []map[string]any) {
	body := x.Body
	var beside map[string]any
	for _, name := range r.request.envelopes {
		object, _ := body.(map[string]any)
		_, isArray := object[name].([]any)
		if _, isObject := object[name].(map[string]any); isObject || isArray && r.request.isBatch {
			body, beside = object[name], maps.Clone(object)
			delete(beside, name)
		}
	}
	if r.request.isOpen {
		beside = nil
	}
	items, isBatch := body.([]any)
	if !isBatch {
		items = []any{body}
	}
	for _, item := range items {
		fields, _ := item.(map[string]any)
		batch = append(batch, r.withContext(x, fields, beside))
	}
	return batch
}

// fieldsIn returns what a request says of one thing.
func (r *Responder) fieldsIn(x *run) map[string]any {
	if batch := r.batchIn(x); len(batch) > 0 {
		return batch[0]
	}
	return nil
}

// withContext adds to a thing's fields what the rest of the request says of it. The result must not be changed.
func (r *Responder) withContext(x *run, fields, beside map[string]any) map[string]any {
	hasReadOnly := slices.ContainsFunc(r.request.readOnly, func(name string) bool { return fields[name] != nil })
	if len(beside)+len(r.request.fromPath)+len(x.Query) == 0 && !hasReadOnly {
		return fields
	}
	all := map[string]any{}
	for name, texts := range x.Query {
		parameter := r.plan.operation.Parameters.GetByInAndName(openapi3.ParameterInQuery, name)
		if parameter != nil && !r.request.isOpen {
			all[name] = schemas.FromText(parameter.Schema.Value, texts...)
		}
	}
	maps.Copy(all, beside)
	for name, member := range r.request.fromPath {
		all[name] = member.FromText(x.Path[member.variable])
	}
	for name, value := range fields {
		if !slices.Contains(r.request.readOnly, name) {
			all[name] = value
		}
	}
	return all
}

// listParameters returns those of the query, and the members of the body of a search.
func (p *Plan) listParameters() (all []paging.Parameter) {
	for _, ref := range p.operation.Parameters {
		if ref.Value.In == openapi3.ParameterInQuery {
			flat := *schemas.Flatten(ref.Value.Schema.Value, nil)
			flat.Description += ref.Value.Description
			all = append(all, paging.Parameter{Name: ref.Value.Name, Schema: &flat, Required: ref.Value.Required})
		}
	}
	body := schemas.PartOf(nil, p.requestSchema(), nil)
	for _, name := range body.Names() {
		all = append(all, paging.Parameter{Name: name, Schema: body.At(name).Flat})
	}
	return all
}
