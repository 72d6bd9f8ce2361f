package config

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idemspec/idemspec/internal/strictyaml"
	"github.com/idemspec/idemspec/spec"
)

// DefaultFile is read when the command line names no target.
const DefaultFile = "idemspec.yaml"

// formatVersion is the version of config and baseline files. A file that states none has version 1.
const formatVersion = 1

// A file is idemspec.yaml.
type file struct {
	Version  int      `yaml:"version"`
	Settings Settings `yaml:",inline"`
	// Operations each start from the settings above.
	Operations []Operation `yaml:"operations"`

	name   string
	places strictyaml.Places
}

// read fills in the file. It returns the variables that the file uses, also if it fails.
func (f *file) read(name string) (variables map[string]string, err error) {
	root, err := ReadVersioned(name)
	if err != nil {
		if strings.Contains(err.Error(), "cannot start any token") {
			return nil, fmt.Errorf("%w; for a body, put '@FILE' in quotes", err)
		}
		return nil, err
	}
	f.name = name
	if variables, err = Expand(name, root); err != nil {
		return variables, err
	}
	if f.places, err = strictyaml.Decode(name, root, f); err != nil {
		return variables, err
	}
	if f.places.Has("operations") && len(f.Operations) == 0 {
		return variables, f.places.Errorf("operations", "the list is empty")
	}
	dir := filepath.Dir(name)
	rebase(fieldsOf(&f.Settings), dir)
	for i := range f.Operations {
		rebase(fieldsOf(&f.Operations[i]), dir)
	}
	return variables, nil
}

// ReadVersioned parses a file, and refuses a later version before its new fields look like mistakes.
func ReadVersioned(name string) (*yaml.Node, error) {
	root, err := strictyaml.ReadFile(name)
	if err != nil {
		return nil, err
	}
	top, _ := members(root) // decoding words this mistake better
	for _, m := range top {
		version, err := strconv.Atoi(m.value.Value)
		if strings.EqualFold(m.name, "version") && err == nil && version != formatVersion {
			return nil, fmt.Errorf("%s:%d: this idemspec reads version %d, not %d; a later release may read it",
				name, m.value.Line, formatVersion, version)
		}
	}
	return root, nil
}

// rebase makes the files and commands among some settings relative to dir.
func rebase(fields []Field, dir string) {
	for _, field := range fields {
		switch value := field.value.Addr().Interface().(type) {
		case *Path:
			*value = value.from(dir)
		case *Command:
			value.dir = dir
		case *Commands:
			for i := range *value {
				(*value)[i].dir = dir
			}
		case *Steps:
			for i := range *value {
				(*value)[i].dir = dir
			}
		case *Form:
			value.rebase(dir)
		case *Body:
			value.dir = dir
		case *string:
			if field.Key == "profile" && isContractFile(*value) {
				*value = string(Path(*value).from(dir))
			}
		}
	}
}

func isContractFile(profile string) bool {
	return !slices.Contains(spec.Profiles(), strings.ToLower(profile)) && strings.ContainsAny(profile, `./\`)
}

func (p Path) from(dir string) Path {
	if p == "" || p == "-" || filepath.IsAbs(string(p)) {
		return p
	}
	return Path(filepath.Join(dir, string(p)))
}
