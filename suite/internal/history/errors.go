package history

import (
	"net/http"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/idemspec/idemspec/suite/internal/witness"
)

var (
	unauthorizedWords = regexp.MustCompile(`(?i)unauthenticated|unauthorized|invalid.auth|not.authed|token.expired`)
	forbiddenWords    = regexp.MustCompile(`(?i)forbidden|access.denied`)
	limitWords        = regexp.MustCompile(`(?i)throttl|rate.?limit|too.many.requests`)
	// The code INTERNAL_SERVER_ERROR is no sign of a crash: GraphQL servers give it to any error that has none.
	crashWords = regexp.MustCompile(`(?i)internal (server )?error|unexpected error`)
)

// ReadErrorInSuccess gives an answer that holds an error under a status of success the status that it means.
func (x *Exchange) ReadErrorInSuccess() {
	if !x.Succeeded() || !x.holdsError() {
		return
	}
	x.SuccessStatus, x.Status = x.Status, http.StatusUnprocessableEntity
	switch text := x.text(); {
	case limitWords.MatchString(text):
		x.Status = http.StatusTooManyRequests
	case x.SaysBusy() || x.SaysConflict():
		x.Status = http.StatusConflict
	case unauthorizedWords.MatchString(text):
		x.Status = http.StatusUnauthorized
	case forbiddenWords.MatchString(text):
		x.Status = http.StatusForbidden
	case crashWords.MatchString(text):
		x.Status = http.StatusInternalServerError
	}
}

// holdsError looks where GraphQL has its errors, and where the contract says.
func (x *Exchange) holdsError() bool {
	if x.API.GraphQL && isGraphQLError(gjson.ParseBytes(x.Body)) {
		return true
	}
	place, wanted, isCompared := strings.Cut(x.API.Contract.Errors.InSuccess, "=")
	if isCompared {
		return witness.At(x.Body, place).String() == wanted
	}
	return place != "" && isFilled(witness.At(x.Body, place))
}

// isGraphQLError takes errors beside a result for a success: only some of the result's fields are then missing.
func isGraphQLError(answer gjson.Result) bool {
	hasResult := false
	for _, field := range answer.Get("data").Map() {
		if isFilled(field.Get("userErrors")) || isFilled(field.Get("errors")) ||
			strings.HasSuffix(field.Get("__typename").Str, "Error") {
			return true
		}
		hasResult = hasResult || field.Type != gjson.Null
	}
	return isFilled(answer.Get("errors")) && !hasResult
}

func isFilled(value gjson.Result) bool {
	hasItems := value.IsArray() && len(value.Array()) > 0 || value.IsObject() && len(value.Map()) > 0
	return hasItems || value.Type == gjson.True || value.Str != "" || value.Num != 0
}
