package payload

import (
	"regexp"
	"slices"
	"strings"
)

var graphQLDocument = regexp.MustCompile(`^(\s|#.*)*((mutation|query|fragment)\b[^{]*)?\{`)

// IsGraphQL reports whether the body is a GraphQL request: a document or a persisted one, with its variables.
func (r *Request) IsGraphQL() bool {
	if _, isRaw := r.format.(rawFormat); isRaw {
		return strings.HasPrefix(r.Header.Get("Content-Type"), "application/graphql")
	}
	hasDocument := false
	for _, member := range r.parts[Body].children {
		switch member.name {
		case "query":
			hasDocument = hasDocument || graphQLDocument.MatchString(member.text)
		case "extensions":
			isPersisted := func(n *node) bool { return n.name == "persistedQuery" }
			hasDocument = hasDocument || slices.ContainsFunc(member.children, isPersisted)
		case "variables", "operationName":
		default:
			return false
		}
	}
	return hasDocument
}

// isVariable reports a field of a GraphQL request that is data, and no part of its program.
func (f Field) isVariable() bool {
	return f.Part == Body && len(f.path) > 1 && f.path[0] == "variables"
}
