package cli

import (
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/idemspec/idemspec/internal/cli/config"
	"github.com/idemspec/idemspec/suite"
)

func newListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list [CHECK…]",
		Short: "List the checks",
		Long:  "List the checks, each with its level and the requirement that it tests. A contract may change a level.",
		Example: `  idemspec list
  idemspec list concurrency --verbose
  idemspec list --quick
  idemspec list --label-filter 'advisory && !expiry'`,
		ValidArgsFunction: completeChecks,
	}
	flags := config.NewFlags(cmd.Flags(), func(field config.Field) bool { return field.Group == "Which checks" })
	verbose := cmd.Flags().BoolP("verbose", "v", false, "add each requirement's source, and why it usually fails")
	describeFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		settings, err := flags.Settings()
		if err != nil {
			return err
		}
		var run suite.Config
		settings.Selection.Apply(&run)
		run.Only = append(run.Only, args...)
		selected, err := suite.Select(run)
		if err != nil {
			return err
		}
		table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
		for _, r := range selected {
			fmt.Fprintf(table, "%s\t%s\t%s\n", r.ID, r.Level, r.Text)
			if *verbose {
				fmt.Fprintf(table, "\tsource\t%s\n\tusually\t%s\n", r.Source, r.Usually)
			}
		}
		return table.Flush()
	}
	return cmd
}
