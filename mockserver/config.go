package mockserver

import (
	"errors"
	"io"
	"time"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/accounts"
	"github.com/idemspec/idemspec/mockserver/internal/observe/control"
	"github.com/idemspec/idemspec/mockserver/internal/observe/scenario"
	"github.com/idemspec/idemspec/mockserver/internal/settings"
	"github.com/idemspec/idemspec/mockserver/store"
	"github.com/idemspec/idemspec/spec"
)

// The defaults of a [Config].
const (
	// DefaultSyncWait is shorter than the time-outs of most clients and proxies.
	DefaultSyncWait = 20 * time.Second
	// DefaultMaxWaiters is more than the retries of correct clients need.
	DefaultMaxWaiters = 1000
)

// A Config describes a mock. The zero value serves the bundled APIs from memory, instantly and without limits.
type Config struct {
	// Document is the bundled one by default.
	Document *spec.Document `yaml:"-"`
	// Store is in memory by default. One that is given stays the caller's to close.
	Store store.Store `yaml:"-"`
	// Log gets a line for each request. ErrorLog, or else Log, gets the store's failures, at most one a second.
	Log      io.Writer `yaml:"-"`
	ErrorLog io.Writer `yaml:"-"`

	// Latency is how long each execution takes.
	Latency time.Duration `yaml:"latency"`
	// TTL replaces the retention of every contract.
	TTL time.Duration `yaml:"ttl"`
	// SyncWait bounds how long a caller waits for a running execution, and MaxWaiters how many wait at once.
	// Past either, the answer is 202 where the contract has that.
	SyncWait   time.Duration `yaml:"syncWait"`
	MaxWaiters int           `yaml:"maxWaiters"`

	// Plan applies to every account, except where the account has settings of its own.
	Plan Plan `yaml:",inline"`
	// Accounts are by name. Any other credential works too, and is an account of its own.
	Accounts map[string]Account `yaml:"accounts"`
	// Storage replaces the limits that the document states.
	Storage Storage `yaml:"storage"`

	// Data is the things that every account has from the start, and again after a reset.
	Data Data `yaml:"data"`

	// Rules make requests go wrong, as the header Idemspec-Scenario does.
	Rules []Rule `yaml:"-"`
	Audit Audit  `yaml:"-"`
	// Origins may call the mock from a browser, beside the loopback ones. "*" is any.
	Origins []string `yaml:"-"`
	// Token guards the controls under /_idemspec/. Without one, they answer only on loopback.
	Token string `yaml:"-"`

	// Seams is for this module's seeded faults.
	Seams func(*seam.Steps) `yaml:"-"`
}

type (
	// Data has, by the path of each collection, a list of its things, or else the only thing at a path. Each value must
	// have an encoding in JSON.
	Data = control.Things
	// A Rule gives a scenario to the requests that ask for none.
	Rule = scenario.Rule
	// A Plan is an account's quota and rate limit, or the name of one of the document's plans.
	Plan = accounts.Plan
	// An Account is credentials that share a plan and, where a contract says so, their keys.
	Account = accounts.Account
	// Storage bounds the stored results: one, an account's, and all.
	Storage = settings.Storage
	// A Size is a number of bytes. As text it may have a unit: "20 MiB".
	Size = settings.Size
)

func (c *Config) validate() error {
	smallestSize := min(c.Storage.Result, c.Storage.Account, c.Storage.Total)
	if min(c.Latency, c.TTL, c.SyncWait) < 0 || c.MaxWaiters < 0 || smallestSize < 0 {
		return errors.New("no duration, count or size can be negative")
	}
	return c.Plan.Validate()
}
