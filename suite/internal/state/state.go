// Package state keeps keys from one run to the next, for a retention that outlasts a process.
package state

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/idemspec/idemspec/suite/internal/history"
	"github.com/idemspec/idemspec/suite/internal/payload"
	"github.com/idemspec/idemspec/suite/internal/witness"
)

// version is the version of the state file's format.
const version = 1

// A File is what one run leaves for later ones.
type File struct {
	name    string
	Version int   `json:"version"`
	Keys    []Key `json:"plants"`
}

// A Key has executed, and waits for its time. It holds no secret.
type Key struct {
	// Request is a digest of the sample, without its headers: a key can be retried only with the same one.
	Request string `json:"request"`
	// Owner is a few bits of a digest of the credentials: enough to notice others, too few to guess from.
	Owner string `json:"owner"`
	Value string `json:"key"`
	// Early is set for a key that is tried before its time. Any other is left alone until after.
	Early bool `json:"early"`
	// Retried is set once an early key has been replayed near the end of its time.
	Retried  bool          `json:"retried,omitempty"`
	Sent     time.Time     `json:"sent"`
	Done     time.Time     `json:"done"`
	Status   int           `json:"status"`
	Identity witness.Marks `json:"identity"`
	// Setup holds the values that its request took from the set-up.
	Setup []Value `json:"setup,omitempty"`
}

// A Value is one from the answer of a step.
type Value struct {
	Step      string `json:"step"`
	Pointer   string `json:"pointer"`
	Text      string `json:"value"`
	IsLiteral bool   `json:"literal,omitempty"`
}

// ValuesOf returns what a parent has for some references.
func ValuesOf(parent *history.Parent, references []payload.Reference) (values []Value) {
	for _, reference := range references {
		if value, err := parent.Lookup(reference); err == nil {
			values = append(values, Value{reference.Step, reference.Pointer, value.Text, value.IsLiteral})
		}
	}
	return values
}

// Parent returns what the set-up made for the key, as far as the file knows it.
func (k Key) Parent() *history.Parent {
	parent := &history.Parent{ID: k.Value}
	for _, v := range k.Setup {
		leaf := witness.Leaf{Pointer: v.Pointer, Value: v.Text, IsText: !v.IsLiteral}
		parent.Answers = append(parent.Answers, history.StepAnswer{Step: v.Step, Leaves: []witness.Leaf{leaf}})
	}
	return parent
}

// Load reads a state file, which need not exist yet. With no name, it returns an empty one.
func Load(file string) (*File, error) {
	s := &File{name: file, Version: version}
	if file == "" {
		return s, nil
	}
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Stat(filepath.Dir(file)); err != nil {
			return nil, fmt.Errorf("the state file's folder is missing: %w", err)
		}
		return s, nil
	}
	if err != nil {
		return nil, err
	}
	if text = bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\uFEFF"))); len(text) == 0 {
		return s, nil
	}
	s.Version = 0
	err = json.Unmarshal(text, s)
	switch {
	case s.Version > version:
		return nil, fmt.Errorf("%s has version %d, from a newer idemspec; upgrade, or name another file", file, s.Version)
	case err != nil:
		return nil, fmt.Errorf("%s is no state file (%w); name another, or remove it to start anew", file, err)
	case s.Version < 1:
		return nil, fmt.Errorf("%s is no state file (it has no version); name another, or remove it to start anew", file)
	}
	return s, nil
}

// Replace puts a key in the place of the one with the same value.
func (s *File) Replace(key Key) {
	s.Keys[slices.IndexFunc(s.Keys, func(other Key) bool { return other.Value == key.Value })] = key
}

// Remove forgets a key.
func (s *File) Remove(key Key) {
	s.Keys = slices.DeleteFunc(s.Keys, func(other Key) bool { return other.Value == key.Value })
}

// Save replaces the file in one step, so that an interruption loses no key.
func (s *File) Save() error {
	text, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return err
	}
	draft := s.name + ".new"
	if err := os.WriteFile(draft, append(text, '\n'), 0o600); err != nil {
		return err
	}
	return os.Rename(draft, s.name)
}
