package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"syscall"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/idemspec/idemspec/internal/faults"
	"github.com/idemspec/idemspec/internal/stores"
	"github.com/idemspec/idemspec/mockserver"
)

func newMockCommand() *cobra.Command {
	options := &mockOptions{}
	cmd := &cobra.Command{
		Use:   "mock [DOC]",
		Short: "Serve an OpenAPI document with full idempotency behaviour",
		Long: `Serve an OpenAPI or Swagger document, or else the three bundled APIs, with real idempotency keys:
retries replay, changed requests conflict, duplicates wait or are refused, and keys expire.

Any credential works and is an account of its own. The request header Idemspec-Scenario makes one
request go wrong, and the dashboard at /_idemspec/ shows what your client did. An edit to the
document is served as soon as it is saved.`,
		Example: `  idemspec mock
  idemspec mock api.yaml --latency 500ms
  idemspec mock stripe.yaml --profile stripe
  idemspec mock --scenario drop-response
  idemspec mock --store mock.db --quota 100 --rate 5`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := options.complete(cmd.Flags(), args); err != nil {
				return err
			}
			if options.Fault == "list" {
				return listFaults(cmd.OutOrStdout())
			}
			options.Server.ErrorLog = cmd.ErrOrStderr()
			return runMock(cmd.Context(), options, cmd.OutOrStdout())
		},
	}
	options.addFlags(cmd)
	return cmd
}

func runMock(ctx context.Context, options *mockOptions, out io.Writer) (err error) {
	config := options.Server
	versions := &documentVersions{load: options.loadDocument}
	if config.Document, err = versions.next(); err != nil {
		return err
	}
	var notice startNotice
	if options.Fault != "" {
		fault, err := faults.Find(options.Fault)
		if err != nil {
			return err
		}
		config.Seams, notice.fault = fault.Seed, fault.Name+". "+fault.Symptom
	}
	if !options.Quiet {
		config.Log = out
	}

	listener, err := net.Listen("tcp", net.JoinHostPort(options.Host, strconv.Itoa(options.Port)))
	if errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("port %d is in use; choose another with --port, or a free one with --port 0", options.Port)
	}
	if err != nil {
		return fmt.Errorf("%w; check --host and --port", err)
	}
	defer listener.Close()
	address := listener.Addr().(*net.TCPAddr)
	if !address.IP.IsLoopback() && config.Token == "" {
		config.Token = rand.Text()
		notice.token = config.Token
	}

	if config.Store, notice.store, err = stores.Open(ctx, options.Store); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, config.Store.Close()) }()
	server, err := mockserver.New(config)
	if err != nil {
		return err
	}

	notice.base, notice.instant = baseURL(address), config.Latency == 0
	fmt.Fprint(out, notice.text(server, config.Document))
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if options.Document != "" {
		go versions.watch(ctx, server, out)
	}
	return server.Serve(ctx, listener)
}

func listFaults(out io.Writer) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, fault := range faults.All() {
		fmt.Fprintf(table, "%s\t%s\n", fault.Name, fault.Symptom)
	}
	return table.Flush()
}

// baseURL is an address that a client on this machine can call.
func baseURL(address *net.TCPAddr) string {
	if address.IP.IsUnspecified() {
		return "http://127.0.0.1:" + strconv.Itoa(address.Port)
	}
	return "http://" + address.String()
}
