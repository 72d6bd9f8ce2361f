// Package declare is the one list of the addresses and credentials in a run's settings. Redaction and the question
// before a run that leaves this machine both start from it, and the suite calls no address that it lacks.
package declare

import (
	"slices"

	"github.com/idemspec/idemspec/internal/redact"
	"github.com/idemspec/idemspec/suite/settings"
)

// Addresses lists, by flag, every address beside the endpoint that a target's settings name, as they were written.
func Addresses(t settings.Target) map[string][]string {
	all := map[string][]string{
		"--counter":    append([]string{t.Counter}, t.Counters...),
		"--downstream": slices.Clone(t.Downstreams),
		"--other-url":  {t.OtherURL},
		"--replica":    {t.Replica},
		"--clock":      {t.Clock},
		"--cleanup":    append([]string{t.Cleanup}, t.Cleanups...),
	}
	for flag, steps := range map[string][]settings.Step{"--setup": t.Setup, "--between": t.Between} {
		for _, step := range steps {
			all[flag] = append(all[flag], step.URL)
		}
	}
	for flag, addresses := range all {
		all[flag] = slices.DeleteFunc(addresses, func(address string) bool { return address == "" })
	}
	return all
}

// Secrets tells a redactor all that the user gave.
func Secrets(redactor *redact.Redactor, config *settings.Config) {
	redactor.Add(config.Secrets...)
	// Addresses come first: a header or a variable that only repeats one is no secret.
	for _, t := range config.Targets {
		redactor.AddURL(t.Name, t.URL)
		for _, addresses := range Addresses(t) {
			redactor.AddURL(addresses...)
		}
		if t.Operation != nil {
			redactor.AddURL(t.Operation.ID, t.Operation.Path)
		}
	}
	if config.Proxy != nil {
		redactor.AddBody([]byte(config.Proxy.String()))
	}
	for _, t := range config.Targets {
		redactor.AddHeader(t.Header, t.OtherTenant, t.SameAccount, t.CounterHeader)
		redactor.AddBody(t.Body, t.OtherBody, t.FailingBody, t.SlowBody, t.OversizedBody)
		redactor.AddParams(t.Params)
		redactor.AddParams(t.Fields)
		for _, step := range slices.Concat(t.Setup, t.Between) {
			redactor.AddHeader(step.Header)
			redactor.AddBody(step.Body)
			redactor.AddParams(step.Params)
			redactor.AddParams(step.Fields)
		}
	}
	redactor.AddVariables(config.Variables)
}
