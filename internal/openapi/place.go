package openapi

import (
	"iter"
	"math"
	"strconv"
	"strings"

	"github.com/idemspec/idemspec/internal/media"
)

// A place is a value of a document, with the file against which its references are resolved. Its methods take a
// value that is missing, or of the wrong kind, for one that says nothing.
type place struct {
	*media.Node
	file *file
}

func (p place) at(name string) place { return place{p.Member(name), p.file} }

func (p place) exists() bool { return p.Node != nil }

func (p place) is(kind media.Kind) bool { return p.exists() && p.Kind == kind }

func (p place) isNull() bool { return !p.exists() || p.Kind == media.Null }

func (p place) members() iter.Seq2[string, place] {
	return func(yield func(string, place) bool) {
		for _, member := range p.Members() {
			if !yield(member.Name, place{member, p.file}) {
				return
			}
		}
	}
}

// items returns those of an array. Any other value stands for an array of one.
func (p place) items() (items []place) {
	switch {
	case p.isNull():
	case p.Kind != media.Array:
		items = []place{p}
	default:
		for _, item := range p.Children {
			items = append(items, place{item, p.file})
		}
	}
	return items
}

func (p place) text() string {
	if p.isNull() {
		return ""
	}
	return p.Text
}

func (p place) lower() string { return strings.ToLower(strings.TrimSpace(p.text())) }

func (p place) texts() []string {
	texts := []string{}
	for _, item := range p.items() {
		texts = append(texts, item.Text)
	}
	return texts
}

func (p place) isTrue() bool { return p.lower() == "true" }

func (p place) isFalse() bool { return p.lower() == "false" }

func (p place) number() (float64, bool) {
	number, err := strconv.ParseFloat(p.text(), 64)
	return number, err == nil && !math.IsInf(number, 0) && !math.IsNaN(number)
}

func (p place) extensions() (extensions map[string]any) {
	for name, value := range p.members() {
		if strings.HasPrefix(name, "x-") {
			if extensions == nil {
				extensions = map[string]any{}
			}
			extensions[name] = value.Value()
		}
	}
	return extensions
}
