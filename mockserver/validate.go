package mockserver

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/media"
	"github.com/idemspec/idemspec/internal/openapi"
	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/problem"
	"github.com/idemspec/idemspec/spec"
)

func (s *Server) validate(r *seam.Request) *seam.Response {
	c := callOf(r)
	for _, check := range [...]func(*seam.Request) error{checkParameters, s.checkBody, checkPlan, s.estimate} {
		err := check(r)
		if err == nil {
			continue
		}
		p, isProblem := errors.AsType[*problem.Problem](err)
		if !isProblem {
			p = &problem.Problem{Kind: problem.Invalid, Message: err.Error()}
		}
		if violation, ok := errors.AsType[*schemas.Violation](err); ok {
			p.Field = violation.Field()
		}
		// A key in the body is part of its schema, but the contract has its own answers about it.
		if r.Contract != nil && r.Contract.Key.In == spec.InBody && p.Field == r.Contract.Key.Name {
			if refusal := s.steps.ReadKey(r); refusal != nil {
				return refusal
			}
		}
		return s.refuseProblem(r, c.route.settings.Errors.Answer(p.Kind), p)
	}
	c.valid = true
	return nil
}

func checkParameters(r *seam.Request) (err error) {
	if query := r.HTTP.URL.RawQuery; query != "" {
		if r.Query, err = media.ParseForm(query); err != nil {
			return fmt.Errorf("the query is malformed: %w", err)
		}
	}
	parameters := openapi.Parameters{Declared: r.Operation.Parameters, Security: r.Operation.Security}
	if r.Contract != nil {
		parameters.KeyIn, parameters.KeyName = string(r.Contract.Key.In), r.Contract.Key.Name
	}
	return parameters.Check(r.HTTP, r.Query, callOf(r).variables)
}

func (s *Server) checkBody(r *seam.Request) error {
	c, declared := callOf(r), r.Operation.OpenAPI.RequestBody
	if len(r.Raw) == 0 && (declared == nil || !declared.Value.Required) {
		return nil
	}
	if encoding := r.HTTP.Header["Content-Encoding"]; encoding != nil && !strings.EqualFold(encoding[0], "identity") {
		return &problem.Problem{Kind: problem.MediaType, Message: "Send the body uncompressed, without Content-Encoding."}
	}
	contentType := first(r.HTTP.Header["Content-Type"])
	if r.MediaType = contentType; contentType != "application/json" {
		r.MediaType = media.Bare(contentType)
	}
	if len(r.Raw) == 0 && r.MediaType != media.Form {
		return errors.New("the request needs a body")
	}
	if content := c.route.bodies(); len(content) > 0 {
		body := content.Get(r.MediaType)
		if body == nil {
			types := strings.Join(slices.Sorted(maps.Keys(content)), " or ")
			return &problem.Problem{Kind: problem.MediaType, Message: "Send the body as " + types + ", and say so in Content-Type."}
		}
		c.schema = openapi.SchemaOf(body)
	}
	if err := s.decodeWithinBudget(r, contentType); err != nil {
		return err
	}
	if _, isBytes := r.Body.([]byte); isBytes {
		return nil
	}
	if r.Contract != nil && r.Contract.Key.In == spec.InBody {
		return schemas.Request.Check(c.schema, withoutUndeclared(r.Body, c.schema, r.Contract.Key.Name))
	}
	return schemas.Request.Check(c.schema, r.Body)
}

// first spares a header whose name is canonical already the work of [http.Header.Get].
func first(values []string) string {
	if len(values) == 0 {
		return ""
	}
	return values[0]
}

// withoutUndeclared hides from its schema a key that only the contract has put in the body.
func withoutUndeclared(body any, schema *openapi3.Schema, key string) any {
	name, _, _ := strings.Cut(key, ".")
	object, isObject := body.(map[string]any)
	if !isObject || schemas.FlatMember(schema, object, name) != nil {
		return body
	}
	object = maps.Clone(object)
	delete(object, name)
	return object
}

func checkPlan(r *seam.Request) error {
	c := callOf(r)
	for field, allowed := range c.route.settings.Plans[c.plan.Name].Allow {
		if value := memberOf(r.Body, field); value != nil && !slices.Contains(allowed, schemas.Text(value)) {
			return problem.InField(problem.Forbidden, field, fmt.Sprintf("the plan %s allows only %s", c.plan.Name, strings.Join(allowed, ", ")))
		}
	}
	return nil
}
