// Package jsonbody reads a request's JSON, once, into values that keep every number exact.
// It refuses what two parsers could read differently: repeated members, trailing text and broken Unicode.
package jsonbody

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// The limits on one body.
const (
	MaxDepth  = 128
	MaxValues = 100_000
)

// Decode returns the one value in data as nil, bool, string, [json.Number], []any or map[string]any.
func Decode(data []byte) (any, error) {
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	p := parsers.Get().(*parser)
	defer p.recycle()
	p.source, p.text, p.values = *bytes.NewBuffer(data), string(data), 0
	// The maps that are being filled show a repeated member anyway.
	p.Reset(&p.source, jsontext.AllowDuplicateNames(true))

	value, err := p.value()
	if err != nil {
		return nil, explain(err)
	}
	if end := p.InputOffset(); strings.TrimLeft(p.text[end:], " \t\r\n") != "" {
		return nil, fmt.Errorf("more text follows the value, after byte %d", end)
	}
	return value, nil
}

type parser struct {
	jsontext.Decoder
	source bytes.Buffer
	text   string // strings and numbers are slices of it
	values int
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

func (p *parser) recycle() {
	p.source, p.text = bytes.Buffer{}, ""
	p.Reset(&p.source)
	parsers.Put(p)
}

func (p *parser) value() (any, error) {
	if p.values++; p.values > MaxValues {
		return nil, fmt.Errorf("it has more than %d values", MaxValues)
	}
	switch kind := p.PeekKind(); kind {
	case '"':
		return p.string()
	case '0':
		literal, err := p.literal()
		return json.Number(literal), err
	case '{', '[':
		if _, err := p.ReadToken(); err != nil {
			return nil, err
		}
		if p.StackDepth() > MaxDepth {
			return nil, fmt.Errorf("it is nested more than %d deep", MaxDepth)
		}
		if kind == '{' {
			return p.object()
		}
		return p.array()
	case 't', 'f':
		_, err := p.ReadToken()
		return kind == 't', err
	}
	_, err := p.ReadValue() // null, or else an error
	return nil, err
}

func (p *parser) object() (any, error) {
	// Most bodies are one flat object, with a colon for each member.
	members := 0
	if p.StackDepth() == 1 {
		members = strings.Count(p.text[:min(len(p.text), 1024)], ":")
	}
	object := make(map[string]any, members)
	for p.PeekKind() != '}' {
		name, err := p.string()
		if err != nil {
			return nil, err
		}
		before := len(object)
		if object[name], err = p.value(); err != nil {
			return nil, err
		}
		if len(object) == before {
			return nil, fmt.Errorf("the member %.80q stands twice; keep one", name)
		}
	}
	_, err := p.ReadToken()
	return object, err
}

func (p *parser) array() (any, error) {
	array := []any{}
	for p.PeekKind() != ']' {
		element, err := p.value()
		if err != nil {
			return nil, err
		}
		array = append(array, element)
	}
	_, err := p.ReadToken()
	return array, err
}

func (p *parser) string() (string, error) {
	quoted, err := p.literal()
	if err != nil {
		return "", err
	}
	if !strings.Contains(quoted, `\`) {
		return quoted[1 : len(quoted)-1], nil
	}
	unquoted, err := jsontext.AppendUnquote(make([]byte, 0, len(quoted)), quoted)
	return string(unquoted), err
}

func (p *parser) literal() (string, error) {
	raw, err := p.ReadValue()
	end := int(p.InputOffset())
	return p.text[end-len(raw) : end], err
}

func explain(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("it ends too soon")
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("%w, at byte %d", syntax.Err, syntax.ByteOffset)
	}
	return err
}
