package problem

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/spec"
)

// errorDepth is how deep the members of an error are filled in: error.details[0].source.pointer.
const errorDepth = 5

// A refusal is what has to go into a document's shape for errors.
type refusal struct {
	status        int
	code, message string
	place
	// isBorrowed says that the shape is for another status or operation, and so need not be used.
	isBorrowed bool
	// addsMembers adds a code and a message that the shape does not declare.
	addsMembers bool
}

// write returns a declared response with the refusal as its example, if it can hold that.
func (r refusal) write(declared spec.Response) (spec.Response, bool) {
	shape := schemas.ParsePart(declared.Example, declared.Schema)
	// Of several shapes, each is usually for one status, and has it in its title.
	alternatives := slices.SortedStableFunc(slices.Values(schemas.Shapes(shape.Schema)), func(a, b *openapi3.Schema) int {
		return r.similarity(b.Title) - r.similarity(a.Title)
	})
	// The code goes where it fits, or else into the message, or else into members of its own.
	inMessage, inMembers := r, r
	inMessage.message, inMembers.addsMembers = r.message+" ("+r.code+")", true
	for _, attempt := range []refusal{r, inMessage, inMembers} {
		for _, flat := range alternatives {
			value := attempt.fill(schemas.PartOf(shape.Value, flat, shape.Layout), "error", 0)
			declared.Example = schemas.AppendJSON(nil, value, flat, shape.Layout)
			if shape.Accepts(value) && attempt.appearsIn(string(declared.Example)) {
				return declared, true
			}
		}
	}
	return declared, false
}

func (r refusal) appearsIn(text string) bool {
	return strings.Contains(text, r.code) && (r.addsMembers || strings.Contains(text, schemas.JSONText(r.message)))
}

var holders = strings.Fields("error errors details detail issues violations fault messages params parameters " +
	"fields causes message")

// fill returns the value of a member of an error, or nil if it has nothing to say.
func (r refusal) fill(p schemas.Part, name string, depth int) any {
	var value any
	switch kind := p.Type(); {
	case !schemas.IsCompound(kind):
		return r.scalar(p, name, depth)
	case kind == openapi3.TypeArray && schemas.EndsIn(name, "loc", "location", "path"):
		value = r.steps(p, name)
	case depth > errorDepth || !schemas.EndsIn(name, holders...) && p.Find("pointer") == "":
	case kind == openapi3.TypeArray:
		if item := r.fill(r.likeliest(p.At(schemas.FirstItem)), name, depth+1); item != nil {
			value = []any{item}
		}
	case depth > 0 && isByField(p):
		value = r.byField(p)
	default:
		value = r.object(p, depth)
	}
	if !schemas.HasParts(value) || !p.Accepts(value) {
		return nil
	}
	return value
}

// likeliest returns the alternative of a detail whose constants say most nearly what the message does.
func (r refusal) likeliest(detail schemas.Part) schemas.Part {
	shapes := schemas.Shapes(detail.Schema)
	if len(shapes) == 1 {
		return detail
	}
	r.code = strings.TrimPrefix(r.message, r.field)
	points := func(shape *openapi3.Schema) int {
		as := schemas.PartOf(nil, shape, nil)
		if code := as.At(as.Find(codeNames...)).Flat; code != nil && len(code.Enum) == 1 {
			return r.similarity(schemas.Text(code.Enum[0]))
		}
		return 0
	}
	best := slices.MaxFunc(shapes, func(a, b *openapi3.Schema) int { return points(a) - points(b) })
	return schemas.Part{Schema: detail.Schema, Flat: best}
}

// isByField reports whether an object has messages under the names of fields: {"email": ["is required"]}.
func isByField(p schemas.Part) bool {
	if p.Flat != nil && len(p.Flat.Properties) > 0 {
		return false
	}
	return p.Find("message", "msg", "code", "detail", "description") == ""
}

func (r refusal) byField(p schemas.Part) any {
	if r.field == "" {
		return nil
	}
	asList, asText := map[string]any{r.field: []any{r.message}}, map[string]any{r.field: r.message}
	if names := p.Names(); !p.Accepts(asList) || len(names) > 0 && p.At(names[0]).Type() == openapi3.TypeString {
		return asText
	}
	return asList
}

