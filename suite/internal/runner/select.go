package runner

import (
	"errors"
	"fmt"
	"slices"

	"github.com/onsi/ginkgo/v2/types"

	"github.com/idemspec/idemspec/internal/strictyaml"
	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/checks"
	"github.com/idemspec/idemspec/suite/internal/history"
	"github.com/idemspec/idemspec/suite/internal/trial"
	"github.com/idemspec/idemspec/suite/settings"
)

// A selection is the checks that a configuration picks under one contract.
type selection struct {
	selected []*trial.Check
	// allowed also holds those that the user only did not ask for. One of them runs if it is the cause for which a
	// selected check cannot.
	allowed []*trial.Check
}

// Select returns the requirements whose checks a configuration selects. It needs no target.
func Select(config settings.Config) (requirements []*spec.Requirement, err error) {
	s, err := newSelection(&config, &spec.Contract{})
	for _, check := range s.selected {
		requirements = append(requirements, check.Requirement())
	}
	return requirements, err
}

func newSelection(config *settings.Config, contract *spec.Contract) (s selection, err error) {
	all := checks.All()
	for _, pattern := range slices.Concat(config.Only, config.Skip, config.Gate.MustRun) {
		if !hasMatch(all, pattern) {
			names := spec.Areas()
			for _, check := range all {
				names = append(names, check.ID)
			}
			return s, fmt.Errorf("no check matches %q; %s", pattern, strictyaml.Suggest(pattern, names))
		}
	}
	hasLabels, err := types.ParseLabelFilter(config.LabelFilter)
	if err != nil {
		return s, fmt.Errorf("the label filter %q is malformed; write one such as 'replay && !advisory'", config.LabelFilter)
	}
	s.allowed = history.Where(all, func(check *trial.Check) bool {
		return !matchesAny(check.ID, config.Skip) && hasLabels(LabelsOf(check, contract))
	})
	s.selected = history.Where(s.allowed, func(check *trial.Check) bool {
		isAsked := len(config.Only) == 0 || matchesAny(check.ID, config.Only)
		return isAsked && (check.Quick || !config.Quick || slices.Contains(config.Only, check.ID))
	})
	if len(s.selected) == 0 {
		return s, errors.New("the selection is empty: no check is left to run")
	}
	for _, pattern := range config.Gate.MustRun {
		if !hasMatch(s.selected, pattern) {
			return s, fmt.Errorf("%q must run, but the selection leaves it out", pattern)
		}
	}
	return s, nil
}

func (s selection) find(id string) *trial.Check { return withID(s.selected, id) }

func withID(all []*trial.Check, id string) *trial.Check {
	if i := slices.IndexFunc(all, func(check *trial.Check) bool { return check.ID == id }); i >= 0 {
		return all[i]
	}
	return nil
}

func hasMatch(all []*trial.Check, pattern string) bool {
	return slices.ContainsFunc(all, func(check *trial.Check) bool { return spec.Matches(check.ID, pattern) })
}

func matchesAny(id string, patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return spec.Matches(id, pattern) })
}

// LabelsOf returns a check's area, its level under a contract, and "quick" if it is.
func LabelsOf(check *trial.Check, contract *spec.Contract) []string {
	labels := []string{check.Requirement().Area(), string(contract.Level(check.Requirement()))}
	if check.Quick {
		labels = append(labels, "quick")
	}
	return labels
}
