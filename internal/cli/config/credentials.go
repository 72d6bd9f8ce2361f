package config

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/idemspec/idemspec/internal/redact"
)

// A piece is part of a flag's value: plain text, or a credential with the variable that can stand for it.
type piece struct{ text, variable string }

// A span is where a credential stands in a text, with a name for its variable.
type span struct {
	start, end int
	hint       string
}

// distinctive is the length from which a text is the credential wherever it stands.
const distinctive = 8

var (
	userInfo = regexp.MustCompile(`://([^/?#\s]+)@`)
	// namedValue matches name=value, "name":"value", --name value, and a header in a command.
	namedValue = regexp.MustCompile(`"([\w-]+)"\s*:\s*"((?:[^"\\]|\\.)+)|([\w-]+)\]?=["']?([^&#\s"']+)|` +
		`(?:^|\s)(--[\w-]+|-u) +["']?([^-\s"'][^\s"']*)|["']([\w-]+): +(?:\w+ )?([^"']+)`)
	notInName = regexp.MustCompile(`[^A-Z0-9]+`)
)

// credentialsIn finds the credentials that a flag's value shows by its own shape.
func credentialsIn(g given) []span {
	var spans []span
	switch g.Key {
	case "headers", "otherTenant", "sameAccount":
		name, value, _ := strings.Cut(g.text, ":")
		value = strings.TrimLeft(value, " \t")
		value = value[len(authScheme.FindString(value)):]
		if !redact.SecretHeader(name) || strings.Contains(value, "{{") {
			return nil
		}
		hint := map[string]string{"otherTenant": "other_", "sameAccount": "second_"}[g.Key] +
			strings.NewReplacer("authorization", "token", "x-", "").Replace(strings.ToLower(name))
		return []span{{len(g.text) - len(value), len(g.text), hint}}
	case "user":
		if user, password, _ := strings.Cut(g.text, ":"); len(password) < distinctive {
			return []span{{0, len(user), "api_user"}, {len(g.text) - len(password), len(g.text), "password"}}
		}
		return []span{{strings.Index(g.text, ":") + 1, len(g.text), "password"}}
	case "proxy":
		if at := strings.LastIndex(g.text, "@"); at > 0 && !strings.Contains(g.text, "://") {
			return []span{{0, at, "proxy_login"}}
		}
	}
	for _, at := range userInfo.FindAllStringSubmatchIndex(g.text, -1) {
		spans = append(spans, span{at[2], at[3], g.Flag + "_login"})
	}
	for _, at := range namedValue.FindAllStringSubmatchIndex(g.text, -1) {
		at = slices.DeleteFunc(at, func(i int) bool { return i < 0 })
		name, value := g.text[at[2]:at[3]], g.text[at[4]:at[5]]
		// A "key" in a body is more often a map's than a door's.
		isData := strings.EqualFold(name, "key") && !strings.Contains(g.text, "?")
		if (redact.SecretName(name) && !isData || name == "-u" || name == "--user") && !strings.ContainsAny(value[:1], "${@") {
			spans = append(spans, span{at[4], at[5], name})
		}
	}
	return spans
}

// variables names the credentials on a command line.
type variables map[string]string

// credentials returns those of the command line, and those of the environment that stand in it.
func (f *Flags) credentials() variables {
	found := variables{}
	for _, g := range f.given {
		for _, s := range credentialsIn(g) {
			found.add(g.text[s.start:s.end], s.hint)
		}
	}
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		if len(value) >= distinctive && redact.SecretName(name) &&
			slices.ContainsFunc(f.given, func(g given) bool { return strings.Contains(g.text, value) }) {
			found.add(value, name)
		}
	}
	return found
}

// add names a credential after the variable that it came from, if one holds it, so that the name works at once.
func (v variables) add(secret, hint string) {
	if secret == "" || v[secret] != "" {
		return
	}
	var holders []string
	for _, pair := range os.Environ() {
		if name, value, _ := strings.Cut(pair, "="); value == secret && name != "_" && variable.MatchString("${"+name+"}") {
			holders = append(holders, name)
		}
	}
	if len(holders) > 0 {
		v[secret] = slices.Min(holders)
		return
	}
	base := strings.Trim(notInName.ReplaceAllString(strings.ToUpper(hint), "_"), "_")
	if len(base) < 2 || base[0] <= '9' {
		base = "SECRET"
	}
	name := base
	for n := 2; os.Getenv(name) != "" || v.has(name); n++ {
		name = fmt.Sprint(base, "_", n)
	}
	v[secret] = name
}

func (v variables) has(name string) bool {
	for _, taken := range v {
		if taken == name {
			return true
		}
	}
	return false
}

// split cuts a flag's value at its credentials.
func (v variables) split(g given) []piece {
	spans := credentialsIn(g)
	for secret := range v {
		for from := 0; len(secret) >= distinctive; {
			at := strings.Index(g.text[from:], secret)
			if at < 0 {
				break
			}
			from += at + len(secret)
			spans = append(spans, span{start: from - len(secret), end: from})
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	var pieces []piece
	done := 0
	for _, s := range spans {
		if secret := g.text[s.start:s.end]; s.start >= done && secret != "" {
			pieces, done = append(pieces, piece{text: g.text[done:s.start]}, piece{secret, v[secret]}), s.end
		}
	}
	return slices.DeleteFunc(append(pieces, piece{text: g.text[done:]}), func(p piece) bool { return p.text == "" })
}

// commandLine returns the command that repeats this run, with variables for its credentials.
func (f *Flags) commandLine(credentials variables) string {
	words := []string{"idemspec", "check"}
	for _, g := range f.given {
		name := "--" + g.Flag
		if g.Shorthand != "" {
			name = "-" + g.Shorthand
		}
		switch {
		case !g.repeated:
		case g.Key == "url":
			words = append(words, shellWord(credentials.split(g)))
		case g.Arg == "" && g.text == "true":
			words = append(words, name)
		case g.Arg == "":
			words = append(words, name+"="+shellescape.Quote(g.text))
		default:
			words = append(words, name, shellWord(credentials.split(g)))
		}
	}
	if f.config != "" {
		words = append(words, "--config", shellescape.Quote(f.config))
	}
	return strings.Join(words, " ")
}

var plainHeaderStart = regexp.MustCompile(`^[\w-]+: ?(\w+ )?$`)

func shellWord(pieces []piece) string {
	if len(pieces) == 2 && plainHeaderStart.MatchString(pieces[0].text) && pieces[0].variable == "" && pieces[1].variable != "" {
		return `"` + pieces[0].text + "$" + pieces[1].variable + `"`
	}
	var word strings.Builder
	for i, p := range pieces {
		switch member, opensString := strings.CutSuffix(p.text, `"`); {
		case p.variable != "":
			word.WriteString(`"$` + p.variable + `"`)
		case opensString && i+1 < len(pieces):
			// Redaction would take what follows "password":" for the password.
			word.WriteString(shellescape.Quote(member) + `\"`)
		default:
			word.WriteString(shellescape.Quote(p.text))
		}
	}
	return cmp.Or(word.String(), "''")
}
