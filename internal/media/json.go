package media

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// JSONOptions limit what [ReadJSON] takes. A limit of zero is none.
type JSONOptions struct {
	MaxDepth, MaxValues int
	// Lenient takes what two parsers could read differently: repeated members and broken Unicode.
	Lenient bool
	// Positions records where each node stands, which takes longer.
	Positions bool
}

// A JSONError says why and where a text was refused.
type JSONError struct {
	Reason       string
	Offset, Line int
}

func (e *JSONError) Error() string { return fmt.Sprintf("at byte %d, %s", e.Offset, e.Reason) }

// DecodeJSON returns the value of a request's body, as [Node.Value] does. It allows a byte-order mark.
func DecodeJSON(body []byte) (any, error) {
	return ReadValue(bytes.TrimPrefix(body, []byte("\uFEFF")), JSONOptions{MaxDepth: 128, MaxValues: 100_000})
}

// ReadJSON reads exactly one value. Its error is a [*JSONError].
func ReadJSON(text []byte, options JSONOptions) (*Node, error) {
	return readAll(text, options, (*jsonReader).node)
}

// ReadValue is [ReadJSON] and [Node.Value] in one, at half the cost.
func ReadValue(text []byte, options JSONOptions) (any, error) {
	return readAll(text, options, (*jsonReader).value)
}

func readAll[T any](text []byte, options JSONOptions, read func(*jsonReader) (T, error)) (none T, err error) {
	r := readers.Get().(*jsonReader)
	defer readers.Put(r)
	*r = jsonReader{JSONOptions: options, decoder: r.decoder, text: text, line: 1}
	r.decoder.Reset(bytes.NewBuffer(text),
		jsontext.AllowDuplicateNames(options.Lenient), jsontext.AllowInvalidUTF8(options.Lenient))
	root, err := read(r)
	if err != nil {
		return none, r.explain(err)
	}
	if rest := bytes.TrimLeft(text[r.decoder.InputOffset():], " \t\r\n"); len(rest) > 0 {
		r.moveTo(len(text) - len(rest))
		return none, r.explain(errors.New("more text follows the value"))
	}
	return root, nil
}

// readers keeps the buffers in which jsontext looks for repeated names.
var readers = sync.Pool{New: func() any { return &jsonReader{decoder: new(jsontext.Decoder)} }}

type jsonReader struct {
	JSONOptions
	decoder *jsontext.Decoder
	text    []byte
	values  int
	// offset is that of the latest value, which is on the line that starts at lineStart.
	offset, line, lineStart int
}

var kinds = [256]Kind{'t': Bool, 'f': Bool, '0': Number, '"': String, '[': Array, '{': Object}

// start reads the first token of a value, within the limits.
func (r *jsonReader) start() (jsontext.Token, error) {
	token, err := r.decoder.ReadToken()
	if err != nil {
		return token, err
	}
	if r.values++; r.MaxValues > 0 && r.values > r.MaxValues {
		return token, fmt.Errorf("it has more than %d values", r.MaxValues)
	}
	if r.MaxDepth > 0 && r.decoder.StackDepth() > r.MaxDepth {
		return token, fmt.Errorf("it is nested more than %d deep; use no more than %[1]d levels", r.MaxDepth)
	}
	return token, nil
}

// children reads an open array or object to its end. It leaves each value to read, with its name if it has one.
func (r *jsonReader) children(parent Kind, read func(name string, at Position) error) error {
	for next := r.decoder.PeekKind(); next != '}' && next != ']'; next = r.decoder.PeekKind() {
		name, at := "", r.nextPosition()
		if parent == Object {
			token, err := r.decoder.ReadToken()
			if err != nil {
				return err
			}
			name = token.String()
		}
		if err := read(name, at); err != nil {
			return err
		}
	}
	_, err := r.decoder.ReadToken()
	return err
}

func (r *jsonReader) node() (*Node, error) {
	at := r.nextPosition()
	token, err := r.start()
	if err != nil {
		return nil, err
	}
	node := &Node{Kind: kinds[token.Kind()], At: at}
	if node.Kind != Array && node.Kind != Object {
		node.Text = token.String()
		return node, nil
	}
	return node, r.children(node.Kind, func(name string, at Position) error {
		child, err := r.node()
		if err == nil {
			child.Name, child.NameAt = name, at
			node.Children = append(node.Children, child)
		}
		return err
	})
}

func (r *jsonReader) value() (any, error) {
	token, err := r.start()
	if err != nil {
		return nil, err
	}
	switch kind := kinds[token.Kind()]; kind {
	case Array:
		return r.array()
	case Object:
		return r.object()
	default:
		return (&Node{Kind: kind, Text: token.String()}).Value(), nil
	}
}

func (r *jsonReader) array() ([]any, error) {
	items := []any{}
	err := r.children(Array, func(string, Position) error {
		item, err := r.value()
		items = append(items, item)
		return err
	})
	return items, err
}

// object counts the members before it makes their map, which is slow to grow.
func (r *jsonReader) object() (map[string]any, error) {
	type member struct {
		name  string
		value any
	}
	members := make([]member, 0, 16)
	err := r.children(Object, func(name string, _ Position) error {
		value, err := r.value()
		members = append(members, member{name, value})
		return err
	})
	object := make(map[string]any, len(members))
	for _, m := range members {
		object[m.name] = m.value
	}
	return object, err
}

// nextPosition returns where the next token starts. The decoder tells only where the last one ended.
func (r *jsonReader) nextPosition() Position {
	if !r.Positions {
		return Position{}
	}
	r.moveTo(len(r.text) - len(bytes.TrimLeft(r.text[r.decoder.InputOffset():], " \t\r\n,:")))
	return Position{Line: int32(r.line), Column: int32(r.offset - r.lineStart + 1)}
}

func (r *jsonReader) moveTo(offset int) {
	for ; r.offset < offset; r.offset++ {
		if r.text[r.offset] == '\n' {
			r.line, r.lineStart = r.line+1, r.offset+1
		}
	}
}

var trailingComma = regexp.MustCompile(`^,\s*[]}]`)

func (r *jsonReader) explain(err error) *JSONError {
	reason := err.Error()
	r.moveTo(int(r.decoder.InputOffset()) - 1) // the last byte that was read
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		reason = syntax.Err.Error()
		r.moveTo(min(int(syntax.ByteOffset), len(r.text)))
		if errors.Is(err, jsontext.ErrDuplicateName) {
			reason = fmt.Sprintf("the member %.80q stands twice; remove the duplicate", syntax.JSONPointer.LastToken())
		}
		if comma := trailingComma.Find(r.text[r.offset:]); comma != nil {
			reason = "a closing bracket follows a comma; remove the comma"
			r.moveTo(r.offset + len(comma) - 1)
		}
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		reason = "it ends too soon"
	}
	return &JSONError{Reason: reason, Offset: r.offset, Line: r.line}
}
