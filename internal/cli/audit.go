package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/idemspec/idemspec/internal/strictyaml"
	"github.com/idemspec/idemspec/mockserver"
)

const (
	// auditStopWait is how long an interrupted command has to end by itself.
	auditStopWait = 5 * time.Second
	// auditRuns lets a client of one call meet each trouble, and then succeed even if it gave up at the last.
	auditRuns = 8
)

type auditOptions struct {
	Mock  mockOptions     `yaml:",inline"`
	Proxy upstreamOptions `yaml:",inline"`

	Strict  bool     `yaml:"strict"`
	Ignore  []string `yaml:"ignore"`
	MaxRuns int      `yaml:"maxRuns"`
	JSON    string   `yaml:"json"`
	JUnit   string   `yaml:"junit"`
	Verbose bool     `yaml:"verbose"`
}

func newAuditCommand() *cobra.Command {
	options := &auditOptions{}
	cmd := &cobra.Command{
		Use:   "audit [flags] [DOC] -- COMMAND [ARG...]",
		Short: "Tell whether a client retries correctly",
		Long: `Start a mock, run COMMAND with its address in $IDEMSPEC_URL, and judge how the client used its keys.
With --upstream, a proxy in front of that API takes the place of the mock.

Every key loses its first answer. Each operation also meets "in progress", a time-out, 429, 500, 502,
503 and 504, one for each call. If COMMAND makes too few calls for that, it is run again on a mock
that has been reset. Rules in --config replace these troubles.

Exit codes: 0 the client retried and made no mistake, 1 it made one, 2 wrong usage,
3 it never retried or COMMAND failed, 130 interrupted.`,
		Example: `  idemspec audit -- npm test
  idemspec audit api.yaml -- go test ./client
  idemspec audit --upstream http://127.0.0.1:8080 -- npm test
  idemspec audit stripe.yaml --profile stripe --strict -- python checkout.py`,
		RunE: func(cmd *cobra.Command, args []string) error {
			dash := cmd.ArgsLenAtDash()
			if dash < 0 || dash > 1 || dash == len(args) {
				return errors.New("name the client's command after --, as in: idemspec audit [DOC] -- npm test")
			}
			if err := options.complete(cmd, args[:dash]); err != nil {
				return err
			}
			return options.run(cmd, args[dash:])
		},
	}
	flags, ofMock := cmd.Flags(), &cobra.Command{}
	flags.SortFlags = false
	flags.BoolVar(&options.Strict, "strict", false, "exit 1 on warnings too")
	flags.StringSliceVar(&options.Ignore, "ignore", nil, "`finding` that does not fail the client (repeatable)")
	flags.IntVar(&options.MaxRuns, "max-runs", 0, "how often COMMAND may be run (default 8, or 1 with --upstream)")
	flags.StringVar(&options.JSON, "json", "", "also write the report to this `file`")
	flags.StringVar(&options.JUnit, "junit", "", "also write it as JUnit XML to this `file`")
	flags.BoolVarP(&options.Verbose, "verbose", "v", false, "print a line for each request")
	options.Mock.addFlags(ofMock)
	flags.IntVar(&options.Mock.Serve.Port, "port", 0, "port for the mock or the proxy (default: a free one)")
	for _, name := range []string{
		"skip-operation", "profile", "latency", "allow-origin", "allow-external-files", "allow-urls", "config",
	} {
		flags.AddFlag(ofMock.Flags().Lookup(name))
	}
	flags.StringVar(&options.Proxy.Upstream, "upstream", "", "`URL` of a real API to audit against, in place of a mock")
	options.Proxy.addFlags(flags)
	findings := cobra.FixedCompletions(mockserver.Findings(), cobra.ShellCompDirectiveNoFileComp)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("ignore", findings))
	return cmd
}

