package config_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/internal/cli/config"
	"github.com/idemspec/idemspec/suite"
)

var _ = Describe("The config file of version 1", func() {
	const fixture = "testdata/v1/idemspec.yaml"
	BeforeEach(func() { GinkgoT().Setenv("FIXTURE_TOKEN", "from-the-environment\n") })

	It("gives every setting, with paths from its own folder", func(ctx SpecContext) {
		run := load("--config", fixture)
		Expect(run.Settings.Output.JUnit).To(BeEquivalentTo(filepath.FromSlash("testdata/v1/reports/junit.xml")))
		Expect(run.Suite).To(And(
			HaveField("Skip", []string{"expiry"}), HaveField("MaxExecutions", 200), HaveField("Rate", 2.5),
			HaveField("MaxWait", time.Minute), HaveField("Timeout", 10*time.Second),
			HaveField("StateFile", filepath.FromSlash("testdata/v1/state.json")),
			HaveField("Secrets", ContainElement("from-the-environment"))))
		Expect(run.Suite.Gate).To(Equal(suite.Gate{Strict: true, MustRun: []string{"scope.tenants"}, Known: []suite.Known{
			{ID: "scope.tenants", Reason: "keys are global"},
			{ID: "conflict.each-field", Operation: "orders", Subjects: []string{"qty"},
				Reason: "the quantity is left out of the fingerprint"},
		}}))

		Expect(run.Suite.Targets).To(HaveLen(4))
		targets := run.Suite.Targets
		orders, charges, uploads, shots := targets[0], targets[1], targets[2], targets[3]
		Expect(orders.URL).To(Equal("https://staging.example.com/api/orders"))
		Expect(orders.Header).To(Equal(http.Header{"Authorization": {"Bearer from-the-environment"},
			"Accept": {"application/json"}}))
		Expect(orders.OtherTenant).To(Equal(http.Header{"Authorization": {"Bearer test-bob"}}))
		Expect(orders.Body).
			To(BeEquivalentTo(`{"item":"book","qty":1,"price":10.50,"serial":9007199254740993,"reference":"order-{{unique}}"}`))
		Expect(orders.SlowBody).To(MatchJSON(`{"item":"glacier","qty":1}`))
		Expect(orders.FailingBody).To(MatchJSON(`{"item":"unobtainium","qty":1}`))
		Expect(orders).To(And(
			HaveField("Counter", "/usage#/orders"), HaveField("OtherURL", "/refunds"),
			HaveField("Cleanup", "DELETE /orders/{id}"),
			HaveField("Identity", BeEquivalentTo("/id")), HaveField("Vary", []string{"serial"}),
			HaveField("Keep", []string{"item"}),
			HaveField("TTL", 7*24*time.Hour), HaveField("Contract.Key.Name", "X-Request-Key"),
			HaveField("Contract.Conflict.Status", []int{422}), HaveField("Contract.Replay.Marker.Header", "Replayed")))

		Expect(charges.Body).To(BeEquivalentTo("amount=100&metadata[order]=a+b"))
		Expect(charges.Header).To(HaveLen(3))
		Expect(charges.Contract.Profile).To(Equal("stripe"))
		Expect(uploads).To(And(HaveField("URL", "https://files.example.com/uploads"), HaveField("Method", http.MethodPut)))
		Expect(uploads.Body).To(And(ContainSubstring(`filename="slow.json"`), ContainSubstring("glacier")))
		Expect(shots.Operation.ID).To(Equal("takeScreenshot"))
		Expect(shots.Token(ctx)).To(Equal("fixture-token-from-a-file"))
	})

	It("yields to flags", func() {
		run := load("--config", fixture, "--operation", "orders", "-H", "accept: */*", "--strict=false", "--counter", "/n")
		Expect(run.Suite.Gate.Strict).To(BeFalse())
		Expect(run.Suite.Targets).To(HaveExactElements(And(HaveField("Counter", "/n"),
			HaveField("Header", http.Header{"Authorization": {"Bearer from-the-environment"}, "Accept": {"*/*"}}))))
	})

	It("never lets an operation's own URL win over the command line's in silence", func() {
		Expect(failure("--config", fixture, "https://review.example.com")).To(ContainSubstring("cannot replace this one"))
	})

	It("suggests the nearest operation", func() {
		Expect(failure("--config", fixture, "--operation", "order")).To(ContainSubstring(`did you mean "orders"?`))
	})
})

