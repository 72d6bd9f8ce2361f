package generic

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/media"
	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/spec"
)

// errorDepth is how deep the members of an error are filled in: error.details[0].issue.
const errorDepth = 4

// Error writes a refusal in the document's own shape, with its code somewhere in it. Field may be empty.
// It fails if the document has no shape that could hold the refusal.
func (p *Plan) Error(status int, code, message, field string) (contentType string, body []byte, ok bool) {
	declared, ok := errorShape(p.operation, status)
	if !ok {
		if declared, ok = p.api.commonError(); !ok {
			return "", nil, false
		}
	}
	shape := parsePart(declared.Example, declared.Schema)
	r := refusal{status: status, code: code, message: message, field: field}
	// Of several shapes, each is usually for one status, and has it in its title.
	alternatives := schemas.Shapes(shape.schema)
	slices.SortStableFunc(alternatives, func(a, b *openapi3.Schema) int {
		return r.similarity(b.Title) - r.similarity(a.Title)
	})
	// The code goes where it fits, or else into the message, or else into members of its own.
	inMessage, inMembers := r, r
	inMessage.message, inMembers.addsMembers = message+" ("+code+")", true
	for _, attempt := range []refusal{r, inMessage, inMembers} {
		for _, flat := range alternatives {
			value := attempt.fill(partOf(shape.value, flat, shape.layout), "error", 0)
			text := schemas.AppendJSON(nil, value, flat, shape.layout)
			if shape.accepts(value) && attempt.appearsIn(string(text)) {
				return declared.ContentType, text, true
			}
		}
	}
	return "", nil, false
}

// errorShape returns what an operation declares for a status, or else for a mistake of the caller's.
func errorShape(operation *spec.Operation, status int) (spec.Response, bool) {
	for _, status := range []int{status, 400, 422, 409, 404} {
		declared, _ := operation.Response(status)
		hasShape := declared.Schema != nil || declared.Example != nil
		if media.IsJSON(declared.ContentType) && hasShape && declaresSuccess(operation) {
			return declared, true
		}
	}
	return spec.Response{}, false
}

// declaresSuccess is false for an operation whose only answer is the default one, which is then no error.
func declaresSuccess(operation *spec.Operation) bool {
	responses := operation.OpenAPI.Responses
	return responses.Default() == nil || responses.Len() > 1
}

// findCommonError returns the error shape that most operations have. Some documents declare none,
// but give each success a member for errors.
func (api *API) findCommonError() (spec.Response, bool) {
	var commonest spec.Response
	counts, found := map[*openapi3.Schema]int{}, false
	for _, operation := range api.document.Operations {
		if declared, ok := errorShape(operation, http.StatusBadRequest); ok {
			if counts[declared.Schema]++; !found || counts[declared.Schema] > counts[commonest.Schema] {
				commonest, found = declared, true
			}
		}
	}
	for _, operation := range api.document.Operations {
		if found {
			break
		}
		success, _ := operation.Response(http.StatusOK)
		flat := schemas.Flatten(success.Schema, nil)
		if flat != nil && flat.Properties["errors"] != nil && media.IsJSON(success.ContentType) {
			schema := openapi3.NewObjectSchema().WithPropertyRef("errors", flat.Properties["errors"])
			commonest, found = spec.Response{ContentType: success.ContentType, Schema: schema}, true
		}
	}
	return commonest, found
}

type refusal struct {
	status               int
	code, message, field string
	// addsMembers adds a code and a message that the shape does not declare.
	addsMembers bool
}

func (r refusal) appearsIn(text string) bool {
	quoted := string(schemas.AppendJSON(nil, r.message, nil, nil))
	return strings.Contains(text, r.code) && (r.addsMembers || strings.Contains(text, quoted))
}

// fill returns the value of a member of an error, or nil if it has nothing to say.
func (r refusal) fill(p part, name string, depth int) any {
	flat := p.flat
	_, isArray := p.value.([]any)
	isHolder := schemas.EndsIn(name, "error", "errors", "details", "detail", "issues", "violations", "fault", "messages")
	switch kind := schemas.TypeFor(flat); {
	case p.object() == nil && kind != openapi3.TypeObject && !isArray && kind != openapi3.TypeArray:
		return r.scalar(p, name)
	case !isHolder || depth > errorDepth:
		return nil
	case isArray || kind == openapi3.TypeArray:
		if item := r.fill(p.at(firstItem), name, depth+1); item != nil && p.accepts([]any{item}) {
			return []any{item}
		}
		return nil
	}
	object := r.object(p, depth)
	if len(object) == 0 || !p.accepts(object) {
		return nil
	}
	return object
}

func (r refusal) object(p part, depth int) map[string]any {
	flat, object := p.flat, map[string]any{}
	for _, name := range p.names() {
		member := p.at(name)
		if value := r.fill(member, name, depth+1); value != nil {
			object[name] = value
		} else if flat != nil && slices.Contains(flat.Required, name) {
			if object[name] = member.value; member.value == nil {
				object[name], _ = schemas.Request.Invent(member.schema, name, 0)
			}
		}
	}
	if r.addsMembers && depth == 0 {
		for _, extra := range [][]string{{r.code, "code", "error_code"}, {r.message, "message", "detail"}} {
			isFree := func(name string) bool { return object[name] == nil && p.at(name).accepts(extra[0]) }
			if i := slices.IndexFunc(extra[1:], isFree); i >= 0 {
				object[extra[1+i]] = extra[0]
			}
		}
	}
	return object
}

func (r refusal) scalar(p part, name string) any {
	var candidates []any
	number := json.Number(strconv.Itoa(r.status))
	switch _, isNumber := p.value.(json.Number); {
	case isNumber && schemas.EndsIn(name, "code"), schemas.EndsIn(name, "status"), folded(name) == "statuscode":
		candidates = []any{number, string(number), "error"}
	case schemas.EndsIn(name, "message", "messages", "msg", "detail", "details", "description", "error", "errors"):
		candidates = []any{r.message, r.code}
	case schemas.EndsIn(name, "title"):
		candidates = []any{http.StatusText(r.status)}
	case schemas.EndsIn(name, "type") && p.flat != nil && strings.HasPrefix(p.flat.Format, "uri"):
		candidates = []any{"about:blank"}
	case slices.Contains(codeNames, strings.TrimPrefix(folded(name), "error")):
		candidates = []any{r.code, number}
	case schemas.EndsIn(name, "param", "parameter", "field", "property") && r.field != "":
		candidates = []any{r.field}
	case schemas.EndsIn(name, "success", "ok"):
		candidates = []any{false}
	default:
		return nil
	}
	if flat := p.flat; flat != nil && len(flat.Enum) > 0 && !slices.ContainsFunc(candidates, p.accepts) {
		bySimilarity := func(a, b any) int { return r.similarity(schemas.Text(a)) - r.similarity(schemas.Text(b)) }
		return slices.MaxFunc(flat.Enum, bySimilarity)
	}
	if i := slices.IndexFunc(candidates, p.accepts); i >= 0 {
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
