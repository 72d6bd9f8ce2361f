// Package baseline says which results an entry in a list of known failures is about. The suite's gate and the
// writer of the file both ask here.
package baseline

import (
	"cmp"
	"slices"

	"github.com/idemspec/idemspec/internal/redact"
	"github.com/idemspec/idemspec/spec"
)

// An Entry is an accepted failure. It converts to and from the suite's Known.
type Entry struct {
	ID        string   `yaml:"id"`
	Operation string   `yaml:"operation,omitempty"`
	Subjects  []string `yaml:"subjects,omitempty"`
	Reason    string   `yaml:"reason"`
}

// HoldsFor reports whether the entry is about an operation. Names are written down with their secrets hidden,
// so it takes the run's redactor to compare them.
func (e Entry) HoldsFor(secrets *redact.Redactor, operation string) bool {
	return e.Operation == "" || secrets.Matches(e.Operation, operation)
}

// Names reports whether the entry is about a check of an operation.
func (e Entry) Names(secrets *redact.Redactor, id, operation string) bool {
	return spec.Matches(id, e.ID) && e.HoldsFor(secrets, operation)
}

// renamed maps the subjects that earlier releases wrote to today's.
var renamed = map[string]string{"a random key of 6,000 characters": "a very long key"}

// Covers reports whether the entry accepts one finding of a check.
func (e Entry) Covers(secrets *redact.Redactor, id, operation, subject string) bool {
	isSubject := func(written string) bool { return secrets.Matches(cmp.Or(renamed[written], written), subject) }
	return e.Names(secrets, id, operation) && (len(e.Subjects) == 0 || slices.ContainsFunc(e.Subjects, isSubject))
}
