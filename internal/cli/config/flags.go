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

	"github.com/idemspec/idemspec/internal/strictyaml"
)

// Flags collects a command line. Values are parsed only by [Flags.Load], because pflag would quote a wrong
// one, which may be a credential, in its error.
type Flags struct {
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

// curlNames lets a line that was copied from curl or a browser be pasted.
var curlNames = map[string]string{"data-raw": "data", "data-binary": "data", "method": "request"}

// NewFlags defines in set the flags of the settings that wanted picks.
func NewFlags(set *pflag.FlagSet, wanted func(Field) bool) *Flags {
	f := &Flags{}
	for _, field := range Fields() {
		if field.Flag != "" && wanted(field) {
			f.fields = append(f.fields, field)
			f.define(set, field)
		}
	}
	set.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if ours, isAlias := curlNames[name]; isAlias {
			name = ours
		}
		return pflag.NormalizedName(name)
	})
	return f
}

// NewCheckFlags defines in set every flag, and --config.
func NewCheckFlags(set *pflag.FlagSet) *Flags {
	f := NewFlags(set, func(Field) bool { return true })
	f.discover = true
	set.Func("config", "read the settings from this `FILE` (default: "+DefaultFile+", if no target is named)", func(name string) error {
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

// takeURL treats the one argument as --url.
func (f *Flags) takeURL(args []string) error {
	if len(args) > 1 || len(args) == 1 && f.has("url") {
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
