//go:build interop

// Package interop_test runs the suite on servers that share no code with it. It needs Node.js, nginx, PostgreSQL and
// the network, so it is behind a build tag: run it with `make interop`.
package interop_test

import (
	"bufio"
	"context"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite"
)

func TestInterop(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute) // for a server's start on a busy machine
	SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	RunSpecs(t, "Other servers")
}

const (
	order       = `{"item":"book","qty":2,"note":"Leave it at the door."}`
	brokenOrder = `{"item":"broken","qty":2}`
)

func command(folder string, words ...string) *exec.Cmd {
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir, cmd.Stderr = folder, GinkgoWriter
	return cmd
}

// build compiles the Go module in a folder, and returns its program.
func build(folder string) string {
	GinkgoHelper()
	binary := filepath.Join(GinkgoT().TempDir(), folder)
	Expect(command(folder, "go", "build", "-o", binary, ".").Run()).To(Succeed())
	return binary
}

// launch runs a program until its container ends.
func launch(program *exec.Cmd) {
	GinkgoHelper()
	Expect(program.Start()).To(Succeed())
	DeferCleanup(func() {
		Expect(program.Process.Kill()).To(Succeed())
		_ = program.Wait() // it reports the kill
	})
}

// freePort is for the programs that cannot pick one and say which.
func freePort() string {
	GinkgoHelper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Expect(err).NotTo(HaveOccurred())
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

func statusOf(address string) (int, error) {
	response, err := http.Get(address)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}

// start runs an app until its container ends, and returns the address that it prints.
func start(app *exec.Cmd) string {
	GinkgoHelper()
	app.Stderr = nil // some log each refusal
	output, err := app.StdoutPipe()
	Expect(err).NotTo(HaveOccurred())
	launch(app)
	address, err := bufio.NewReader(output).ReadString('\n')
	Expect(err).NotTo(HaveOccurred())
	return strings.TrimSpace(address)
}

// check runs the suite under the profile core, and returns the results by their ids.
func check(ctx context.Context, base, keyHeader string) map[string]suite.Result {
	GinkgoHelper()
	contract, err := spec.Profile(spec.DefaultProfile)
	Expect(err).NotTo(HaveOccurred())
	contract.Key.Name = keyHeader
	report, err := suite.Run(ctx, suite.Config{Targets: []suite.Target{{
		URL: base + "/orders", Contract: &contract, Counter: "/count#/count", OtherURL: "/refunds",
		Header:      http.Header{"Authorization": {"Bearer ann-token"}},
		OtherTenant: http.Header{"Authorization": {"Bearer bob-token"}},
		Body:        []byte(order),
		FailingBody: []byte(brokenOrder),
	}}})
	Expect(err).NotTo(HaveOccurred())
	Expect(report.Verdict).To(Equal(suite.Failed))
	return resultsOf(report, report.Targets[0].Name)
}

// resultsOf returns those of one operation by their ids.
func resultsOf(report *suite.Report, operation string) map[string]suite.Result {
	results := map[string]suite.Result{}
	for _, result := range report.Results {
		if result.Operation != operation {
			continue
		}
		results[result.ID] = result
		if result.Status != suite.Pass {
			GinkgoWriter.Printf("%s %s <%s> %s %q\n", result.Status, result.ID, result.CausedBy, result.Message, result.Findings)
		}
	}
	return results
}

// findings maps each failure and warning to the one that it follows from, or to "".
func findings(results map[string]suite.Result) map[string]string {
	found := map[string]string{}
	for id, result := range results {
		if result.Status == suite.Fail || result.Status == suite.Warn {
			found[id] = result.CausedBy
		}
	}
	return found
}

func got(result suite.Result) (all []string) {
	for _, finding := range result.Findings {
		all = append(all, finding.Got)
	}
	return all
}

var _ = Describe("Fiber's middleware", Ordered, ContinueOnFailure, func() {
	var (
		base    string
		results map[string]suite.Result
	)

	BeforeAll(func(ctx context.Context) {
		base = start(command("fiber", build("fiber")))
		results = check(ctx, base, "X-Idempotency-Key")
	})

	It("is seen to ignore Idempotency-Key", func(ctx context.Context) {
		Expect(findings(check(ctx, base, "Idempotency-Key"))).To(Equal(map[string]string{"replay.executes-once": ""}))
	})

	It("is seen to execute once", func() {
		for _, id := range []string{"replay.executes-once", "replay.no-hidden-effect", "concurrency.executes-once",
			"concurrency.whole-execution", "recovery.cut-work"} {
			Expect(results[id].Status).To(Equal(suite.Pass), id)
		}
	})

	It("is seen to answer 500 to a key that has not 36 characters", func() {
		Expect(got(results["key.odd"])).To(HaveEach(ContainSubstring("500")))
	})

	It("is seen to give the first answer to a changed body, another route and another user, and nothing else", func() {
		Expect(findings(results)).To(Equal(map[string]string{
			"key.odd":          "",
			"conflict.refused": "",
			"scope.operations": "",
			"scope.tenants":    "",
		}))
	})
})

var _ = Describe("express-idempotency", Ordered, ContinueOnFailure, func() {
	var results map[string]suite.Result

	BeforeAll(func(ctx context.Context) {
		Expect(command("express", "npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund").Run()).To(Succeed())
		results = check(ctx, start(command("express", "node", "server.js")), "Idempotency-Key")
	})

	It("is seen to execute once, and to refuse a changed body and another route", func() {
		for _, id := range []string{"replay.executes-once", "concurrency.executes-once", "concurrency.settles",
			"conflict.refused", "conflict.each-field", "scope.operations"} {
			Expect(results[id].Status).To(Equal(suite.Pass), id)
		}
	})

	It("is seen to lose Location, to mix up types and to give another user the first answer, and nothing else", func() {
		Expect(findings(results)).To(Equal(map[string]string{
			"replay.location": "",
			"conflict.types":  "", // it compares with ==, so "2" gets the answer of 2
			"scope.tenants":   "",
		}))
	})
})
