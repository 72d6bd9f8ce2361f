package executor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/internal/strictyaml"
	"github.com/idemspec/idemspec/mockserver/internal/problem"
	"github.com/idemspec/idemspec/spec"
)

const slowSample = 400 * time.Millisecond

// A Mark is an example that the document marks as failing, slow or oversized. It applies to each request that has
// the members in which the example differs from the ordinary ones.
type Mark struct {
	members   map[string]any
	Fails     problem.Kind
	Delay     time.Duration
	Oversized bool
}

// Marks returns the marked examples of an operation.
func Marks(operation *spec.Operation) (marks []Mark, err error) {
	if operation.OpenAPI.RequestBody == nil {
		return nil, nil
	}
	for _, media := range operation.OpenAPI.RequestBody.Value.Content {
		var ordinary []map[string]any
		start := len(marks)
		for _, name := range slices.Sorted(maps.Keys(media.Examples)) {
			example := media.Examples[name].Value
			members, _ := example.Value.(map[string]any)
			word, _ := example.Extensions["x-idemspec-sample"].(string)
			kind, _ := example.Extensions["x-idemspec-error"].(string)
			if kinds := problem.Kind(kind).Choices(); kind != "" && !slices.Contains(kinds, kind) {
				hint := strictyaml.Suggest(kind, kinds)
				return nil, fmt.Errorf("example %s: unknown x-idemspec-error %q; %s", name, kind, hint)
			}
			mark := Mark{members: maps.Clone(members)}
			switch strings.ToLower(word) {
			case "failing":
				mark.Fails = cmp.Or(problem.Kind(kind), problem.Failed)
			case "slow":
				mark.Delay = slowSample
			case "oversized":
				mark.Oversized = true
			default:
				ordinary = append(ordinary, members)
				continue
			}
			marks = append(marks, mark)
		}
		for i := start; i < len(marks); i++ {
			marks[i].keepWhatDiffers(ordinary)
		}
	}
	return marks, nil
}

func (m *Mark) keepWhatDiffers(ordinary []map[string]any) {
	own := maps.Clone(m.members)
	maps.DeleteFunc(own, func(name string, value any) bool {
		return slices.ContainsFunc(ordinary, func(other map[string]any) bool { return schemas.Equal(other[name], value) })
	})
	if len(own) > 0 {
		m.members = own
	}
}

// MarkOf returns the mark that applies to a body, or the zero one.
func MarkOf(marks []Mark, body any) Mark {
	object, _ := body.(map[string]any)
	for _, mark := range marks {
		if mark.isIn(object) {
			return mark
		}
	}
	return Mark{}
}

func (m *Mark) isIn(object map[string]any) bool {
	for name, value := range m.members {
		if !schemas.Equal(object[name], value) {
			return false
		}
	}
	return len(m.members) > 0
}
