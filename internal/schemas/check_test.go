package schemas_test

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/idemspec/idemspec/internal/openapi"
	"github.com/idemspec/idemspec/internal/schemas"
)

func TestSchemas(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "schemas")
}

// schemaOf reads a schema of 3.1, written in flow style. It and its companions are at #/S, #/A and so on.
func schemaOf(text string, companions ...string) *openapi3.Schema {
	document := "openapi: 3.1.0\npaths: {/: {get: {parameters: [{name: a, in: query, schema: {$ref: '#/S'}}]}}}\n" +
		"S: " + text + "\n" + strings.Join(companions, "\n")
	read, err := openapi.Read("test", []byte(document), openapi.Options{})
	if err != nil {
		panic(err)
	}
	return read.Operations[0].OpenAPI.Parameters[0].Value.Schema.Value
}

func valueOf(text string) any {
	value, ok := schemas.ParseJSON([]byte(text))
	if !ok {
		panic("no JSON: " + text)
	}
	return value
}

var pets = []string{
	`Cat: {allOf: [{$ref: '#/S'}, {required: [lives], properties: {lives: {type: integer}}}]}`,
	`Dog: {allOf: [{$ref: '#/S'}, {properties: {bark: {type: boolean}}}]}`,
}

const pet = `{required: [kind], oneOf: [{$ref: '#/Cat'}, {$ref: '#/Dog'}],
	discriminator: {propertyName: kind, mapping: {cat: '#/Cat'}}}`

