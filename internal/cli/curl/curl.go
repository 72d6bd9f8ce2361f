// Package curl reads curl's command line, as browsers and Postman write it, and translates it into the flags of
// idemspec. What it accepts sends the request that curl would send. It refuses all else, with the cure.
package curl

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// A Flag is one use of a flag of idemspec, by its long name. The value of a switch is "true".
type Flag struct{ Name, Value string }

// An UnknownError names an option that this package does not know, with its dashes.
type UnknownError struct{ Option string }

func (e *UnknownError) Error() string {
	return e.Option + " is not supported; remove it, or see 'idemspec check --help' for a flag that does the same"
}

// IsCommand reports whether a word starts a curl line.
func IsCommand(word string) bool { return word == "curl" || word == "curl.exe" }

// HasOption reports whether a long option, without its dashes, is one that [Translate] accepts.
func HasOption(name string) bool { return optionsOf(&request{}).Lookup(name) != nil }

// Translate turns the arguments after "curl" into flags. It calls read for the files whose content curl would
// change; the others stay files. Its errors quote no value, since that may be a secret.
func Translate(args []string, read func(name string) ([]byte, error)) ([]Flag, error) {
	r := &request{read: read}
	options := optionsOf(r)
	switch err := options.Parse(args); {
	case r.mistake != nil:
		return nil, r.mistake
	case err != nil:
		return nil, explain(err)
	}
	r.urls = append(r.urls, options.Args()...)
	return r.flags()
}

// optionsOf returns the options, bound to a request.
func optionsOf(r *request) *pflag.FlagSet {
	set := pflag.NewFlagSet("curl", pflag.ContinueOnError)
	set.SetOutput(io.Discard)
	for _, o := range slices.Concat(passedOn(), translated, ignored()) {
		name, shorthand, _ := strings.Cut(strings.TrimSuffix(o.names, "="), ",")
		apply := func(value string) error {
			if err := o.apply(r, value); err != nil && r.mistake == nil {
				r.mistake = fmt.Errorf("--%s: %w", name, err) // pflag's own error would quote the value
			}
			return r.mistake
		}
		if strings.HasSuffix(o.names, "=") {
			set.FuncP(name, shorthand, "", apply)
		} else {
			set.BoolFuncP(name, shorthand, "", apply)
		}
	}
	return set
}

func explain(err error) error {
	if unknown, isUnknown := errors.AsType[*pflag.NotExistError](err); isUnknown {
		if unknown.GetSpecifiedShortnames() != "" {
			return &UnknownError{"-" + unknown.GetSpecifiedName()}
		}
		return &UnknownError{"--" + unknown.GetSpecifiedName()}
	}
	if bare, isBare := errors.AsType[*pflag.ValueRequiredError](err); isBare {
		return fmt.Errorf("--%s needs a value", bare.GetFlag().Name)
	}
	if errors.Is(err, pflag.ErrHelp) {
		return &UnknownError{"--help"}
	}
	return errors.New("an option is malformed; paste the line again, with its quotes")
}
