package schemas_test

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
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
	document := "openapi: 3.1.0\npaths: {/: {get: {parameters: [{name: a, in: query, schema: {$ref: '#/S'}}]}}}\nS: " + text + "\n" + strings.Join(companions, "\n")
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

const pet = `{required: [kind], oneOf: [{$ref: '#/Cat'}, {$ref: '#/Dog'}], discriminator: {propertyName: kind, mapping: {cat: '#/Cat'}}}`

var _ = Describe("Checking a request", func() {
	DescribeTable("names the field and the cause", func(schema, value, message string) {
		Expect(schemas.Request.Check(schemaOf(schema, pets...), valueOf(value))).To(MatchError(message))
	},
		Entry(nil, `{properties: {a: {items: {properties: {b: {maximum: 5}}}}}}`, `{"a":[{},{"b":6}]}`, "a.1.b must be at most 5"),
		Entry(nil, `{additionalProperties: false}`, `{"z":1,"b":2,"k":3}`, "b is not a known field"),
		Entry(nil, `{type: integer}`, `1.5`, "the value must be an integer"),
		Entry(nil, `{type: integer, format: int32}`, `2147483648`, "the value does not fit in an int32"),
		Entry(nil, `{type: number}`, `1e999`, "the value is beyond the range of numbers"),
		Entry(nil, `{maxLength: 2}`, `"äöü"`, "the value has 3 characters, and may have at most 2"),
		Entry(nil, `{pattern: '^(?!0)\d+$'}`, `"01"`, `the value must match the pattern ^(?!0)\d+$`),
		Entry(nil, `{format: uri}`, `"example.com/a:b"`, "the value must have the format uri"),
		Entry(nil, `{format: date}`, `"2021-02-30"`, "the value must have the format date"),
		Entry(nil, `{anyOf: [{enum: [""]}, {type: object, required: [city]}]}`, `{}`, "city is required"),
		Entry(nil, `{oneOf: [{required: [a]}, {required: [b]}]}`, `{"a":1,"b":2}`, "the value fits more than one alternative of a oneOf"),
		Entry(nil, pet, `{"kind":"cat"}`, "lives is required"),
		Entry(nil, pet, `{"kind":"Dog","bark":1,"lives":9}`, "bark must be of type boolean, not number"),
	)

	DescribeTable("accepts what the author meant", func(schema, value string) {
		Expect(schemas.Request.Check(schemaOf(schema), valueOf(value))).To(Succeed())
	},
		Entry("no read-only member", `{required: [id], allOf: [{properties: {id: {readOnly: true}}}]}`, `{}`),
		Entry("an overlapping oneOf", `{oneOf: [{properties: {a: {}}}, {properties: {b: {}}}]}`, `{"a":1}`),
		Entry("a closed part of an allOf", `{allOf: [{additionalProperties: false, properties: {a: {}}}, {properties: {b: {}}}]}`, `{"a":1,"b":2}`),
		Entry("a JavaScript literal", `{pattern: '/^[a-z]+$/i'}`, `"Ab"`),
		Entry("an escaped code point", `{pattern: '^[\u00e0-\u00ff]$'}`, `"é"`),
		Entry("an enum without quotes", `{type: string, enum: [1, true]}`, `"1"`),
		Entry("a decimal step", `{multipleOf: 0.01}`, `19.99`),
	)

	It("walks a deep value with recursive alternatives once", func() {
		schema := schemaOf(`{anyOf: [{properties: {a: {$ref: '#/S'}}, required: [x]}, {properties: {a: {$ref: '#/S'}}, required: [y]}]}`)
		deep := valueOf(strings.Repeat(`{"y":1,"a":`, 100) + `{}` + strings.Repeat(`}`, 100))
		Expect(schemas.Request.Check(schema, deep)).To(MatchError(HaveSuffix("a.a.x is required")))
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
				Expect(oracle.Validate(value) == nil || strings.Contains(string(text), "oneOf") || strings.Contains(string(text), "additional")).To(BeTrue(), "%s for %s", schemas.Text(value), text)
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
			choices = append(choices, keywords{"properties": keywords{"a": a, "b": b}}, keywords{"if": a, pick(random, "then", "else"): b},
				keywords{pick(random, "allOf", "anyOf", "oneOf", "prefixItems"): []any{a, b}},
				keywords{pick(random, "not", "items", "contains", "propertyNames", "additionalProperties"): a},
				keywords{pick(random, "patternProperties", "dependentSchemas"): keywords{"a": a}})
		}
		maps.Copy(schema, pick(random, choices...))
	}
	return schema
}

func BenchmarkCheck(b *testing.B) {
	schema := schemaOf(`{type: object, required: [url], additionalProperties: false, properties: {url: {type: string, format: uri, maxLength: 2048},
		format: {type: string, enum: [png, jpeg]}, full: {type: boolean}, selector: {type: [string, "null"], maxLength: 512},
		width: {type: integer, minimum: 320}, scale: {type: number, minimum: 1, maximum: 3}, delay: {type: integer, minimum: 0}}}`)
	value := valueOf(`{"url":"https://example.com/a","format":"jpeg","full":true,"selector":"body","width":1280,"scale":1.5,"delay":0}`)
	b.ReportAllocs()
	for b.Loop() {
		if err := schemas.Request.Check(schema, value); err != nil {
			b.Fatal(err)
		}
	}
}
