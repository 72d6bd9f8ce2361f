// Package audit tells from the mock's requests what a client does wrong with its keys.
package audit

import "github.com/idemspec/idemspec/mockserver/internal/journal"

// An Auditor watches requests.
type Auditor struct{ log func(line string) }

// New returns an auditor that tells log, unless nil, of each finding.
func New(log func(line string)) *Auditor { return &Auditor{log: log} }

// Observe takes in one request.
func (a *Auditor) Observe(*journal.Entry) {}

// Reset forgets everything.
func (a *Auditor) Reset() {}
