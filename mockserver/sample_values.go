package mockserver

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

// A sampleValue is an example that the document marks as failing, slow or oversized. A request is taken
// for it if it has the members in which the example differs from the ordinary ones.
type sampleValue struct {
	members   map[string]any
	fails     problem.Kind
	delay     time.Duration
	oversized bool
}

func sampleValues(operation *spec.Operation) (samples []sampleValue, err error) {
	if operation.OpenAPI.RequestBody == nil {
		return nil, nil
	}
	for _, media := range operation.OpenAPI.RequestBody.Value.Content {
		var ordinary []map[string]any
		start := len(samples)
		for _, name := range slices.Sorted(maps.Keys(media.Examples)) {
			example := media.Examples[name].Value
			members, _ := example.Value.(map[string]any)
			mark, _ := example.Extensions["x-idemspec-sample"].(string)
			kind, _ := example.Extensions["x-idemspec-error"].(string)
			if kinds := problem.Kind(kind).Choices(); kind != "" && !slices.Contains(kinds, kind) {
				return nil, fmt.Errorf("example %s: unknown x-idemspec-error %q; %s", name, kind, strictyaml.Suggest(kind, kinds))
			}
			sample := sampleValue{members: maps.Clone(members)}
			switch strings.ToLower(mark) {
			case "failing":
				sample.fails = cmp.Or(problem.Kind(kind), problem.Failed)
			case "slow":
				sample.delay = slowSample
			case "oversized":
				sample.oversized = true
			default:
				ordinary = append(ordinary, members)
				continue
			}
			samples = append(samples, sample)
		}
		for i := start; i < len(samples); i++ {
			samples[i].keepWhatDiffers(ordinary)
		}
	}
	return samples, nil
}

func (s *sampleValue) keepWhatDiffers(ordinary []map[string]any) {
	own := maps.Clone(s.members)
	maps.DeleteFunc(own, func(name string, value any) bool {
		return slices.ContainsFunc(ordinary, func(other map[string]any) bool { return schemas.Equal(other[name], value) })
	})
	if len(own) > 0 {
		s.members = own
	}
}

// sampleOf returns the sample value that a request has, or the zero one.
func (rt *route) sampleOf(body any) sampleValue {
	object, _ := body.(map[string]any)
	for _, sample := range rt.samples {
		if sample.isIn(object) {
			return sample
		}
	}
	return sampleValue{}
}

func (s *sampleValue) isIn(object map[string]any) bool {
	for name, value := range s.members {
		if !schemas.Equal(object[name], value) {
			return false
		}
	}
	return len(s.members) > 0
}
