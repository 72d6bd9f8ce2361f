package config

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/idemspec/idemspec/internal/cli/curl"
	"github.com/idemspec/idemspec/internal/media"
	"github.com/idemspec/idemspec/spec"
)

// SetCurlApart returns a command line with "--" before its curl line, if it has one, so that set reads only the
// flags that come first.
func SetCurlApart(set *pflag.FlagSet, args []string) []string {
	ignore := func(*pflag.Flag, string) error { return nil }
	for i, arg := range args {
		// What comes before it does not parse if "curl" is the value of a flag.
		if curl.IsCommand(arg) && !slices.Contains(args[:i], "--") && set.ParseAll(args[:i], ignore) == nil {
			return slices.Insert(slices.Clone(args), i, "--")
		}
	}
	return args
}

// takeCurl adds the flags that a curl line stands for. They come first, so that the user's own win.
func (f *Flags) takeCurl(args []string, read func(name string) ([]byte, error)) error {
	translated, err := curl.Translate(args, read)
	if unknown, isUnknown := errors.AsType[*curl.UnknownError](err); isUnknown && f.isOurs(unknown.Option) {
		return fmt.Errorf("%s is a flag of idemspec; put it before the word curl", unknown.Option)
	}
	if err != nil {
		return fmt.Errorf("curl: %w", err)
	}
	var pasted []given
	for _, flag := range translated {
		i := slices.IndexFunc(f.fields, func(field Field) bool { return field.Flag == flag.Name })
		if i < 0 {
			return fmt.Errorf("curl: %w", &curl.UnknownError{Option: "--" + flag.Name})
		}
		if key := f.fields[i].Key; slices.Contains([]string{"url", "data", "form"}, key) && f.has(key) {
			return fmt.Errorf("give --%s in the curl line or before it, not both", flag.Name)
		}
		pasted = append(pasted, given{f.fields[i], flag.Value})
	}
	f.given = slices.Concat(f.withoutPastedKey(pasted), f.given)
	return nil
}

func (f *Flags) isOurs(option string) bool {
	name := strings.TrimLeft(option, "-")
	return name == "help" || f.set.Lookup(name) != nil || len(name) == 1 && f.set.ShorthandLookup(name) != nil
}

// withoutPastedKey handles the idempotency key that a copied request already has. Sent as it is, it would make
// every request a retry. It shows where the key travels, unless the user has said so.
func (f *Flags) withoutPastedKey(pasted []given) []given {
	isSettled := f.config != "" ||
		slices.ContainsFunc([]string{"keyHeader", "keyQuery", "keyMember", "profile", "openapi", "operation"}, f.has)
	var kept, found []given
	for _, g := range pasted {
		setting, names := keyPlaces(g)
		i := slices.IndexFunc(names, func(name string) bool {
			return spec.NamesKey(name) || slices.ContainsFunc(f.texts(setting), func(told string) bool {
				return strings.EqualFold(told, name)
			})
		})
		if i < 0 || setting != "keyHeader" {
			kept = append(kept, g) // the suite replaces the value of a parameter or a member
		}
		if i >= 0 && !isSettled {
			found = append(found, given{fieldNamed(f.fields, setting), names[i]})
		}
	}
	// Of several, a header is the likeliest.
	slices.SortStableFunc(found, func(a, b given) int { return strings.Compare(a.Key, b.Key) })
	if len(found) == 0 || strings.EqualFold(found[0].text, "Idempotency-Key") {
		return kept
	}
	return append(kept, found[0])
}

// keyPlaces returns the names in a flag's value that could hold a key, and the setting that would say so.
func keyPlaces(g given) (setting string, names []string) {
	switch g.Key {
	case "headers":
		name, _, _ := strings.Cut(g.text, ":")
		return "keyHeader", []string{name}
	case "url":
		_, query, _ := strings.Cut(g.text, "?")
		return "keyQuery", namesInForm(query)
	case "data":
		body, err := media.ReadJSON([]byte(g.text), media.JSONOptions{Lenient: true})
		if err != nil {
			return "keyMember", namesInForm(g.text)
		}
		for _, member := range body.Members() {
			names = append(names, member.Name)
		}
	}
	return "keyMember", names
}

func namesInForm(form string) (names []string) {
	for pair := range strings.SplitSeq(form, "&") {
		name, _, _ := strings.Cut(pair, "=")
		if name, err := url.QueryUnescape(name); err == nil {
			names = append(names, name)
		}
	}
	return names
}
