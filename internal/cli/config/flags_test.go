package config_test

import (
	"bytes"
	"mime"
	"mime/multipart"
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/spec"
)

var _ = Describe("Flags", func() {
	BeforeEach(inScratchFolder)

	It("describe an endpoint as curl does", func() {
		t := target(endpoint, "-X", "patch", "-H", "x-a: 1", "-H", "X-A:2", "-u", "ann:pw", "-d", "a=1", "--data-raw",
			"b=2", "--ttl", "1d")
		Expect(t.URL).To(Equal(endpoint))
		Expect(t.Method).To(Equal(http.MethodPatch))
		Expect(t.Header).To(Equal(http.Header{"X-A": {"1", "2"}, "Authorization": {"Basic YW5uOnB3"}}))
		Expect(t.Body).To(BeEquivalentTo("a=1&b=2"))
		Expect(t.TTL).To(Equal(24 * time.Hour))
		Expect(t.Contract.Profile).To(Equal("core"))
	})

	It("take an operation and its contract from the bundled document", func() {
		t := target("http://127.0.0.1:1", "--operation", "takeScreenshot", "--key-query", "key")
		Expect(t.Operation.Path).To(Equal("/take"))
		Expect(t.Contract.Key).To(And(HaveField("In", spec.InQuery), HaveField("Name", "key"), HaveField("MinLength", 8)))
		Expect(t.Operation.Contract.Key.In).To(Equal(spec.InHeader), "the document is left as it was")
	})

	It("let --profile replace a contract that the document states", func() {
		Expect(target("http://127.0.0.1:1", "--operation", "takeScreenshot", "--profile", "core").Contract.Key.MinLength).
			To(BeZero())
	})

	It("check with --all what can be called, and say what the rest needs", func() {
		write("api.yaml", `
openapi: 3.0.3
info: {title: t, version: "1"}
paths:
  /baskets:
    post: &keyed
      parameters: [{name: Idempotency-Key, in: header, schema: {type: string}}]
      responses: {"201": {description: made}}
  /carts/{cart_id}/pay:
    post: *keyed
`)
		run := load("http://127.0.0.1:1", "--openapi", "api.yaml", "--all")
		Expect(run.Suite.Targets).To(HaveExactElements(HaveField("Operation.Path", "/baskets")))
		Expect(run.Suite.Unchecked).To(HaveExactElements(HaveField("Reason", ContainSubstring("--param cart_id=VALUE"))))

		run = load("http://127.0.0.1:1", "--openapi", "api.yaml", "--all", "--param", "cart_id=7")
		Expect(run.Suite.Targets).To(HaveExactElements(HaveField("Params", BeEmpty()),
			HaveField("Params", HaveKeyWithValue("cart_id", "7"))))
		Expect(failure("http://127.0.0.1:1", "--openapi", "api.yaml")).To(ContainSubstring("pick with --operation"))
	})

	DescribeTable("read a sample as it was typed, however it was saved", func(saved, contentType, sent string) {
		write("body", saved)
		args := []string{endpoint, "-d", "@body"}
		if contentType != "" {
			args = append(args, "-H", "Content-Type: "+contentType)
		}
		Expect(target(args...).Body).To(BeEquivalentTo(sent))
	},
		Entry("a byte-order mark", "\uFEFF{\"a\":1}\r\n", "", `{"a":1}`),
		Entry("UTF-16, from PowerShell", "\xff\xfe{\x00}\x00\r\x00\n\x00", "application/json", `{}`),
		Entry("a form with a line end", "a=1&b=2\n", "", "a=1&b=2"),
		Entry("lines of JSON", "{}\n{}\n", "application/x-ndjson", "{}\n{}\n"),
		Entry("bytes", "\xff\xfe\x00\n", "application/octet-stream", "\xff\xfe\x00\n"),
	)

	It("read a sample from standard input", func() {
		Expect(target(endpoint, "-d", "@-").Body).To(MatchJSON(`{"from":"stdin"}`))
	})

	It("build a multipart sample", func() {
		write("a.bin", "\x00\x01\n")
		write("note.txt", "hello")
		t := target(endpoint, "-F", "title=a;b", "-F", "note=<note.txt", "-F", "file=@a.bin;type=image/png;filename=b.png")
		_, parameters, err := mime.ParseMediaType(t.Header.Get("Content-Type"))
		Expect(err).NotTo(HaveOccurred())
		form, err := multipart.NewReader(bytes.NewReader(t.Body), parameters["boundary"]).ReadForm(1 << 20)
		Expect(err).NotTo(HaveOccurred())
		Expect(form.Value).To(Equal(map[string][]string{"title": {"a;b"}, "note": {"hello"}}))
		Expect(form.File["file"]).To(HaveExactElements(And(
			HaveField("Filename", "b.png"), HaveField("Size", int64(3)),
			HaveField("Header", HaveKeyWithValue("Content-Type", []string{"image/png"})))))
	})

	DescribeTable("refuse", func(cause string, args ...string) {
		Expect(failure(args...)).To(And(ContainSubstring(cause), Not(ContainSubstring("s3cr3t"))))
	},
		Entry("no target", "nothing to check"),
		Entry("an operation with no base", "nothing to check", "--operation", "createOrder"),
		Entry("an empty URL", "is a variable unset?", ""),
		Entry("an empty token", "is a variable unset?", endpoint, "-H", "Authorization: Bearer "),
		Entry("an empty input", "--counter: the value is empty", endpoint, "--counter", ""),
		Entry("a header with no name", "'Name: value'", endpoint, "-H", "Bearer s3cr3t"),
		Entry("a header with no quotes", "put quotes", endpoint, "-H", "Authorization:", "Bearer", "s3cr3t"),
		Entry("a header with a line break", "line break", endpoint, "-H", "A: s3cr3t\r\nB: c"),
		Entry("a header with a no-break space", "no-break", endpoint, "-H", "Authorization: Bearer\u00a0s3cr3t"),
		Entry("broken JSON", "--data: line 2 is not valid JSON", endpoint, "-d", "{\"a\":1,\n}"),
		Entry("JSON that a shell has mangled", "not valid JSON", endpoint, "-d", "'{a:1}'"),
		Entry("a broken proxy", "--proxy", endpoint, "--proxy", "ftp://ann:s3cr3t@127.0.0.1"),
		Entry("a URL beside --mock", "not both", endpoint, "--mock"),
		Entry("a fault without --mock", "--fault", endpoint, "--fault", "ignores-key"),
		Entry("two places for the key", "one place", endpoint, "--key-header", "A", "--key-query", "b"),
		Entry("two samples", "not both", endpoint, "-d", "a=1", "-F", "a=1"),
		Entry("a negative cap", "cannot be negative", endpoint, "--max-executions", "-1"),
		Entry("a duration with no unit", "with its unit", endpoint, "--ttl", "24"),
		Entry("an unknown profile", `did you mean "stripe"?`, endpoint, "--profile", "strip"),
		Entry("a private key alone", "needs --cert", endpoint, "--key", "key.pem"),
		Entry("a missing sample", "--data: open nothing.json", endpoint, "-d", "@nothing.json"),
	)

	It("restart with a command that leaves its server running", func(ctx SpecContext) {
		const server = `(for i in $(seq 200); do test -e stop || sleep 0.05; done; echo log line >&2 && touch survived) &`
		Expect(target(endpoint, "--restart-cmd", server).Restart(ctx)).To(Succeed())
		write("stop", "")
		Eventually("survived").WithTimeout(time.Minute).Should(BeAnExistingFile())
	})

	DescribeTable("refuse a token command", func(ctx SpecContext, command, cause string) {
		_, err := target(endpoint, "--token-cmd", command).Token(ctx)
		Expect(err).To(MatchError(And(ContainSubstring(cause), Not(ContainSubstring("s3cr3t")))))
	},
		Entry("that fails", "echo not logged in >&2; exit 4", "exit status 4: not logged in"),
		Entry("that prints nothing", "true", "no token"),
		Entry("that prints a whole answer", `echo '{"access_token":"s3cr3t"}'`, "the token alone"),
	)
})
