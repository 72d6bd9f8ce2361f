package target

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/internal/declare"
	"github.com/idemspec/idemspec/suite/internal/payload"
)

// A CleanupRule is the request that removes one thing.
type CleanupRule struct {
	Method string
	// Template is a URL with placeholders.
	Template string
}

// CleanupPlaceholder matches what a rule takes from an answer.
var CleanupPlaceholder = regexp.MustCompile(`\{(id|location|/[^{}]*)\}`)

// cleanupExample returns a rule's URL with any value in it, which shows the host.
func cleanupExample(rule string) string {
	words := strings.Fields(rule)
	if len(words) == 0 {
		return ""
	}
	return CleanupPlaceholder.ReplaceAllString(words[len(words)-1], "x")
}

func (t *Target) readCleanups() error {
	for _, given := range declare.Addresses(t.Given)["--cleanup"] {
		words := strings.Fields(given)
		if len(words) == 0 {
			continue
		}
		rule := &CleanupRule{Method: http.MethodDelete, Template: words[len(words)-1]}
		if len(words) == 2 {
			rule.Method = strings.ToUpper(words[0])
		}
		example, references := cleanupExample(given), payload.References(given)
		switch {
		case len(words) > 2 || strings.ContainsAny(example, "{}") || example == rule.Template && len(references) == 0:
			return errors.New("--cleanup is a method and a URL that holds {id}, {location}, {/json/pointer} or " +
				"{{setup/json/pointer}}, such as 'DELETE /orders/{id}'")
		case example != rule.Template && t.Cleanup != nil:
			return errors.New("--cleanup: only one rule may use the operation's answer; the others are for the set-up")
		case example != rule.Template:
			t.Cleanup = rule
		case !t.creates(references[len(references)-1].Step):
			return fmt.Errorf("--cleanup: %s comes from a step that only reads, so the run did not create it",
				references[len(references)-1])
		default:
			t.ParentCleanups = append(t.ParentCleanups, rule)
		}
	}
	return nil
}

func (t *Target) creates(stepName string) bool {
	return slices.ContainsFunc(t.Setup, func(step Step) bool { return step.Name == stepName && step.Executes() })
}
