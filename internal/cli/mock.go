package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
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
request go wrong, and the dashboard at /_idemspec/ shows what your client did. DOC is a file or a
URL. An edit to the file is served as soon as it is saved.`,
		Example: `  idemspec mock
  idemspec mock api.yaml --latency 500ms
  idemspec mock http://localhost:8000/openapi.json
  idemspec mock stripe.yaml --profile stripe
  idemspec mock --scenario drop-response
  idemspec mock --store mock.db --quota 100 --rate 5`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := readSettings(options.Serve.file, cmd.Flags(), options, options.paths()); err != nil {
				return err
			}
			if err := options.complete(args); err != nil {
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
	versions := &documentVersions{load: options.loadDocument}
	document, err := versions.next()
	if err != nil {
		return err
	}
	listener, base, address, err := options.Serve.listen()
	if err != nil {
		return err
	}
	defer listener.Close()
	config := options.config()
	config.Document = document
	notice := startNotice{base: base, instant: config.Latency == 0}
	if options.Fault != "" {
		fault, err := faults.Find(options.Fault)
		if err != nil {
			return err
		}
		config.Seams, notice.fault = fault.Seed, fault.Name+". "+fault.Symptom
	}
	if !options.Serve.Quiet {
		config.Log = out
	}
	if config.Store, notice.store, err = stores.Open(ctx, options.Store); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, config.Store.Close()) }()
	server, err := mockserver.New(config)
	if err != nil {
		return err
	}

	fmt.Fprint(out, address+notice.text(server, config.Document))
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
