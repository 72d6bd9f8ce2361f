package problem

import (
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/media"
	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/spec"
)

// Declared finds the shapes that a document gives its errors. It is safe for concurrent use.
type Declared struct {
	document *spec.Document
	// common has the result of findCommon for each status.
	common sync.Map
}

// DeclaredIn returns the error shapes of a document.
func DeclaredIn(document *spec.Document) *Declared { return &Declared{document: document} }

// Render writes a problem in the shape that an operation declares for its status, with the code somewhere in it.
// Without one it takes another shape of the document. It fails if none could hold the problem.
func (d *Declared) Render(operation *spec.Operation, answer spec.Answer, p *Problem) (spec.Response, bool) {
	r := refusal{status: answer.Status[0], code: answer.Code, message: p.Message, place: placeOf(p, operation)}
	if p.Execution != "" {
		r.message += " Its id is " + p.Execution + "."
	}
	if own := errorShape(operation, r.status); own != nil {
		if written, ok := r.write(*own); ok {
			return written, true
		}
	}
	r.isBorrowed = true
	for _, status := range []int{r.status, 400, 422, 409, 404} {
		for _, shape := range []*spec.Response{errorShape(operation, status), d.commonShape(status)} {
			if shape == nil {
				continue
			}
			if written, ok := r.write(*shape); ok {
				return written, true
			}
		}
	}
	return spec.Response{}, false
}

// errorShape returns what an operation declares for a status, or nil if that is no JSON.
func errorShape(operation *spec.Operation, status int) *spec.Response {
	declared, _ := operation.Response(status)
	responses := operation.OpenAPI.Responses
	// Where the default answer is the only one, it is no error.
	isSuccess := responses.Default() != nil && responses.Len() == 1
	if isSuccess || !media.IsJSON(declared.ContentType) || declared.Schema == nil && declared.Example == nil {
		return nil
	}
	return &declared
}

func (d *Declared) commonShape(status int) *spec.Response {
	known, ok := d.common.Load(status)
	if !ok {
		known, _ = d.common.LoadOrStore(status, d.findCommon(status))
	}
	return known.(*spec.Response)
}

// findCommon returns the shape that most operations have for a status. Some documents declare none, but give each
// success a member for errors.
func (d *Declared) findCommon(status int) (commonest *spec.Response) {
	counts := map[*openapi3.Schema]int{}
	for _, operation := range d.document.Operations {
		if shape := errorShape(operation, status); shape != nil {
			if counts[shape.Schema]++; commonest == nil || counts[shape.Schema] > counts[commonest.Schema] {
				commonest = shape
			}
		}
	}
	if commonest != nil || status != http.StatusNotFound { // the last status that Render tries
		return commonest
	}
	for _, operation := range d.document.Operations {
		success, _ := operation.Response(http.StatusOK)
		flat := schemas.Flatten(success.Schema, nil)
		if flat != nil && flat.Properties["errors"] != nil && media.IsJSON(success.ContentType) {
			schema := openapi3.NewObjectSchema().WithPropertyRef("errors", flat.Properties["errors"])
			return &spec.Response{ContentType: success.ContentType, Schema: schema}
		}
	}
	return nil
}

// InvalidStatus returns the status with which an operation refuses an invalid request.
func InvalidStatus(operation *spec.Operation) int {
	// Documents often have both 400 and 422. Then their words decide, or else 400 is the one.
	best, bestPoints := http.StatusBadRequest, 0
	for _, status := range []int{400, 422, 405, 406, 412} {
		declared := operation.OpenAPI.Responses.Value(strconv.Itoa(status))
		if declared == nil {
			continue
		}
		points, description := 0, ""
		if declared.Value.Description != nil {
			description = strings.ToLower(*declared.Value.Description)
		}
		isUsual := status == http.StatusBadRequest || status == http.StatusUnprocessableEntity
		switch {
		case strings.Contains(description, "validation") && !strings.Contains(description, "business"):
			points = 2
		case strings.Contains(description, "idempoten") || strings.Contains(description, " key"):
		case isUsual || strings.Contains(description, "invalid"):
			points = 1
		}
		if points > bestPoints {
			best, bestPoints = status, points
		}
	}
	return best
}
