package generic

import (
	"image"
	"net/http"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/media"
	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/mockserver/internal/placeholder"
	"github.com/idemspec/idemspec/mockserver/internal/problem"
	"github.com/idemspec/idemspec/spec"
)

// An answer is one of an operation's documented responses, and what its body holds.
type answer struct {
	choice
	declared spec.Response
	header   http.Header
	// fixed is the body as the document gives it.
	fixed []byte
	// draw takes its place for a kind of file that a client will want to open.
	draw func(execution string) []byte

	// body is set if the answer is JSON, or is XML that is written from JSON.
	body  schemas.Part
	isXML bool
	// thing is the object that the body is about, or an item of its list. Its value is nil if there is none.
	thing view
	// path leads to it, and ends in an array's first item for a list or a batch.
	path   []string
	isList bool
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

func (p *Plan) newAnswer(c choice) *answer {
	a := &answer{choice: c}
	a.declared, _ = p.operation.ResponseAs(c.status, c.mediaType, c.example)
	declared, method := &a.declared, p.operation.Method
	isSuccess := c.status < http.StatusMultipleChoices
	switch {
	case c.status == http.StatusNoContent || c.status == http.StatusResetContent || c.status == http.StatusNotModified:
		declared.ContentType, declared.Example = "", nil
	case declared.ContentType == "" && isSuccess && (method == http.MethodGet || method == http.MethodPost):
		declared.ContentType = media.JSON // so that it still gets things with ids
	}
	if c.status >= http.StatusBadRequest && declared.Example == nil && media.IsJSON(declared.ContentType) {
		title := http.StatusText(c.status)
		refusal := problem.Answer(c.status, strings.Join(schemas.Words(title), "_"))
		if written, ok := p.api.errors.Render(p.operation, refusal, &problem.Problem{Message: title}); ok {
			declared.Example = written.Example
		}
	}
	a.header = p.headers(*declared)
	example, isStructured := p.structuredExample(a)
	if !isStructured {
		a.fixed, a.draw = textBody(*declared), placeholders[declared.ContentType]
		return a
	}
	a.body, a.thing.madeUp = p.bodyOf(example, declared.Schema), example == nil
	a.fixed = a.encode(a.body.JSON())
	if isSuccess {
		p.findContent(a)
	}
	return a
}

// structuredExample returns the example of an answer as JSON, if it is to be filled in. XML with a schema for an
// object or an array is, unless the document has it only as text.
func (p *Plan) structuredExample(a *answer) (example []byte, isStructured bool) {
	declared := a.declared
	kind := schemas.PartOf(nil, declared.Schema, nil).Type()
	if !strings.HasSuffix(declared.ContentType, "xml") || !schemas.IsCompound(kind) {
		return declared.Example, media.IsJSON(declared.ContentType)
	}
	if asJSON, _ := p.operation.Response(a.status); media.IsJSON(asJSON.ContentType) && a.example == "" {
		a.isXML = true
		if value, _ := schemas.ParseJSON(asJSON.Example); value != nil && schemas.Response.Accepts(declared.Schema, value) {
			example = asJSON.Example
		}
		return example, true
	}
	a.isXML = declared.Example == nil
	return nil, a.isXML
}

// encode turns JSON into the answer's media type.
func (a *answer) encode(text []byte) []byte {
	if !a.isXML {
		return text
	}
	value, _ := schemas.ParseJSON(text)
	return schemas.XML(value, a.declared.Schema)
}

func textBody(declared spec.Response) []byte {
	if declared.Example != nil || declared.ContentType == "" {
		return declared.Example
	}
	value, _ := schemas.Response.Invent(declared.Schema, "text", 0)
	return []byte(schemas.Text(value))
}

func (p *Plan) bodyOf(example []byte, schema *openapi3.Schema) schemas.Part {
	var value any = map[string]any{}
	isCreated := func(other *Plan) bool {
		method := other.operation.Method
		return method == http.MethodPost && !other.address.isItem() || method == http.MethodPut && other.address.isItem()
	}
	switch {
	case example != nil:
		return schemas.ParsePart(example, schema)
	case schema != nil && !schema.IsEmpty():
		if made, ok := schemas.Response.Invent(schema, p.collection.noun, 0); ok {
			value = made
		}
	case p.operation.Method == http.MethodGet && !p.address.isItem() && p.collection.has(isCreated):
		value = []any{}
	}
	return schemas.PartOf(value, schema, nil)
}

// array returns the path of the array that the answer's thing stands in, and whether it stands in one.
func (a *answer) array() ([]string, bool) {
	if last := len(a.path) - 1; last >= 0 && a.path[last] == schemas.FirstItem {
		return slices.Clip(a.path[:last]), true
	}
	return nil, false
}
