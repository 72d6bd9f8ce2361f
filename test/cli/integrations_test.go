package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"go.yaml.in/yaml/v3"
)

func goCommand(code int, args ...string) string {
	GinkgoHelper()
	return finish(launch(exec.Command("go", args...)), code)
}

var _ = Describe("The suite, run by Ginkgo,", func() {
	It("takes the flags of check beside Ginkgo's own, with paths from the module's root", func() {
		Expect(os.Mkdir("suite", 0o777)).To(Succeed())
		program, err := filepath.Abs("suite/suite.test")
		Expect(err).NotTo(HaveOccurred())
		goCommand(0, "-C", moduleRoot, "test", "-c", "-vet=off", "-o", program, "./suite")
		write("order.json", order)
		ginkgo := func(code int, args ...string) string {
			GinkgoHelper()
			cmd := exec.Command(program, append([]string{"--test.timeout=0", "--ginkgo.no-color", "--ginkgo.focus",
				"replay.executes-once"}, args...)...)
			cmd.Dir = "suite"
			return finish(launch(cmd), code)
		}
		flags := []string{"-H", alice, "-d", "@order.json"}

		Expect(ginkgo(0, append(flags, startMock()+"/orders")...)).
			To(And(ContainSubstring("1 Passed"), Not(ContainSubstring("self-test"))))
		Expect(ginkgo(1, append(flags, startMock("--fault", "ignores-key")+"/orders")...)).To(ContainSubstring("1 Failed"))
		Expect(ginkgo(1, flags...)).To(ContainSubstring("nothing to check"))
		Expect(ginkgo(1, "")).To(ContainSubstring("empty"))
		Expect(ginkgo(0, "-test.run=TestConformance")).To(And(ContainSubstring("self-test"), ContainSubstring("3 Passed")))

		proxy := serve(shop().ServeHTTP)
		Expect(ginkgo(1, append(flags, elsewhere+"/orders", "--proxy", proxy.URL)...)).To(ContainSubstring("--yes"))
		Expect(proxy.requests.Load()).To(BeZero())
	})
})

var _ = Describe("A separate module", func() {
	It("can import the suite and the mock", func() {
		const ours = "github.com/idemspec/idemspec"
		requirements := regexp.MustCompile(`(?m)^(module|tool) .*$`).
			ReplaceAllString(read(filepath.Join(moduleRoot, "go.mod")), "")
		write("go.mod", "module example.com/shop\n"+requirements+
			"\nrequire "+ours+" v0.0.0\nreplace "+ours+" => "+strconv.Quote(moduleRoot)+"\n")
		write("go.sum", read(filepath.Join(moduleRoot, "go.sum")))
		write("main.go", read(filepath.Join(moduleRoot, "test/cli/testdata/importer/main.go")))
		Expect(goCommand(0, "run", ".")).To(Equal("pass\n"))
		Expect(goCommand(0, "list", "-deps", ".")).
			NotTo(MatchRegexp("sqlite|pgx|cobra"), "importing them links no driver and no command line")
	})
})

var _ = Describe("The GitHub Action", func() {
	It("runs its inputs as arguments, never as code, and passes the verdict on", func() {
		if _, err := exec.LookPath("bash"); err != nil {
			Skip("the action needs bash")
		}
		var action struct {
			Runs struct{ Steps []struct{ ID, Run string } }
		}
		Expect(yaml.Unmarshal([]byte(read(filepath.Join(moduleRoot, "action.yml"))), &action)).To(Succeed())
		Expect(action.Runs.Steps).To(HaveEach(HaveField("Run", Not(ContainSubstring("${{")))))
		var check struct{ ID, Run string }
		Expect(action.Runs.Steps).To(ContainElement(HaveField("ID", "check"), &check))
		Expect(os.Symlink(filepath.Dir(binary), "idemspec-bin")).To(Succeed())

		cmd := exec.Command("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", check.Run)
		cmd.Env = append(os.Environ(), "RUNNER_TEMP=.", "GITHUB_OUTPUT=output", "GITHUB_STEP_SUMMARY=summary",
			"INPUT_CONFIG=", "INPUT_BASELINE=",
			"INPUT_URL="+startMock("--fault", "ignores-key")+"/orders",
			"INPUT_ARGS="+strings.Join([]string{"-H", alice, "", "--data=" + order + "\r", "--name=$(touch injected)"}, "\n"))
		Expect(finish(launch(cmd), 1)).To(HavePrefix("::stop-commands::"))
		Expect("injected").NotTo(BeAnExistingFile())
		Expect(read("output")).To(HavePrefix("exit-code=1\nreports="))
		Expect(read("summary")).To(ContainSubstring("replay.executes-once"))
		Expect(filepath.Glob("idemspec.*/*")).To(HaveLen(3))
	})
})

var _ = Describe("In a repository with a go.work", func() {
	build := func(script string) {
		GinkgoHelper()
		Expect(os.MkdirAll("tools/idemspec/cmd/idemspec", 0o777)).To(Succeed())
		write("go.work", "go 1.26\nuse .\n")
		write("go.mod", "module example.com/shop\ngo 1.26\n")
		write("tools/idemspec/go.mod", "module example.com/idemspec\ngo 1.26\n")
		write("tools/idemspec/cmd/idemspec/main.go", "package main\nfunc main() {}\n")
		here, err := os.Getwd()
		Expect(err).NotTo(HaveOccurred())
		cmd := exec.Command("sh", "-c", script)
		cmd.Env = append(os.Environ(), "GOWORK=", "RUNNER_TEMP="+here, "GITHUB_ACTION_PATH=tools/idemspec",
			"GOBIN="+filepath.Join(here, "idemspec-bin"))
		finish(launch(cmd), 0)
		Expect("idemspec-bin/idemspec").To(BeAnExistingFile())
	}

	It("the GitHub Action builds", func() {
		var action struct {
			Runs struct{ Steps []struct{ Name, Run string } }
		}
		Expect(yaml.Unmarshal([]byte(read(filepath.Join(moduleRoot, "action.yml"))), &action)).To(Succeed())
		var step struct{ Name, Run string }
		Expect(action.Runs.Steps).To(ContainElement(HaveField("Name", "Build idemspec"), &step))
		build(step.Run)
	})

	It("the GitLab job builds", func() {
		var jobs map[string]struct{ Script []string }
		Expect(yaml.Unmarshal([]byte(read(filepath.Join(moduleRoot, "examples/ci/gitlab.yml"))), &jobs)).To(Succeed())
		build(jobs["idempotency"].Script[0])
	})
})
