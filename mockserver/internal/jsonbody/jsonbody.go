// Package jsonbody reads a request's JSON, once, into values that keep every number exact.
// It refuses what two parsers could read differently: repeated members, trailing text and broken Unicode.
//
// It finds the tokens itself, as slices of one string, at half the cost of a streaming decoder.
// Escapes are left to jsontext, and a fuzz test holds the rest to that library and to encoding/json.
package jsonbody

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// The limits on one body.
const (
	MaxDepth  = 128
	MaxValues = 100_000
)

// Decode returns the one value in data as nil, bool, string, [json.Number], []any or map[string]any.
func Decode(data []byte) (any, error) {
	if !utf8.Valid(data) {
		return nil, errors.New("it is not UTF-8")
	}
	p := parser{text: strings.TrimPrefix(string(data), "\uFEFF")}
	value, err := p.value(0)
	if p.skipSpace(); err == nil && p.at < len(p.text) {
		return nil, fmt.Errorf("more text follows the value, at byte %d", p.at)
	}
	return value, err
}

type parser struct {
	text       string
	at, values int
}

func (p *parser) value(depth int) (any, error) {
	if p.values++; p.values > MaxValues {
		return nil, fmt.Errorf("it has more than %d values", MaxValues)
	}
	p.skipSpace()
	switch char := p.peek(); {
	case char == '"':
		return p.string()
	case char == '-' || isDigit(char):
		return p.number()
	case (char == '{' || char == '[') && depth == MaxDepth:
		return nil, fmt.Errorf("it is nested more than %d deep", MaxDepth)
	case p.take('{'):
		return p.object(depth + 1)
	case p.take('['):
		return p.array(depth + 1)
	case p.takeWord("true"):
		return true, nil
	case p.takeWord("false"):
		return false, nil
	case p.takeWord("null"):
		return nil, nil
	}
	return nil, p.wanted("a value")
}

func (p *parser) object(depth int) (any, error) {
	// Most bodies are one flat object, with a colon for each member.
	members := 0
	if depth == 1 {
		members = strings.Count(p.text[:min(len(p.text), 1024)], ":")
	}
	object := make(map[string]any, members)
	for !p.takeToken('}') {
		before := len(object)
		if before > 0 && !p.take(',') {
			return nil, p.wanted("a comma or }")
		}
		name, err := p.string()
		if err != nil {
			return nil, err
		}
		if !p.takeToken(':') {
			return nil, p.wanted("a colon")
		}
		if object[name], err = p.value(depth); err != nil {
			return nil, err
		}
		if len(object) == before {
			return nil, fmt.Errorf("the member %.80q stands twice; keep one", name)
		}
	}
	return object, nil
}

func (p *parser) array(depth int) (any, error) {
	array := []any{}
	for !p.takeToken(']') {
		if len(array) > 0 && !p.take(',') {
			return nil, p.wanted("a comma or ]")
		}
		item, err := p.value(depth)
		if err != nil {
			return nil, err
		}
		array = append(array, item)
	}
	return array, nil
}

func (p *parser) string() (string, error) {
	if !p.takeToken('"') {
		return "", p.wanted("a name in double quotes")
	}
	start, escaped := p.at, false
	for p.at += plainRun(p.text[p.at:]); p.peek() == '\\'; p.at += plainRun(p.text[p.at:]) {
		escaped, p.at = true, min(p.at+2, len(p.text))
	}
	if !p.take('"') {
		return "", p.wanted("an escape or a closing quote")
	}
	if !escaped {
		return p.text[start : p.at-1], nil
	}
	text, err := jsontext.AppendUnquote(make([]byte, 0, p.at-start), p.text[start-1:p.at])
	if syntax, failed := errors.AsType[*jsontext.SyntacticError](err); failed {
		err = fmt.Errorf("%w, in the string at byte %d", syntax.Err, start-1)
	}
	return string(text), err
}

// plainRun counts the bytes with which text starts that mean themselves in a string.
func plainRun(text string) int {
	for i, char := range []byte(text) {
		if char == '"' || char == '\\' || char < ' ' {
			return i
		}
	}
	return len(text)
}

func (p *parser) number() (any, error) {
	start := p.at
	p.take('-')
	valid := p.take('0') || p.takeDigits()
	if valid && p.take('.') {
		valid = p.takeDigits()
	}
	if valid && (p.take('e') || p.take('E')) {
		_ = p.take('+') || p.take('-')
		valid = p.takeDigits()
	}
	if !valid {
		return nil, p.wanted("a digit")
	}
	return json.Number(p.text[start:p.at]), nil
}

func (p *parser) wanted(what string) error {
	if p.at >= len(p.text) {
		return errors.New("it ends too soon")
	}
	return fmt.Errorf("%s must stand at byte %d, not %.1q", what, p.at, p.text[p.at:])
}

// peek returns the next byte, or zero at the end.
func (p *parser) peek() byte {
	if p.at >= len(p.text) {
		return 0
	}
	return p.text[p.at]
}

func (p *parser) take(char byte) bool {
	if p.peek() != char {
		return false
	}
	p.at++
	return true
}

func (p *parser) takeToken(char byte) bool {
	p.skipSpace()
	return p.take(char)
}

func (p *parser) takeWord(word string) bool {
	found := strings.HasPrefix(p.text[p.at:], word)
	if found {
		p.at += len(word)
	}
	return found
}

func (p *parser) takeDigits() bool {
	start := p.at
	for isDigit(p.peek()) {
		p.at++
	}
	return p.at > start
}

func (p *parser) skipSpace() {
	for char := p.peek(); char == ' ' || char == '\n' || char == '\r' || char == '\t'; char = p.peek() {
		p.at++
	}
}

func isDigit(char byte) bool { return '0' <= char && char <= '9' }
