package spec

import (
	"errors"
	"fmt"
	"regexp"
	"unicode/utf8"

	"github.com/google/uuid"
)

// Key says where the key travels and what it may look like.
type Key struct {
	In Place `yaml:"in,omitempty"`
	// Name is that of the header, the query parameter or the (dotted) body member.
	Name string `yaml:"name,omitempty"`
	// Quoted sends the key as a structured-field String (RFC 8941), in double quotes.
	Quoted    bool `yaml:"quoted,omitempty"`
	MinLength int  `yaml:"minLength,omitempty"`
	MaxLength int  `yaml:"maxLength,omitempty"`
	// Alphabet is the inside of a character class: "A-Za-z0-9._-".
	Alphabet string `yaml:"alphabet,omitempty"`
	// Pattern is a regular expression (RE2) for what bounds and alphabet cannot say.
	Pattern string `yaml:"pattern,omitempty"`
	Format  Format `yaml:"format,omitempty"`
	// Invalid is the answer to a key outside this grammar.
	Invalid Answer  `yaml:"invalid,omitempty"`
	Missing Missing `yaml:"missing,omitempty"`
	// Rejection is the answer to a missing key that is rejected.
	Rejection Answer `yaml:"rejection,omitempty"`
	// NowhereElse promises that a key in any other part of the request is not read.
	NowhereElse bool `yaml:"nowhereElse,omitempty"`
	// IgnoredBy lists sibling operations that do the same work without keys: "GET /take".
	IgnoredBy []string `yaml:"ignoredBy,omitempty"`
}

// A Grammar decides whether a text is a valid key.
type Grammar struct {
	key     Key
	class   *regexp.Regexp
	ascii   [utf8.RuneSelf]bool
	pattern *regexp.Regexp
}

// Grammar compiles the key's bounds, alphabet, pattern and format.
func (k Key) Grammar() (*Grammar, error) {
	class := `(?s).`
	if k.Alphabet != "" {
		class = "^[" + k.Alphabet + "]$"
	}
	g := &Grammar{key: k}
	var err error
	if g.class, err = regexp.Compile(class); err != nil {
		return nil, fmt.Errorf("the alphabet is not the inside of a character class, such as A-Za-z0-9._-: %w", err)
	}
	for r := range g.ascii {
		g.ascii[r] = g.class.MatchString(string(rune(r)))
	}
	if k.Pattern != "" {
		if g.pattern, err = regexp.Compile(k.Pattern); err != nil {
			return nil, fmt.Errorf("the pattern is no RE2 expression: %w", err)
		}
	}
	return g, nil
}

// Allows reports whether a character is in the alphabet.
func (g *Grammar) Allows(r rune) bool {
	if r < utf8.RuneSelf {
		return g.ascii[r]
	}
	return g.class.MatchString(string(r))
}

// Check says why an unquoted key is invalid, or returns nil. The empty key is never valid.
func (g *Grammar) Check(key string) error {
	length := utf8.RuneCountInString(key)
	if shortest := max(g.key.MinLength, 1); length < shortest {
		return fmt.Errorf("it has %d characters, and needs at least %d", length, shortest)
	}
	if g.key.MaxLength > 0 && length > g.key.MaxLength {
		return fmt.Errorf("it has %d characters, and may have at most %d", length, g.key.MaxLength)
	}
	for _, r := range key {
		if !g.Allows(r) {
			return fmt.Errorf("%q is not among [%s]", r, g.key.Alphabet)
		}
	}
	if g.key.Format == FormatUUID && (len(key) != len(uuid.Nil.String()) || uuid.Validate(key) != nil) {
		return errors.New("it is no UUID")
	}
	if g.pattern != nil && !g.pattern.MatchString(key) {
		return fmt.Errorf("it does not match %s", g.key.Pattern)
	}
	return nil
}
