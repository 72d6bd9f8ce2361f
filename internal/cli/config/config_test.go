package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/spf13/pflag"

	"github.com/idemspec/idemspec/internal/cli/config"
	"github.com/idemspec/idemspec/suite"
)

func TestConfig(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Config")
}

const endpoint = "https://staging.example.com/orders"

func parse(args ...string) (*config.Run, error) {
	set := pflag.NewFlagSet("check", pflag.ContinueOnError)
	flags := config.NewCheckFlags(set)
	if err := set.Parse(args); err != nil {
		return nil, err
	}
	return flags.Load(set.Args(), strings.NewReader(`{"from":"stdin"}`))
}

func load(args ...string) *config.Run {
	GinkgoHelper()
	run, err := parse(args...)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(run.Close)
	return run
}

func failure(args ...string) string {
	GinkgoHelper()
	_, err := parse(args...)
	Expect(err).To(HaveOccurred())
	return err.Error()
}

func target(args ...string) suite.Target {
	GinkgoHelper()
	targets := load(args...).Suite.Targets
	Expect(targets).To(HaveLen(1))
	return targets[0]
}

func inScratchFolder() { GinkgoT().Chdir(GinkgoT().TempDir()) }

func write(name, content string) {
	GinkgoHelper()
	Expect(os.MkdirAll(filepath.Dir(name), 0o777)).To(Succeed())
	Expect(os.WriteFile(name, []byte(content), 0o666)).To(Succeed())
}
