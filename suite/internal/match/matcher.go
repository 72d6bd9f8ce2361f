// Package match holds the Gomega matchers in which checks are written. Each is a pure function of a history.
package match

import (
	"fmt"

	"github.com/onsi/gomega/types"

	"github.com/idemspec/idemspec/suite/internal/history"
)

// An Explainer is a matcher that can say what is wrong as a finding, and not only as a message.
type Explainer interface {
	types.GomegaMatcher
	// Explain returns nil if the value matches.
	Explain(actual any) *history.Finding
}

type matcher[T any] struct {
	expected string
	judge    func(T) *history.Finding
}

// New makes a matcher from the words for what is expected, and a function that returns nil if all is well.
func New[T any](expected string, judge func(T) *history.Finding) Explainer {
	return matcher[T]{expected, judge}
}

func (m matcher[T]) Match(actual any) (bool, error) {
	value, fits := actual.(T)
	if !fits {
		return false, fmt.Errorf("the matcher for %s takes a %T, and got a %T", m.expected, value, actual)
	}
	return m.judge(value) == nil, nil
}

func (m matcher[T]) Explain(actual any) *history.Finding {
	finding := m.judge(actual.(T))
	if finding != nil {
		finding.Expected = m.expected
	}
	return finding
}

func (m matcher[T]) FailureMessage(actual any) string {
	return fmt.Sprintf("expected %s, got %s", m.expected, m.Explain(actual).Got)
}

func (m matcher[T]) NegatedFailureMessage(any) string { return "did not expect " + m.expected }
