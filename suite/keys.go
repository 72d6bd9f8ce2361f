package suite

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"unicode"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/google/uuid"

	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/spec"
)

// A keyMaker makes keys that a grammar admits. They never depend on the seed, so that no run meets another's.
type keyMaker struct {
	*spec.Grammar
	rules spec.Key
	// plain holds the letters and digits that the grammar allows, or else all that it allows.
	plain []rune
	fresh func() string
	// usual is the length of a fresh key.
	usual int
}

const (
	// usualKeyLength is that of a key that cannot be a UUID.
	usualKeyLength = 32
	// guessableKeyLength is the longest key that some earlier run, or client, may have used.
	guessableKeyLength = 6
)

func newKeyMaker(rules spec.Key) (keyMaker, error) {
	grammar, err := rules.Grammar()
	if err != nil {
		return keyMaker{}, err
	}
	k := keyMaker{Grammar: grammar, rules: rules}
	if k.plain = k.characters(isPlain, true); len(k.plain) == 0 {
		k.plain = k.characters(unicode.IsPrint, true)
	}
	byPattern := func() string {
		schema := openapi3.NewStringSchema().WithPattern(rules.Pattern).WithMinLength(int64(k.fit(usualKeyLength / 2)))
		value, _ := schemas.Request.Invent(schema, "key", rand.Int())
		key, _ := value.(string)
		return key
	}
	for _, fresh := range []func() string{uuid.NewString, func() string { return k.random(k.fit(usualKeyLength)) }, byPattern} {
		if a, b := fresh(), fresh(); a != b && k.admits(a) && k.admits(b) {
			k.fresh, k.usual = fresh, len(a)
			return k, nil
		}
	}
	return keyMaker{}, errors.New("no fresh key can be made for the contract's key grammar: check its bounds, alphabet and pattern")
}

func (k keyMaker) admits(key string) bool { return k.Check(key) == nil }

// fit returns the nearest length that the grammar allows.
func (k keyMaker) fit(length int) int {
	if k.rules.MaxLength > 0 {
		length = min(length, k.rules.MaxLength)
	}
	return max(length, k.rules.MinLength)
}

func (k keyMaker) random(length int) string {
	var key strings.Builder
	for i := 0; i < length && len(k.plain) > 0; i++ {
		key.WriteRune(k.plain[rand.IntN(len(k.plain))])
	}
	return key.String()
}

// around returns a random key of a usual length with a text in its middle.
func (k keyMaker) around(text string) string {
	padding := max(k.fit(usualKeyLength+len(text))-len([]rune(text)), 0)
	return k.random(padding/2) + text + k.random(padding-padding/2)
}

// characters returns the visible ASCII characters of a class that the grammar allows, or that it does not.
func (k keyMaker) characters(inClass func(rune) bool, allowed bool) (found []rune) {
	for r := '!'; r <= '~'; r++ {
		if inClass(r) && k.Allows(r) == allowed {
			found = append(found, r)
		}
	}
	return found
}

func isPlain(r rune) bool       { return unicode.IsLetter(r) || unicode.IsDigit(r) }
func isPunctuation(r rune) bool { return !isPlain(r) }

// differingAt returns the key with another character at one place, or "" if the grammar admits none.
// It tries digits first, which suit a UUID too.
func (k keyMaker) differingAt(key string, place int) string {
	for _, r := range slices.Concat([]rune("01"), k.plain) {
		if other := key[:place] + string(r) + key[place+1:]; !strings.EqualFold(other, key) && k.admits(other) {
			return other
		}
	}
	return ""
}

var structuredString = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// spell returns a key as it goes on the wire.
func (k keyMaker) spell(key string) string {
	if k.rules.Quoted {
		return `"` + structuredString.Replace(key) + `"`
	}
	return key
}