var _ = Describe("Checking a request", func() {
	DescribeTable("names the field and the cause", func(schema, value, message string) {
		Expect(schemas.Request.Check(schemaOf(schema, pets...), valueOf(value))).To(MatchError(message))
	},
		Entry(nil, `{properties: {a: {items: {properties: {b: {maximum: 5}}}}}}`, `{"a":[{},{"b":6}]}`,
			"a.1.b must be at most 5"),
		Entry(nil, pet, `{"kind":"fish"}`, `kind must be one of "cat", "Dog"`),
		Entry(nil, `{additionalProperties: false}`, `{"z":1,"b":2,"k":3}`, "b is not a known field"),
		Entry(nil, `{type: integer}`, `1.5`, "the value must be an integer"),
		Entry(nil, `{type: integer, format: int32}`, `2147483648`, "the value does not fit in an int32"),
		Entry(nil, `{type: number}`, `1e999`, "the value is beyond the range of numbers"),
		Entry(nil, `{maxLength: 2}`, `"äöü"`, "the value has 3 characters, and may have at most 2"),
		Entry(nil, `{pattern: '^(?!0)\d+$'}`, `"01"`, `the value must match the pattern ^(?!0)\d+$`),
		Entry(nil, `{format: uri}`, `"example.com/a:b"`, "the value must have the format uri"),
		Entry(nil, `{format: uri}`, `"https://"`, "the value must have the format uri"),
		Entry(nil, `{format: uri}`, `":a"`, "the value must have the format uri"),
		Entry(nil, `{format: uri}`, `"https://example.com/a b"`, "the value must have the format uri"),
		Entry(nil, `{format: date}`, `"2021-02-30"`, "the value must have the format date"),
		Entry(nil, `{anyOf: [{enum: [""]}, {type: object, required: [city]}]}`, `{}`, "city is required"),
		Entry(nil, `{oneOf: [{required: [a]}, {required: [b]}]}`, `{"a":1,"b":2}`,
			"the value fits more than one alternative of a oneOf"),
		Entry(nil, pet, `{"kind":"cat"}`, "lives is required"),
		Entry(nil, pet, `{"kind":"Dog","bark":1,"lives":9}`, "bark must be of type boolean, not number"),
		Entry(nil, `{uniqueItems: true}`, `["a","b","a"]`, "2 repeats an earlier item"),
		Entry(nil, `{type: [string, "null"], enum: [a]}`, `null`, `the value must be one of "a"`),
		Entry(nil, `{dependentRequired: {a: [b]}}`, `{"a":1}`, "b is required with a"),
		Entry(nil, `{properties: {a: {prefixItems: [{maximum: 5}]}}}`, `{"a":[1e999999999]}`,
			"a.0 does not fit its schema: maximum: got 1.7976931348623157×10³⁰⁸, want 5"),
		Entry(nil, `{patternProperties: {^a: {}}, additionalProperties: false}`, `{"a":1,"b":2}`, "b is not a known field"),
		Entry(nil, `{allOf: [{properties: {a: {}}}], unevaluatedProperties: false}`, `{"a":1,"b":2}`, "b is not allowed"),
		Entry(nil, `{contains: {type: string}}`, `[1]`,
			"the value has too few or too many items of the kind that it must contain"),
		Entry(nil, `{propertyNames: {pattern: ^a}, properties: {a: {pattern: "^(?!0)"}}}`, `{"a":"0"}`,
			"a must match the pattern ^(?!0)"),
	)

	DescribeTable("accepts what the author meant", func(schema, value string) {
		Expect(schemas.Request.Check(schemaOf(schema), valueOf(value))).To(Succeed())
	},
		Entry("no read-only member", `{required: [id], allOf: [{properties: {id: {readOnly: true}}}]}`, `{}`),
		Entry("an overlapping oneOf", `{oneOf: [{properties: {a: {}}}, {properties: {b: {}}}]}`, `{"a":1}`),
		Entry("a closed part of an allOf",
			`{allOf: [{additionalProperties: false, properties: {a: {}}}, {properties: {b: {}}}]}`, `{"a":1,"b":2}`),
		Entry("a JavaScript literal", `{pattern: '/^[a-z]+$/i'}`, `"Ab"`),
		Entry("an escaped code point", `{pattern: '^[\u00e0-\u00ff]$'}`, `"é"`),
		Entry("an enum without quotes", `{type: string, enum: [1, true]}`, `"1"`),
		Entry("a decimal step", `{multipleOf: 0.01}`, `19.99`),
		Entry("null where no type is stated", `{properties: {a: {minLength: 1}}}`, `{"a":null}`),
		Entry("no read-only member, and nothing unevaluated",
			`{allOf: [{required: [id], properties: {id: {readOnly: true}, a: {}}}], unevaluatedProperties: false}`, `{"a":1}`),
		Entry("nullable beneath a keyword of 3.1", `{prefixItems: [{type: string, nullable: true}]}`, `[null]`),
		Entry("a lookahead in a name", `{patternProperties: {'^(?!x-)': {}}, additionalProperties: false}`, `{"a":1}`),
	)

	It("walks a deep value with recursive alternatives once", func() {
		schema := schemaOf(`{anyOf: [{properties: {a: {$ref: '#/S'}}, required: [x]},
			{properties: {a: {$ref: '#/S'}}, required: [y]}]}`)
		deep := valueOf(strings.Repeat(`{"y":1,"a":`, 100) + `{}` + strings.Repeat(`}`, 100))
		Expect(schemas.Request.Check(schema, deep)).To(MatchError(HaveSuffix("a.a.x is required")))
	})

	It("comes to an end in a deep value beneath a keyword of 3.1", func() {
		schema := schemaOf(`{unevaluatedProperties: false, anyOf: [
			{properties: {a: {$ref: '#/S'}, x: {}}, required: [x]}, {properties: {a: {$ref: '#/S'}, y: {}}, required: [y]}]}`)
		nested := func(innermost string) any {
			return valueOf(strings.Repeat(`{"y":1,"a":`, 100) + innermost + strings.Repeat(`}`, 100))
		}
		Expect(schemas.Request.Check(schema, nested(`{"y":1}`))).To(Succeed())
		Expect(schemas.Request.Check(schema, nested(`{"y":1,"z":1}`))).To(MatchError(HaveSuffix("a.a.z is not allowed")))
	})

	Describe("is not left to kin-openapi where schemas are combined, since that", func() {
		It("doubles its work at each level of a recursive value", func() {
			schema := schemaOf(`{pattern: a, properties: {next: {anyOf: [{$ref: '#/S'}, {type: "null"}]}}}`)
			visits := 0
			counting := openapi3.SetSchemaRegexCompiler(func(pattern string) (openapi3.RegexMatcher, error) {
				visits++
				return regexp.Compile(pattern)
			})
			Expect(schema.VisitJSON(valueOf(strings.Repeat(`{"next":`, 10)+`"a"`+strings.Repeat(`}`, 10)), counting)).To(
				Succeed())
			Expect(visits).To(Equal(1 << 10))
		})

		It("does not name the field that fails in an alternative", func() {
			err := schemaOf(`{anyOf: [{enum: [""]}, {type: object, required: [city]}]}`).VisitJSON(valueOf(`{}`))
			Expect(err).To(HaveField("Reason", `doesn't match any schema from "anyOf"`))
		})
	})

	It("agrees with an independent validator on random schemas, and makes up only what that accepts", func() {
		random := rand.New(rand.NewPCG(1, 2))
		verdicts := map[bool]int{}
		for range 1500 {
			raw := randomSchema(random, 2)
			text, _ := json.Marshal(raw)
			compiler := jsonschema.NewCompiler()
			Expect(compiler.AddResource("s.json", valueOf(string(text)))).To(Succeed())
			oracle, schema := compiler.MustCompile("s.json"), schemaOf(string(text))
			for range 10 {
				value := randomValue(random, 2)
				valid := oracle.Validate(value) == nil
				verdicts[valid]++
				Expect(schemas.Response.Accepts(schema, value)).To(Equal(valid), "%s against %s", schemas.Text(value), text)
			}
			if value, ok := schemas.Response.Invent(schema, "a", random.IntN(3)); ok {
				Expect(oracle.Validate(value) == nil || strings.Contains(string(text), "oneOf") ||
					strings.Contains(string(text), "additional")).To(BeTrue(), "%s for %s", schemas.Text(value), text)
			}
		}
		Expect(verdicts).To(HaveEach(BeNumerically(">", 3000)))
	})
})

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomValue(random *rand.Rand, depth int) any {
	if depth == 0 || random.IntN(3) == 0 {
		return valueOf(pick(random, `true`, `0`, `2`, `2.5`, `7`, `""`, `"a"`, `"abc"`))
	}
	array, object := []any{}, map[string]any{}
	for range random.IntN(4) {
		array = append(array, randomValue(random, depth-1))
		object[pick(random, "a", "b", "cc")] = array[len(array)-1]
	}
	return pick[any](random, array, object, object)
}

