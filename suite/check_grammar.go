package suite

import (
	"fmt"
	"net/http"
	"slices"
	"unicode"
)

// An edgeKey is a key on one side of the grammar's edge.
type edgeKey struct{ subject, key string }

var characterClasses = []struct {
	name    string
	inClass func(rune) bool
}{{"capital letters", unicode.IsUpper}, {"small letters", unicode.IsLower}, {"digits", unicode.IsDigit}, {"punctuation", isPunctuation}}

// validKeys returns a key at each bound, and keys that hold every character of each class.
func (k keyMaker) validKeys() (keys []edgeKey) {
	for _, length := range slices.Compact([]int{k.rules.MinLength, k.rules.MaxLength}) {
		if length > 0 && length < hugeKeyLength {
			keys = append(keys, edgeKey{fmt.Sprintf("length %d", length), k.random(length)})
		}
	}
	for _, class := range characterClasses {
		// Half of each key stays random, so that it is fresh.
		for characters := range slices.Chunk(k.characters(class.inClass, true), max(k.fit(2*usualKeyLength)/2, 1)) {
			if k.rules.Alphabet != "" {
				keys = append(keys, edgeKey{class.name, k.around(string(characters))})
			}
		}
	}
	return slices.DeleteFunc(keys, func(e edgeKey) bool { return !k.admits(e.key) })
}

// invalidKeys returns a key just past each bound, and one for each character that is not allowed.
func (k keyMaker) invalidKeys() (keys []edgeKey) {
	for _, length := range []int{k.rules.MinLength - 1, k.rules.MaxLength + 1} {
		if length > 0 && length < hugeKeyLength {
			keys = append(keys, edgeKey{fmt.Sprintf("length %d", length), k.random(length)})
		}
	}
	if k.rules.Format != "" || k.rules.Pattern != "" {
		keys = append(keys, edgeKey{"another format", k.around("z_Z")})
	}
	outsiders := append([]rune(" é"), k.characters(isPunctuation, false)...)
	for _, class := range characterClasses[:3] {
		characters := k.characters(class.inClass, false)
		outsiders = append(outsiders, characters[:min(len(characters), 1)]...)
	}
	for _, r := range outsiders {
		// Quotes and backslashes are part of how a key is spelt, and not only of the key.
		if !k.Allows(r) && r != '"' && r != '\\' {
			keys = append(keys, edgeKey{fmt.Sprintf("the character %q", r), k.around(string(r))})
		}
	}
	return slices.DeleteFunc(keys, func(e edgeKey) bool { return k.admits(e.key) })
}

var keyAccepted = &check{
	id: "key.accepted",
	footprint: footprint{
		needs: []need{unless("not in this contract", func(t *target) bool { return len(t.keys.validKeys()) > 0 })},
		cost:  func(t *target) int { return len(t.keys.validKeys()) },
	},
	run: func(t *trial) {
		for _, valid := range t.keys.validKeys() {
			t.inCase(valid.subject, func() {
				t.advisoryIf(t.grammarIsAssumed())
				x := t.start(call{request: t.sample, key: valid.key})
				if !x.succeeded() {
					t.execute(t.sample) // the key is to blame only if another is accepted
				}
				t.Expect(x).To(t.satisfy("an execution", func(x *exchange) bool {
					wasUsed := t.saysConflict(x) || x.Status == http.StatusConflict || x.Status == http.StatusGone
					return x.succeeded() || wasUsed && len(x.key) <= guessableKeyLength
				}))
			})
		}
	},
}

func (t *target) grammarIsAssumed() bool {
	return slices.ContainsFunc([]string{"key.minLength", "key.maxLength", "key.alphabet", "key.pattern", "key.format"}, t.contract.Assumes)
}

var keyRefused = &check{
	id: "key.refused",
	footprint: footprint{
		needs: []need{unless("not in this contract", func(t *target) bool { return len(t.keys.invalidKeys()) > 0 })},
	},
	run: func(t *trial) {
		// Each key that is wrongly accepted executes, and under a rate limit each takes a turn.
		const enoughFindings, pacedCases = 3, 8
		keys := t.keys.invalidKeys()
		if t.pacer.Paced() && len(keys) > pacedCases {
			keys = keys[:pacedCases]
			t.note("with %d invalid keys, because of the rate limit", pacedCases)
		}
		// A grammar binds clients. Only a promised answer binds the server to enforce it.
		t.advisoryIf(!t.contract.Key.Invalid.Stated() || t.grammarIsAssumed())
		for _, invalid := range keys {
			if len(t.breaches) >= enoughFindings {
				return
			}
			t.inCase(invalid.subject, func() {
				x := t.send(call{request: t.sample, key: invalid.key})
				t.Expect(x).To(t.satisfy("a refusal (4xx)", (*exchange).refused))
				t.expectAnswer(x, t.contract.Key.Invalid, "key.invalid")
			})
		}
	},
}
