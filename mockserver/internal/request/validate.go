package request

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

// Validate decodes a request that has been read, and checks it against its operation.
func Validate(r *seam.Request, u *Upload) error {
	if err := checkParameters(r); err != nil {
		return err
	}
	return checkBody(r, u)
}

// Bodies returns the bodies that an operation takes, by media type.
func Bodies(operation *spec.Operation) openapi3.Content {
	if body := operation.OpenAPI.RequestBody; body != nil {
		return body.Value.Content
	}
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
	return parameters.Check(r.HTTP, r.Query, r.Variables)
}

func checkBody(r *seam.Request, u *Upload) error {
	declared := r.Operation.OpenAPI.RequestBody
	if len(r.Raw) == 0 && (declared == nil || !declared.Value.Required) {
		return nil
	}
	if encoding := r.HTTP.Header["Content-Encoding"]; encoding != nil && !strings.EqualFold(encoding[0], "identity") {
		return problem.New(problem.MediaType, "Send the body uncompressed, without Content-Encoding.")
	}
	contentType := r.HTTP.Header.Get("Content-Type")
	r.MediaType = media.Bare(contentType)
	if len(r.Raw) == 0 && r.MediaType != media.Form {
		return errors.New("the request needs a body")
	}
	if content := Bodies(r.Operation); len(content) > 0 {
		body := content.Get(r.MediaType)
		if body == nil {
			types := strings.Join(slices.Sorted(maps.Keys(content)), " or ")
			return problem.New(problem.MediaType, "Send the body as "+types+", and say so in Content-Type.")
		}
		r.Schema = openapi.SchemaOf(body)
	}
	if err := u.decodeWithinBudget(r, contentType); err != nil {
		return err
	}
	if _, isBytes := r.Body.([]byte); isBytes {
		return nil
	}
	if r.Contract != nil && r.Contract.Key.In == spec.InBody {
		return schemas.Request.Check(r.Schema, withoutUndeclared(r.Body, r.Schema, r.Contract.Key.Name))
	}
	return schemas.Request.Check(r.Schema, r.Body)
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

// CheckPlan refuses a body in which a field has another value than those that a plan allows.
func CheckPlan(body any, plan string, allow map[string][]string) error {
	for field, allowed := range allow {
		if value := memberOf(body, field); value != nil && !slices.Contains(allowed, schemas.Text(value)) {
			return problem.InField(problem.Forbidden, field, "the plan "+plan+" allows only "+strings.Join(allowed, ", "))
		}
	}
	return nil
}
