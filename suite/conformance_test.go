package suite_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/spf13/pflag"

	"github.com/idemspec/idemspec/internal/cli/config"
	"github.com/idemspec/idemspec/internal/cli/report"
	"github.com/idemspec/idemspec/suite"
)

// checkArgs are the arguments in `ginkgo ./suite -- ARGS`, which are those of `idemspec check`.
var checkArgs []string

func TestMain(m *testing.M) {
	var testArgs []string
	testArgs, checkArgs = splitArgs(os.Args[1:])
	os.Args = append(os.Args[:1], testArgs...)
	if len(checkArgs) > 0 {
		os.Args = append(os.Args, "-test.run=^TestConformance$")
	}
	m.Run()
}

// splitArgs takes the flags of `go test` and Ginkgo from among ours.
func splitArgs(args []string) (theirs, ours []string) {
	for i := 0; i < len(args); i++ {
		name, _, hasValue := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		if !strings.HasPrefix(args[i], "-") || flag.Lookup(name) == nil {
			ours = append(ours, args[i])
			continue
		}
		theirs = append(theirs, args[i])
		_, isSwitch := flag.Lookup(name).Value.(interface{ IsBoolFlag() bool })
		if !isSwitch && !hasValue && i+1 < len(args) {
			i++
			theirs = append(theirs, args[i])
		}
	}
	return theirs, ours
}

func TestConformance(t *testing.T) {
	title, args := "idemspec self-test: no target was named, so this checks the bundled mock", []string{"--mock"}
	suiteConfig, reporterConfig := GinkgoConfiguration()
	if len(checkArgs) > 0 {
		title, args = "idemspec", checkArgs
		// The package's own specs have nothing to say about somebody's API.
		suiteConfig.LabelFilter = strings.TrimSuffix("conformance && ("+suiteConfig.LabelFilter+")", " && ()")
		// Ginkgo runs a suite in its own folder, but paths were typed at the module's root.
		t.Chdir("..")
	}
	run, targets, err := load(args)
	if err != nil {
		t.Fatal(err)
	}
	defer run.Close()
	if run.Settings.Safety.DryRun {
		return
	}
	Describe("Idempotency", Label("conformance"), func() {
		suite.Describe("conformance of", func() suite.Config { return run.Suite }, targets...)
	})
	RegisterFailHandler(Fail)
	RunSpecs(t, title, suiteConfig, reporterConfig)
}

// load returns the run, and the names of its targets.
func load(args []string) (run *config.Run, targets []string, err error) {
	set := pflag.NewFlagSet("ginkgo ./suite --", pflag.ContinueOnError)
	flags := config.NewCheckFlags(set)
	if err := set.Parse(config.SetCurlApart(set, args)); err != nil {
		return nil, nil, err
	}
	if run, err = flags.Load(set.Args(), os.Stdin); err != nil {
		return nil, nil, err
	}
	plan, err := approve(run)
	if err != nil {
		run.Close()
		return nil, nil, run.Redacted(err)
	}
	for _, target := range plan.Targets {
		targets = append(targets, target.Name)
	}
	return run, targets, nil
}

// approve shows the plan where the command line would, and refuses what only the command line can do.
func approve(run *config.Run) (*suite.Plan, error) {
	settings := run.Settings
	if settings.Output != (config.Output{}) || settings.Gate.WriteBaseline != "" {
		return nil, errors.New("here Ginkgo reports: use its -v, --junit-report and --json-report, or run 'idemspec check'")
	}
	plan, err := suite.NewPlan(run.Suite)
	if err != nil {
		return nil, err
	}
	run.Suite.Seed = plan.Seed
	for _, warning := range run.Warnings {
		fmt.Println("warning:", warning)
	}
	if !settings.Safety.DryRun && plan.OnLoopback() {
		return plan, nil
	}
	report.NewTerminal(os.Stdout).Plan(plan, true)
	if !settings.Safety.DryRun && !settings.Safety.Yes {
		return nil, errors.New("nothing was sent: the target is another machine; add --yes to go ahead")
	}
	return plan, nil
}
