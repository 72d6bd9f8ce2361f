package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/internal/cli/config"
	"github.com/idemspec/idemspec/internal/cli/report"
	"github.com/idemspec/idemspec/suite"
)

// outputs are the files that a run will write.
type outputs struct {
	files      []output
	stdout     io.Writer
	takeStdout bool
}

type output struct {
	flag, name string
	render     func(io.Writer, *suite.Report) error
}

const baselineFlag = "--write-baseline"

// newOutputs finds out now what would keep a file from being written, since a run may cost money.
func newOutputs(run *config.Run, stdout io.Writer) (*outputs, error) {
	wanted, gate := run.Settings.Output, run.Settings.Gate
	o := &outputs{stdout: stdout, files: []output{
		{"--json", string(wanted.JSON), report.JSON}, {"--junit", string(wanted.JUnit), report.JUnit},
		{"--html", string(wanted.HTML), report.HTML}, {"--markdown", string(wanted.Markdown), report.Markdown},
	}}
	if gate.WriteBaseline != "" {
		baseline, err := config.OpenBaseline(gate.WriteBaseline)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", baselineFlag, err)
		}
		render := func(out io.Writer, found *suite.Report) error { return baseline.WriteUpdated(out, run, found) }
		o.files = append(o.files, output{baselineFlag, string(gate.WriteBaseline), render})
	}
	o.files = slices.DeleteFunc(o.files, func(file output) bool { return file.name == "" })
	for i, file := range o.files {
		o.takeStdout = o.takeStdout || file.name == "-"
		isThis := func(name string) bool { return sameFile(name, file.name) }
		var err error
		switch {
		case strings.ContainsAny(file.name[:1], "{["):
			err = errors.New("it names a file for the report; the request's body goes to -d")
		case slices.ContainsFunc(o.files[:i], func(earlier output) bool { return isThis(earlier.name) }):
			err = fmt.Errorf("another report goes to %s already", file.name)
		case file.name == "-":
		case file.flag != baselineFlag && slices.ContainsFunc(run.Inputs, isThis):
			err = fmt.Errorf("%s is an input of this run, and would be lost", file.name)
		case !run.Settings.Safety.DryRun:
			err = ensureWritable(file.name)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.flag, err)
		}
	}
	return o, nil
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	if firstErr == nil && secondErr == nil {
		return os.SameFile(first, second) && first.Mode().IsRegular()
	}
	return filepath.Clean(a) == filepath.Clean(b)
}

// ensureWritable makes the file's folder, and leaves the file as it is.
func ensureWritable(name string) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	info, err := os.Lstat(name)
	if err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
		return nil // its reader would take our closing it for the end
	}
	if errors.Is(err, fs.ErrNotExist) {
		defer os.Remove(name)
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	return file.Close()
}

// write writes every file that it can, and returns a line about each.
func (o *outputs) write(found *suite.Report) (lines []string, err error) {
	for _, file := range o.files {
		if file.flag == baselineFlag && found.Verdict == suite.Interrupted {
			continue
		}
		if failure := o.writeOne(file, found); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", file.flag, failure))
			continue
		}
		switch {
		case file.name == "-":
		case file.flag == baselineFlag:
			lines = append(lines, fmt.Sprintf("Wrote %s. Give each entry its reason, and gate with --baseline %[1]s", file.name))
		default:
			lines = append(lines, "Wrote "+file.name)
		}
	}
	return lines, err
}

func (o *outputs) writeOne(file output, found *suite.Report) error {
	if file.name == "-" {
		return file.render(o.stdout, found)
	}
	return saveReport(file.name, func(out io.Writer) error { return file.render(out, found) })
}

// saveReport writes the file, if one is named. A report that cannot be rendered leaves the file as it was.
func saveReport(name string, render func(io.Writer) error) error {
	if name == "" {
		return nil
	}
	var content bytes.Buffer
	if err := render(&content); err != nil {
		return err
	}
	return os.WriteFile(name, content.Bytes(), 0o666)
}
