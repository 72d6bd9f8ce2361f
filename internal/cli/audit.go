package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/idemspec/idemspec/mockserver"
)

// auditRules lose the first response and call its retry busy, so that a client of one call meets both.
// No key is held up more than twice, which is as often as many libraries retry.
var auditRules = []mockserver.Rule{
	{Scenario: "drop-response", Next: 1},
	{Scenario: "in-progress=1s", Next: 1, PerKey: 2},
	{Scenario: "rate-limited=1s", Next: 1, PerKey: 1},
	{Scenario: "drop-request", Next: 1, PerKey: 1},
	{Scenario: "unavailable=1s", Next: 1, PerKey: 1},
}

// auditStopWait is how long an interrupted command has to end by itself.
const auditStopWait = 5 * time.Second

type auditOptions struct {
	mock            mockOptions
	strict, verbose bool
	json            string
}

func newAuditCommand() *cobra.Command {
	options := &auditOptions{}
	cmd := &cobra.Command{
		Use:   "audit [flags] [DOC] -- COMMAND [ARG...]",
		Short: "Tell whether a client retries correctly",
		Long: `Start a mock, run COMMAND with its address in $IDEMSPEC_URL, lose some responses, answer "busy"
to some requests, and judge how the client used its keys. Rules in --config replace those troubles.

Exit codes: 0 the client retried and made no mistake, 1 it made one, 2 wrong usage,
3 it never retried or COMMAND failed, 130 interrupted.`,
		Example: `  idemspec audit -- npm test
  idemspec audit api.yaml -- go test ./client
  idemspec audit stripe.yaml --profile stripe --strict -- python checkout.py`,
		RunE: func(cmd *cobra.Command, args []string) error {
			dash := cmd.ArgsLenAtDash()
			if dash < 0 || dash > 1 || dash == len(args) {
				return errors.New("name the client's command after --, as in: idemspec audit [DOC] -- npm test")
			}
			if err := options.mock.complete(cmd.Flags(), args[:dash]); err != nil {
				return err
			}
			return options.run(cmd, args[dash:])
		},
	}
	flags, ofMock := cmd.Flags(), &cobra.Command{}
	flags.SortFlags = false
	flags.BoolVar(&options.strict, "strict", false, "exit 1 on warnings too")
	flags.StringVar(&options.json, "json", "", "also write the report to this `file`")
	flags.BoolVarP(&options.verbose, "verbose", "v", false, "print a line for each request")
	options.mock.addFlags(ofMock)
	flags.IntVar(&options.mock.Port, "port", 0, "port for the mock (default: a free one)")
	for _, name := range []string{"profile", "latency", "allow-origin", "allow-external-files", "allow-urls", "config"} {
		flags.AddFlag(ofMock.Flags().Lookup(name))
	}
	return cmd
}

func (o *auditOptions) run(cmd *cobra.Command, command []string) error {
	server, err := o.newServer(cmd)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(o.mock.Port)))
	if err != nil {
		return errors.Join(fmt.Errorf("%w; choose another --port", err), server.Close())
	}
	// The mock outlives an interrupt, to serve the command while that ends.
	serving, stop := context.WithCancel(context.WithoutCancel(cmd.Context()))
	var running sync.WaitGroup
	running.Go(func() { _ = server.Serve(serving, listener) }) // a mock that broke gives no audit, which is reported
	defer running.Wait()
	defer stop()

	base := "http://" + listener.Addr().String()
	failure := runClient(cmd, command, base)
	if _, hasRun := errors.AsType[*exec.ExitError](failure); failure != nil && !hasRun && cmd.Context().Err() == nil {
		return fmt.Errorf("the command could not be run: %w", failure)
	}
	report, err := readAudit(serving, base, o.mock.Server.Token)
	if err != nil {
		return exitWith(exitUndecided, err)
	}
	code := report.judge(o.strict, failure, cmd.Context().Err() != nil)
	report.print(cmd.OutOrStdout())
	if o.json != "" {
		if err := report.save(o.json); err != nil {
			return err
		}
	}
	return exitWith(code, nil)
}

func (o *auditOptions) newServer(cmd *cobra.Command) (*mockserver.Server, error) {
	config := o.mock.Server
	var err error
	if config.Document, err = o.mock.loadDocument(); err != nil {
		return nil, err
	}
	if len(config.Document.Keyed()) == 0 {
		return nil, errors.New("no operation of the document declares a key; to give every POST one, add --profile core")
	}
	if len(config.Rules) == 0 {
		config.Rules = auditRules
	}
	if o.verbose {
		config.Log = cmd.ErrOrStderr()
	}
	return mockserver.New(config)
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
