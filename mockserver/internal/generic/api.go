// Package generic executes operations of which nothing is known but their OpenAPI description.
//
// It works out what each operation does, and to which kind of thing, from its method, its path and its answer. The
// answer is the document's example, or a value made from the schema, into which it puts the fields of the request.
// What is created can be read back, listed, changed and deleted, by every route that leads to it.
//
// A [Plan] is an operation, and its target says what it does. A [Responder] gives one of its documented answers.
// Operations with one path form a collection, and collections of the same things a kind. A shelf reads those things.
package generic

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/mockserver/internal/generic/template"
	"github.com/idemspec/idemspec/mockserver/internal/problem"
	"github.com/idemspec/idemspec/mockserver/store"
	"github.com/idemspec/idemspec/spec"
)

// An API executes the operations of one document. It is safe for concurrent use.
type API struct {
	plans   map[*spec.Operation]*Plan
	inOrder []*Plan
	// collections are by shape, and byNoun has the same in the document's order.
	collections map[string]*collection
	byNoun      map[string][]*collection
	// selves are the operations that read the caller's own user, such as GET /users/me.
	selves []*Plan
	// cookies are the names of those that carry a credential.
	cookies []string
	errors  *problem.Declared
}

// New sorts a document's operations into collections. The rest is worked out for each on its first use.
func New(document *spec.Document) *API {
	api := &API{
		plans: map[*spec.Operation]*Plan{}, collections: map[string]*collection{}, byNoun: map[string][]*collection{},
		cookies: credentialCookies(document), errors: problem.DeclaredIn(document),
	}
	for i, at := range addressesOf(document.Operations) {
		p := &Plan{api: api, operation: document.Operations[i], address: at}
		p.usual = sync.OnceValue(func() *answer { return p.newAnswer(choice{status: p.successStatus()}) })
		p.target, p.mayList = sync.OnceValue(p.findTarget), sync.OnceValue(p.asksForThings)
		p.singleton = sync.OnceValue(p.newSingleton)
		p.responder = sync.OnceValue(func() *Responder { return p.newResponder(p.usual()) })
		api.plans[p.operation], api.inOrder = p, append(api.inOrder, p)
		api.register(p)
	}
	return api
}

// Plan returns the executor of one of the document's operations.
func (api *API) Plan(operation *spec.Operation) *Plan { return api.plans[operation] }

// A Plan is one operation.
type Plan struct {
	api        *API
	operation  *spec.Operation
	address    address
	collection *collection

	// usual is its success, which responder gives. Others has a *Responder for each other choice so far.
	usual     func() *answer
	responder func() *Responder
	others    sync.Map
	target    func() target
	// mayList is [Plan.asksForThings].
	mayList func() bool
	// singleton is the kind of a GET that reads the only thing at its path.
	singleton func() *kind
}

// Reads reports whether the operation changes nothing.
func (p *Plan) Reads() bool {
	return slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodOptions}, p.operation.Method)
}

// Security lists the ways to authenticate. Anyone may call a public read, but those who have the credential with which
// its things are created see their own.
func (p *Plan) Security() [][]*openapi3.SecurityScheme {
	if len(p.operation.Security) > 0 || p.operation.Method != http.MethodGet || p.operation.Contract != nil {
		return p.operation.Security
	}
	if creator := p.target().kind.find((*Plan).isCreator); creator != nil {
		return append(slices.Clip(creator.operation.Security), nil)
	}
	return nil
}

// Refuse writes a problem in the document's own shape, with the headers that the operation declares for its status.
// The body is nil if the document has no shape that could hold the problem.
func (p *Plan) Refuse(answer spec.Answer, cause *problem.Problem) (header http.Header, body []byte) {
	declared, _ := p.operation.Response(answer.Status[0])
	written, ok := p.api.errors.Render(p.operation, answer, cause)
	if declared.ContentType = written.ContentType; !ok {
		written.Example = nil
	}
	return p.headers(declared), written.Example
}

// A Call is one valid request.
type Call struct {
	HTTP *http.Request
	// Base is what stands before the operation's path in the request's.
	Base string
	// Path has the values of the path's variables.
	Path  map[string]string
	Query url.Values
	// Body is a JSON value, or nil.
	Body                any
	Account, Credential string

	// Store is only read: changes are returned, to be committed with the key.
	Store store.ObjectReader
	// Data is what is there before anything is stored. Of each kind of thing, the first that has any counts.
	Data []*Data
	// Execution is random, and the source of fresh ids.
	Execution string
	Now       time.Time
}

// A run is one execution.
type run struct {
	Call
	ctx     context.Context
	filling template.Filling
	// changes are to be committed, and listed has what has been read of whole collections.
	changes []store.Object
	listed  map[string][]thing
	indexes map[[2]string]index
	// err is the store's first failure. After that, nothing is found.
	err error
}

// self returns the request's URL, with its scheme and host.
func (x *run) self() url.URL {
	self := *x.HTTP.URL
	if self.Scheme, self.Host = "http", x.HTTP.Host; x.HTTP.TLS != nil {
		self.Scheme = "https"
	}
	return self
}
