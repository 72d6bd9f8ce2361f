package spec_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/spec"
)

var _ = Describe("Finding keyed operations", func() {
	var asStripe spec.LoadOptions
	BeforeEach(func() {
		contract, err := spec.Profile("stripe")
		Expect(err).NotTo(HaveOccurred())
		asStripe.Contract = &contract
	})

	DescribeTable("knows the usual spellings", func(fields string, in spec.Place, name string) {
		Expect(operationOf(fields).Contract.Key).To(Equal(spec.Key{In: in, Name: name}))
	},
		Entry(nil, "parameters: [{name: x-idempotency-key, in: header}]", spec.InHeader, "x-idempotency-key"),
		Entry(nil, "parameters: [{name: Idempotence-Key, in: header}]", spec.InHeader, "Idempotence-Key"),
		Entry(nil, "parameters: [{name: PayPal-Request-Id, in: header}]", spec.InHeader, "PayPal-Request-Id"),
		Entry(nil, "parameters: [{name: idempotencyToken, in: query}]", spec.InQuery, "idempotencyToken"),
		Entry(nil, "parameters: [{name: requestId, in: query, description: Makes the call idempotent.}]", spec.InQuery,
			"requestId"),
		Entry(nil, jsonBody("schema: {allOf: [{properties: {idempotency_key: {type: string}}}]}"), spec.InBody,
			"idempotency_key"),
		Entry(nil, jsonBody("schema: {properties: {data: {properties: {IdempotencyKey: {}}}}}"), spec.InBody,
			"data.IdempotencyKey"),
	)

	DescribeTable("is not misled", func(fields string) { Expect(operationOf(fields).Contract).To(BeNil()) },
		Entry("by a tracing id", "parameters: [{name: X-Request-Id, in: header}]"),
		Entry("by a setting", "parameters: [{name: Idempotency-Expiry, in: header}]"),
		Entry("by a flag", jsonBody("schema: {properties: {idempotency: {type: boolean}}}")),
		Entry("by a member of the answer", jsonBody("schema: {properties: {idempotency_key: {readOnly: true}}}")),
		Entry("when keys are turned off", "x-idempotency: false, "+keyHeader),
	)

	DescribeTable("takes the grammar from the schema", func(schema string, key spec.Key) {
		key.In, key.Name = spec.InHeader, "Idempotency-Key"
		Expect(operationOf("parameters: [{name: Idempotency-Key, in: header, schema: " + schema + "}]").Contract.Key).To(
			Equal(key))
	},
		Entry("an alphabet", `{pattern: '^[a-z\d-]{8,64}$', maxLength: 40}`,
			spec.Key{Alphabet: `a-z\d-`, MinLength: 8, MaxLength: 40}),
		Entry("a pattern", `{pattern: '^key_\w+$'}`, spec.Key{Pattern: `^key_\w+$`}),
		Entry("a lookahead", `{pattern: '^(?!\s)(.*)(\S)$', maxLength: 40}`, spec.Key{MaxLength: 40}),
		Entry("a UUID", `{format: uuid}`, spec.Key{Format: spec.FormatUUID}),
		Entry("impossible bounds", `{minLength: 9, maxLength: 3}`, spec.Key{}),
	)

	It("ranks x-idempotency over the schema, and the schema over the profile", func() {
		const header = "parameters: [{name: X-Idempotency-Key, in: header, schema: {minLength: 4, maxLength: 64}}]"
		given := documentOf(posting(header), asStripe).Operations[0].Contract
		Expect(given.Key).To(And(HaveField("Name", "X-Idempotency-Key"), HaveField("MaxLength", 64)))
		Expect(given.Conflict.Code).To(Equal("idempotency_error"))

		stated := documentOf(posting(header+", x-idempotency: {key: {maxLength: 32}}"), asStripe).Operations[0].Contract
		Expect(stated.Key).To(And(HaveField("MinLength", 4), HaveField("MaxLength", 32)))
		Expect(stated.Conflict.Stated()).To(BeFalse())
	})

	It("starts an operation's contract from the document's", func() {
		contract := documentOf(posting("x-idempotency: {retention: {ttl: 1h}}") +
			"x-idempotency: stripe").Operations[0].Contract
		Expect(contract).To(And(HaveField("Profile", "stripe"), HaveField("Retention.TTL", time.Hour)))
	})

	It("gives a profile to every POST only if no operation declares a key", func() {
		const plain = "openapi: 3.0.0\npaths:\n  /a: {post: {}, put: {}, get: {" + keyHeader +
			"}}\n  /b: {post: {x-idempotency: false}}\n"
		Expect(documentOf(plain).Keyed()).To(BeEmpty())
		Expect(documentOf(plain, asStripe).Keyed()).To(HaveExactElements(HaveField("ID", "POST /a")))
		Expect(documentOf(plain+"  /c: {patch: {"+keyHeader+"}}", asStripe).Keyed()).To(
			HaveExactElements(HaveField("ID", "PATCH /c")))
	})

	DescribeTable("refuses a bad contract with its place", func(text, message string) {
		Expect(spec.ParseDocument("api", []byte(text), spec.LoadOptions{})).Error().To(
			MatchError(And(HavePrefix(message), ContainSubstring("did you mean"))))
	},
		Entry("in YAML", posting("x-idempotency: {scoop: account}"), "api:4:28: "),
		Entry("a profile's name", posting("x-idempotency: strip"), "api:4:27: "),
		Entry("in JSON",
			`{"openapi": "3.0.0", "paths": {"/a": {"post": {"tags": [],`+"\n"+`  "x-idempotency": {"scoop": 1}}}}}`,
			"api:2:21: "),
	)
})
