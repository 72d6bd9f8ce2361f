package openapi

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/idemspec/idemspec/internal/media"
	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/internal/strictyaml"
)

const (
	// MaxSize bounds the bytes of a document, all its files together.
	MaxSize = 64 << 20
	// maxDepth bounds the nesting of a file, and the length of a chain of references.
	maxDepth = 256
	// maxUnfolded bounds the values that YAML aliases may add to a file.
	maxUnfolded = 2_000_000
	// bytesPerValue is how much of a long text counts as one value more.
	bytesPerValue = 64
)

// parse reads a file of YAML or JSON.
func parse(name string, text []byte) (*media.Node, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if !bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		return parseYAML(name, text)
	}
	// Not all JSON is YAML to its parser (tabs, "\/", surrogate pairs), and not all that starts with a brace is JSON.
	root, err := media.ReadJSON(text, media.JSONOptions{MaxDepth: maxDepth, Lenient: true, Positions: true})
	if notJSON, failed := errors.AsType[*media.JSONError](err); failed {
		if root, err = parseYAML(name, text); err != nil {
			return nil, fmt.Errorf("%s:%d: %s", name, notJSON.Line, notJSON.Reason)
		}
	}
	return root, nil
}

func parseYAML(name string, text []byte) (*media.Node, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if len(document.Content) == 0 {
		return nil, fmt.Errorf("%s is empty", name)
	}
	unfolded := 0
	root, err := strictyaml.ToJSON(document.Content[0], maxDepth, func(node *yaml.Node, again bool) error {
		if tag := node.ShortTag(); (tag == "!!int" || tag == "!!float") && !schemas.IsNumber(node.Value) {
			respellNumber(node)
		}
		if again {
			unfolded += 1 + len(node.Value)/bytesPerValue
		}
		if unfolded > maxUnfolded {
			return fmt.Errorf("line %d: aliases unfold into more than %d values", node.Line, maxUnfolded)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return root, nil
}

// respellNumber turns YAML's other spellings of a number (+1, .5, 0x1F) into JSON's. With a leading zero it is a
// code, such as 01234, and so text.
func respellNumber(node *yaml.Node) {
	var number float64
	isCode := strings.HasPrefix(node.Value, "0") && strings.Trim(node.Value, "0123456789") == ""
	if isCode || node.Decode(&number) != nil || math.IsInf(number, 0) || math.IsNaN(number) {
		node.Tag = "!!str"
	} else {
		node.Value = strconv.FormatFloat(number, 'f', -1, 64)
	}
}
