package generic

import (
	"image"
	"maps"
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/media"
	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/mockserver/internal/placeholder"
	"github.com/idemspec/idemspec/mockserver/store"
	"github.com/idemspec/idemspec/spec"
)

// maxBatch bounds the things that one request creates, each of which may be far larger than its item.
const maxBatch = 1000

// An answer is an operation's success, ready to be filled in.
type answer struct {
	status      int
	header      http.Header
	hasLocation bool
	// fixed is the body as the document gives it.
	fixed []byte
	// draw takes its place for a kind of file that a client will want to open.
	draw func(execution string) []byte

	// thing is the object that the body is about. It is nil if the body holds none.
	thing *template
	// envelope is what stands around it, if anything does, and path leads to it.
	envelope *template
	path     []string
	// isList is set if the body lists a collection, with these bounds on its length.
	isList       bool
	fewest, most int

	// keeps is set if what the operation creates can be read back.
	keeps bool
	// actsOn is set for an operation such as POST /orders/{id}/cancel.
	actsOn *subject
}

// A subject is the thing of a collection that a variable of the path names.
type subject struct {
	collection *collection
	variable   string
}

func (p *Plan) compile() *answer {
	a := &answer{status: p.successStatus(), most: 1}
	declared, _ := p.operation.Response(a.status)
	method := p.operation.Method
	isRead := method == http.MethodGet || method == http.MethodHead
	isUndeclared := false
	switch {
	case a.status == http.StatusNoContent || a.status == http.StatusResetContent || a.status >= http.StatusMultipleChoices:
		declared.ContentType, declared.Example = "", nil
	case declared.ContentType == "" && (isRead || method == http.MethodPost):
		declared.ContentType, isUndeclared = "application/json", true // so that it still gets things with ids
	}
	a.header, a.hasLocation = p.headers(declared)
	a.hasLocation = !isRead && method != http.MethodDelete &&
		(a.hasLocation || a.status == http.StatusCreated && p.collection.reader != nil)
	a.keeps = !isRead && p.collection.form() != nil
	if !media.IsJSON(declared.ContentType) {
		a.fixed, a.draw = otherBody(declared), placeholders[declared.ContentType]
		return a
	}

	body := p.bodyOf(declared, isRead)
	if _, hasList := p.findList(body); hasList && !p.address.isItem() && p.idName(body, false) == "" {
		body = body.onePage()
	}
	a.fixed = body.text()
	switch {
	case isRead && !p.address.isItem():
		p.compileList(a, body)
	case isUndeclared && a.keeps:
		a.thing = p.collection.form()
	default:
		p.compileThing(a, body)
	}
	if !isRead && a.thing != nil {
		a.actsOn = p.parentThing(a)
	}
	return a
}

var (
	pictureSize  = image.Pt(640, 360)
	a4           = placeholder.Paper{Width: 595, Height: 842, Pages: 1}
	placeholders = map[string]func(execution string) []byte{
		"image/png":       func(execution string) []byte { return placeholder.PNG(execution, pictureSize) },
		"image/jpeg":      func(execution string) []byte { return placeholder.JPEG(execution, pictureSize) },
		"application/pdf": func(execution string) []byte { return placeholder.PDF(execution, a4) },
	}
)

// otherBody returns a body that is not JSON.
func otherBody(declared spec.Response) []byte {
	if declared.Example != nil || declared.ContentType == "" {
		return declared.Example
	}
	value, _ := schemas.Response.Invent(declared.Schema, "", 0)
	if strings.HasSuffix(declared.ContentType, "xml") {
		return schemas.XML(value, declared.Schema)
	}
	return []byte(schemas.Text(value))
}

// successStatus prefers 201 for a POST: beside it, 200 is usually the answer to a retry.
func (p *Plan) successStatus() int {
	responses := p.operation.OpenAPI.Responses
	if p.operation.Method == http.MethodPost && responses.Value("201") != nil {
		return http.StatusCreated
	}
	for status := http.StatusOK; status < http.StatusNotModified; status++ {
		if responses.Status(status) != nil {
			return status
		}
	}
	return http.StatusOK
}

// headers returns those that the answer must have. The ones about keys are for the state machine to set.
func (p *Plan) headers(declared spec.Response) (header http.Header, hasLocation bool) {
	header = http.Header{}
	for name, ref := range declared.Headers {
		switch lower := strings.ToLower(name); {
		case lower == "location":
			hasLocation = true
		case !ref.Value.Required, strings.HasPrefix(lower, "content-"), strings.Contains(lower, "idempoten"),
			lower == "transfer-encoding":
		case ref.Value.Example != nil:
			header.Set(name, schemas.Text(ref.Value.Example))
		default:
			value, _ := schemas.Response.Invent(ref.Value.Schema.Value, name, 0)
			header.Set(name, schemas.Text(value))
		}
	}
	if declared.ContentType != "" {
		header.Set("Content-Type", declared.ContentType)
	}
	return header, hasLocation
}

func (p *Plan) bodyOf(declared spec.Response, isRead bool) part {
	var value any = map[string]any{}
	switch {
	case declared.Example != nil:
		return parsePart(declared.Example, declared.Schema)
	case declared.Schema != nil && !declared.Schema.IsEmpty():
		if made, ok := schemas.Response.Invent(declared.Schema, "", 0); ok {
			value = made
		}
	case isRead && !p.address.isItem() && p.collection.isWritable:
		value = []any{}
	}
	return partOf(value, declared.Schema, nil)
}

