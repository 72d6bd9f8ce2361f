package redact

import (
	"regexp"
	"slices"
	"strings"
)

// proseWord is a word, a small number or a path of words, with the punctuation of a sentence.
var proseWord = regexp.MustCompile(`^[(\[]?(\pL[\p{Ll}']{0,15}|[A-Z]{2,5}|\d{1,3}|` +
	`\.{0,2}(/[a-z]{1,15})+(\.\w{1,3})?)[)\]]?[.,:;!?]*$`)

// Prose keeps only the ordinary words of a line in which anything may be a secret, such as the complaint of a
// login script. It also drops all that follows a word such as "password".
func Prose(line string) string {
	var kept []string
	for word := range strings.FieldsSeq(line) {
		if !proseWord.MatchString(word) {
			word = Mask
		}
		kept = append(kept, word)
		if name := strings.Trim(word, "([]).,:;!?"); SecretName(name) || SecretField(name) {
			if !strings.HasSuffix(strings.TrimSpace(line), word) {
				kept = append(kept, Mask)
			}
			break
		}
	}
	return strings.Join(slices.CompactFunc(kept, func(a, b string) bool { return a == Mask && b == Mask }), " ")
}
