package generic

import (
	"encoding/json"
	"maps"
	"net/url"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/mockserver/internal/generic/paging"
	"github.com/idemspec/idemspec/mockserver/internal/problem"
)

func (r *Responder) newPaging() *paging.Rules {
	items := []schemas.Part{r.thing.Part}
	for _, p := range r.kind.plans {
		if p.readsItem() || p.isCreator() {
			items = append(items, p.usual().thing.Part)
		}
	}
	path, _ := r.array()
	return paging.NewRules(r.plan.listParameters(), r.body.At(path...), items...)
}

// list answers with the page that a request asks for.
func (r *Responder) list(s shelf) (reply, error) {
	query := url.Values{}
	maps.Copy(query, s.Query)
	addFields(query, "", s.Body)
	things := s.all()
	items := make([]paging.Item, len(things))
	for i := range things {
		if things[i].isExample {
			things[i].body = r.asAsked(s, things[i].body)
		}
		items[i] = paging.Item{ID: things[i].Key, Body: things[i].body, Gone: things[i].Deleted, Index: i}
	}
	page, err := r.paging.Select(items, query)
	if err != nil {
		return reply{}, problem.From(err)
	}
	shown := make([][]byte, len(page.Items))
	for i, item := range page.Items {
		if shown[i] = item.Body; r.display != nil {
			shown[i] = r.display.show(s, things[item.Index])
		}
	}
	path, _ := r.array()
	body := page.Describe(r.body, s.self()).With(path, json.RawMessage(asArray(shown)))
	if last := len(path) - 1; len(shown) == 0 && last >= 0 && !r.body.At(path...).Accepts([]any{}) &&
		!r.body.At(path[:last]...).Requires(path[last]) {
		body.Value = schemas.WithMember(body.Value, path, nil) // such an API leaves an empty list out
	}
	return reply{body: body.JSON(), page: &page}, nil
}

// asAsked makes an example be about what each request has to name, such as the city of a forecast. It does so only
// where no other route shows the same thing.
func (r *Responder) asAsked(s shelf, example []byte) []byte {
	for _, ref := range r.plan.operation.Parameters {
		p := ref.Value
		if p.Required && p.In == openapi3.ParameterInQuery && len(r.kind.plans) == 1 {
			example = r.kind.withMember(example, r.kind.members[schemas.Folded(p.Name)], s.Query.Get(p.Name))
		}
	}
	return example
}

// addFields adds the body of a search to its query, as a form would have it.
func addFields(query url.Values, name string, value any) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for inner, member := range value {
			if name != "" {
				inner = name + "[" + inner + "]"
			}
			addFields(query, inner, member)
		}
	case []any:
		for _, item := range value {
			addFields(query, name, item)
		}
	default:
		query.Add(name, schemas.Text(value))
	}
}
