package schemas_test

import (
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/internal/schemas"
)

var _ = Describe("Making up a value", func() {
	invent := func(side schemas.Side, schema *openapi3.Schema, name string, variant int) string {
		GinkgoHelper()
		value, ok := side.Invent(schema, name, variant)
		Expect(ok).To(BeTrue())
		Expect(side.Check(schema, value)).To(Succeed())
		return string(schemas.AppendJSON(nil, value, schema, nil))
	}

	DescribeTable("gives a valid one, and another for each variant", func(schema, name, first string) {
		seen := map[string]bool{}
		for variant := range 4 {
			seen[invent(schemas.Request, schemaOf(schema), name, variant)] = true
		}
		Expect(seen).To(HaveLen(4))
		Expect(invent(schemas.Request, schemaOf(schema), name, 0)).To(MatchRegexp("^" + first + "$"))
	},
		Entry(nil, `{type: integer, example: 3}`, "n", `3`),
		Entry(nil, `{type: integer, example: "7", default: many}`, "n", `7`),
		Entry(nil, `{type: integer, minimum: 0, maximum: 3}`, "n", `2`),
		Entry(nil, `{type: integer, exclusiveMaximum: 0, multipleOf: 5}`, "n", `-5`),
		Entry(nil, `{type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}`, "n", `0\.9`),
		Entry(nil, `{enum: [AED, EUR, USD, XOF]}`, "currency", `"USD"`),
		Entry(nil, `{type: string, minLength: 12}`, "s", `"xxxxxexample"`),
		Entry(nil, `{type: string, maxLength: 1}`, "s", `"e"`),
		Entry(nil, `{format: uuid}`, "s", `"[-0-9]{36}"`),
		Entry(nil, `{type: string}`, "webhookUrl", `"https://example.com/"`),
		Entry(nil, `{type: string, example: "+4930123456"}`, "phone_number", `"\+12025550100"`),
		Entry(nil, `{pattern: '^[A-Z]{2}\d{2}[A-Z0-9]+$', minLength: 15}`, "iban", `"AA11A{11,}"`),
		Entry(nil, `{pattern: '^(?=.*[A-Z])(?=.*\d)(?!.*\s).{8,}$'}`, "password", `".{8,}"`),
		Entry(nil, `{pattern: '^[a-z]{3,2000}$', minLength: 9}`, "s", `"xxexample"`),
		Entry(nil, `{type: array, minItems: 2, uniqueItems: true, items: {type: integer}}`, "a", `\[2,3\]`),
		Entry(nil, `{minProperties: 1, additionalProperties: {type: integer}}`, "o", `{"example":2}`),
		Entry(nil, `{required: [a], dependentRequired: {a: [b]}, properties: {a: {type: integer}, c: {}, b: {const: 1}}}`,
			"o", `{"a":2,"b":1}`),
		Entry(nil, `{required: [a], if: {required: [a]}, then: {required: [b], properties: {b: {const: 1}}}}`, "o",
			`{"b":1,"a":"example"}`),
	)

	It("names the alternative that it takes", func() {
		Expect(invent(schemas.Request, schemaOf(pet, pets...), "", 0)).To(MatchJSON(`{"kind":"cat","lives":2}`))
	})

	It("keeps an answer with cycles small, and still gives its optional members", func() {
		schema := schemaOf(`{required: [parent, children],
			properties: {name: {type: string}, secret: {type: string, writeOnly: true},
			parent: {anyOf: [{$ref: '#/S'}, {type: "null"}]}, children: {type: array, items: {$ref: '#/S'}},
				twin: {$ref: '#/S'}}}`)
		Expect(invent(schemas.Response, schema, "", 0)).To(MatchRegexp(`^{"name":"[^"]+","parent":null,"children":\[]}$`))
	})

	DescribeTable("gives an answer values that look like their names and formats, the same each time",
		func(owner, name, member, pattern string) {
			schema := schemaOf(`{required: [` + name + `], properties: {` + name + `: {` + member + `}}}`)
			made := invent(schemas.Response, schema, owner, 0)
			Expect(made).To(MatchRegexp(`^{"` + name + `":` + pattern + `}$`))
			Expect(invent(schemas.Response, schema, owner, 0)).To(Equal(made))
			Expect(invent(schemas.Response, schema, owner, 1)).NotTo(Equal(made))
		},
		Entry(nil, "customers", "name", `type: string`, `"[A-Z]\w+ [A-Z]\w+"`),
		Entry(nil, "", "contactEmail", `type: string`, `"[a-z]+\.[a-z]+@example.com"`),
		Entry(nil, "", "mobile", `type: string`, `"\+1202555\d{4}"`),
		Entry(nil, "address", "state", `type: string`, `"[A-Z]{2}"`),
		Entry(nil, "", "postal_code", `type: string`, `"\d{5}"`),
		Entry(nil, "", "avatar_url", `type: string`, `"https://example.com/.+\.png"`),
		Entry(nil, "", "ref", `type: string, format: uuid`, `"[-0-9a-f]{36}"`),
		Entry(nil, "", "created_at", `type: string`, `"2025-.*Z"`),
		Entry(nil, "", "dueDate", `type: string`, `"2035-\d\d-\d\d"`),
		Entry(nil, "", "unitPrice", `type: number`, `\d+\.\d9`),
		Entry(nil, "", "amount", `type: integer`, `\d{3,5}`),
		Entry(nil, "", "city", `type: string, pattern: '^\d{3}$'`, `"\d{3}"`),
	)

	DescribeTable("gives up where nothing small is valid", func(schema string) {
		_, ok := schemas.Request.Invent(schemaOf(schema), "", 0)
		Expect(ok).To(BeFalse())
	},
		Entry(nil, `{type: object, required: [a, b], properties: {a: {$ref: '#/S'}, b: {$ref: '#/S'}}}`),
		Entry(nil, `{type: string, minLength: 2000000000}`),
		Entry(nil, `{type: array, minItems: 2000000000}`),
		Entry(nil, `{type: array, minItems: 15000, items: {type: string, minLength: 60000}}`),
		Entry(nil, `{type: integer, minimum: 3, maximum: 2}`),
	)

	It("repairs an example without touching the original", func() {
		schema := schemaOf(`{required: [n],
			properties: {n: {type: integer}, list: {items: {properties: {at: {format: date}}}}}}`)
		example := valueOf(`{"n":"x","list":[{"at":"soon","keep":1}]}`)
		repaired, ok := schemas.Response.Repair(schema, example)
		Expect(ok).To(BeTrue())
		Expect(schemas.Text(repaired)).To(MatchJSON(`{"n":2,"list":[{"keep":1}]}`))
		Expect(schemas.Text(example)).To(ContainSubstring("soon"))
	})
})

func FuzzInventPattern(f *testing.F) {
	for _, seed := range []string{`^[a-z]{2}(-\d+)?$`, `(?<!a)b|\p{Greek}`, `^((a{99}){9})*$`, `[^\x00-\x{10FFFF}]`,
		`(?=\`} {
		f.Add(seed, 3)
	}
	f.Fuzz(func(t *testing.T, pattern string, variant int) {
		schema := openapi3.NewStringSchema().WithPattern(pattern)
		if value, ok := schemas.Request.Invent(schema, "", variant); ok && !schemas.Request.Accepts(schema, value) {
			t.Errorf("%q does not match", value)
		}
	})
}
