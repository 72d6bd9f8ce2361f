package generic

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"

	"github.com/idemspec/idemspec/mockserver/internal/generic/paging"
	"github.com/idemspec/idemspec/mockserver/internal/generic/template"
	"github.com/idemspec/idemspec/mockserver/internal/problem"
	"github.com/idemspec/idemspec/mockserver/store"
)

// A Responder executes an operation, and gives one of its documented answers.
type Responder struct {
	plan *Plan
	*answer
	target
	// isVerbatim is set if it does nothing, and gives the answer as the document has it.
	isVerbatim bool
	// request says where the request's body has the thing's fields.
	request requestShape
	// maker writes the answer's thing, and envelope what stands around that. Each may be nil.
	maker    *maker
	envelope *template.Template
	// around has the envelope's members.
	around  []string
	display *display
	// editor changes the stored thing, to which an action also gives a state.
	editor *maker
	state  []change
	paging *paging.Rules

	hasLocation, logsIn bool
	varying             []string
}

func (p *Plan) newResponder(a *answer) *Responder {
	r := &Responder{plan: p, answer: a, varying: varyingHeaders(a.header)}
	// A redirection is the success of some operations.
	isRefusal := a.status >= http.StatusMultipleChoices && a.status != p.usual().status
	if r.isVerbatim = isRefusal || a.example != "" && (p.Reads() || p.isList()); r.isVerbatim {
		return r
	}
	r.target, r.logsIn = p.target(), p.logsIn(a)
	r.request = p.requestShape(a, r.target)
	shown := a.thing
	if a.declared.MediaTypes == nil && shown.Object() != nil && r.kind.isKept() && r.member == "" {
		// The document says nothing of this answer.
		if shown = r.kind.views[0]; r.isAside {
			shown = view{}
		}
	}
	if shown.Object() != nil {
		r.maker = r.newMaker(shown)
		r.display = r.kind.newDisplay(shown, r.maker.own, r.member == "")
	}
	if r.kind.isKept() && (r.intent == creates || r.intent == updates) {
		r.editor, r.state = r.newEditor(), r.findState()
	}
	if r.intent == lists {
		r.paging = r.newPaging()
	} else if len(a.path) > 0 && a.body.Object() != nil {
		exampleID := a.thing.Object()[a.thing.idName]
		r.envelope, r.around = template.New(a.body, template.Options{ExampleID: exampleID}), a.body.Names()
	}
	_, isDeclared := a.header["Location"]
	isNew := a.status == http.StatusCreated && r.verb == "" || r.intent == creates && r.kind.keyName == ""
	r.hasLocation = a.status < http.StatusMultipleChoices && (r.intent == creates || r.intent == updates) &&
		(isDeclared || isNew && r.kind.has((*Plan).readsItem))
	return r
}

// IsUsual reports whether the responder gives the operation's ordinary success, in any media type.
func (r *Responder) IsUsual() bool { return r.status == r.plan.usual().status && r.example == "" }

// Documented returns the answer as the document has it.
func (r *Responder) Documented(execution string) store.Response {
	response := store.Response{Status: r.status, Header: r.header, Body: r.fixed}
	if r.draw != nil {
		response.Body = r.draw(execution)
	}
	return response
}

// A reply is what an execution answers.
type reply struct {
	// body is JSON, or nil for the answer's fixed body.
	body []byte
	// key is what paths call the thing, and isFresh says that the body has a new id for it.
	key     string
	isFresh bool
	page    *paging.Page
}

var (
	errNotFound = problem.New(problem.NotFound, "Nothing has this id.")
	errTooLarge = problem.New(problem.TooLarge, "The answer would be larger than 32 MiB. Send fewer items.")
)

// Execute returns an answer, whose header may be shared, and what was created, changed or deleted. It fails with a
// [*problem.Problem] that the client is to be told of, or else because the store has failed.
func (r *Responder) Execute(ctx context.Context, call Call) (store.Outcome, error) {
	x := &run{Call: call, ctx: ctx, filling: template.Filling{Seed: call.Execution, Now: call.Now}}
	done, err := r.do(x)
	switch {
	case x.err != nil:
		return store.Outcome{}, x.err
	case x.filling.TooLarge:
		return store.Outcome{}, errTooLarge
	case err != nil:
		return store.Outcome{}, err
	}
	return store.Outcome{Response: r.respond(x, done), Objects: x.changes}, nil
}

func (r *Responder) do(x *run) (reply, error) {
	if r.isVerbatim {
		return reply{}, nil
	}
	s := shelf{run: x, kind: r.kind, route: r.route, parents: r.parents(x)}
	if s.isUnderDeleted() {
		return reply{}, errNotFound
	}
	switch {
	case r.intent == creates:
		return r.create(s)
	case r.intent == lists:
		return r.list(s)
	case r.intent == answers || !r.kind.isKept():
		return r.invent(s, r.fieldsIn(x)), nil
	case r.intent == reads:
		return r.read(s)
	case r.intent == deletes:
		return r.remove(s)
	}
	return r.update(s)
}

// parents returns the values of the variables that name the parents of the target.
func (r *Responder) parents(x *run) []string {
	var values []string
	for _, variable := range r.plan.address.parents[:min(len(r.route.parents), len(r.plan.address.parents))] {
		values = append(values, x.Path[variable])
	}
	return values
}

func (r *Responder) respond(x *run, done reply) store.Response {
	response := r.Documented(x.Execution)
	namesExecution := !done.isFresh && !r.plan.Reads()
	if namesExecution || r.hasLocation || r.logsIn || done.page != nil || r.varying != nil {
		response.Header = maps.Clone(r.header)
	}
	if r.logsIn {
		done.body = r.logIn(x, response.Header, done.body)
	}
	if done.body != nil {
		response.Body = r.encode(done.body)
	}
	if namesExecution {
		response.Header[ExecutionHeader] = []string{x.Execution}
	}
	if r.hasLocation {
		response.Header["Location"] = []string{r.location(x, done.key)}
	}
	if done.page != nil {
		done.page.SetHeaders(response.Header, r.declared.Headers, x.self())
	}
	r.setVarying(x, response.Header, response.Body)
	return response
}

// wrap puts the text of things into the envelope, which also takes the request's fields.
func (r *Responder) wrap(x *run, things ...[]byte) []byte {
	if r.maker == nil {
		return nil
	}
	path, inArray := r.array()
	var content []byte
	if inArray {
		content = asArray(things)
	} else {
		path, content = r.path, things[0]
	}
	if len(path) == 0 {
		return content
	}
	var given any = json.RawMessage(content)
	for _, step := range slices.Backward(path[1:]) {
		given = map[string]any{step: given}
	}
	body, _ := x.Body.(map[string]any)
	fields := map[string]any{}
	for _, name := range r.around {
		if value, isGiven := body[name]; isGiven {
			fields[name] = value
		}
	}
	fields[path[0]] = given
	return r.envelope.Append(nil, fields, &x.filling)
}

func asArray(items [][]byte) []byte {
	return slices.Concat([]byte("["), bytes.Join(items, []byte(",")), []byte("]"))
}