func (p *Plan) compileThing(a *answer, body part) {
	path, thing, id := p.findThing(body)
	if thing.value == nil {
		return
	}
	a.path, a.thing = path, p.newTemplate(thing, id)
	if len(path) == 0 {
		return
	}
	if last := len(path) - 1; path[last] == firstItem {
		a.most = boundsOf(body.at(path[:last]...)).most
	}
	a.envelope = newEnvelope(body, path, thing.object()[id])
}

func (p *Plan) compileList(a *answer, body part) {
	path, found := p.findList(body)
	if !found || !p.collection.isWritable {
		return
	}
	array := body.at(path...)
	item := array.at(firstItem)
	if item.value == nil && (item.schema == nil || item.schema.IsEmpty()) {
		item.value = map[string]any{}
	} else if item.value == nil {
		made, _ := schemas.Response.Invent(item.schema, "", 0)
		item = partOf(made, item.schema, nil)
	}
	if item.object() == nil {
		return
	}
	limits := boundsOf(array)
	a.isList, a.fewest, a.most = true, limits.fewest, limits.most
	a.thing = p.newTemplate(item, p.idName(item, true))
	a.envelope = newEnvelope(body.with(path, []any{item.value}), append(path, firstItem), nil)
}

type bounds struct{ fewest, most int }

func boundsOf(array part) bounds {
	b := bounds{most: math.MaxInt}
	if flat := array.flat; flat != nil {
		if b.fewest = int(flat.MinItems); flat.MaxItems != nil {
			b.most = int(*flat.MaxItems)
		}
	}
	return b
}

// parentThing returns /orders/{id} for an operation that lies just beneath it, and answers with an order.
func (p *Plan) parentThing(a *answer) *subject {
	path := p.operation.Path
	above := addressOf(path[:max(strings.LastIndexAny(strings.TrimSuffix(path, "/"), "/:"), 0)])
	parent := p.api.collections[above.shape]
	if a.keeps || !above.isItem() || parent == nil || parent.reader == nil || a.thing.schema == nil {
		return nil
	}
	if form := parent.form(); form == nil || form.schema != a.thing.schema {
		return nil
	}
	return &subject{parent, above.variable}
}

// fieldsIn returns what a request says of the thing, or of each thing of a batch. There is at least one.
func (a *answer) fieldsIn(body any) []map[string]any {
	for _, name := range a.path {
		if object, _ := body.(map[string]any); object[name] != nil {
			body = object[name]
		}
	}
	if batch, isBatch := body.([]any); isBatch && len(batch) > 0 && a.most > 1 {
		all := make([]map[string]any, min(len(batch), a.most, maxBatch))
		for i := range all {
			all[i], _ = batch[i].(map[string]any)
		}
		return all
	}
	fields, _ := body.(map[string]any)
	if len(fields) == 1 && a.thing != nil {
		// The request has an envelope that the answer lacks.
		name := slices.Collect(maps.Keys(fields))[0]
		inner, isObject := fields[name].(map[string]any)
		if isObject && !a.thing.root.isOpen && a.thing.root.byName[name] == nil {
			fields = inner
		}
	}
	return []map[string]any{fields}
}

// wrap puts the text of things into the envelope.
func (a *answer) wrap(things []byte, f *filling) []byte {
	if a.envelope == nil {
		return things
	}
	f.things = things
	fields, _ := f.call.Body.(map[string]any)
	return a.envelope.render(nil, fields, f)
}

// invent returns a body about a thing that is not stored.
func (a *answer) invent(fields map[string]any, f *filling) []byte {
	if a.thing == nil {
		return a.fixed
	}
	return a.wrap(a.thing.render(nil, fields, f), f)
}

// show returns a body about stored things, which are recast if this operation describes them otherwise.
func (a *answer) show(call *Call, stored ...[]byte) []byte {
	if a.thing == nil {
		return a.fixed
	}
	var things []byte
	f := filling{call: call, count: len(stored)}
	for i, thing := range stored {
		if i > 0 {
			things = append(things, ',')
		}
		f.id = a.thing.idIn(thing, "")
		if facts := objectIn(thing); schemas.Response.Accepts(a.thing.schema, facts) {
			things = append(things, thing...)
		} else {
			things = a.thing.render(things, facts, &filling{call: call, id: f.id, isExample: true})
		}
	}
	return a.wrap(things, &f)
}

// respond adds the headers that differ by execution, unless they are empty.
func (a *answer) respond(body []byte, execution, location string, objects ...store.Object) store.Outcome {
	if a.draw != nil {
		body = a.draw(execution)
	}
	header := a.header
	if execution != "" || location != "" {
		header = header.Clone()
	}
	if execution != "" {
		header[ExecutionHeader] = []string{execution}
	}
	if location != "" {
		header["Location"] = []string{location}
	}
	return store.Outcome{Response: store.Response{Status: a.status, Header: header, Body: body}, Objects: objects}
}

func isOpen(flat *openapi3.Schema) bool {
	return flat == nil || len(flat.Properties) == 0 &&
		(flat.AdditionalProperties.Has == nil || *flat.AdditionalProperties.Has)
}
