package control

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"go.yaml.in/yaml/v3"

	"github.com/idemspec/idemspec/internal/strictyaml"
)

// Bounds on starting data.
const (
	maxData       = 8 << 20
	maxDataDepth  = 100
	maxDataValues = 200_000
)

// Things are starting data: by the path of each collection a list of its things, or else the only thing at a path.
// Each value must have an encoding in JSON.
type Things map[string]any

// UnmarshalYAML reads JSON values, with numbers as they are spelt and dates as text.
func (t *Things) UnmarshalYAML(node *yaml.Node) error {
	values := 0
	read, err := strictyaml.ToJSON(node, maxDataDepth, func(*yaml.Node, bool) error {
		if values++; values > maxDataValues {
			return fmt.Errorf("there may be at most %d values", maxDataValues)
		}
		return nil
	})
	if err != nil {
		return err
	}
	byPath, isObject := read.Value().(map[string]any)
	if !isObject {
		return errors.New("give a list of things by the path of each collection")
	}
	*t = byPath
	return nil
}

// Data is starting data as the API has taken it in. Its JSON is the things that it was made of.
type Data = json.Marshaler

// Data returns what was given in this namespace, or nil. A reset keeps it.
func (s *State) Data() Data {
	if data := s.data.Load(); data != nil {
		return *data
	}
	return nil
}

func showData(state *State, _ *http.Request) (any, error) {
	if data := state.Data(); data != nil {
		return data, nil
	}
	return Things{}, nil
}

func (c *controls) setData(state *State, r *http.Request) (any, error) {
	if c.api.NewData == nil {
		return nil, refuse(http.StatusBadRequest, "a proxy keeps no things, and so takes no data")
	}
	things, err := decode[Things](r, `{"/orders":[{"id":"o1"}]}`)
	if err != nil {
		return nil, err
	}
	data, err := c.api.NewData(things)
	if err != nil {
		return nil, refusal{err, http.StatusBadRequest}
	}
	state.data.Store(&data)
	return status{Status: "ok"}, nil
}

func clearData(state *State, _ *http.Request) (any, error) {
	state.data.Store(nil)
	return status{Status: "ok"}, nil
}
