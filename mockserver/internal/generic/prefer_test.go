package generic_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/mockserver"
)

const fares = `
x-idempotency: {errors: {execution: %s}}
paths:
  /fares:
    post:
      responses:
        201: json<examples: {paid: {value: {id: f1, state: paid, km: 1}},
          held: {value: {id: f1, state: held, km: 1}}}>json
        303: {headers: {Location: {example: /elsewhere}}}
        402: {headers: {X-Bank: {example: north}}, content: {application/json: {examples: {
          expired: {value: {code: expired}}, No Funds: {value: {code: no_funds, retry: false}}}}}}
        default: json<schema: {properties: {ok: {type: boolean}, status: {type: integer}, message: {type: string}}}>json
    get:
      responses: {200: json<examples: {some: {value: [{id: f7}]}, none: {value: []}}>json}
  /fares/{id}: {get: {responses: {200: json<example: {id: f1, state: paid, km: 1}>json}}}
`

var _ = Describe("A preference", func() {
	var c client
	BeforeEach(func() { c = serving(fmt.Sprintf(fares, "stored")) })
	const noFunds = `{"code":"no_funds","retry":false}`

	DescribeTable("gives any documented response, and creates nothing", func(prefer string, status int, body string) {
		Expect(c.with("Prefer", prefer).do("POST /fares", `{}`)).To(And(haveStatus(status), HaveField("Body", body)))
		Expect(c.do("GET /fares").Body).To(Equal("[]"))
	},
		Entry(nil, "code=402", 402, `{"code":"expired"}`),
		Entry(nil, `return=minimal, Code="402"; example="no funds"`, 402, noFunds),
		Entry(nil, "example=No Funds", 402, noFunds),
		Entry(nil, "code=303", 303, ""),
		Entry(nil, "code=503", 503, `{"ok":false,"status":503,"message":"Service Unavailable (service_unavailable)"}`),
	)

	It("has that response's headers", func() {
		Expect(c.with("Prefer", "code=402").do("POST /fares").Header.Get("X-Bank")).To(Equal("north"))
		Expect(c.with("Prefer", "code=303").do("POST /fares").Header.Get("Location")).To(Equal("/elsewhere"))
	})

	It("for a success starts from that example, and a read gets it as it is", func() {
		id := c.with("Prefer", "example=held").create("/fares", `{"km":9}`)
		Expect(c.do("GET /fares/" + id)).To(haveJSON(`{"id":"` + id + `","state":"held","km":9}`))
		Expect(c.with("Prefer", "example=some").do("GET /fares")).To(haveJSON(`[{"id":"f7"}]`))
	})

	DescribeTable("goes through the key's state machine", func(contract string, retried int) {
		c := serving(fmt.Sprintf(fares, contract)).with("Idempotency-Key", "k")
		Expect(c.with("Prefer", "code=402").do("POST /fares", `{}`)).To(haveStatus(402))
		Expect(c.do("POST /fares", `{}`)).To(haveStatus(retried))
		Expect(c.do("GET /_idemspec/requests").text("requests.0.[outcome,scenario,charged]")).
			To(Equal(`["failed","code=402"]`))
	}, Entry(nil, "stored", 402), Entry(nil, "released", 201))

	It("holds for a key that a scenario makes execute again", func() {
		c := c.with("Idempotency-Key", "k").with("Idemspec-Scenario", "expired")
		Expect(c.do("POST /fares")).To(haveStatus(201))
		Expect(c.with("Prefer", "code=402").do("POST /fares")).To(haveStatus(402))
	})

	It("can come from a rule, unless the request has its own", func() {
		rules := []mockserver.Rule{{Scenario: "code=402, example=No Funds, once"}}
		c := servingWith(mockserver.Config{Rules: rules}, fmt.Sprintf(fares, "released"))
		Expect(c.with("Idempotency-Key", "a").do("POST /fares")).To(haveJSON(noFunds))
		Expect(c.with("Idempotency-Key", "a").do("POST /fares")).To(haveStatus(201))
		Expect(c.with("Idempotency-Key", "b").with("Prefer", "code=303").do("POST /fares")).To(haveStatus(303))
	})

	DescribeTable("for what is not documented is refused, and takes no key", func(route, prefer, message string) {
		c := c.with("Idempotency-Key", "k")
		Expect(c.with("Prefer", prefer).do(route)).To(And(haveStatus(400), HaveField("Body", ContainSubstring(message))))
		Expect(c.do(route).Status).To(BeNumerically("<", 300))
	},
		Entry(nil, "POST /fares", "code=402, example=stolen", "its examples are: No Funds, expired"),
		Entry(nil, "POST /fares", "code=many", "a status from 200 to 599"),
		Entry(nil, "GET /fares", "code=404", "no response with code=404; it has 200"),
	)
})
