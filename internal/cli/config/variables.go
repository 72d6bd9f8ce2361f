package config

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/internal/redact"
)

// variables puts variables of the environment in place of the secrets in flags, for a command that repeats a run
// and for a new config file.
type variables struct {
	secrets *redact.Redactor
	// names holds the variable of each secret that was met.
	names map[string]string
}

func newVariables(secrets *redact.Redactor) variables {
	return variables{secrets: secrets, names: map[string]string{}}
}

// A segment is part of a flag's value: plain text, or a secret with the variable that stands for it.
type segment struct{ text, variable string }

// split cuts a flag's value at its secrets.
func (v variables) split(g given) []segment {
	spans := v.secrets.Find(g.text)
	if _, isHeader := reflect.TypeAssert[Headers](g.value); isHeader && len(spans) > 0 {
		spans = []redact.Span{credentialOf(g)}
	}
	var segments []segment
	done := 0
	for _, s := range spans {
		secret := g.text[s.Start:s.End]
		segments = append(segments, segment{text: g.text[done:s.Start]}, segment{secret, v.nameOf(secret, s.Name)})
		done = s.End
	}
	segments = append(segments, segment{text: g.text[done:]})
	return slices.DeleteFunc(segments, func(s segment) bool { return s.text == "" })
}

// credentialOf returns the value of a header, after a scheme such as "Bearer".
func credentialOf(g given) redact.Span {
	name, value, _ := strings.Cut(g.text, ":")
	_, credential := redact.CutScheme(strings.TrimLeft(value, " \t"))
	name = strings.NewReplacer("authorization", "token", "x-", "").Replace(strings.ToLower(name))
	prefix := map[string]string{"otherTenant": "other_", "sameAccount": "second_"}[g.Key]
	return redact.Span{Start: len(g.text) - len(credential), End: len(g.text), Name: prefix + name}
}

var notInName = regexp.MustCompile(`[^A-Z0-9]+`)

// nameOf returns the variable that a secret came from, so that the name works at once, or else a free one.
func (v variables) nameOf(secret, hint string) string {
	if name, known := v.names[secret]; known {
		return name
	}
	base := strings.Trim(notInName.ReplaceAllString(strings.ToUpper(hint), "_"), "_")
	if len(base) < 2 || base[0] <= '9' {
		base = "SECRET"
	}
	name := holderOf(secret, base)
	if name == "" {
		name = base
		for n := 2; os.Getenv(name) != "" || slices.Contains(slices.Collect(maps.Values(v.names)), name); n++ {
			name = fmt.Sprint(base, "_", n)
		}
	}
	v.names[secret] = name
	return name
}

// holderOf returns the variable of the environment that a secret came from, if there is one. A password such as
// "root" may equal $USER by chance, so a value that could be anything needs a variable with a fitting name.
func holderOf(secret, expected string) string {
	var fitting, others []string
	for _, pair := range os.Environ() {
		switch name, value, _ := strings.Cut(pair, "="); {
		case value != secret || name == "_" || !variable.MatchString("${"+name+"}"):
		case strings.Contains(strings.ToUpper(name), expected) || redact.SecretName(name) || redact.SecretField(name):
			fitting = append(fitting, name)
		case len(secret) >= distinctive && (!redact.IsPlain(secret) || strings.HasSuffix(expected, "TOKEN")):
			others = append(others, name)
		}
	}
	slices.Sort(fitting)
	slices.Sort(others)
	return cmp.Or(slices.Concat(fitting, others)...)
}

// unset lists the variables that the environment lacks.
func (v variables) unset() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Values(v.names)), func(name string) bool { return os.Getenv(name) != "" })
}