func (r refusal) object(p schemas.Part, depth int) map[string]any {
	object := map[string]any{}
	for _, name := range p.Names() {
		member := p.At(name)
		switch value := r.fill(member, name, depth+1); {
		case value != nil:
			object[name] = value
		case !p.Requires(name):
		case r.isBorrowed && namesField(name):
			return nil // the shape is for invalid fields alone
		case member.Type() == openapi3.TypeArray && member.Accepts([]any{}):
			object[name] = []any{}
		case namesField(name) && member.Accepts(""):
			object[name] = ""
		case member.Value != nil:
			object[name] = member.Value
		default:
			object[name], _ = schemas.Response.Invent(member.Schema, name, 0)
		}
	}
	if r.addsMembers && depth == 0 && (len(object) > 0 || !r.isBorrowed) {
		for _, extra := range [][]string{{r.code, "code", "error_code"}, {r.message, "message", "detail"}} {
			isFree := func(name string) bool { return object[name] == nil && p.At(name).Accepts(extra[0]) }
			if i := slices.IndexFunc(extra[1:], isFree); i >= 0 {
				object[extra[1+i]] = extra[0]
			}
		}
	}
	return object
}

func (r refusal) scalar(p schemas.Part, name string, depth int) any {
	var candidates []any
	number := json.Number(strconv.Itoa(r.status))
	switch _, isNumber := p.Value.(json.Number); {
	case isNumber && schemas.EndsIn(name, "code"), schemas.EndsIn(name, "status"), schemas.Folded(name) == "statuscode":
		candidates = []any{number, string(number), "error"}
	case schemas.EndsIn(name, "message", "messages", "msg", "detail", "details", "description", "error", "errors"),
		name == "reason" && depth > 2:
		candidates = []any{r.message, r.code}
	case schemas.EndsIn(name, "title"):
		candidates = []any{http.StatusText(r.status)}
	case schemas.EndsIn(name, "type") && p.Flat != nil && strings.HasPrefix(p.Flat.Format, "uri"):
		candidates = []any{"about:blank"}
	case namesField(name), name == "name" && depth > 2 && r.field != "": // as in the invalid-params of RFC 7807
		if candidates = r.spellings(p, name, depth); candidates == nil {
			return nil
		}
	case slices.Contains(codeNames, strings.TrimPrefix(schemas.Folded(name), "error")):
		candidates = []any{r.code, number}
	case schemas.EndsIn(name, "success", "ok"):
		candidates = []any{false}
	default:
		return nil
	}
	if flat := p.Flat; flat != nil && len(flat.Enum) > 0 && !slices.ContainsFunc(candidates, p.Accepts) {
		bySimilarity := func(a, b any) int { return r.similarity(schemas.Text(a)) - r.similarity(schemas.Text(b)) }
		return slices.MaxFunc(flat.Enum, bySimilarity)
	}
	if i := slices.IndexFunc(candidates, p.Accepts); i >= 0 {
		return candidates[i]
	}
	return nil
}

var codeNames = []string{"code", "name", "issue", "reason", "category", "type", "key"}

// statusWords are those that the codes for a status usually have.
var statusWords = map[int]string{
	http.StatusBadRequest:          "invalid request parameter validation",
	http.StatusUnauthorized:        "authentication invalid key",
	http.StatusUnprocessableEntity: "invalid parameter validation",
	http.StatusTooManyRequests:     "rate limit limited",
	http.StatusInternalServerError: "api",
	http.StatusServiceUnavailable:  "api internal",
}

// similarity scores one of the document's codes by the words that it shares with the refusal.
func (r refusal) similarity(code string) (points int) {
	own, usual := schemas.Words(r.code), schemas.Words(http.StatusText(r.status)+" "+statusWords[r.status])
	for _, word := range schemas.Words(code) {
		switch {
		case word == "error":
		case slices.Contains(own, word) && word != "key":
			points += 4
		case slices.Contains(usual, word):
			points += 3
		case word == "invalid" && r.status < http.StatusInternalServerError:
			points += 2
		default:
			points--
		}
	}
	return points
}
