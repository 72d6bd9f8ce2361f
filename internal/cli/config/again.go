package config

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"al.essio.dev/pkg/shellescape"

	"github.com/idemspec/idemspec/internal/cli/curl"
	"github.com/idemspec/idemspec/suite"
)

// setCommands gives each target the command that checks it alone, with variables for the secrets. The suite adds
// a check and a seed.
func (r *Run) setCommands(names []string) {
	vars := newVariables(r.redactor)
	mustName := len(names) > 1 || r.flags.has("operation") || r.Settings.Document.All
	operation := fieldNamed(Fields(), "operation")
	for i, target := range r.Suite.Targets {
		flags := slices.DeleteFunc(slices.Clone(r.flags.given), func(g given) bool { return !r.repeats(g, target) })
		if mustName {
			flags = append(flags, given{operation, names[i]})
		}
		words := []string{"idemspec", "check"}
		for _, g := range flags {
			words = append(words, r.withPipedBody(g).words(vars)...)
		}
		if r.flags.config != "" {
			words = append(words, "--config", shellescape.Quote(r.flags.config))
		}
		if r.file.Settings.Gate.Require != nil {
			words = append(words, "--require", noChecks) // one check alone would not meet it
		}
		r.Suite.Targets[i].Command = strings.Join(words, " ")
	}
}

// repeats reports whether a flag belongs in the command for a target.
func (r *Run) repeats(g given, target suite.Target) bool {
	switch g.Key {
	case "all", "operation":
		return false
	case "params":
		name, _, _ := strings.Cut(g.text, "=")
		return slices.Contains(r.usedParams[target.Operation], name)
	case "skip", "labelFilter": // the file's own could leave the check out
		return r.file.places.Has(g.Key)
	}
	return g.repeated
}

// withPipedBody spells out a body that came from standard input, if that is a short text.
func (r *Run) withPipedBody(g given) given {
	const longest = 4 << 10
	if _, isBody := reflect.TypeAssert[Body](g.value); isBody && g.text == "@-" {
		if body, err := r.read("-"); err == nil && len(body) <= longest && !bytes.Contains(body, []byte{0}) {
			g.text = curl.Literal(string(body))
		}
	}
	return g
}

// words writes a flag for a shell.
func (g given) words(vars variables) []string {
	name := "--" + g.Flag
	if g.Shorthand != "" {
		name = "-" + g.Shorthand
	}
	switch {
	case g.Key == "url":
		return []string{shellWord(vars.split(g))}
	case g.Arg == "" && g.text == "true":
		return []string{name}
	case g.Arg == "":
		return []string{name + "=" + shellescape.Quote(g.text)}
	}
	return []string{name, shellWord(vars.split(g))}
}

var plainHeaderStart = regexp.MustCompile(`^[\w-]+: ?(\w+ )?$`)

func shellWord(segments []segment) string {
	if len(segments) == 2 && segments[0].variable == "" && plainHeaderStart.MatchString(segments[0].text) {
		return `"` + segments[0].text + "$" + segments[1].variable + `"` // an empty header is refused
	}
	var word strings.Builder
	for _, s := range segments {
		switch {
		case s.variable == "":
			word.WriteString(quoted(s.text))
		case os.Getenv(s.variable) == "": // the shell must stop, or another request would be sent
			word.WriteString(`"${` + s.variable + `:?}"`)
		default:
			word.WriteString(`"$` + s.variable + `"`)
		}
	}
	return cmp.Or(word.String(), "''")
}

// quoted writes a text for a shell, on one line and with nothing that a report would change.
func quoted(text string) string {
	isUnsafe := func(r rune) bool { return r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Bidi_Control) }
	if !strings.ContainsFunc(text, isUnsafe) {
		return shellescape.Quote(text)
	}
	var word strings.Builder
	for _, b := range []byte(text) {
		switch i := strings.IndexByte("\n\r\t\\'", b); {
		case i >= 0:
			word.Write([]byte{'\\', `nrt\'`[i]})
		case b < ' ' || b > '~':
			fmt.Fprintf(&word, `\%03o`, b)
		default:
			word.WriteByte(b)
		}
	}
	return "$'" + word.String() + "'"
}
