// Package faults holds the faults that the mock can be seeded with: the ways in which idempotency
// layers really go wrong. Each wraps the mock's seams, so the reference code knows none of them.
package faults

import (
	"fmt"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/internal/strictyaml"
)

// A Fault is one way to get idempotency wrong.
type Fault struct {
	Name string
	// Symptom is what a client sees, Cause how it usually comes about, and Cure what to do.
	Symptom, Cause, Cure string
	// Check is the id of the check that is meant to catch it.
	Check string
	// API is the id of a bundled operation on which it shows. Most faults show on the others too.
	API string
	// Seed puts the fault into a mock. Each call has a state of its own.
	Seed func(*seam.Steps)
}

// The keyed operations of the bundled APIs.
const (
	orders  = "createOrder"
	capture = "captureOrder"
	shotly  = "takeScreenshot"
	pdfapi  = "convertDocument"
)

// All lists the faults, area by area.
func All() []Fault {
	return slices.Concat(
		keyFaults, normalizationFaults, replayFaults, conflictFaults, expiryFaults,
		concurrencyFaults, scopeFaults, failureFaults, recoveryFaults,
	)
}

// Find returns the fault with this name.
func Find(name string) (Fault, error) {
	var names []string
	for _, fault := range All() {
		if strings.EqualFold(fault.Name, name) {
			return fault, nil
		}
		names = append(names, fault.Name)
	}
	return Fault{}, fmt.Errorf("there is no fault %q; %s", name, strictyaml.Suggest(name, names))
}
