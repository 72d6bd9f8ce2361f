package config

import (
	"errors"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/idemspec/idemspec/internal/baseline"
	"github.com/idemspec/idemspec/internal/redact"
	"github.com/idemspec/idemspec/internal/strictyaml"
	"github.com/idemspec/idemspec/suite"
)

const emptyBaseline = `# Known failures. They still run and are reported, but only a new one fails the run.
version: 1
known: []
`

// A Baseline is a file of known failures. It keeps the file's comments for when it is written again.
type Baseline struct {
	Version int              `yaml:"version"`
	Entries []baseline.Entry `yaml:"known"`

	root *yaml.Node
}

// ReadBaseline reads a baseline.
func ReadBaseline(name Path) (*Baseline, error) {
	root, err := ReadVersioned(string(name))
	if err != nil {
		return nil, err
	}
	return decodeBaseline(string(name), root)
}

// OpenBaseline reads a baseline, or starts one if there is no such file.
func OpenBaseline(name Path) (*Baseline, error) {
	saved, err := ReadBaseline(name)
	if !errors.Is(err, fs.ErrNotExist) {
		return saved, err
	}
	root, err := strictyaml.Parse(string(name), []byte(emptyBaseline))
	if err != nil {
		return nil, err
	}
	return decodeBaseline(string(name), root)
}

func decodeBaseline(source string, root *yaml.Node) (*Baseline, error) {
	b := &Baseline{root: root}
	places, err := strictyaml.Decode(source, root, b)
	if err != nil {
		return nil, err
	}
	for i, entry := range b.Entries {
		b.Entries[i].ID = strings.ToLower(strings.TrimSpace(entry.ID))
		if b.Entries[i].ID == "" || strings.TrimSpace(entry.Reason) == "" {
			return nil, places.Errorf("known."+strconv.Itoa(i), "an entry needs the id of a check, and a reason")
		}
	}
	return b, nil
}

// Known returns the entries for a [suite.Gate].
func (b *Baseline) Known() []suite.Known {
	known := make([]suite.Known, len(b.Entries))
	for i, entry := range b.Entries {
		known[i] = suite.Known(entry)
	}
	return known
}

// WriteUpdated writes the file after a run: with the run's failures added (and its warnings, if those gate), and
// without the entries that passed. Entries on which the run did not decide stay.
func (b *Baseline) WriteUpdated(out io.Writer, run *Run, report *suite.Report) error {
	list := b.list()
	var kept []*yaml.Node
	for i, entry := range b.Entries {
		if !passed(entry, report, run.redactor) {
			kept = append(kept, strictyaml.Items(list)[i])
		}
	}
	for _, result := range report.Results {
		gates := result.Status == suite.Fail || result.Status == suite.Warn && run.Settings.Gate.Strict
		if !gates || result.CausedBy != "" { // the entry of its cause covers it
			continue
		}
		if entry, isNew := b.entryFor(result, report.StartedAt, run.redactor); isNew {
			node := &yaml.Node{}
			if err := node.Encode(entry); err != nil {
				return err
			}
			kept = append(kept, node)
		}
	}
	*list = yaml.Node{Kind: yaml.SequenceNode, Content: kept}
	return writeYAML(out, b.root)
}

// list returns the node that holds the entries, and adds one if the file has none.
func (b *Baseline) list() *yaml.Node {
	for pair := range slices.Chunk(b.root.Content, 2) {
		if strings.EqualFold(pair[0].Value, "known") {
			return pair[1]
		}
	}
	list := &yaml.Node{Kind: yaml.SequenceNode}
	b.root.Content = append(b.root.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: "known"}, list)
	return list
}

// entryFor returns an entry for those findings of a result that the baseline does not hold yet.
func (b *Baseline) entryFor(result suite.Result, seen time.Time, secrets *redact.Redactor) (baseline.Entry, bool) {
	reason := "Not looked into yet; first seen on " + seen.Format(time.DateOnly) + "."
	entry := baseline.Entry{ID: result.ID, Operation: result.Operation, Reason: reason}
	for _, finding := range result.Findings {
		covers := func(e baseline.Entry) bool { return e.Covers(secrets, result.ID, result.Operation, finding.Subject) }
		if !slices.ContainsFunc(b.Entries, covers) && !slices.Contains(entry.Subjects, finding.Subject) {
			entry.Subjects = append(entry.Subjects, finding.Subject)
		}
	}
	isNew := len(entry.Subjects) > 0
	if slices.Contains(entry.Subjects, "") {
		entry.Subjects = nil
	}
	return entry, isNew
}

// passed reports whether an entry names some results of a run, and all of them passed.
func passed(entry baseline.Entry, report *suite.Report, secrets *redact.Redactor) bool {
	named := slices.DeleteFunc(slices.Clone(report.Results), func(result suite.Result) bool {
		return !entry.Names(secrets, result.ID, result.Operation)
	})
	didNotPass := func(result suite.Result) bool { return result.Status != suite.Pass }
	return len(named) > 0 && !slices.ContainsFunc(named, didNotPass)
}
