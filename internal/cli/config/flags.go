package config

import (
	"encoding"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/idemspec/idemspec/internal/cli/curl"
	"github.com/idemspec/idemspec/internal/strictyaml"
)

// Flags collects a command line. Values are parsed only by [Flags.Load], because pflag would quote a wrong
// one, which may be a credential, in its error.
type Flags struct {
	set    *pflag.FlagSet
	fields []Field
	given  []given
	// config is the file that was named, and discover allows [DefaultFile] when none was.
	config   string
	discover bool
}

// A given is one use of a flag.
type given struct {
	Field
	text string
}

// NewFlags defines in set the flags of the settings that wanted picks.
func NewFlags(set *pflag.FlagSet, wanted func(Field) bool) *Flags {
	f := &Flags{set: set}
	for _, field := range Fields() {
		if field.Flag != "" && wanted(field) {
			f.fields = append(f.fields, field)
			f.define(set, field)
		}
	}
	if set.Lookup("data") != nil {
		f.defineAliases()
	}
	return f
}

// defineAliases adds other names by which people know some flags. Help does not list them.
func (f *Flags) defineAliases() {
	record := func(key, text string) { f.given = append(f.given, given{fieldNamed(f.fields, key), text}) }
	for name, apply := range map[string]func(text string){
		"method":      func(text string) { record("method", text) },
		"data-binary": func(text string) { record("data", text); record("verbatim", "true") },
		"data-raw":    func(text string) { record("data", curl.Literal(text)); record("verbatim", "true") },
	} {
		f.set.Func(name, "", func(text string) error { apply(text); return nil })
		f.set.Lookup(name).Hidden = true
	}
}

// NewCheckFlags defines in set every flag, and --config.
func NewCheckFlags(set *pflag.FlagSet) *Flags {
	f := NewFlags(set, func(Field) bool { return true })
	f.discover = true
	const help = "read the settings from this `FILE` (default: " + DefaultFile + ", if no target is named)"
	set.Func("config", help, func(name string) error {
		if f.config = name; name == "" {
			return errEmpty
		}
		return nil
	})
	return f
}

// GroupAnnotation holds the heading under which help lists a flag.
const GroupAnnotation = "group"

func (f *Flags) define(set *pflag.FlagSet, field Field) {
	flag := set.VarPF(recorder{f, field}, field.Flag, field.Shorthand, field.Help)
	flag.Annotations = map[string][]string{GroupAnnotation: {field.Group}}
	if field.Arg == "" {
		flag.NoOptDefVal = "true"
	}
}

// A recorder is a flag that notes its uses.
type recorder struct {
	flags *Flags
	field Field
}

func (r recorder) Set(text string) error {
	r.flags.given = append(r.flags.given, given{r.field, text})
	return nil
}

func (r recorder) String() string { return "" }

func (r recorder) Type() string {
	if r.field.Arg == "" {
		return "bool"
	}
	return r.field.Arg
}

// takeArguments reads what follows the flags: a curl line, or one URL.
func (f *Flags) takeArguments(args []string, read func(name string) ([]byte, error)) error {
	switch {
	case len(args) == 0:
	case curl.IsCommand(args[0]):
		return f.takeCurl(args[1:], read)
	case strings.HasPrefix(args[0], "curl "):
		return errors.New("paste the curl line as it is, with no quotes around the whole of it")
	case len(args) > 1 || f.has("url"):
		return errors.New("give only one URL, and put quotes around a header or body that holds a space")
	}
	for _, url := range args {
		f.given = slices.Insert(f.given, 0, given{fieldNamed(f.fields, "url"), url})
	}
	return nil
}

func (f *Flags) has(key string) bool {
	return slices.ContainsFunc(f.given, func(g given) bool { return g.Key == key })
}

// texts returns the values that one flag was given.
func (f *Flags) texts(key string) (texts []string) {
	for _, g := range f.given {
		if g.Key == key {
			texts = append(texts, g.text)
		}
	}
	return texts
}

// Settings parses the flags alone.
func (f *Flags) Settings() (Settings, error) {
	var settings Settings
	fields := fieldsOf(&settings)
	for _, g := range f.given {
		if err := fieldNamed(fields, g.Key).set(g.text); err != nil {
			return Settings{}, fmt.Errorf("--%s: %w", g.Flag, err)
		}
	}
	return settings, nil
}

var errEmpty = errors.New("the value is empty; is a variable unset?")

func (f Field) set(text string) (err error) {
	if strings.TrimSpace(text) == "" && f.Key != "data" {
		return errEmpty
	}
	switch target := f.value.Addr().Interface().(type) {
	case interface{ Set(string) error }:
		return target.Set(text)
	case encoding.TextUnmarshaler:
		return target.UnmarshalText([]byte(text))
	case *time.Duration:
		*target, err = strictyaml.ParseDuration(text)
		return err
	case *[]string:
		*target = append(*target, splitList(text)...)
	case *bool:
		if *target, err = strconv.ParseBool(text); err != nil {
			return fmt.Errorf("%q is not true or false", text)
		}
	case *int, *int64:
		number, err := strconv.ParseInt(text, 10, f.value.Type().Bits())
		if err != nil {
			return fmt.Errorf("%q is not a whole number", text)
		}
		f.value.SetInt(number)
	case *float64:
		if *target, err = strconv.ParseFloat(text, 64); err != nil || math.IsNaN(*target) {
			return fmt.Errorf("%q is not a number", text)
		}
	default:
		f.value.SetString(text)
	}
	return nil
}

func splitList(text string) (items []string) {
	for item := range strings.SplitSeq(text, ",") {
		items = append(items, strings.TrimSpace(item))
	}
	return items
}
