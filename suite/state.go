package suite

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/idemspec/idemspec/suite/internal/witness"
)

// stateVersion is the version of the state file's format.
const stateVersion = 1

// A state is what one run leaves for later ones: keys whose retention outlasts a process.
type state struct {
	file    string
	Version int     `json:"version"`
	Plants  []plant `json:"plants"`
}

// A plant is a key that has executed, and waits for its time. It holds no secret.
type plant struct {
	// Request is a digest of the sample, without its headers: a key can be retried only with the same one.
	Request string `json:"request"`
	// Owner is a few bits of a digest of the credentials: enough to notice others, too few to guess from.
	Owner string `json:"owner"`
	Key   string `json:"key"`
	// Early is set for the key that is tried before its time. The other is left alone until after.
	Early bool `json:"early"`
	// Retried is set once an early key has been replayed.
	Retried  bool          `json:"retried,omitempty"`
	Sent     time.Time     `json:"sent"`
	Done     time.Time     `json:"done"`
	Status   int           `json:"status"`
	Identity witness.Marks `json:"identity"`
}

func loadState(file string) (*state, error) {
	s := &state{file: file, Version: stateVersion}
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
	case s.Version > stateVersion:
		return nil, fmt.Errorf("%s is a state file of version %d, from a newer idemspec; upgrade, or name another file", file, s.Version)
	case err != nil:
		return nil, fmt.Errorf("%s is no state file (%w); name another, or remove it to start anew", file, err)
	case s.Version < 1:
		return nil, fmt.Errorf("%s is no state file (it has no version); name another, or remove it to start anew", file)
	}
	return s, nil
}

// save replaces the file in one step, so that an interruption loses no plant.
func (s *state) save() error {
	text, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return err
	}
	draft := s.file + ".new"
	if err := os.WriteFile(draft, append(text, '\n'), 0o600); err != nil {
		return err
	}
	return os.Rename(draft, s.file)
}
