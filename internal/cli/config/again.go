package config

import (
	"cmp"
	"os"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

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
			words = append(words, g.words(vars)...)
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
		_, isDeclared := target.Params[name]
		return isDeclared
	case "skip", "labelFilter": // the file's own could leave the check out
		return r.file.places.Has(g.Key)
	}
	return g.repeated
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
			word.WriteString(shellescape.Quote(s.text))
		case os.Getenv(s.variable) == "": // the shell must stop, or another request would be sent
			word.WriteString(`"${` + s.variable + `:?}"`)
		default:
			word.WriteString(`"$` + s.variable + `"`)
		}
	}
	return cmp.Or(word.String(), "''")
}
