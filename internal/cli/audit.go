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
	"strconv"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/idemspec/idemspec/mockserver"
)

// auditRules lose the first response and call its retry busy, so that a client of one call meets both.
// No key is held up more than twice, which is as often as many libraries retry.
func auditRules(busy string) []mockserver.Rule {
	return []mockserver.Rule{
		{Scenario: "drop-response", Next: 1},
		{Scenario: busy, Next: 1, PerKey: 2},
		{Scenario: "rate-limited=1s", Next: 1, PerKey: 1},
		{Scenario: "drop-request", Next: 1, PerKey: 1},
		{Scenario: "unavailable=1s", Next: 1, PerKey: 1},
	}
}

// auditStopWait is how long an interrupted command has to end by itself.
const auditStopWait = 5 * time.Second

type auditOptions struct {
	Mock  mockOptions     `yaml:",inline"`
	Proxy upstreamOptions `yaml:",inline"`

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
With --upstream, a proxy in front of that API takes the place of the mock.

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
			paths := options.Mock.paths()
			maps.Copy(paths, options.Proxy.paths())
			if err := readSettings(options.Mock.Serve.file, cmd.Flags(), options, paths); err != nil {
				return err
			}
			if err := options.Mock.complete(args[:dash]); err != nil {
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
	options.Mock.addFlags(ofMock)
	flags.IntVar(&options.Mock.Serve.Port, "port", 0, "port for the mock or the proxy (default: a free one)")
	for _, name := range []string{"profile", "latency", "allow-origin", "allow-external-files", "allow-urls", "config"} {
		flags.AddFlag(ofMock.Flags().Lookup(name))
	}
	flags.StringVar(&options.Proxy.Upstream, "upstream", "", "`URL` of a real API to audit against, in place of a mock")
	options.Proxy.addFlags(flags)
	return cmd
}

func (o *auditOptions) run(cmd *cobra.Command, command []string) error {
	server, err := o.newServer(cmd)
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

	base := "http://" + listener.Addr().String()
	failure := runClient(cmd, command, base)
	if _, hasRun := errors.AsType[*exec.ExitError](failure); failure != nil && !hasRun && cmd.Context().Err() == nil {
		return fmt.Errorf("the command could not be run: %w", failure)
	}
	report, err := readAudit(serving, base, o.Mock.Serve.Token)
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

// An auditServer is a mock or a proxy.
type auditServer interface {
	Serve(context.Context, net.Listener) error
	Close() error
}

func (o *auditOptions) newServer(cmd *cobra.Command) (_ auditServer, err error) {
	var log io.Writer
	if o.verbose {
		log = cmd.ErrOrStderr()
	}
	if o.Proxy != (upstreamOptions{}) {
		return o.newProxy(log)
	}
	config := o.Mock.config()
	if config.Document, err = o.Mock.loadDocument(); err != nil {
		return nil, err
	}
	if len(config.Document.Keyed()) == 0 {
		return nil, errors.New("no operation of the document declares a key; to give every POST one, add --profile core")
	}
	if config.Log = log; len(config.Rules) == 0 {
		config.Rules = auditRules("in-progress=1s")
	}
	return mockserver.New(config)
}

func (o *auditOptions) newProxy(log io.Writer) (auditServer, error) {
	switch {
	case o.Proxy.Upstream == "":
		return nil, errors.New("--key-header and the flags for TLS are about a real API; name it with --upstream")
	case o.Mock.Document != "" || o.Mock.Profile != "" || o.Mock.Server.Latency != 0:
		return nil, errors.New("--upstream takes the place of the mock; leave out the document, --profile and --latency")
	}
	config, err := o.Proxy.config(o.Mock.Serve)
	if err != nil {
		return nil, err
	}
	if config.Log = log; len(config.Rules) == 0 {
		// Each API says "in progress" in its own way, and a correct client may know only that way.
		config.Rules = auditRules("unavailable=1s")
	}
	return mockserver.NewProxy(config)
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
