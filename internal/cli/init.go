package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/idemspec/idemspec/internal/cli/config"
	"github.com/idemspec/idemspec/suite"
)

type initOptions struct {
	flags  *config.Flags
	output string
	force  bool
}

func newInitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init [flags] (URL | curl …)",
		Short: "Probe an endpoint and write " + config.DefaultFile,
		Long: `Probe an endpoint with a few executions, and write a config file with the request, the contract that
was seen, and the inputs that would unlock more checks.

Secrets become ${VARIABLES}. Unsafe behaviour is noted in a comment, and never recorded as expected.`,
		Example: `  idemspec init https://staging.example.com/orders -H "Authorization: Bearer $TOKEN" -d @order.json
  idemspec init curl 'https://staging.example.com/orders' -b 'sid=…' --json '{"item":"book","qty":1}'
  idemspec check`,
	}
	options := initOptions{flags: config.NewFlags(cmd.Flags(), func(field config.Field) bool {
		return field.PerOperation && field.Key != "all" || field.Group == "Network" ||
			slices.Contains([]string{"yes", "rate", "maxWait", "maxExecutions", "maxRequests", "seed"}, field.Key)
	})}
	cmd.Flags().StringVarP(&options.output, "output", "o", config.DefaultFile, "the `FILE` to write")
	cmd.Flags().BoolVar(&options.force, "force", false, "overwrite that file if it exists")
	describeFlags(cmd)
	cmd.RunE = options.run
	return cmd
}

func (o *initOptions) run(cmd *cobra.Command, args []string) error {
	if len(args) == 0 && !cmd.Flags().Changed("url") {
		return errors.New("init needs the endpoint's URL or a curl line; see 'idemspec init --help'")
	}
	run, err := o.flags.Load(args, cmd.InOrStdin())
	if err != nil {
		return err
	}
	defer run.Close()
	if len(run.Suite.Targets) > 1 {
		return errors.New("init probes one operation; add the others to the file, under operations")
	}
	warn(cmd, run)
	dir := filepath.Dir(o.output)
	// Whatever would keep the file from being written shows before anything is sent.
	if _, _, err := run.Starter(&suite.Observation{}, dir); err != nil {
		return err
	}
	if err := o.prepareOutput(cmd); err != nil {
		return err
	}
	seen, err := probe(cmd, run)
	if err != nil {
		return err
	}
	text, unset, err := run.Starter(seen, dir)
	if err != nil {
		return err
	}
	if err := os.WriteFile(o.output, text, 0o666); err != nil {
		return err
	}
	o.explain(cmd, seen, unset)
	return nil
}

func (o *initOptions) prepareOutput(cmd *cobra.Command) error {
	if _, err := os.Lstat(o.output); err == nil && !o.force {
		agreed, err := ask(cmd, o.output+" exists. Overwrite it?")
		if err != nil && !errors.Is(err, errNoTerminal) {
			return err
		}
		if !agreed {
			return fmt.Errorf("%s exists; name another file with --output, or overwrite it with --force", o.output)
		}
	}
	return ensureWritable(o.output)
}

func probe(cmd *cobra.Command, run *config.Run) (*suite.Observation, error) {
	run.Suite.StopCleanup = secondSignal(cmd.Context())
	run.Suite.Confirm = func(plan *suite.Plan) error { return confirm(cmd, cmd.OutOrStdout(), plan, run.Settings) }
	seen, err := suite.Probe(cmd.Context(), run.Suite)
	switch {
	case cmd.Context().Err() != nil:
		return nil, exitWith(exitInterrupted, nil)
	case errors.Is(err, suite.ErrUndecided):
		return nil, exitWith(exitUndecided, run.Redacted(err))
	case err != nil:
		return nil, run.Redacted(err)
	}
	return seen, nil
}

func (o *initOptions) explain(cmd *cobra.Command, seen *suite.Observation, unset []string) {
	out := cmd.OutOrStdout()
	fmt.Fprintf(out, "Wrote %s, after %s.\n", o.output, english.Plural(seen.Executions, "execution", ""))
	if len(seen.Unsafe) > 0 {
		fmt.Fprintf(out, "\nSeen, but unsafe, and so not recorded as expected:\n  %s\n", strings.Join(seen.Unsafe, "\n  "))
	}
	fmt.Fprintln(out, "\nNext:")
	for _, name := range unset {
		fmt.Fprintf(out, "  export %s=…\n", name)
	}
	if o.output == config.DefaultFile {
		fmt.Fprintln(out, "  idemspec check")
	} else {
		fmt.Fprintln(out, "  idemspec check --config", shellescape.Quote(o.output))
	}
}
