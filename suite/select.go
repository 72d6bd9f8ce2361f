package suite

import (
	"errors"
	"fmt"
	"slices"

	"github.com/onsi/ginkgo/v2/types"

	"github.com/idemspec/idemspec/internal/strictyaml"
	"github.com/idemspec/idemspec/spec"
)

// Select returns the requirements whose checks a configuration selects. It needs no target.
func Select(config Config) ([]*spec.Requirement, error) {
	checks, err := selectChecks(&config, &spec.Contract{})
	requirements := make([]*spec.Requirement, len(checks))
	for i, c := range checks {
		requirements[i] = c.requirement()
	}
	return requirements, err
}

func selectChecks(config *Config, contract *spec.Contract) ([]*check, error) {
	all := catalogue()
	for _, pattern := range slices.Concat(config.Only, config.Skip, config.Gate.MustRun) {
		if !slices.ContainsFunc(all, func(c *check) bool { return matchesAny(c.id, []string{pattern}) }) {
			names := spec.Areas()
			for _, c := range all {
				names = append(names, c.id)
			}
			return nil, fmt.Errorf("no check matches %q; %s", pattern, strictyaml.Suggest(pattern, names))
		}
	}
	hasLabels, err := types.ParseLabelFilter(config.LabelFilter)
	if err != nil {
		return nil, fmt.Errorf("the label filter %q is malformed; write one such as 'replay && !advisory'", config.LabelFilter)
	}
	selected := slices.DeleteFunc(all, func(c *check) bool {
		return len(config.Only) > 0 && !matchesAny(c.id, config.Only) || matchesAny(c.id, config.Skip) ||
			config.Quick && !c.quick || !hasLabels(c.labels(contract))
	})
	if len(selected) == 0 {
		return nil, errors.New("the selection is empty: no check is left to run")
	}
	for _, pattern := range config.Gate.MustRun {
		if !slices.ContainsFunc(selected, func(c *check) bool { return matchesAny(c.id, []string{pattern}) }) {
			return nil, fmt.Errorf("%q must run, but the selection leaves it out", pattern)
		}
	}
	return selected, nil
}

// matchesAny reports whether an id is among patterns: ids, areas or globs.
func matchesAny(id string, patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return spec.Matches(id, pattern) })
}

func (c *check) labels(contract *spec.Contract) []string {
	labels := []string{c.requirement().Area(), string(contract.Level(c.requirement()))}
	if c.quick {
		labels = append(labels, "quick")
	}
	return labels
}