// complete reads the config file, and finds out now what would spoil the run.
func (o *auditOptions) complete(cmd *cobra.Command, document []string) error {
	paths := map[string]*string{"json": &o.JSON, "junit": &o.JUnit}
	maps.Copy(paths, o.Mock.paths())
	maps.Copy(paths, o.Proxy.paths())
	if err := readSettings(o.Mock.Serve.file, cmd.Flags(), o, paths); err != nil {
		return err
	}
	if err := o.Mock.complete(document); err != nil {
		return err
	}
	for _, name := range o.Ignore {
		if !slices.Contains(mockserver.Findings(), name) {
			return fmt.Errorf("--ignore: there is no finding %q; %s", name, strictyaml.Suggest(name, mockserver.Findings()))
		}
	}
	switch {
	case o.MaxRuns < 0:
		return errors.New("--max-runs must be at least 1")
	case o.MaxRuns == 0 && o.Proxy.Upstream != "":
		o.MaxRuns = 1 // the work of each run is real
	case o.MaxRuns == 0:
		o.MaxRuns = auditRuns
	}
	taken := []string{o.Mock.Document, o.Mock.Serve.file}
	for _, file := range []string{o.JSON, o.JUnit} {
		if file == "" {
			continue
		}
		if slices.ContainsFunc(taken, func(other string) bool { return sameFile(file, other) }) {
			return fmt.Errorf("%s is an input or another report, and would be lost; name another file", file)
		}
		if err := ensureWritable(file); err != nil {
			return err
		}
		taken = append(taken, file)
	}
	return nil
}

func (o *auditOptions) run(cmd *cobra.Command, command []string) error {
	var log io.Writer
	if o.Verbose {
		log = cmd.ErrOrStderr()
	}
	server, keyed, err := o.newServer(log)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(o.Mock.Serve.Port)))
	if err != nil {
		return errors.Join(fmt.Errorf("%w; choose another --port", err), server.Close())
	}
	// The mock outlives an interrupt, to serve the command while that ends.
	serving, stop := context.WithCancel(context.WithoutCancel(cmd.Context()))
	var running sync.WaitGroup
	running.Go(func() { _ = server.Serve(serving, listener) }) // a mock that broke gives no audit, which is reported
	defer running.Wait()
	defer stop()

	report, failure, err := o.runUntilDecided(serving, cmd, command, server, "http://"+listener.Addr().String())
	if err != nil {
		return err
	}
	report.findGaps(keyed, o.Proxy.Upstream != "")
	code := report.judge(failure, cmd.Context().Err() != nil)
	report.print(cmd.OutOrStdout())
	if err := errors.Join(saveReport(o.JSON, report.writeJSON), saveReport(o.JUnit, report.writeJUnit)); err != nil {
		return err
	}
	return exitWith(code, nil)
}

// runUntilDecided runs the command for as long as that can show more. Failure is how its last run ended.
func (o *auditOptions) runUntilDecided(
	ctx context.Context, cmd *cobra.Command, command []string, server auditServer, base string,
) (report *auditReport, failure, err error) {
	for before := (&auditReport{}); ; before = report {
		failure = runClient(cmd, command, base)
		interrupted := cmd.Context().Err() != nil
		if _, hasRun := errors.AsType[*exec.ExitError](failure); failure != nil && !hasRun && !interrupted {
			return nil, nil, fmt.Errorf("the command could not be run: %w", failure)
		}
		if report, err = readAudit(ctx, base, o.Mock.Serve.Token); err != nil {
			return nil, nil, exitWith(exitUndecided, err)
		}
		report.Runs = before.Runs + 1
		report.gate(o.Strict, o.Ignore)
		reason := report.reasonToRunAgain(before, failure)
		if reason == "" || interrupted || report.Runs == o.MaxRuns {
			return report, failure, nil
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "\nidemspec: run %d of the command (--max-runs %d), since %s.\n",
			report.Runs+1, o.MaxRuns, visible(reason))
		if err := server.Reset(ctx); err != nil {
			return nil, nil, exitWith(exitUndecided, err)
		}
	}
}

func runClient(cmd *cobra.Command, command []string, base string) error {
	client := exec.CommandContext(cmd.Context(), command[0], command[1:]...)
	client.Env = append(os.Environ(), "IDEMSPEC_URL="+base)
	client.Stdin, client.Stdout, client.Stderr = cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()
	client.Cancel, client.WaitDelay = func() error { return client.Process.Signal(os.Interrupt) }, auditStopWait
	// A command may succeed and leave a child behind that holds its output open.
	if err := client.Run(); !errors.Is(err, exec.ErrWaitDelay) {
		return err
	}
	return nil
}
