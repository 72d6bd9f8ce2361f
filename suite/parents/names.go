package parents

import (
	"regexp"
	"slices"
	"strings"

	"github.com/jinzhu/inflection"

	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/spec"
)

// singularWords splits a name into words, of which the last is made singular.
func singularWords(name string) []string {
	words := schemas.Words(name)
	if last := len(words) - 1; last >= 0 && (strings.HasSuffix(words[last], "s") || words[last] == "people") {
		words[last] = inflection.Singular(words[last])
	}
	return words
}

// nounWords returns what an id is the id of: "from_account_id" gives from and account, and "id" nothing.
func nounWords(name string) []string {
	if words := schemas.Words(name); schemas.NamesID(name) {
		return words[:len(words)-1]
	}
	return singularWords(name)
}

// ownerWords is nounWords for the other names by which a thing may be known too: "projectKey" gives project.
func ownerWords(name string) []string {
	words := nounWords(name)
	if !schemas.NamesID(name) && (isFreeName(name) || schemas.EndsIn(name, "token", "number", "reference", "code")) {
		return words[:len(words)-1]
	}
	return words
}

func lastOf(words []string) string {
	if len(words) == 0 {
		return ""
	}
	return words[len(words)-1]
}

// isFreeName reports whether a variable holds a name that the caller may choose, and no id.
func isFreeName(variable string) bool {
	return schemas.EndsIn(variable, "key", "name", "address", "slug", "label", "alias", "path")
}

// isForeign reports whether the words before a noun say that the id is that of another system: external_order_id.
func isForeign(words []string) bool {
	return schemas.Mentions(strings.Join(words, " "),
		"external", "client", "merchant", "partner", "provider", "remote", "custom", "third", "your", "legacy")
}

// isEnvelope reports whether a member only wraps the thing that a body is about.
func isEnvelope(name string) bool {
	return slices.Contains([]string{"data", "result", "response", "payload", "body", "resource", "object", "attributes"},
		schemas.Folded(name))
}

// titleWords returns the words of an operation's id and the first of its summary, less those that repeat its path.
func titleWords(operation *spec.Operation) string {
	summary := schemas.Words(operation.OpenAPI.Summary)
	words := append(schemas.Words(operation.OpenAPI.OperationID), summary[:min(len(summary), 1)]...)
	inPath := strings.ToLower(operation.Path)
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return strings.Contains(inPath, word) }), " ")
}

var (
	creatingWord = regexp.MustCompile(`\b(create|add|new|register)s?\b`)
	// findingWord is in the name of an operation that may answer with an old thing.
	findingWord = regexp.MustCompile(`\b(get|list|search|searche|query|querie|find|fetch|fetche|retrieve|read|lookup|` +
		`update|edit|modify|modifie|replace|upsert|ensure|delete|remove)s?\b`)
	// findingPhrase says the same in a summary or a description.
	findingPhrase = regexp.MustCompile(`(?i)\b(get|find|fetch|retrieve|return|update|replace)s?[ -]or[ -]create|` +
		`\bcreates?[ -]or[ -](get|find|fetch|retrieve|return|update|replace)|\bupserts?\b|` +
		`\bor (returns?|updates?) (the|an) existing\b`)
)

func saysItCreates(operation *spec.Operation) bool {
	return creatingWord.MatchString(titleWords(operation))
}

// mayFind reports whether an operation says that it may answer with a thing that it did not create.
func mayFind(operation *spec.Operation) bool {
	firstSentence, _, _ := strings.Cut(operation.OpenAPI.Description, ". ")
	return findingWord.MatchString(titleWords(operation)) ||
		findingPhrase.MatchString(operation.OpenAPI.Summary+"\n"+firstSentence)
}

// isReferenceData reports whether a noun is of the kind that requests mention, and do nothing to.
func isReferenceData(noun string) bool {
	return schemas.Mentions(noun, "catalog", "product", "sku", "price", "plan", "program", "category", "type", "template",
		"tax", "currency", "country", "region", "language", "locale", "location", "device", "terminal")
}

// placeholder matches a value that is no real thing's id: one that was made up, or one such as <ID>.
var placeholder = regexp.MustCompile(`(?i)^([<{$#]|example|string$|00000000-0000-)`)
