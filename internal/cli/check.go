package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/idemspec/idemspec/internal/cli/config"
	"github.com/idemspec/idemspec/internal/cli/report"
	"github.com/idemspec/idemspec/suite"
)

func newCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [flags] [URL | curl …]",
		Short: "Tell whether an API honours its idempotency keys",
		Long: `Tell whether an API honours its idempotency keys, by sending it real requests.

Each execution creates something and may be billed. Before it calls another machine, check shows its
plan and asks. With no URL it reads ` + config.DefaultFile + `, which can hold whatever flags can.

Exit codes: 0 passed, 1 a check failed, 2 wrong usage, 3 undecided, 130 interrupted.`,
		Example: `  # One endpoint, as with curl
  idemspec check https://staging.example.com/orders -H "Authorization: Bearer $TOKEN" -d '{"item":"book","qty":1}'

  # A line copied from a browser or Postman, after any flags of ours
  idemspec check --quick curl 'https://staging.example.com/orders' -b 'sid=…' --json '{"item":"book","qty":1}'

  # Samples and contract from an OpenAPI document
  idemspec check https://staging.example.com --openapi api.yaml --operation createOrder --token-cmd ./login.sh

  # A CI gate, from idemspec.yaml
  idemspec check --yes --baseline known.yaml --junit report.xml --html report.html

  # See it at work on the mock, and on a broken one
  idemspec check --mock
  idemspec check --mock --fault check-then-act`,
		Annotations: map[string]string{firstFlags: "header data quick dry-run yes counter openapi operation html"},
	}
	flags := config.NewCheckFlags(cmd.Flags())
	describeFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		run, err := flags.Load(args, cmd.InOrStdin())
		if err != nil {
			return err
		}
		defer run.Close()
		return check(cmd, run)
	}
	return cmd
}

func check(cmd *cobra.Command, run *config.Run) error {
	files, err := newOutputs(run, cmd.OutOrStdout())
	if err != nil {
		return run.Redacted(err)
	}
	out := cmd.OutOrStdout()
	if files.takeStdout {
		out = cmd.ErrOrStderr()
	}
	warn(cmd, run)
	progress := report.NewTerminal(cmd.ErrOrStderr()).Progress(cmd.Context())
	run.Suite.Progress, run.Suite.StopCleanup = progress.Note, secondSignal(cmd.Context())
	run.Suite.Confirm = func(plan *suite.Plan) error {
		err := confirm(cmd, out, plan, run.Settings)
		if err == nil {
			surviveClosedOutput()
			progress.Start(plan)
		}
		return err
	}
	found, err := suite.Run(cmd.Context(), run.Suite)
	progress.Stop()
	if err != nil {
		return err
	}
	// The files come first: they must be written even if the terminal is a pipe that has closed.
	written, writeErr := files.write(found)
	report.NewTerminal(out).Report(found, run.Settings.Output.Verbose)
	for _, line := range written {
		fmt.Fprintln(out, run.Safe(line))
	}
	if found.Verdict == suite.Passed {
		return run.Redacted(writeErr)
	}
	return exitWith(found.Verdict.ExitCode(), run.Redacted(writeErr))
}

func warn(cmd *cobra.Command, run *config.Run) {
	for _, warning := range run.Warnings {
		fmt.Fprintln(cmd.ErrOrStderr(), "warning:", warning)
	}
}

// confirm shows the plan and asks, unless the run stays on this machine or --yes has answered.
func confirm(cmd *cobra.Command, out io.Writer, plan *suite.Plan, settings config.Settings) error {
	safety := settings.Safety
	if safety.DryRun || !plan.OnLoopback() {
		report.NewTerminal(out).Plan(plan, settings.Output.Verbose)
	}
	switch {
	case safety.DryRun:
		return exitWith(0, nil)
	case safety.Yes || plan.OnLoopback():
		return nil
	}
	agreed, err := ask(cmd, "Send these requests?")
	switch {
	case errors.Is(err, errNoTerminal):
		return errors.New("nothing was sent: the target is another machine, and there is no terminal to ask on; " +
			"add --yes to go ahead")
	case err == nil && !agreed:
		return errors.New("nothing was sent")
	}
	return err
}
