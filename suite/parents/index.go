package parents

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/spec"
)

// A collection is the things behind one path, such as /customers/{id}/cards.
type collection struct {
	// shape is the same for all the spellings of that path: customer, {}, card.
	shape []string
	// path is one of those spellings, and variable is what the document calls the id of one thing, if it does.
	path, variable string
	// reader gets one thing.
	reader *spec.Operation
	// creator makes one, and is the best of those that do.
	creator *creator
}

func (c *collection) noun() string { return lastOf(c.shape) }

// A creator is an operation that makes a thing.
type creator struct {
	*spec.Operation
	way way
	// idPointer is where a link says that the answer has the id.
	idPointer string
}

// A way is how an operation is known to create. The surest comes first.
type way int

const (
	byLink     way = iota
	byPost         // POST /orders
	byEnding       // POST /orders/create
	bySingular     // POST /order
	byHelper       // POST /test_helpers/orders
	byName         // PUT /orders/{name}, where the caller chooses the name
)

// An index knows the collections of a document.
type index struct {
	byShape map[string]*collection
	// byNoun has each under its noun, and under that joined to the segment before it.
	byNoun map[string][]*collection
	// filled has the collection in which each creator makes its thing.
	filled map[*spec.Operation]*collection
	// linked has those to which a link leads from a query, a header or a body.
	linked map[input]*collection
}

// An input is a parameter or a field of an operation.
type input struct {
	operation *spec.Operation
	name      string
}

const anyValue = "{}"

var (
	pathVariable = regexp.MustCompile(`\{([^{}/]+)\}`)
	// helperSegment leads to operations that stand in for the outside world in a sandbox, and act on its usual things.
	helperSegment = regexp.MustCompile(`(?i)/(test[_-]?helpers?|simulat(e|or|ions?))/`)
	// creatingEnding may say in which way it creates: /create_async.
	creatingEnding = regexp.MustCompile(`/(?:new|add|create([_A-Z-]\w+)?)/?$`)
)

func shapeOf(path string) (shape []string) {
	path = strings.TrimSuffix(helperSegment.ReplaceAllString(path, "/"), ".json")
	for segment := range strings.SplitSeq(path, "/") {
		if pathVariable.FindString(segment) != "" && strings.HasSuffix(segment, "}") {
			shape = append(shape, anyValue)
		} else if words := singularWords(segment); len(words) > 0 {
			shape = append(shape, strings.Join(words, ""))
		}
	}
	return shape
}

// A variable is one of a path, with the text before it.
type variable struct{ name, prefix string }

func variablesOf(path string) (all []variable) {
	for _, at := range pathVariable.FindAllStringSubmatchIndex(path, -1) {
		all = append(all, variable{name: path[at[2]:at[3]], prefix: path[:at[0]]})
	}
	return all
}

// itemVariable returns the variable in which a path ends, if it ends in one.
func itemVariable(path string) (variable, bool) {
	all := variablesOf(path)
	if !strings.HasSuffix(strings.TrimSuffix(strings.TrimSuffix(path, "/"), ".json"), "}") || len(all) == 0 {
		return variable{}, false
	}
	return all[len(all)-1], true
}

func newIndex(document *spec.Document) *index {
	x := &index{
		byShape: map[string]*collection{}, byNoun: map[string][]*collection{},
		filled: map[*spec.Operation]*collection{}, linked: map[input]*collection{},
	}
	for _, operation := range document.Operations {
		for _, v := range variablesOf(operation.Path) {
			if c := x.collectionAt(v.prefix); c.variable == "" {
				c.variable = v.name
			}
		}
		if v, isItem := itemVariable(operation.Path); isItem && operation.Method == http.MethodGet {
			x.collectionAt(v.prefix).reader = operation
		}
	}
	for _, operation := range document.Operations {
		x.addCreator(operation)
	}
	x.addLinks(document)
	return x
}

// collectionAt returns the collection of a path, which it adds if it is new.
func (x *index) collectionAt(path string) *collection {
	shape := shapeOf(path)
	key := strings.Join(shape, "/")
	if x.byShape[key] == nil {
		c := &collection{shape: shape, path: "/" + strings.Trim(path, "/")}
		x.byShape[key], x.byNoun[c.noun()] = c, append(x.byNoun[c.noun()], c)
		if len(shape) > 1 {
			longer := shape[len(shape)-2] + c.noun()
			x.byNoun[longer] = append(x.byNoun[longer], c)
		}
	}
	return x.byShape[key]
}

