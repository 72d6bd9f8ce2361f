// Package settings reads x-idemspec-mock, the extension in which a document says what only the mock needs to know.
package settings

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize"
	"go.yaml.in/yaml/v3"
	"golang.org/x/net/http/httpguts"

	"github.com/idemspec/idemspec/internal/strictyaml"
	"github.com/idemspec/idemspec/mockserver/internal/accounts"
	"github.com/idemspec/idemspec/mockserver/internal/executor"
	"github.com/idemspec/idemspec/mockserver/internal/problem"
	"github.com/idemspec/idemspec/mockserver/store"
	"github.com/idemspec/idemspec/spec"
)

const (
	extension      = "x-idemspec-mock"
	defaultMaxBody = 16 << 20
)

// Settings are those of one operation. Its own refine those of its tag, which refine the document's.
type Settings struct {
	// Executor is by default the one that answers from the schema.
	Executor   executor.Name `yaml:"executor"`
	Collection string        `yaml:"collection"`
	// Async answers 202 without waiting.
	Async bool `yaml:"async"`
	// IDPrefix starts the id of each execution, and IDHeader names the response header that carries it.
	IDPrefix string `yaml:"idPrefix"`
	IDHeader string `yaml:"idHeader"`
	// QuotaHeaders say how the account stood after the execution.
	QuotaHeaders []string        `yaml:"quotaHeaders"`
	MaxBody      Size            `yaml:"maxBody"`
	Storage      Storage         `yaml:"storage"`
	Plans        map[string]Plan `yaml:"plans"`
	Errors       problem.Shape   `yaml:"errors"`

	// API is the tag whose settings these are. Each has its own quotas, rate limits and objects.
	API string `yaml:"-"`
}

// A Plan is one that accounts can be on.
type Plan struct {
	Quota int64   `yaml:"quota"`
	Rate  float64 `yaml:"rate"`
	Burst int     `yaml:"burst"`
	// Allow lists, for some fields, the only values that the plan may send.
	Allow map[string][]string `yaml:"allow"`
}

type documentSettings struct {
	Shared Settings             `yaml:",inline"`
	Tags   map[string]yaml.Node `yaml:"tags"`
}

// A Reader has parsed a document's own settings, which it decodes afresh for each operation.
type Reader struct{ shared *yaml.Node }

// NewReader reads the settings at the top of a document.
func NewReader(document *spec.Document) (Reader, error) {
	node, err := nodeOf(document.OpenAPI.Extensions)
	return Reader{node}, err
}

// Of returns the settings of one of the document's operations.
func (r Reader) Of(operation *spec.Operation) (*Settings, error) {
	all := &documentSettings{Shared: Settings{MaxBody: defaultMaxBody}}
	if r.shared != nil {
		if _, err := strictyaml.Decode(extension, r.shared, all); err != nil {
			return nil, err
		}
	}
	s := &all.Shared
	for _, tag := range operation.OpenAPI.Tags {
		if node, stated := all.Tags[tag]; stated && s.API == "" {
			if _, err := strictyaml.Decode(extension+": tags."+tag, &node, s); err != nil {
				return nil, err
			}
			s.API = tag
		}
	}
	source := operation.ID + ": " + extension
	own, err := nodeOf(operation.OpenAPI.Extensions)
	if own != nil {
		_, err = strictyaml.Decode(source, own, s)
	}
	if err != nil {
		return nil, err
	}
	if err := s.validate(); err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	return s, nil
}

func (s *Settings) validate() error {
	for _, name := range append([]string{s.IDHeader}, s.QuotaHeaders...) {
		if name != "" && !httpguts.ValidHeaderFieldName(name) {
			return fmt.Errorf("%q is no header name", name)
		}
	}
	if len(s.IDPrefix) > 64 {
		return fmt.Errorf("idPrefix has %d characters, and may have at most 64", len(s.IDPrefix))
	}
	for name, plan := range s.Plans {
		if err := plan.limits().Validate(); err != nil {
			return fmt.Errorf("plans.%s: %w", name, err)
		}
	}
	if err := s.Errors.Validate(); err != nil {
		return fmt.Errorf("errors.%w", err)
	}
	return nil
}

// Resolve returns an account's plan. What that leaves at zero comes from the plan that it names, and then from the
// plan of all accounts.
func (s *Settings) Resolve(own, all accounts.Plan) accounts.Plan {
	plan := own.Or(s.Plans[own.Name].limits()).Or(all).Or(s.Plans[all.Name].limits())
	plan.Burst = cmp.Or(plan.Burst, int(min(math.Ceil(plan.Rate), math.MaxInt32)))
	return plan
}

func (p Plan) limits() accounts.Plan {
	return accounts.Plan{Quota: p.Quota, Rate: p.Rate, Burst: p.Burst}
}

// Storage bounds the stored results: one, an account's, and all. Zero is no limit.
type Storage struct {
	Result  Size `yaml:"result"`
	Account Size `yaml:"account"`
	Total   Size `yaml:"total"`
}

// Limits returns the document's bounds on storage, with those that are given in their place.
func (s *Settings) Limits(given Storage) store.Limits {
	return store.Limits{
		Result:  int64(cmp.Or(given.Result, s.Storage.Result)),
		Account: int64(cmp.Or(given.Account, s.Storage.Account)),
		Total:   int64(cmp.Or(given.Total, s.Storage.Total)),
	}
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

// nodeOf returns the mock's extension, or nil. Its nodes have no lines, as those of the document are not kept.
func nodeOf(extensions map[string]any) (*yaml.Node, error) {
	if extensions[extension] == nil {
		return nil, nil
	}
	text, err := json.Marshal(extensions[extension])
	if err != nil {
		return nil, err
	}
	node, err := strictyaml.Parse(extension, text)
	if err == nil {
		forgetLines(node)
	}
	return node, err
}

func forgetLines(node *yaml.Node) {
	node.Line = 0
	for _, inner := range node.Content {
		forgetLines(inner)
	}
}
