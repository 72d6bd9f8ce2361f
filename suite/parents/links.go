package parents

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/go-openapi/jsonpointer"

	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/spec"
)

// addLinks learns from the links of each answer that may create. A link to one path holds for all that start so.
func (x *index) addLinks(document *spec.Document) {
	byReference := map[string]*spec.Operation{}
	for _, operation := range document.Operations {
		byReference[operation.ID] = operation
		byReference["/paths/"+jsonpointer.Escape(operation.Path)+"/"+strings.ToLower(operation.Method)] = operation
	}
	for _, source := range document.Operations {
		if _, isItem := itemVariable(source.Path); source.Method != http.MethodPost || isItem || mayFind(source) {
			continue
		}
		for _, link := range linksOf(source) {
			reference := link.OperationID
			if _, fragment, hasOne := strings.Cut(link.OperationRef, "#"); hasOne {
				reference, _ = url.PathUnescape(fragment) // a malformed one leads nowhere
			}
			if to := byReference[reference]; to != nil {
				x.addLink(source, to, link)
			}
		}
	}
}

func linksOf(operation *spec.Operation) (links []*openapi3.Link) {
	responses := operation.OpenAPI.Responses.Map()
	for _, status := range slices.Sorted(maps.Keys(responses)) {
		byName := responses[status].Value.Links
		for _, name := range slices.Sorted(maps.Keys(byName)) {
			if strings.HasPrefix(status, "2") {
				links = append(links, byName[name].Value)
			}
		}
	}
	return links
}

func (x *index) addLink(source, to *spec.Operation, link *openapi3.Link) {
	expressions := map[string]any{}
	members, _ := link.RequestBody.(map[string]any)
	maps.Copy(expressions, members)
	maps.Copy(expressions, link.Parameters)
	variables := variablesOf(to.Path)
	for _, name := range slices.Sorted(maps.Keys(expressions)) {
		pointer := pointerIn(schemas.Text(expressions[name]))
		if pointer == "" || !isOwnID(pointer, source) {
			continue
		}
		for _, place := range []string{"path.", "query.", "header."} {
			name = strings.TrimPrefix(name, place)
		}
		made := creator{Operation: source, way: byLink, idPointer: pointer}
		i := slices.IndexFunc(variables, func(v variable) bool { return v.name == name })
		switch {
		case i < 0:
			c := x.collectionAt(source.Path)
			x.linked[input{to, name}] = c
			x.offer(c, made)
		case !x.actsOn(source, x.collectionAt(variables[i].prefix)):
			x.offer(x.collectionAt(variables[i].prefix), made)
		}
	}
}

// actsOn reports whether an operation needs a thing of the collection, and so cannot be the one that makes it.
func (x *index) actsOn(operation *spec.Operation, c *collection) bool {
	return slices.ContainsFunc(variablesOf(operation.Path), func(v variable) bool { return x.collectionAt(v.prefix) == c })
}

// pointerIn returns the place in an answer that a link's expression names, or "" if it names none.
func pointerIn(expression string) string {
	expression = strings.Trim(expression, "{} ")
	if strings.EqualFold(expression, "$response.header.Location") {
		return idOrLocation
	}
	pointer, isInBody := strings.CutPrefix(expression, "$response.body#")
	if isInBody && !strings.ContainsAny(pointer, "{} ") {
		return pointer
	}
	return ""
}

// isOwnID tells the id of what an operation made from one that its answer only mentions, such as an order's
// /customer_id. That customer may be old.
func isOwnID(pointer string, source *spec.Operation) bool {
	owner, isInList := "", false
	for name := range strings.SplitSeq(strings.TrimPrefix(pointer, "/"), "/") {
		switch words := ownerWords(name); {
		case schemas.IsNumber(name):
			isInList = true
		case len(words) > 0 && !isEnvelope(name):
			owner = lastOf(words)
		}
	}
	if owner == "" {
		return !isInList
	}
	// POST /orders/{id}/authorize makes an authorization, and createPayment a payment.
	const stemLength = 6
	spoken := singularWords(lastOf(strings.Split(strings.Trim(source.Path, "/"), "/")))
	if saysItCreates(source) {
		spoken = append(spoken, lastOf(singularWords(source.OpenAPI.OperationID)))
	}
	return slices.ContainsFunc(spoken, func(word string) bool {
		return word != "" && strings.HasPrefix(owner, word[:min(len(word), stemLength)])
	})
}