func (x *index) addCreator(operation *spec.Operation) {
	path, how := operation.Path, byPost
	item, isItem := itemVariable(path)
	ending := creatingEnding.FindStringSubmatch(path)
	switch {
	case isItem && mayCreateItem(operation, item):
		path, how = item.prefix, byName
	case isItem || operation.Method != http.MethodPost || mayFind(operation):
		return
	case ending != nil:
		path, how = strings.TrimSuffix(path, ending[0]), byEnding
	}
	if how != byName && helperSegment.MatchString(operation.Path) {
		how = byHelper
	}
	c := x.collectionAt(path)
	// Beside /users/{id}, POST /user changes the caller.
	if spelt := schemas.Folded(path); how == byPost && strings.HasSuffix(spelt, c.noun()) &&
		!strings.HasSuffix(schemas.Folded(c.path), c.noun()) {
		if how = bySingular; !saysItCreates(operation) {
			return
		}
	}
	// The id from /payments/create_refund, or that of a job which was accepted, is no payment's.
	status, answer := successOf(operation)
	if isDoubtful := ending != nil && ending[1] != "" || status == http.StatusAccepted && how != byName; isDoubtful &&
		!c.isShownAs(answer.Schema) {
		return
	}
	x.offer(c, creator{Operation: operation, way: how})
}

// mayCreateItem reports whether an operation makes the thing that its path ends in. A POST to an id acts on an old one.
func mayCreateItem(operation *spec.Operation, item variable) bool {
	mayName := operation.Method == http.MethodPut || operation.Method == http.MethodPost && !schemas.NamesID(item.name)
	return mayName && (saysItCreates(operation) || operation.OpenAPI.Responses.Value("201") != nil)
}

func (x *index) offer(c *collection, candidate creator) {
	if x.filled[candidate.Operation] == nil {
		x.filled[candidate.Operation] = c
	}
	if c.creator == nil || candidate.way < c.creator.way {
		c.creator = &candidate
	}
}

// isShownAs reports whether a thing of the collection is read in that schema.
func (c *collection) isShownAs(schema *openapi3.Schema) bool {
	if c.reader == nil || schema == nil {
		return false
	}
	_, answer := successOf(c.reader)
	return answer.Schema == schema
}

// successOf returns the answer that an operation gives when all is well. Its status is 0 if none is declared.
func successOf(operation *spec.Operation) (int, spec.Response) {
	for _, status := range []int{http.StatusCreated, http.StatusOK, http.StatusAccepted, http.StatusNoContent} {
		if operation.OpenAPI.Responses.Status(status) != nil {
			answer, _ := operation.Response(status)
			return status, answer
		}
	}
	return 0, spec.Response{}
}

// named finds the collection that the last words of a name speak of, as a request to a path would mean them. It also
// returns the words before those: from, in from_account.
func (x *index) named(words []string, path string) (_ *collection, role []string) {
	from := shapeOf(path)
	for i := range words {
		if found := x.nearest(strings.Join(words[i:], ""), from, nil); found != nil {
			return found, words[:i]
		}
	}
	return nil, nil
}

// nearest returns the collection of a noun that is nearest to a path, or nil if none is, or two are equally so.
func (x *index) nearest(noun string, from []string, except *collection) *collection {
	var best []*collection
	nearness := func(c *collection) int {
		const perSharedSegment = 100
		return perSharedSegment*sharedSegments(c.shape, from) - len(c.shape)
	}
	for _, c := range x.byNoun[noun] {
		switch {
		case c == except || !c.holdsThings() || !c.isVisible(noun, from):
		case len(best) == 0 || nearness(c) > nearness(best[0]):
			best = []*collection{c}
		case nearness(c) == nearness(best[0]):
			best = append(best, c)
		}
	}
	if len(best) != 1 {
		return nil
	}
	return best[0]
}

// holdsThings tells /orders from /login.
func (c *collection) holdsThings() bool {
	return c.variable != "" || c.creator != nil && !strings.HasSuffix(schemas.Folded(c.path), c.noun())
}

// isVisible reports whether a noun alone can mean the collection. Outside /issuing, a card is none of /issuing/cards.
func (c *collection) isVisible(noun string, from []string) bool {
	namespace := len(c.shape) - 1
	if noun != c.noun() {
		namespace--
	}
	if first := slices.Index(c.shape, anyValue); first >= 0 {
		namespace = min(namespace, first-1)
	}
	return sharedSegments(c.shape, from) >= namespace
}

func sharedSegments(a, b []string) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}
