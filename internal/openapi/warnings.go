package openapi

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Warnings keeps one line for each kind of flaw: the first of its kind, and how many more there are.
type Warnings struct{ all []warning }

type warning struct {
	kind, first string
	more        int
}

// Add notes a flaw.
func (w *Warnings) Add(kind, message string) {
	if i := slices.IndexFunc(w.all, func(known warning) bool { return known.kind == kind }); i >= 0 {
		w.all[i].more++
		return
	}
	w.all = append(w.all, warning{kind: kind, first: Printable(message)})
}

// Lines returns the warnings.
func (w *Warnings) Lines() []string {
	var lines []string
	for _, each := range w.all {
		if each.more > 0 {
			each.first += fmt.Sprintf(" (and %d more like it)", each.more)
		}
		lines = append(lines, each.first)
	}
	return lines
}

// Printable makes a document's text safe for one line of a terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