var _ = Describe("A config file", func() {
	BeforeEach(inScratchFolder)
	save := func(settings string) { write(config.DefaultFile, "url: "+endpoint+"\n"+settings) }

	It("is found in the folder, but lends nothing to a URL on the command line", func() {
		save("headers: {X-API-Key: of-staging}")
		Expect(target().Header).To(HaveKey("X-Api-Key"))
		Expect(target("https://elsewhere.example.com").Header).To(BeEmpty())
	})

	It("takes its base from the command line", func() {
		save("operations: [{url: '/orders?a=1'}]")
		Expect(target("--config", config.DefaultFile, "https://review.example.com/v2/?b=2").URL).
			To(Equal("https://review.example.com/v2/orders?a=1&b=2"))
	})

	DescribeTable("writes a body", func(data, sent string) {
		GinkgoT().Setenv("QUOTED", `say "hi"`)
		save("data: " + data)
		Expect(target().Body).To(BeEquivalentTo(sent))
	},
		Entry("with each kind of value", "{a: [1, ~, True, no, 2027-01-02, '7', <&>], b: {}}",
			`{"a":[1,null,true,"no","2027-01-02","7","<&>"],"b":{}}`),
		Entry("with placeholders that lack quotes", "{id: {{uuid}}, n: {{number}}, s: '{{number}}'}",
			`{"id":"{{uuid}}","n":{{number}},"s":"{{number}}"}`),
		Entry("with a variable", "\n  a: ${QUOTED}\n  b: $${QUOTED}", `{"a":"say \"hi\"","b":"${QUOTED}"}`),
		Entry("with merged members", "{a: &base {x: 1, y: 2}, b: {<<: *base, y: 3}}",
			`{"a":{"x":1,"y":2},"b":{"y":3,"x":1}}`),
	)

	It("never turns a variable into shell code", func(ctx SpecContext) {
		GinkgoT().Setenv("NASTY", "a;false")
		save("tokenCmd: echo ${NASTY}")
		Expect(target().Token(ctx)).To(Equal("a;false"))
	})

	bomb := "data:\n  a0: &a0 " + strings.Repeat("x", 200) + "\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("  a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}

	DescribeTable("is refused", func(settings, cause string) {
		GinkgoT().Setenv("SECRET", "s3cr3t-value")
		save(settings)
		Expect(failure()).To(And(ContainSubstring(cause), Not(ContainSubstring("s3cr3t"))))
	},
		Entry("for an unknown setting", "countre: /n", `idemspec.yaml:2:1: unknown field "countre"; did you mean "counter"?`),
		Entry("for a mistake in its contract", "contract:\n  conflict: {staus: 409}",
			`idemspec.yaml:3:14: conflict: unknown field "staus"`),
		Entry("for a later version", "novelty: 1\nversion: 2", "reads version 1, not 2"),
		Entry("for an unset variable", "user: ${NOT_SET_ANYWHERE}",
			"idemspec.yaml:2: the environment variable NOT_SET_ANYWHERE is not set"),
		Entry("for a wrong value, without showing it", "rate: ${SECRET}", "is not a number"),
		Entry("for an @ without quotes", "data: @body.json", "put '@FILE' in quotes"),
		Entry("for a number that may be text", "data: {zip: 01234}", "put it in quotes"),
		Entry("for a member that stands twice", "data: {a: 1, a: 2}", "stands twice"),
		Entry("for a body that holds itself", "data: &self [*self]", "nested more than"),
		Entry("for an alias bomb", bomb, "with aliases unfolded"),
		Entry("for no operations", "operations: []", "the list is empty"),
	)
})

func FuzzConfig(f *testing.F) {
	fixture, err := os.ReadFile("testdata/v1/idemspec.yaml")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(string(fixture))
	for _, seed := range []string{
		"", "[]", "url: x\ndata: &a {<<: *a, b: *a}", "url: x\nheaders: &a [*a]", "url: x\nheaders: {{a}}",
		"operations: [~, {url: /a}]",
		"url: x\nform: {a: ';type='}", "url: ${A:-${}\ncontract: ~", "url: x\ndata: {{{a}}}", "url: x\n<<: 1",
		"&a {url: x, <<: *a}",
		"url: x\nheaders: {Content-Type: application/x-www-form-urlencoded}\ndata: [[1], {a: ~}]",
	} {
		f.Add(seed)
	}
	const secret = "never-to-be-shown"
	f.Setenv("FIXTURE_TOKEN", secret)
	f.Fuzz(func(t *testing.T, text string) {
		name := filepath.Join(t.TempDir(), config.DefaultFile)
		if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		run, err := parse("--config", name, "--mock=false", "--allow-urls=false")
		switch {
		case err == nil && len(run.Suite.Targets) == 0:
			t.Error("accepted, with nothing to check")
		case err != nil && strings.Contains(err.Error(), secret) && !strings.Contains(text, secret):
			t.Errorf("the error shows a secret: %v", err)
		}
	})
}
