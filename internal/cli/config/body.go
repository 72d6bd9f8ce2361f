package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"mime"
	"os"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/idemspec/idemspec/internal/media"
)

// maxBodySize bounds a sample, which a run holds many times over.
const maxBodySize = 64 << 20

var errTooLarge = fmt.Errorf("it is larger than the limit of %d MiB", maxBodySize>>20)

// A Body is text, "@FILE", or in a config file the structure itself. A text that starts with @ doubles it.
type Body struct {
	// parts are joined with "&", as curl does when -d is repeated.
	parts []string
	// tree is the structure as it was written, and structure the same as JSON.
	tree      *yaml.Node
	structure *media.Node
	// dir is where the names of files start from.
	dir string
	// verbatim keeps a text or a file as it is.
	verbatim bool
}

// cutFile returns the file that a part of a body names, or else its text.
func cutFile(part string) (nameOrText string, isFile bool) {
	rest, hasSign := strings.CutPrefix(part, "@")
	return rest, hasSign && !strings.HasPrefix(rest, "@")
}

// Set adds one part.
func (b *Body) Set(text string) error {
	b.parts = append(b.parts, text)
	return nil
}

// UnmarshalYAML implements [yaml.Unmarshaler].
func (b *Body) UnmarshalYAML(node *yaml.Node) (err error) {
	if node.Kind == yaml.ScalarNode {
		return b.Set(node.Value)
	}
	b.tree = node
	b.structure, err = structureOf(node)
	return err
}

func (b Body) given() bool { return b.tree != nil || b.parts != nil }

// encode returns the bytes to send under a Content-Type, which may be empty.
func (b Body) encode(contentType string, read func(name string) ([]byte, error)) ([]byte, error) {
	mediaType, parameters, _ := mime.ParseMediaType(contentType)
	statesJSON := media.IsJSON(mediaType)
	isJSON := statesJSON || mediaType == ""
	switch {
	case b.tree != nil && isJSON:
		return b.structure.AppendJSON(nil), nil
	case b.tree != nil && mediaType == media.Form:
		return withinLimit(appendForm(nil, "", b.structure), nil)
	case mediaType == media.Multipart && (b.tree != nil || !b.verbatim && startsAsPart.MatchString(b.parts[0])):
		return b.multipart(parameters["boundary"], read)
	case b.tree != nil:
		return nil, fmt.Errorf("a structure can be sent as JSON or as a form, but not as %s; give text or '@FILE'", mediaType)
	}
	text, err := b.text(!b.verbatim && (isJSON || mediaType == media.Form), read)
	if err != nil || len(text) == 0 {
		return text, err
	}
	name, isFile := cutFile(b.parts[0])
	if statesJSON || isJSON && (isFile && strings.HasSuffix(name, ".json") || startsAsJSON.Match(text)) {
		err = checkJSON(text)
	}
	return text, err
}

var startsAsPart = regexp.MustCompile(`^\w[^=\n]*=`)

// multipart reads the body as a [Form], with "&" between the parts of a text.
func (b Body) multipart(boundary string, read func(name string) ([]byte, error)) ([]byte, error) {
	if boundary == "" {
		return nil, errors.New("give a multipart sample with --form, which also sets its Content-Type")
	}
	var form Form
	var err error
	if b.tree != nil {
		err = form.UnmarshalYAML(b.tree)
	} else {
		for pair := range strings.SplitSeq(strings.Join(b.parts, "&"), "&") {
			err = cmp.Or(err, form.Set(pair))
		}
	}
	if err != nil {
		return nil, err
	}
	form.rebase(b.dir)
	return form.encode(boundary, read)
}

func (b Body) text(tidy bool, read func(name string) ([]byte, error)) ([]byte, error) {
	parts := make([][]byte, len(b.parts))
	for i, part := range b.parts {
		name, isFile := cutFile(part)
		parts[i] = []byte(name)
		if isFile {
			var err error
			if parts[i], err = read(string(Path(name).from(b.dir))); err != nil {
				return nil, err
			}
			if len(parts[i]) == 0 {
				return nil, fmt.Errorf("%s is empty", name)
			}
		}
		if tidy {
			parts[i] = asTyped(parts[i])
		}
	}
	return bytes.Join(parts, []byte("&")), nil
}

// startsAsJSON also matches JSON whose quotes a shell has left on.
var startsAsJSON = regexp.MustCompile(`^\s*'?(\[|\{[^{])`)

// checkJSON finds a slip in a sample, which would otherwise come back as the target's refusal.
func checkJSON(text []byte) error {
	text = barePlaceholder.ReplaceAll(text, []byte("1"))
	_, err := media.ReadJSON(text, media.JSONOptions{Lenient: true})
	if slip, found := errors.AsType[*media.JSONError](err); found {
		return fmt.Errorf("line %d is not valid JSON: %s; correct it, or give its real Content-Type", slip.Line, slip.Reason)
	}
	return nil
}

// asTyped removes what an editor adds to a text: a byte-order mark, and the line end after the last line.
func asTyped(saved []byte) []byte {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), saved)
	if err != nil || !utf8.Valid(text) {
		return saved
	}
	return bytes.TrimRight(text, "\r\n")
}

// fileReader returns a function that reads a sample from a file, or from stdin if its name is "-".
func fileReader(stdin io.Reader) func(name string) ([]byte, error) {
	var piped []byte
	return func(name string) (content []byte, err error) {
		if name == "-" {
			if piped == nil {
				piped, err = readSample(stdin)
			}
			return piped, err
		}
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		if content, err = readSample(file); errors.Is(err, errTooLarge) {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		return content, err
	}
}

func readSample(source io.Reader) ([]byte, error) {
	return withinLimit(io.ReadAll(io.LimitReader(source, maxBodySize+1)))
}

func withinLimit(content []byte, err error) ([]byte, error) {
	if len(content) > maxBodySize {
		return nil, errTooLarge
	}
	return content, err
}
