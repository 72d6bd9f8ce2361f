package target

import (
	"errors"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/google/uuid"

	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/payload"
)

// Keys makes keys that a grammar admits. They never depend on the seed, so that no run meets another's.
type Keys struct {
	grammar *spec.Grammar
	rules   spec.Key
	// plain holds the letters and digits that the grammar allows, or else all that it allows.
	plain []rune
	// Fresh returns a key that was never used, and UsualLength is its length.
	Fresh       func() string
	UsualLength int
}

const (
	// usualKeyLength is that of a key that cannot be a UUID.
	usualKeyLength = 32
	// GuessableKeyLength is the longest key that some earlier run, or client, may have used.
	GuessableKeyLength = 6
	// HugeKeyLength overflows a database index, which ends at 2,704 bytes. A service that echoes such a key still
	// fits the 4 KiB that a default nginx allows for the headers of an answer.
	HugeKeyLength = 3000
)

func newKeys(rules spec.Key) (Keys, error) {
	grammar, err := rules.Grammar()
	if err != nil {
		return Keys{}, err
	}
	k := Keys{grammar: grammar, rules: rules}
	if k.plain = k.characters(isPlain, true); len(k.plain) == 0 {
		k.plain = k.characters(unicode.IsPrint, true)
	}
	byPattern := func() string {
		schema := openapi3.NewStringSchema().WithPattern(rules.Pattern).WithMinLength(int64(k.Fit(usualKeyLength / 2)))
		value, _ := schemas.Request.Invent(schema, "key", rand.Int())
		key, _ := value.(string)
		return key
	}
	byAlphabet := func() string { return k.Random(k.Fit(usualKeyLength)) }
	for _, fresh := range []func() string{uuid.NewString, byAlphabet, byPattern} {
		if a, b := fresh(), fresh(); a != b && k.Admits(a) && k.Admits(b) {
			k.Fresh, k.UsualLength = fresh, len(a)
			return k, nil
		}
	}
	return Keys{}, errors.New("no new key fits the contract: check the key's bounds, alphabet and pattern")
}

// Admits reports whether the grammar allows a key.
func (k Keys) Admits(key string) bool { return k.grammar.Check(key) == nil }

// Fit returns the nearest length that the grammar allows.
func (k Keys) Fit(length int) int {
	if k.rules.MaxLength > 0 {
		length = min(length, k.rules.MaxLength)
	}
	return max(length, k.rules.MinLength)
}

// Random returns a key of plain characters.
func (k Keys) Random(length int) string {
	var key strings.Builder
	for i := 0; i < length && len(k.plain) > 0; i++ {
		key.WriteRune(k.plain[rand.IntN(len(k.plain))])
	}
	return key.String()
}

// Around returns a random key of a usual length with a text in its middle.
func (k Keys) Around(text string) string {
	padding := max(k.Fit(usualKeyLength+len(text))-len([]rune(text)), 0)
	return k.Random(padding/2) + text + k.Random(padding-padding/2)
}

// characters returns the visible ASCII characters of a class that the grammar allows, or that it does not.
func (k Keys) characters(inClass func(rune) bool, allowed bool) (found []rune) {
	for r := '!'; r <= '~'; r++ {
		if inClass(r) && k.grammar.Allows(r) == allowed {
			found = append(found, r)
		}
	}
	return found
}

func isPlain(r rune) bool       { return unicode.IsLetter(r) || unicode.IsDigit(r) }
func isPunctuation(r rune) bool { return !isPlain(r) }

// DifferingAt returns the key with another character at one place, or "" if the grammar admits none.
// It tries digits first, which suit a UUID too.
func (k Keys) DifferingAt(key string, place int) string {
	for _, r := range slices.Concat([]rune("01"), k.plain) {
		if other := key[:place] + string(r) + key[place+1:]; !strings.EqualFold(other, key) && k.Admits(other) {
			return other
		}
	}
	return ""
}

var structuredString = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// Spell returns a key as it goes on the wire.
func (k Keys) Spell(key string) string {
	if k.rules.Quoted {
		return `"` + structuredString.Replace(key) + `"`
	}
	return key
}

// Put returns a request and its header with a key in its place, or with none there.
func (k Keys) Put(request *payload.Request, key string, keyless bool) (*payload.Request, http.Header) {
	header := request.Header.Clone()
	switch place, name := k.rules.In, k.rules.Name; {
	case keyless && place != spec.InHeader:
		request = request.WithoutNamed(name)
	case keyless:
	case place == spec.InHeader:
		header.Set(name, k.Spell(key))
	case place == spec.InQuery:
		request = request.With(payload.Query, name, k.Spell(key))
	case request.Has(payload.Body):
		request = request.With(payload.Body, name, k.Spell(key))
	}
	return request, header
}
