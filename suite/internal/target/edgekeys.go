package target

import (
	"fmt"
	"slices"
	"unicode"
)

// An EdgeKey is a key just inside the grammar, or just outside it.
type EdgeKey struct{ Subject, Key string }

var characterClasses = []struct {
	name    string
	inClass func(rune) bool
}{
	{"capital letters", unicode.IsUpper}, {"small letters", unicode.IsLower}, {"digits", unicode.IsDigit},
	{"punctuation", isPunctuation},
}

// Valid returns a key at each bound, and keys that hold every character of each class.
func (k Keys) Valid() []EdgeKey {
	keys := k.ofLengths(k.rules.MinLength, k.rules.MaxLength)
	for _, class := range characterClasses {
		// Half of each key stays random, so that it is fresh.
		for characters := range slices.Chunk(k.characters(class.inClass, true), max(k.Fit(2*usualKeyLength)/2, 1)) {
			if k.rules.Alphabet != "" {
				keys = append(keys, EdgeKey{class.name, k.Around(string(characters))})
			}
		}
	}
	return slices.DeleteFunc(keys, func(e EdgeKey) bool { return !k.Admits(e.Key) })
}

// Invalid returns a key just past each bound, and one for each character that is not allowed.
func (k Keys) Invalid() []EdgeKey {
	keys := k.ofLengths(k.rules.MinLength-1, k.rules.MaxLength+1)
	if k.rules.Format != "" || k.rules.Pattern != "" {
		keys = append(keys, EdgeKey{"another format", k.Around("z_Z")})
	}
	outsiders := append([]rune(" é"), k.characters(isPunctuation, false)...)
	for _, class := range characterClasses[:3] {
		characters := k.characters(class.inClass, false)
		outsiders = append(outsiders, characters[:min(len(characters), 1)]...)
	}
	for _, r := range outsiders {
		// Quotes and backslashes are part of how a key is spelt, and not only of the key.
		if !k.grammar.Allows(r) && r != '"' && r != '\\' {
			keys = append(keys, EdgeKey{fmt.Sprintf("the character %q", r), k.Around(string(r))})
		}
	}
	return slices.DeleteFunc(keys, func(e EdgeKey) bool { return k.Admits(e.Key) })
}

func (k Keys) ofLengths(lengths ...int) (keys []EdgeKey) {
	for _, length := range slices.Compact(lengths) {
		if length > 0 && length <= HugeKeyLength {
			keys = append(keys, EdgeKey{fmt.Sprintf("length %d", length), k.Random(length)})
		}
	}
	return keys
}
