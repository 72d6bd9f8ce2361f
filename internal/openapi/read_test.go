package openapi_test

import (
	"fmt"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/internal/media"
	"github.com/idemspec/idemspec/internal/openapi"
	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/spec"
)

func withSchema(schema string) string {
	return "openapi: 3.1.0\npaths: {/a: {post: {requestBody: {content: {application/json: {schema: " + schema + "}}}}}}\n"
}

// expectBodies holds the first operation of a document to taking one JSON body and refusing another.
func expectBodies(document, valid, invalid string) {
	GinkgoHelper()
	schema := documentOf(document).Operations[0].BodySchema(media.JSON)
	for text, isValid := range map[string]bool{valid: true, invalid: false} {
		value, isJSON := schemas.ParseJSON([]byte(text))
		Expect(isJSON).To(BeTrue())
		Expect(schemas.Request.Accepts(schema, value)).To(Equal(isValid), text)
	}
}

var _ = DescribeTable("The repair lets kin-openapi load what it refuses alone", func(schema, valid, invalid string) {
	Expect(openapi3.NewLoader().LoadFromData([]byte(withSchema(schema)))).Error().To(HaveOccurred())
	expectBodies(withSchema(schema), valid, invalid)
},
	Entry("an unresolved $ref", `{required: [a], properties: {a: {$ref: "#/none"}}}`, `{"a":1}`, `{}`),
	Entry("a quoted limit", `{maxLength: "2"}`, `"ab"`, `"abc"`),
	Entry("required on a property", `{properties: {a: {type: integer, required: true}}}`, `{}`, `{"a":""}`),
	Entry("a number for a title", `{title: 2020, type: integer}`, `1`, `""`),
	Entry("a repeated keyword", `{maximum: 1, maximum: 5}`, `5`, `6`),
	Entry("a list for items", `{items: [{type: integer}]}`, `[1,""]`, `[""]`),
	Entry("an $anchor", `{items: {$ref: "#n"}, $defs: {n: {$anchor: n, type: integer}}}`, `[1]`, `[""]`),
	Entry("a reference within an $id", `{$id: "https://example.com/a/list", items: {$ref: item}, $defs: {
      other: {$id: /b/item, type: string}, item: {$id: item, $ref: "#/$defs/n", $defs: {n: {type: integer}}}}}`,
		`[1]`, `[""]`),
	Entry("a generic list", `{$id: "urn:numbers", $ref: "urn:list", $defs: {
      item: {$dynamicAnchor: item, type: integer},
      list: {$id: "urn:list", items: {$dynamicRef: "#item"}, $defs: {item: {$dynamicAnchor: item}}}}}`,
		`[1]`, `[""]`),
)

var _ = Describe("A document", func() {
	It("keeps the later keywords in Swagger 2", func() {
		expectBodies(`{swagger: "2.0", paths: {/a: {post: {parameters: [{in: body, name: b, schema: {
      oneOf: [{type: integer}, {$ref: "#/definitions/Word"}]}}]}}},
        definitions: {Word: {type: string, not: {enum: [x]}}}}`,
			`"a"`, `"x"`)
	})

	It("gives Swagger 2 its forms, styles and answers", func() {
		operation := documentOf(`{swagger: "2.0", produces: [application/json; charset=utf-8], paths: {/a: {post: {
      parameters: [
        {in: formData, name: z, type: integer, required: true},
          {in: formData, name: note, type: string, required: true},
        {in: query, name: ids, type: array, required: true, items: {type: integer}, x-example: [1, 2]}],
      responses: {200: {schema: {type: object}, examples: {application/json: {z: 1.10, a: 2}},
        headers: {Left: {type: integer, maximum: 9}}}}}}}}`).Operations[0]
		Expect(operation.Samples()).To(HaveExactElements(And(
			HaveField("Body", BeEquivalentTo("z=2&note=example")),
			HaveField("Query", HaveKeyWithValue("ids", []string{"1,2"})))))
		response, _ := operation.Response(200)
		Expect(string(response.Example)).To(Equal(`{"z":1.10,"a":2}`))
		Expect(response.Headers["Left"].Value.Schema.Value.Max).To(HaveValue(Equal(9.0)))
	})

	It("has a base path for each value of a server's variables, with the default first", func() {
		document := posting("/a", `servers: [{url: "https://{env}.example.com/{v}", variables: {
      env: {default: api, enum: [api, test]}, v: {default: v2, enum: [v1, v2]}}}]`)
		Expect(document.Operations[0].BasePaths).To(Equal([]string{"/v2", "/v1"}))
	})

	It("ignores a style that is not for that part of a request", func() {
		expectRoundTrip(withParameter("header", "style: form, schema: "+list), Equal("/a3,7"))
	})

	It("comes to an end in properties that refer to themselves", func() {
		expectBodies(withSchema(`{properties: {$ref: "#/P"}}`)+`P: {a: {type: object, properties: {$ref: "#/P"}}}`,
			`{"a":{"a":{}}}`, `{"a":{"a":1}}`)
	})

	It("names the line of a mistake in its contract", func() {
		_, err := spec.ParseDocument("a.json", []byte("{\"openapi\": \"3.0.0\", \"paths\": {\"/a\": {\"post\": {}}},\n"+
			` "x-idempotency": {"scpe": "account"}}`), spec.LoadOptions{})
		Expect(err).To(MatchError(HavePrefix(`a.json:2:20: unknown field "scpe"`)))
	})

	It("is refused if its references unfold into too much", func() {
		var text strings.Builder
		text.WriteString("openapi: 3.0.0\nR: {description: " + strings.Repeat("x", 1<<20) + "}\npaths:\n")
		for i := range 200 {
			fmt.Fprintf(&text, "  /%d: {get: {responses: {200: {$ref: '#/R'}}}}\n", i)
		}
		Expect(openapi.Read("a.yaml", []byte(text.String()), openapi.Options{})).
			Error().To(MatchError("a.yaml: with its references unfolded, the document is larger than 128 MiB"))
	})
})