func randomSchema(random *rand.Rand, depth int) map[string]any {
	type keywords = map[string]any
	schema := keywords{}
	for range 1 + random.IntN(3) {
		choices := []keywords{
			{"type": pick[any](random, "object", "array", "string", "integer", []string{"number", "boolean"})},
			{pick(random, "minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf"): 2},
			{pick(random, "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"): 1},
			{"required": []string{pick(random, "a", "b")}}, {"dependentRequired": keywords{"a": []string{"b"}}},
			{"const": pick[any](random, "a", []any{2}, keywords{})}, {"pattern": "^a"}, {"uniqueItems": true},
			{pick(random, "additionalProperties", "unevaluatedProperties", "items"): false},
		}
		if depth > 0 {
			a, b := randomSchema(random, depth-1), randomSchema(random, depth-1)
			choices = append(choices, keywords{"properties": keywords{"a": a, "b": b}},
				keywords{"if": a, pick(random, "then", "else"): b},
				keywords{pick(random, "allOf", "anyOf", "oneOf", "prefixItems"): []any{a, b}},
				keywords{pick(random, "not", "items", "contains", "propertyNames", "additionalProperties"): a},
				keywords{pick(random, "patternProperties", "dependentSchemas"): keywords{"a": a}})
		}
		maps.Copy(schema, pick(random, choices...))
	}
	return schema
}

func BenchmarkCheck(b *testing.B) {
	schema := schemaOf(`{type: object, required: [url], additionalProperties: false,
		properties: {url: {type: string, format: uri, maxLength: 2048},
		format: {type: string, enum: [png, jpeg]}, full: {type: boolean}, selector: {type: [string, "null"], maxLength: 512},
		width: {type: integer, minimum: 320}, scale: {type: number, minimum: 1, maximum: 3},
			delay: {type: integer, minimum: 0}}}`)
	value := valueOf(`{"url":"https://example.com/a","format":"jpeg","full":true,"selector":"body",
		"width":1280,"scale":1.5,"delay":0}`)
	b.ReportAllocs()
	for b.Loop() {
		if err := schemas.Request.Check(schema, value); err != nil {
			b.Fatal(err)
		}
	}
}
