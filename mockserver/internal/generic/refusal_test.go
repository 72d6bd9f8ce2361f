package generic_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// refusing serves an operation with these responses beside its success, and another that declares none.
func refusing(responses string) client {
	return serving(`paths:
  /other/{id}: {get: {}, put: {}}
  /carts:
    post:
      parameters: [{name: n, in: query, schema: {type: integer}}]
      requestBody: json<schema: {properties: {lines: {type: array, items: {required: [qty]}}}}>json
      responses: {200: {}, ` + responses + `}
Text: {type: string}`)
}

const located = `{required: [loc, msg, type],
	properties: {loc: {type: array, items: {type: [string, integer]}}, msg: @Text, type: @Text}}`

var _ = Describe("A refusal", func() {
	const body, message = `{"lines":[{"qty":1},{}]}`, "lines.1.qty is required"

	DescribeTable("has the operation's status and shape, and the field's place",
		func(responses string, status int, shape string) {
			Expect(refusing(responses).do("POST /carts", body)).
				To(And(haveStatus(status), haveJSON(strings.ReplaceAll(shape, "MESSAGE", message))))
		},
		Entry("as a list of steps", `422: json<schema: {properties: {detail: {type: array, items: `+located+`}}}>json`,
			422, `{"detail":[{"loc":["body","lines",1,"qty"],"msg":"MESSAGE","type":"invalid_request"}]}`),
		Entry("as a pointer", `400: json<schema: {properties: {errors: {type: array, items: {properties: {code: @Text,
			detail: @Text, source: {properties: {pointer: @Text, parameter: @Text}}}}}}}>json`,
			400, `{"errors":[{"code":"invalid_request","detail":"MESSAGE","source":{"pointer":"/lines/1/qty"}}]}`),
		Entry("in the manner of its example",
			`4XX: json<example: {name: X, details: [{field: /a/b, location: path, issue: Y, description: Z}]}>json`, 400,
			`{"name":"invalid_request",
			"details":[{"field":"/lines/1/qty","location":"body","issue":"invalid_request","description":"MESSAGE"}]}`),
		Entry("as the name of a member", `400: {description: Malformed.}, 422: {description: Validation failed.,
			content: {application/json: {example: {message: Bad., errors: {email: [Taken.]}}}}}`,
			422, `{"message":"MESSAGE (invalid_request)","errors":{"lines.1.qty":["MESSAGE (invalid_request)"]}}`),
		Entry("nested, with an enum", `default: json<schema: {properties: {error: {required: [type], properties: {
			type: {enum: [api_error, invalid_request_error]}, code: @Text, message: @Text, param: @Text, doc: @Text}}}}>json`,
			400,
			`{"error":{"type":"invalid_request_error","code":"invalid_request","message":"MESSAGE","param":"lines.1.qty"}}`),
		Entry("in the alternative that says the same", `400: json<schema: {properties: {code: @Text, message: @Text,
			details: {type: array, items: {anyOf: [{properties: {issue: {const: TOO_LONG}}},
			{properties: {issue: {const: MISSING_REQUIRED}}}]}}}}>json`,
			400, `{"code":"invalid_request","message":"MESSAGE","details":[{"issue":"MISSING_REQUIRED"}]}`),
		Entry("with no room for the code", `400: json<schema: {properties: {status: {type: integer}, detail: @Text}}>json`,
			400, `{"status":400,"detail":"MESSAGE (invalid_request)"}`),
		Entry("known only by example", `400: json<example: {ok: true, error_code: bad, msg: Bad.}>json`,
			400, `{"ok":false,"error_code":"invalid_request","msg":"MESSAGE"}`),
		Entry("or else as RFC 9457 has it", `405: {description: Invalid input}`, 405,
			`{"status":405,"title":"Method Not Allowed","code":"invalid_request","detail":"MESSAGE","field":"lines.1.qty"}`),
	)

	It("says in which part of the request a parameter is, and invents no place where there is none", func() {
		c := refusing(`422: json<schema: {properties: {detail: {type: array, items: ` + located + `}}}>json`)
		Expect(c.do("POST /carts?n=x").text("detail.0.loc")).To(Equal(`["query","n"]`))
		Expect(c.do("POST /carts", `{`).text("detail.0.loc")).To(Equal(`["body"]`))
		Expect(c.do("GET /other/1").text("[status,detail]")).To(Equal(`[404,"Nothing has this id."]`))
	})

	It("borrows the shape of another operation, or the member that each success has for errors", func() {
		Expect(refusing(`400: json<example: {fault: {code: a, message: b}}>json`).do("GET /other/1")).
			To(haveJSON(`{"fault":{"code":"not_found","message":"Nothing has this id."}}`))
		c := serving(`paths: {"/a/{id}": {put: {}, get: {responses: {
			200: json<schema: {properties: {errors: {type: array, items: {properties: {code: {}, detail: {}}}}}}>json}}}}`)
		Expect(c.do("GET /a/1")).To(haveJSON(`{"errors":[{"code":"not_found","detail":"Nothing has this id."}]}`))
	})

	It("has the headers that its status documents", func() {
		Expect(refusing(`400: {headers: {X-Help: {example: ask}}}`).do("POST /carts", body).Header.Get("X-Help")).
			To(Equal("ask"))
	})
})
