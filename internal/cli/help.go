package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/idemspec/idemspec/internal/cli/config"
	"github.com/idemspec/idemspec/internal/cli/curl"
	"github.com/idemspec/idemspec/internal/faults"
	"github.com/idemspec/idemspec/internal/strictyaml"
	"github.com/idemspec/idemspec/spec"
)

const helpWidth = 120

// describeFlags gives a command that takes settings its order of flags and its completions.
func describeFlags(cmd *cobra.Command) {
	cmd.Flags().SortFlags = false
	completions := map[string]cobra.CompletionFunc{
		"only": completeChecks, "skip": completeChecks, "require": completeChecks,
		"profile": cobra.FixedCompletions(spec.Profiles(), cobra.ShellCompDirectiveDefault),
		"fault":   completeFaults,
	}
	for name, complete := range completions {
		_ = cmd.RegisterFlagCompletionFunc(name, complete) // fails for a flag that this command lacks
	}
}

// writeUsage lists commands, and flags under the headings of their settings.
func writeUsage(cmd *cobra.Command) error {
	out := cmd.OutOrStderr()
	if cmd.HasAvailableSubCommands() {
		fmt.Fprintf(out, "Usage:\n  %s COMMAND [--help]\n\nCommands:\n", cmd.CommandPath())
	} else {
		fmt.Fprintf(out, "Usage:\n  %s\n", cmd.UseLine())
	}
	for _, command := range cmd.Commands() {
		if command.IsAvailableCommand() {
			fmt.Fprintf(out, "  %-12s %s\n", command.Name(), command.Short)
		}
	}
	if cmd.HasExample() {
		fmt.Fprintf(out, "\nExamples:\n%s\n", cmd.Example)
	}
	writeFlags(out, cmd)
	return nil
}

// firstFlags is the annotation of a command that names, with spaces between them, the flags that most people need.
const firstFlags = "firstFlags"

func writeFlags(out io.Writer, cmd *cobra.Command) {
	var headings []string
	groups := map[string]*pflag.FlagSet{}
	add := func(heading string, flag *pflag.Flag) {
		if groups[heading] == nil {
			headings, groups[heading] = append(headings, heading), &pflag.FlagSet{}
		}
		shown := *flag
		if flag.Value.Type() == "bool" {
			shown.Value = struct{ pflag.Value }{flag.Value} // or pflag adds "[=true|false]" to each switch
		}
		groups[heading].AddFlag(&shown)
	}
	first := strings.Fields(cmd.Annotations[firstFlags])
	for _, name := range first {
		add("Most used", cmd.Flags().Lookup(name))
	}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		switch group := flag.Annotations[config.GroupAnnotation]; {
		case slices.Contains(first, flag.Name):
		case group != nil:
			add(group[0], flag)
		default:
			add("Flags", flag)
		}
	})
	for _, heading := range headings {
		fmt.Fprintf(out, "\n%s:\n%s", heading, groups[heading].FlagUsagesWrapped(helpWidth))
	}
}

func explainFlagError(cmd *cobra.Command, err error) error {
	unknown, isUnknown := errors.AsType[*pflag.NotExistError](err)
	if isUnknown && unknown.GetSpecifiedShortnames() == "" {
		var names []string
		cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
		nearest, isNear := strictyaml.Nearest(unknown.GetSpecifiedName(), names)
		switch {
		case curl.HasOption(unknown.GetSpecifiedName()) && cmd.Flags().Lookup("url") != nil:
			err = fmt.Errorf("%w; it is curl's, so write '%s [flags] curl …' with the whole line", err, cmd.CommandPath())
		case isNear:
			err = fmt.Errorf("%w; did you mean %q?", err, nearest)
		}
	}
	return fmt.Errorf("%w\nSee '%s --help'", err, cmd.CommandPath())
}

func completeChecks(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	earlier := typed[:strings.LastIndex(typed, ",")+1]
	var choices []cobra.Completion
	for _, area := range spec.Areas() {
		choices = append(choices, earlier+area)
	}
	for _, r := range spec.Requirements() {
		choices = append(choices, cobra.CompletionWithDesc(earlier+r.ID, r.Text))
	}
	choices = slices.DeleteFunc(choices, func(choice string) bool { return !strings.HasPrefix(choice, typed) })
	return choices, cobra.ShellCompDirectiveNoFileComp
}

func completeFaults(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var names []cobra.Completion
	for _, fault := range faults.All() {
		names = append(names, cobra.CompletionWithDesc(fault.Name, fault.Symptom))
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
