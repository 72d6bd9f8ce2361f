package mockserver

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/scenario"
	"github.com/idemspec/idemspec/mockserver/store"
	"github.com/idemspec/idemspec/spec"
)

// The defaults of a [Config].
const (
	// DefaultSyncWait is shorter than the time-outs of most clients and proxies.
	DefaultSyncWait = 20 * time.Second
	// DefaultMaxWaiters is more than an honest retry storm has.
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

	// Plan holds for every account, as far as its own is silent.
	Plan Plan `yaml:",inline"`
	// Accounts are by name. Any other credential works too, and is an account of its own.
	Accounts map[string]Account `yaml:"accounts"`
	// Storage replaces the limits that the document states.
	Storage Storage `yaml:"storage"`

	// Rules make requests go wrong, as the header Idemspec-Scenario does.
	Rules []Rule `yaml:"rules"`
	// Origins may call the mock from a browser, beside the loopback ones. "*" is any.
	Origins []string `yaml:"allowOrigins"`
	// Token guards the controls under /_idemspec/. Without one, they answer only on loopback.
	Token string `yaml:"token"`

	// Seams is for this module's seeded faults.
	Seams func(*seam.Steps) `yaml:"-"`
}

// A Rule gives a scenario to the requests that ask for none.
type Rule = scenario.Rule

// A Plan is what an account may do, in each API apart. A zero limit is no limit.
type Plan struct {
	// Name selects one of the document's plans, such as "free". The fields below override it.
	Name string `yaml:"plan"`
	// Quota is how much may be billed: executions, or the pages of PDFs.
	Quota int64 `yaml:"quota"`
	// Rate is in requests a second, and Burst is how many may come at once: by default, a second's worth.
	Rate  float64 `yaml:"rate"`
	Burst int     `yaml:"burst"`
}

// An Account is credentials that share a quota and, where a contract says so, their keys.
type Account struct {
	Credentials []string `yaml:"credentials"`
	// Revoked makes them all get 401.
	Revoked bool `yaml:"revoked"`
	Plan    Plan `yaml:",inline"`
}

// Storage bounds the stored results: one, an account's, and all. Zero is no limit.
type Storage struct {
	Result  Size `yaml:"result"`
	Account Size `yaml:"account"`
	Total   Size `yaml:"total"`
}

// A Size is a number of bytes. As text it may have a unit: "20 MiB".
type Size int64

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Size) UnmarshalText(text []byte) error {
	bytes, err := humanize.ParseBytes(string(text))
	// A comma may be a decimal point as well as a separator of thousands.
	if err != nil || bytes > math.MaxInt64/4 || strings.Contains(string(text), ",") {
		return fmt.Errorf("%q is no size: write one such as 500 kB or 1.5 MiB", text)
	}
	*s = Size(bytes)
	return nil
}

func (s Size) String() string { return humanize.IBytes(uint64(s)) }

// or fills a plan's silences from another.
func (p Plan) or(other Plan) Plan {
	return Plan{cmp.Or(p.Name, other.Name), cmp.Or(p.Quota, other.Quota), cmp.Or(p.Rate, other.Rate), cmp.Or(p.Burst, other.Burst)}
}

func (p Plan) validate() error {
	if p.Quota < 0 || p.Burst < 0 || !(p.Rate >= 0) || math.IsInf(p.Rate, 0) {
		return errors.New("quota, rate and burst must be positive numbers; leave one out for no limit")
	}
	return nil
}

func (c *Config) validate() error {
	if min(c.Latency, c.TTL, c.SyncWait) < 0 || c.MaxWaiters < 0 || min(c.Storage.Result, c.Storage.Account, c.Storage.Total) < 0 {
		return errors.New("no duration, count or size can be negative")
	}
	owners := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(c.Accounts)) {
		account := c.Accounts[name]
		if err := account.Plan.validate(); err != nil {
			return fmt.Errorf("account %q: %w", name, err)
		}
		for _, credential := range account.Credentials {
			if other, taken := owners[credential]; taken && other != name {
				return fmt.Errorf("the accounts %q and %q have the same credential; give it to one", other, name)
			}
			owners[credential] = name
		}
	}
	return c.Plan.validate()
}
