package cli_test

import (
	"io"
	"net/http"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/suite"
)

const cartsDocument = `
openapi: 3.0.3
info: {title: Carts, version: "1"}
paths:
  /carts:
    post:
      operationId: createCart
      <<: &keyed
        parameters: [{name: Idempotency-Key, in: header, schema: {type: string}}]
        requestBody: {content: {application/json: {example: {qty: 1}}}}
        responses: {"201": {description: made}}
  /carts/{cart_id}/pay:
    post: {operationId: payCart, <<: *keyed}
`

var _ = Describe("The command under a failure", func() {
	var heardMu sync.Mutex
	var requests map[string]bool
	// sent returns the kinds of request that were sent since it was last called.
	sent := func() (kinds map[string]bool) {
		heardMu.Lock()
		defer heardMu.Unlock()
		kinds, requests = requests, map[string]bool{}
		return kinds
	}

	BeforeEach(func() {
		sent()
		api := &talker{ignoresKeys: true}
		GinkgoT().Setenv("API", serve(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			heardMu.Lock()
			requests[r.RequestURI+r.Header.Get("Authorization")+r.Header.Get("Cookie")+r.Header.Get("X-Env")+string(body)] = true
			heardMu.Unlock()
			api.ServeHTTP(w, r)
		}).URL)
		write("carts.yaml", cartsDocument)
		writeSamples()
	})

	// failures runs a command, with flags after the word check, and returns what failed.
	failures := func(command, flags string) []suite.Result {
		GinkgoHelper()
		shell(1, strings.Replace(command, "idemspec check", "idemspec check --json r.json "+flags, 1))
		return readReport("r.json").Results
	}

	DescribeTable("repeats exactly that failure, for", func(operations int, file, command string) {
		if file != "" {
			write("idemspec.yaml", "url: ${API}\n"+file)
		}
		GinkgoT().Setenv("SHOP_PASSWORD", "sesame")
		GinkgoT().Setenv("COOKIE", "_ga=GA1.1.1835712095.1767225600; theme=dark; sid=s%3Aq8Zr1vK0xw5T")
		all := failures(strings.ReplaceAll(command, "'https://api.example.com", "$API'"), oneCheck)
		Expect(all).To(HaveLen(operations))
		atFirst, later := sent(), map[string]bool{}
		for _, failure := range all {
			Expect(failure.Again).NotTo(MatchRegexp("redacted|sesame|q8Zr1|\n"))
			Expect(failures(failure.Again, "")).To(HaveExactElements(And(result(failure.ID, suite.Fail),
				HaveField("Operation", failure.Operation), HaveField("Again", failure.Again))))
			for kind := range sent() {
				later[kind] = true
			}
		}
		Expect(later).To(Equal(atFirst))
	},
		Entry("a URL", 1, "", `idemspec check $API/orders -u ann:sesame -H 'X-Env: orders' -d @order.json`),
		Entry("a body from a pipe", 1, "", `idemspec check $API/orders -d @- < order.json`),
		Entry("a curl line", 1, "", "idemspec check "+chromeLine),
		Entry("a curl line with a form", 1, "", "idemspec check "+chromeUpload),
		Entry("a file with several operations", 4,
			"require: replay\noperations: [{url: /a, data: a=1}, {url: /a, data: a=2}, {url: /b, name: 'b, or c'}, {url: /c}]",
			"idemspec check --require none"),
		Entry("a file that lists a document's operations", 3,
			"operations: [{openapi: carts.yaml, all: true, params: {cart_id: 7}}, {url: /a}]", "idemspec check"),
		Entry("a file that asks for all of a document", 2,
			"openapi: carts.yaml\nall: true\nparams: {cart_id: 7}\nskip: replay", "idemspec check --skip key"),
		Entry("--all", 2, "", "idemspec check $API --openapi carts.yaml --all --param cart_id=7"),
		Entry("several operations of a document", 2, "",
			"idemspec check $API --openapi carts.yaml --operation createCart,payCart --param cart_id=7"),
		Entry("--mock", 3, "", "idemspec check --mock --fault ignores-key"),
	)

	It("names no variable that only happens to hold the same value", func() {
		GinkgoT().Setenv("EDITOR", "nano")
		GinkgoT().Setenv("COMPOSE_PROJECT", "north-west-shop")
		line := "idemspec check $API/orders -H 'X-Env: nano' -H 'X-Shop: north-west-shop' -u ann:nano"
		again := failures(line, oneCheck)[0].Again
		Expect(again).To(And(ContainSubstring(`"X-Shop: $SHOP"`), Not(MatchRegexp("EDITOR|COMPOSE"))))
	})

	It("stops, and sends no other request, while a variable for a secret is unset", func() {
		again := failures(`idemspec check $API/orders -d '{"pin":"4711"}'`, oneCheck)[0].Again
		sent()
		Expect(startShell(again).Wait().Err.Contents()).To(ContainSubstring("PIN"))
		Expect(sent()).To(BeEmpty())
		shell(1, "PIN=4711; "+again)
	})
})
