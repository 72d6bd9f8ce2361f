package cli_test

import (
	"fmt"
	"regexp"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/suite"
)

const (
	capture  = "/orders/{{setup/id}}/capture"
	amount   = `{"amount":1500}`
	newOrder = "POST /orders " + order
)

var _ = Describe("A set-up", func() {
	var base string
	BeforeEach(func() { base = startMock("--latency", "10ms") })

	It("comes from flags, with a step between and a clean-up", func() {
		run(0, "check", base+capture, "-H", alice, "-d", amount, "--setup", newOrder, "--json", "r.json",
			"--other-tenant", "Authorization: Bearer test-bob", "--only", "replay,scope",
			"--between", "DELETE /orders/{{setup/id}}", "--cleanup", "DELETE /orders/{{setup/id}}")
		report := readReport("r.json")
		Expect(report.Results).To(ContainElements(
			result("replay.after-change", suite.Pass), result("scope.parents", suite.Pass), result("scope.tenants", suite.Pass)))
		Expect(report.Targets[0].Remaining).To(BeEmpty())
		needs("curl")
		Expect(shell(0, fmt.Sprintf("curl -s %s/orders -H '%s'", base, alice))).To(Equal("[]"))
	})

	It("comes from a command, which is told whose parent to make", func() {
		needs("curl")
		write("order.sh", `case $IDEMSPEC_TENANT in own) token=test-alice-1;; other) token=test-bob;; esac
			curl -s `+base+`/orders -H "Authorization: Bearer $token" -H "Idempotency-Key: $$-$(date +%N)" --json '`+order+`'`)
		run(0, "check", base+capture, "-H", alice, "-d", amount, "--setup-cmd", "sh order.sh", "--quick", "--json", "r.json",
			"--other-tenant", "Authorization: Bearer test-bob")
		Expect(readReport("r.json").Results).To(ContainElement(result("scope.tenant-unblocked", suite.Pass)))
	})

	It("has named steps in a file, whose values keep their types", func() {
		write("order.json", `{"item":"book","qty":{{sizes/qty}}}`)
		write("idemspec.yaml", `
url: `+base+`/orders/{{order/id}}/capture
headers: ["`+alice+`"]
setupCmd:
  sizes: 'echo "{\"qty\": ${QTY:-3}}"'
setup:
  order: POST /orders @order.json
data:
  amount: {{order/qty}}
only: replay
`)
		Expect(run(0, "check", "--dry-run")).To(MatchRegexp(`function "sizes"\n.* POST /orders, as "order"`))
		run(0, "check")
	})

	It("is written to a new config file", func() {
		run(0, "init", base+capture, "-H", "Authorization: Bearer test-alice-1", "-d", amount, "--setup", newOrder)
		shell(0, "TOKEN=test-alice-1 idemspec check --quick")
	})

	It("lets a later run retry a saved key on its parent", func() {
		flags := []string{"check", base + capture, "-H", alice, "-d", amount, "--setup", newOrder, "--ttl", "24h",
			"--state", "state.json", "--only", "expiry.kept,replay.answered", "--json", "r.json"}
		run(0, flags...)
		earlier := time.Now().Add(-20 * time.Hour).UTC().Format(time.RFC3339)
		write("state.json", regexp.MustCompile(`\d{4}-\d\d-\d\dT[^"]+`).ReplaceAllString(read("state.json"), earlier))
		run(0, flags...)
		Expect(readReport("r.json").Results).To(ContainElement(result("expiry.kept", suite.Pass)))
	})

	DescribeTable("says what is wrong with it", func(code int, cause string, flags ...string) {
		Expect(run(code, append([]string{"check", base + capture, "-H", alice, "-d", amount}, flags...)...)).
			To(ContainSubstring(cause))
	},
		Entry("if there is none", 2, "give one with --setup"),
		Entry("if it has no URL", 2, "write a method, a URL and any body", "--setup", "POST orders"),
		Entry("if its JSON has a slip", 2, "not valid JSON", "--setup", `POST /orders {"item":}`),
		Entry("if it is refused", 3, "--setup: POST /orders was refused: 400", "--setup", `POST /orders {"qty":1}`),
		Entry("if its command prints no JSON", 3, "must print JSON", "--setup-cmd", "echo ord_1"),
		Entry("if its value would lead elsewhere", 3, "is empty", "--setup-cmd", `echo '{"id":".."}'`),
	)
})
