package spec

// A Place is the part of a request in which the key travels.
type Place string

// The places of a key.
const (
	InHeader Place = "header"
	InQuery  Place = "query"
	InBody   Place = "body"
)

// Choices lists the valid values.
func (Place) Choices() []string { return names(InHeader, InQuery, InBody) }

// Missing is what a request without a key means.
type Missing string

// A request without a key is executed unprotected, is rejected, or gets a key from the server.
const (
	MissingExecutes  Missing = "execute"
	MissingRejected  Missing = "reject"
	MissingGenerated Missing = "generate"
)

// Choices lists the valid values.
func (Missing) Choices() []string { return names(MissingExecutes, MissingRejected, MissingGenerated) }

// A Format is a well-known shape that every key must have.
type Format string

// FormatUUID admits only UUIDs.
const FormatUUID Format = "uuid"

// Choices lists the valid values.
func (Format) Choices() []string { return names(FormatUUID) }

// A Scope is who shares one space of keys.
type Scope string

// Keys belong to one credential, or to all the credentials of an account.
const (
	PerCredential Scope = "credential"
	PerAccount    Scope = "account"
)

// Choices lists the valid values.
func (Scope) Choices() []string { return names(PerCredential, PerAccount) }

// Duplicate is what happens to a request whose key is still being executed.
type Duplicate string

// A duplicate waits for the result, or is told to come back.
const (
	DuplicateWaits   Duplicate = "wait"
	DuplicateRefused Duplicate = "refuse"
)

// Choices lists the valid values.
func (Duplicate) Choices() []string { return names(DuplicateWaits, DuplicateRefused) }

// A Fate is what becomes of a failed execution.
type Fate string

// An error is replayed like any result, or its key is freed for another try.
const (
	Stored   Fate = "stored"
	Released Fate = "released"
)

// Choices lists the valid values.
func (Fate) Choices() []string { return names(Stored, Released) }

// A Start is the moment from which retention is counted.
type Start string

// Retention starts with the first request, or when its result is ready.
const (
	FromRequest    Start = "request"
	FromCompletion Start = "completion"
)

// Choices lists the valid values.
func (Start) Choices() []string { return names(FromRequest, FromCompletion) }

// After is what an expired key does.
type After string

// An expired key is as good as new, or is refused for ever.
const (
	ExpiredExecutes After = "execute"
	ExpiredRefused  After = "refuse"
)

// Choices lists the valid values.
func (After) Choices() []string { return names(ExpiredExecutes, ExpiredRefused) }

// A Probe is a kind of request that a well-behaved client never sends on purpose.
type Probe string

// The probes that a contract can forbid.
const (
	ChangedRequests        Probe = "changed-requests"
	SimultaneousDuplicates Probe = "simultaneous-duplicates"
	BrokenConnections      Probe = "broken-connections"
	UnusualKeys            Probe = "unusual-keys"
	LongValues             Probe = "long-values"
	InvalidRequests        Probe = "invalid-requests"
	WrongCredentials       Probe = "wrong-credentials"
)

// Choices lists the valid values.
func (Probe) Choices() []string {
	return names(
		ChangedRequests, SimultaneousDuplicates, BrokenConnections, UnusualKeys, LongValues, InvalidRequests,
		WrongCredentials,
	)
}

// A Level is the weight of a requirement.
type Level string

// A broken requirement fails if it is required, and warns if it is advisory.
const (
	Required Level = "required"
	Advisory Level = "advisory"
)

// Choices lists the valid values.
func (Level) Choices() []string { return names(Required, Advisory) }

func names[T ~string](values ...T) []string {
	all := make([]string, len(values))
	for i, value := range values {
		all[i] = string(value)
	}
	return all
}
