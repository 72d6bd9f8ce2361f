package cli_test

import (
	"encoding/json"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	validator "github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/idemspec/idemspec/suite"
)

var _ = Describe("idemspec check", func() {
	It("passes the three bundled APIs with --mock, in a report that fits the published schema", func() {
		output := run(0, "check", "--mock", "--json", "reports/all.json")
		Expect(output).To(And(ContainSubstring("\nPASS "), Not(ContainSubstring("\x1b"))))
		report := readReport("reports/all.json")
		Expect(report.Targets).To(And(HaveLen(3), HaveEach(HaveField("Witness", Not(BeEmpty())))))
		Expect(report.Results).To(HaveEach(HaveField("Status", BeElementOf(suite.Pass, suite.Skip))))

		schema, err := validator.NewCompiler().Compile(filepath.Join(moduleRoot, "schemas/report.schema.json"))
		Expect(err).NotTo(HaveOccurred())
		instance, err := validator.UnmarshalJSON(strings.NewReader(read("reports/all.json")))
		Expect(err).NotTo(HaveOccurred())
		Expect(schema.Validate(instance)).To(Succeed())
	})

	It("passes a mock that was started separately, in both forms", func() {
		base := startMock()
		run(0, checkOrders(base, "--quick")...)
		run(0, "check", base, "--operation", "takeScreenshot", "-H", "X-API-Key: test-alice-1",
			"--only", "expiry", "--clock", "/_idemspec/clock", "--json", "r.json")
		Expect(readReport("r.json").Results).To(ContainElement(result("expiry.kept", suite.Pass)))
	})

	It("fails a mock that ignores the key, with one cause and a command that repeats it", func() {
		GinkgoT().Setenv("STAGING_TOKEN", "test-alice-1")
		output := run(1, checkOrders(startMock("--fault", "ignores-key"), "--json", "r.json")...)
		Expect(output).To(MatchRegexp(`FAIL replay.executes-once[^$]+usually`))
		Expect(strings.Count(output, "\n  again ")).To(Equal(1))

		var failure suite.Result
		Expect(readReport("r.json").Results).To(ContainElement(result("replay.executes-once", suite.Fail), &failure))
		Expect(failure.Again).To(ContainSubstring("$STAGING_TOKEN"))
		Expect(shell(1, failure.Again)).To(ContainSubstring("FAIL replay.executes-once"))
	})

	It("seeds a fault in its own mock", func() {
		Expect(run(1, "check", "--mock", "--fault", "cross-tenant", "--operation", "createOrder", "--only", "scope")).
			To(ContainSubstring("FAIL scope.tenants"))
	})

	It("checks a multipart endpoint", func() {
		write("receipt.txt", "one book")
		run(0, "check", startMock()+"/orders", "-H", alice, "-F", "item=book", "-F", "qty=1", "-F", "file=@receipt.txt",
			"--failing-data", "item=fail&qty=1&file=@receipt.txt",
			"--only", "replay.executes-once,normalization.boundary,failure.settles", "--require",
			"normalization.boundary,failure.settles")
	})

	It("carries keys from run to run in a state file", func() {
		line := checkOrders(startMock(), "--only", "replay.executes-once,expiry.kept", "--ttl", "1d", "--state", "state.json")
		run(0, line...)
		Expect(read("state.json")).To(And(ContainSubstring("version"), Not(ContainSubstring("test-alice-1"))))
		run(0, line...)
	})

	It("keeps standard output for a report that goes there", func() {
		session := start("check", "--mock", "--operation", "createOrder", "--only", "replay.executes-once", "--json", "-")
		finish(session, 0)
		Expect(json.Valid(session.Out.Contents())).To(BeTrue())
		Expect(session.Err.Contents()).To(ContainSubstring("PASS"))
	})

	It("is undecided if a required check is skipped", func() {
		Expect(run(3, checkOrders(startMock(), "--only", "replay.executes-once,scope.tenants", "--require",
			"scope.tenants")...)).
			To(ContainSubstring("--other-tenant"))
	})

	DescribeTable("exits 2 and sends nothing", func(cause string, flags ...string) {
		write("body.json", order)
		target := serve(shop().ServeHTTP)
		Expect(run(2, append([]string{"check", target.URL + "/orders", "-d", "@body.json"}, flags...)...)).
			To(ContainSubstring(cause))
		Expect(target.requests.Load()).To(BeZero())
		Expect(read("body.json")).To(Equal(order))
	},
		Entry("for an unknown flag", "did you mean", "--countre", "/n"),
		Entry("for a flag that is like none", "unknown flag: --colourful\n", "--colourful"),
		Entry("for an option of curl's", "curl …", "--compressed"),
		Entry("for a pattern that matches nothing", "replay.nothing", "--only", "replay.nothing"),
		Entry("for a cap of nothing", "--dry-run", "--max-executions", "0"),
		Entry("for an address without a scheme", "must start with http://", "--replica", "127.0.0.1:4011"),
		Entry("for a replica that is the endpoint", "another instance", "--replica", "/orders"),
		Entry("for a field that the sample lacks", "(valid: item, qty)", "--keep", "items"),
		Entry("for an empty selection", "select", "--only", "key", "--skip", "key"),
		Entry("for a report that cannot be written", "--html", "--html", "body.json/report.html"),
		Entry("for a report that is a folder", "--junit", "--junit", "."),
		Entry("for a report that would replace an input", "would be lost", "--json", "body.json"),
		Entry("for two reports in one file", "already", "--json", "r", "--html", "./r"),
		Entry("for curl's --json", "goes to -d", "--json", order),
		Entry("for a baseline that would replace another file", "--write-baseline", "--write-baseline", "body.json"),
	)

	DescribeTable("names the cause and the cure of an undecided run", func(message string, flags ...string) {
		Expect(run(3, append([]string{"check", serve(shop().ServeHTTP).URL + "/orders", "-d", order}, flags...)...)).
			To(ContainSubstring(message))
	},
		Entry("for a token in JSON", "--token-cmd must print the token alone", "--token-cmd", "echo {}"),
		Entry("for a signature that is no header", "print a line 'Name: value'", "--sign-cmd", "echo abcdef"),
		Entry("for a counter that finds no number", "after #", "-H", alice, "--counter", "/orders#/nothing"),
	)

	It("never takes a missing URL for the mock", func() {
		Expect(run(2, "check")).To(ContainSubstring("nothing to check"))
		Expect(run(2, "check", "--operation", "createOrder")).To(ContainSubstring("nothing to check"))
	})
})

var _ = Describe("The other commands", func() {
	It("list the checks that a selection picks", func() {
		Expect(run(0, "list")).To(MatchRegexp(`(?m)^replay.executes-once +required +\w`))
		lines := strings.Split(strings.TrimSpace(run(0, "list", "key", "--label-filter", "advisory")), "\n")
		Expect(lines).To(HaveEach(MatchRegexp(`^key\.\S+ +advisory`)))
		run(2, "list", "keys")
	})

	It("give the version, help and completions", func() {
		Expect(run(0, "--version")).To(MatchRegexp(`^idemspec version \S+`))
		Expect(run(0, "check", "--help")).To(And(ContainSubstring("Examples:"), ContainSubstring("Doing no harm:")))
		Expect(run(0, "check", "--help")).To(MatchRegexp(`(?s)\nMost used:\n +-H, --header.*--quick.*\nRequest:`))
		Expect(run(0, "completion", "bash")).To(ContainSubstring("__start_idemspec"))
		Expect(run(0, "__complete", "check", "--only", "key,replay.exe")).To(HavePrefix("key,replay.executes-once\t"))
		Expect(run(2, "chek")).To(ContainSubstring("check"))
	})
})
