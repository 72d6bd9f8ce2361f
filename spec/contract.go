// Package spec says what an API promises about its idempotency keys: contracts, bundled profiles,
// the requirements that they imply, and the OpenAPI documents that carry them.
package spec

import (
	"slices"
	"strings"
	"time"
)

// A Contract states how one operation treats idempotency keys. The mock obeys it and the suite checks it.
//
// A zero field is silence: the suite then accepts every safe behaviour, and the mock uses its default.
// Start from [Profile], which fills in where the key travels.
type Contract struct {
	// Profile names the bundled contract that this one starts from.
	Profile string `yaml:"profile,omitempty"`
	Key     Key    `yaml:"key,omitempty"`
	Scope   Scope  `yaml:"scope,omitempty"`
	// Identity is what tells two executions apart.
	Identity Identity `yaml:"identity,omitempty"`
	Compare  Compare  `yaml:"compare,omitempty"`
	// Conflict is the answer to a used key with another request.
	Conflict  Answer    `yaml:"conflict,omitempty"`
	InFlight  InFlight  `yaml:"inFlight,omitempty"`
	Errors    Errors    `yaml:"errors,omitempty"`
	Replay    Replay    `yaml:"replay,omitempty"`
	Retention Retention `yaml:"retention,omitempty"`
	Probes    Probes    `yaml:"probes,omitempty"`
	// Assumed lists the facts that the API's owner never stated, by path: "key.invalid",
	// "compare.fields.width". They shape the mock, but can only warn of a deployment.
	Assumed []string `yaml:"assumed,omitempty"`
	// Levels makes requirements, by id, required or advisory.
	Levels map[string]Level `yaml:"levels,omitempty"`
}

// Compare says which requests count as the same one. Fields have dotted names: "options.landscape".
type Compare struct {
	// Fields are the compared fields. With none listed, the whole request is compared.
	Fields []string `yaml:"fields,omitempty"`
	// Ignore lists the fields that may differ between a request and its retry.
	Ignore []string `yaml:"ignore,omitempty"`
	// Defaults promises that an omitted field equals its default in the schema.
	Defaults bool `yaml:"defaults,omitempty"`
	// DistinctWhenOmitted lists the fields whose absence equals none of their values.
	DistinctWhenOmitted []string `yaml:"distinctWhenOmitted,omitempty"`
	// Aliases maps a field to its other spellings and what they mean: format: {jpg: jpeg}.
	Aliases map[string]map[string]string `yaml:"aliases,omitempty"`
	// URLs lists the fields in which the case of scheme and host, a default port and an empty path do not matter.
	URLs []string `yaml:"urls,omitempty"`
	// Vary lists the fields in which the suite may send any value, also under a new key.
	Vary []string `yaml:"vary,omitempty"`
	// Keep lists the fields that the suite must never change.
	Keep []string `yaml:"keep,omitempty"`
}

// An Answer describes a response, as far as it is promised.
type Answer struct {
	// Status lists the allowed statuses. The mock gives the first.
	Status []int `yaml:"status,omitempty"`
	// Code is an error code that stands somewhere in the body.
	Code string `yaml:"code,omitempty"`
	// RetryAfter is the promised Retry-After header.
	RetryAfter time.Duration `yaml:"retryAfter,omitempty"`
	// Documented promises that the body or a Link header leads to documentation.
	Documented bool `yaml:"documented,omitempty"`
}

// Stated reports whether the contract says anything of this answer.
func (a Answer) Stated() bool {
	return len(a.Status) > 0 || a.Code != "" || a.RetryAfter > 0 || a.Documented
}

// InFlight says what happens while the first request with a key is still running.
type InFlight struct {
	Duplicate Duplicate `yaml:"duplicate,omitempty"`
	// Refusal is the answer to a duplicate that is refused.
	Refusal Answer `yaml:"refusal,omitempty"`
	// Pending promises 202, while the work goes on, to a caller whose wait is over.
	Pending bool `yaml:"pending,omitempty"`
	// SurvivesDisconnect promises that the work goes on when its connection breaks.
	SurvivesDisconnect bool `yaml:"survivesDisconnect,omitempty"`
	// Lease is how long a key may stay busy after its work died.
	Lease time.Duration `yaml:"lease,omitempty"`
}

