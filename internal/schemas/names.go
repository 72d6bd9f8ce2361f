package schemas

import (
	"slices"
	"strings"
	"unicode"
)

// Words splits a name into its lower-case words: customerID, customer_id and Customer-Id give the same.
func Words(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range name {
		if unicode.IsUpper(r) && (unicode.IsLower(previous) || unicode.IsDigit(previous)) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// EndsIn reports whether the last word of a name is one of these.
func EndsIn(name string, words ...string) bool {
	all := Words(name)
	return len(all) > 0 && slices.Contains(words, all[len(all)-1])
}

// Folded is the same for names that differ only in case and separators.
func Folded(name string) string { return strings.Join(Words(name), "") }

// Mentions reports whether any word of a name is one of these.
func Mentions(name string, words ...string) bool {
	return slices.ContainsFunc(Words(name), func(word string) bool { return slices.Contains(words, word) })
}

// NamesID reports whether a field, by its name, holds the id of something.
func NamesID(name string) bool {
	return EndsIn(name, "id", "ids", "uuid", "guid", "ulid", "sid", "gid", "pk")
}

// NamesTrace reports whether an id, by its name, is that of a request and not of a thing.
func NamesTrace(name string) bool {
	return Mentions(name, "request", "correlation", "trace", "interaction", "debug")
}
