// Package strictyaml reads the YAML files that users write. It forgives how a file was saved (byte-order
// mark, line ends, letter case), and answers a real mistake with its place and the nearest valid name.
package strictyaml

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"go.yaml.in/yaml/v3"
)

// maxSize is the size of the largest file that is read, in bytes.
const maxSize = 16 << 20

// ReadFile parses a file.
func ReadFile(name string) (*yaml.Node, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	if err != nil {
		return nil, err
	}
	return Parse(name, text)
}

// Parse returns the one document in text. Source names it in errors.
func Parse(source string, text []byte) (*yaml.Node, error) {
	if len(text) > maxSize {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", source, maxSize>>20)
	}
	var found *yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && found == nil:
			return nil, fmt.Errorf("%s is empty", source)
		case errors.Is(err, io.EOF):
			return found, nil
		case err != nil:
			return nil, fmt.Errorf("%s: %w; indent and separate with plain spaces, "+
				"and quote a value that holds : # or a leading @ ` * {", source, err)
		case isNull(document.Content[0]):
		case found != nil:
			return nil, fmt.Errorf("%s:%d: a second YAML document starts here; keep only one", source, document.Line)
		default:
			found = document.Content[0]
		}
	}
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }
