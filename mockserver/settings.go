package mockserver

import (
	"encoding/json"
	"fmt"

	"golang.org/x/net/http/httpguts"

	"go.yaml.in/yaml/v3"

	"github.com/idemspec/idemspec/internal/strictyaml"
	"github.com/idemspec/idemspec/mockserver/internal/executor"
	"github.com/idemspec/idemspec/mockserver/internal/problem"
	"github.com/idemspec/idemspec/spec"
)

const (
	extension      = "x-idemspec-mock"
	defaultMaxBody = 16 << 20
)

// settings are what a document tells the mock alone. An operation's refine those of its tag, and those the document's.
type settings struct {
	// Executor is by default the one that answers from the schema.
	Executor   executor.Name `yaml:"executor"`
	Collection string        `yaml:"collection"`
	// Async answers 202 without waiting.
	Async bool `yaml:"async"`
	// IDPrefix starts the id of each execution, and IDHeader names the response header that carries it.
	IDPrefix string `yaml:"idPrefix"`
	IDHeader string `yaml:"idHeader"`
	// QuotaHeaders say how the account stood after the execution.
	QuotaHeaders []string             `yaml:"quotaHeaders"`
	MaxBody      Size                 `yaml:"maxBody"`
	Storage      Storage              `yaml:"storage"`
	Plans        map[string]namedPlan `yaml:"plans"`
	Errors       problem.Shape        `yaml:"errors"`

	// api is the tag whose settings these are. Each has its own quotas, rate limits and objects.
	api string
}

type namedPlan struct {
	Quota int64   `yaml:"quota"`
	Rate  float64 `yaml:"rate"`
	Burst int     `yaml:"burst"`
	// Allow lists, for some fields, the only values that the plan may send.
	Allow map[string][]string `yaml:"allow"`
}

type documentSettings struct {
	Shared settings             `yaml:",inline"`
	Tags   map[string]yaml.Node `yaml:"tags"`
}

// A settingsReader has parsed the document's own settings, to be decoded afresh for each operation.
type settingsReader struct{ shared *yaml.Node }

func readSettings(document *spec.Document) (settingsReader, error) {
	node, err := nodeOf(document.OpenAPI.Extensions)
	return settingsReader{node}, err
}

func (r settingsReader) of(operation *spec.Operation) (*settings, error) {
	all := &documentSettings{Shared: settings{MaxBody: defaultMaxBody}}
	if r.shared != nil {
		if _, err := strictyaml.Decode(extension, r.shared, all); err != nil {
			return nil, err
		}
	}
	s := &all.Shared
	for _, tag := range operation.OpenAPI.Tags {
		if node, stated := all.Tags[tag]; stated && s.api == "" {
			if _, err := strictyaml.Decode(extension+": tags."+tag, &node, s); err != nil {
				return nil, err
			}
			s.api = tag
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

func (s *settings) validate() error {
	for _, name := range append([]string{s.IDHeader}, s.QuotaHeaders...) {
		if name != "" && !httpguts.ValidHeaderFieldName(name) {
			return fmt.Errorf("%q is no header name", name)
		}
	}
	if len(s.IDPrefix) > 64 {
		return fmt.Errorf("idPrefix has %d characters, and may have at most 64", len(s.IDPrefix))
	}
	for name, plan := range s.Plans {
		if err := plan.limits().validate(); err != nil {
			return fmt.Errorf("plans.%s: %w", name, err)
		}
	}
	if err := s.Errors.Validate(); err != nil {
		return fmt.Errorf("errors.%w", err)
	}
	return nil
}

// resolve fills a plan's silences from the one that it names.
func (s *settings) resolve(plan Plan) Plan { return plan.or(s.Plans[plan.Name].limits()) }

func (p namedPlan) limits() Plan { return Plan{Quota: p.Quota, Rate: p.Rate, Burst: p.Burst} }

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
