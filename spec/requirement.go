package spec

import (
	_ "embed"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/idemspec/idemspec/internal/strictyaml"
)

// A Requirement is one thing that an API can get wrong. The check of the same id tests it.
type Requirement struct {
	// ID is stable, and starts with the area: "replay.executes-once".
	ID string `yaml:"id"`
	// Level holds unless the contract says otherwise.
	Level Level `yaml:"level"`
	// Text is the requirement in one sentence.
	Text string `yaml:"text"`
	// Usually names the usual cause of breaking it, and the cure.
	Usually string `yaml:"usually"`
	// Source is "core" for a rule that binds any API, and else the documented facts that it comes from.
	Source string `yaml:"source"`
	// Facts are the parts of a contract that it rests on. If one is only assumed, it is advisory.
	Facts []string `yaml:"facts"`
	// Under names a wider requirement: a contract that makes that one advisory makes this one so too.
	Under string `yaml:"under"`
}

// Area returns the first part of the id.
func (r *Requirement) Area() string {
	area, _, _ := strings.Cut(r.ID, ".")
	return area
}

// Areas lists the areas in the order of the catalogue.
func Areas() []string {
	var areas []string
	for _, requirement := range Requirements() {
		areas = append(areas, requirement.Area())
	}
	return slices.Compact(areas)
}

// FindRequirement returns the requirement with this id.
func FindRequirement(id string) (*Requirement, error) {
	var ids []string
	for _, requirement := range Requirements() {
		if requirement.ID == id {
			return requirement, nil
		}
		ids = append(ids, requirement.ID)
	}
	return nil, fmt.Errorf("there is no requirement %q; %s", id, strictyaml.Suggest(id, ids))
}

//go:embed requirements.yaml
var catalogueFile []byte

var catalogue = sync.OnceValue(func() (all []*Requirement) {
	if err := yaml.Unmarshal(catalogueFile, &all); err != nil {
		panic(err)
	}
	return all
})

// Requirements returns the catalogue. Its entries are shared, and must not be changed.
func Requirements() []*Requirement { return catalogue() }

// Matches reports whether a pattern names the requirement with this id. A pattern is an id, an area or a glob.
func Matches(id, pattern string) bool {
	pattern = strings.ToLower(strings.TrimSpace(pattern))
	isGlob, _ := path.Match(pattern, id) // a malformed one matches nothing, which callers report
	return isGlob || Within(id, pattern)
}
