// Package cli is the command line: a file for each command.
package cli

import (
	"context"
	"fmt"
	"io"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/idemspec/idemspec/internal/cli/config"
)

// version is set by the linker in release builds.
var version string

// Main runs the command line and returns its exit code. Cancelling ctx is Ctrl-C.
func Main(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRootCommand()
	if command, _, err := root.Find(args); err == nil && command.Flags().Lookup("url") != nil {
		args = config.SetCurlApart(command.Flags(), args)
	}
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	code, cause := exitCodeOf(root.ExecuteContext(ctx))
	if cause != nil {
		fmt.Fprintln(stderr, "idemspec:", cause)
	}
	return code
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "idemspec",
		Short: "Check and mock HTTP APIs that take idempotency keys",
		Long: `idemspec tells whether an HTTP API really honours its idempotency keys, from outside,
and serves OpenAPI documents as mocks that do.`,
		Example: `  idemspec check --mock
  idemspec check https://staging.example.com/orders -H "Authorization: Bearer $TOKEN" -d '{"item":"book"}'
  idemspec mock openapi.yaml`,
		Version:       buildVersion(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetUsageFunc(writeUsage)
	root.SetFlagErrorFunc(explainFlagError)
	root.AddCommand(
		newCheckCommand(),
		newInitCommand(),
		newListCommand(),
		newMockCommand(),
		newProxyCommand(),
		newAuditCommand(),
	)
	return root
}

func buildVersion() string {
	if info, known := debug.ReadBuildInfo(); version == "" && known {
		return info.Main.Version
	}
	return version
}