// Errors says what a request that went wrong does to its key.
type Errors struct {
	// Execution is the fate of an error that came after the work began.
	Execution Fate `yaml:"execution,omitempty"`
	// TransientHeader names a header which, when "true", marks an error as released.
	TransientHeader string `yaml:"transientHeader,omitempty"`
	// RejectionsTakeNoKey promises that an invalid, unpaid or rate-limited request leaves its key free.
	RejectionsTakeNoKey bool `yaml:"rejectionsTakeNoKey,omitempty"`
	// MayStoreInvalid exempts invalid requests from that promise.
	MayStoreInvalid bool `yaml:"mayStoreInvalid,omitempty"`
	// StorageFull is the answer when a result cannot be stored. Nothing is billed.
	StorageFull Answer `yaml:"storageFull,omitempty"`
	// InSuccess tells the suite where an answer with a status of success holds an error: "/errors" if anything
	// there is one, or "/ok=false" if that value is.
	InSuccess string `yaml:"inSuccess,omitempty"`
}

// Replay says how the answer to a retry looks.
type Replay struct {
	// Status replaces the status of a success that is replayed.
	Status int `yaml:"status,omitempty"`
	// CurrentState allows a replay to show the resource as it is now, and not the first bytes. Unless Status is
	// set, it may then have any status of success.
	CurrentState bool   `yaml:"currentState,omitempty"`
	Marker       Marker `yaml:"marker,omitempty"`
	// Echo names the response header that carries the key back.
	Echo string `yaml:"echo,omitempty"`
	// FrozenHeaders keep the values that they had in the first answer.
	FrozenHeaders []string `yaml:"frozenHeaders,omitempty"`
	// ExpiresHeader names the header in which a replay says when its result expires.
	ExpiresHeader string `yaml:"expiresHeader,omitempty"`
	// RateLimited promises that replays count against the rate limit.
	RateLimited bool `yaml:"rateLimited,omitempty"`
}

// A Marker is a response header that tells a replay from a first answer.
type Marker struct {
	Header string `yaml:"header,omitempty"`
	// First is its value on a first answer. If empty, a first answer need not carry it.
	First string `yaml:"first,omitempty"`
	// Repeat is its value on a replay.
	Repeat string `yaml:"repeat,omitempty"`
	// SuccessOnly says that a replayed error need not carry it.
	SuccessOnly bool `yaml:"successOnly,omitempty"`
}

// Retention says how long a key is kept, and what follows.
type Retention struct {
	TTL time.Duration `yaml:"ttl,omitempty"`
	// AtLeast makes TTL a minimum: the key may be kept longer.
	AtLeast bool  `yaml:"atLeast,omitempty"`
	From    Start `yaml:"from,omitempty"`
	After   After `yaml:"after,omitempty"`
	// Refusal is the answer to an expired key that is refused.
	Refusal Answer `yaml:"refusal,omitempty"`
}

// Probes says what the API's owner forbids a caller to send. The suite obeys it.
type Probes struct {
	Forbid []Probe `yaml:"forbid,omitempty"`
	// Spacing is the least time between two requests with one key. It forbids simultaneous duplicates too.
	Spacing time.Duration `yaml:"spacing,omitempty"`
}

// Forbids reports whether a kind of request must not be sent.
func (c *Contract) Forbids(probe Probe) bool {
	return slices.Contains(c.Probes.Forbid, probe) || probe == SimultaneousDuplicates && c.Probes.Spacing > 0
}

// Assumes reports whether the fact at a dotted path, or one that holds it, is only assumed.
func (c *Contract) Assumes(fact string) bool {
	return slices.ContainsFunc(c.Assumed, func(assumed string) bool { return Within(fact, assumed) })
}

// Level says how much a requirement weighs under this contract.
func (c *Contract) Level(r *Requirement) Level {
	if level, set := c.Levels[r.ID]; set {
		return level
	}
	if slices.ContainsFunc(r.Facts, c.Assumes) || c.Levels[r.Under] == Advisory {
		return Advisory
	}
	return r.Level
}

// Within reports whether a dotted name is parent or lies beneath it.
func Within(name, parent string) bool {
	rest, found := strings.CutPrefix(name, parent)
	return found && (rest == "" || rest[0] == '.')
}
