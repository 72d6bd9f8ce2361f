package generic

import (
	"maps"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/mockserver/internal/generic/template"
)

// patched returns the members that a JSON Patch changes. It skips an operation that does not apply, since some APIs
// have paths of their own in them.
func patched(body []byte, operations []any, f *template.Filling) map[string]any {
	before, read := objectIn(body), 0
	for _, operation := range operations {
		// Each operation reads the whole thing again, and one that copies can double it.
		if read += len(body); read > template.MaxSize {
			f.TooLarge = true
			return nil
		}
		patch, err := jsonpatch.DecodePatch(schemas.AppendJSON(nil, []any{operation}, nil, nil))
		if err != nil {
			continue
		}
		if changed, err := patch.Apply(body); err == nil {
			body = changed
		}
	}
	after := objectIn(body)
	for name := range before {
		if _, has := after[name]; !has && after != nil {
			after[name] = nil
		}
	}
	maps.DeleteFunc(after, func(name string, value any) bool { return schemas.Equal(before[name], value) })
	return after
}
