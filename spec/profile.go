package spec

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idemspec/idemspec/internal/strictyaml"
)

// DefaultProfile says nothing but where the key travels, so it is fair to any API.
const DefaultProfile = "core"

//go:embed profiles/*.yaml
var profileFiles embed.FS

// Profiles lists the names of the bundled contracts.
func Profiles() []string {
	files, _ := fs.Glob(profileFiles, "profiles/*.yaml") // fails only on a bad pattern
	for i, file := range files {
		files[i] = strings.TrimSuffix(path.Base(file), ".yaml")
	}
	return files
}

// Profile returns a bundled contract.
func Profile(name string) (Contract, error) {
	file := "profiles/" + strings.ToLower(name) + ".yaml"
	text, err := profileFiles.ReadFile(file)
	if err != nil {
		return Contract{}, fmt.Errorf("there is no profile %q; %s", name, strictyaml.Suggest(name, Profiles()))
	}
	node, err := strictyaml.Parse(file, text)
	if err != nil {
		return Contract{}, err
	}
	return Contract{Profile: strings.ToLower(name)}.overlay(file, node)
}

// LoadContract returns the profile of that name, or else reads the contract in that file.
func LoadContract(nameOrFile string) (Contract, error) {
	contract, noProfile := Profile(nameOrFile)
	if noProfile == nil {
		return contract, nil
	}
	node, err := strictyaml.ReadFile(nameOrFile)
	if errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(nameOrFile, `./\`) {
		return Contract{}, noProfile
	}
	if err != nil {
		return Contract{}, err
	}
	return refineDefault(nameOrFile, node)
}

// ParseContract reads a contract in YAML or JSON. Source names it in errors.
func ParseContract(source string, text []byte) (Contract, error) {
	node, err := strictyaml.Parse(source, text)
	if err != nil {
		return Contract{}, err
	}
	return refineDefault(source, node)
}

func refineDefault(source string, node *yaml.Node) (Contract, error) {
	core, err := Profile(DefaultProfile)
	if err != nil {
		return Contract{}, err
	}
	return core.Refine(source, node)
}

// Refine returns c with the fields that node states. If node names a profile, that replaces c as the start.
func (c Contract) Refine(source string, node *yaml.Node) (Contract, error) {
	var stated Contract
	places, err := strictyaml.Decode(source, node, &stated)
	if err != nil {
		return Contract{}, err
	}
	if places.Has("profile") {
		if c, err = Profile(stated.Profile); err != nil {
			return Contract{}, places.Errorf("profile", "%w", err)
		}
	}
	return c.overlay(source, node)
}

func (c Contract) overlay(source string, node *yaml.Node) (Contract, error) {
	inherited, profile := slices.Clone(c.Assumed), c.Profile
	c.Assumed, c.Levels, c.Compare.Aliases = nil, maps.Clone(c.Levels), maps.Clone(c.Compare.Aliases)
	places, err := strictyaml.Decode(source, node, &c)
	if err != nil {
		return Contract{}, err
	}
	c.Profile = profile
	if !places.Has("assumed") || len(c.Assumed) > 0 {
		// A fact that is stated here is no longer only assumed.
		c.Assumed = append(slices.DeleteFunc(inherited, places.Has), c.Assumed...)
	}
	if fact, err := c.badFact(); err != nil {
		return Contract{}, places.Errorf(fact, "%w", err)
	}
	return c, nil
}
