package spec_test

import (
	"bytes"
	"mime"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"net/url"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/internal/openapi"
	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/spec"
)

var _ = Describe("Samples", func() {
	samplesOf := func(fields string) []spec.Sample {
		GinkgoHelper()
		samples, err := operationOf(fields).Samples()
		Expect(err).NotTo(HaveOccurred())
		return samples
	}
	withBody := func(text string) OmegaMatcher {
		return WithTransform(func(sample spec.Sample) string { return string(sample.Body) }, Equal(text))
	}

	It("are the valid examples, in order and to the digit", func() {
		fields := jsonBody(`schema: {required: [n]}, examples: {
			zebra: {value: {z: 1.10, n: 12345678901234567890, day: 2020-01-02, zip: 01234}},
			bad: {value: {}},
			broken: {x-idemspec-sample: failing, value: {n: 0}},
			aardvark: {value: '{"n": 2, "a": "<b>"}'}}`)
		Expect(samplesOf(fields)).To(HaveExactElements(
			withBody(`{"z":1.10,"n":12345678901234567890,"day":"2020-01-02","zip":"01234"}`), withBody(`{"n":2,"a":"<b>"}`)))
		failing, found := operationOf(fields).SpecialSample("failing")
		Expect(found).To(BeTrue())
		Expect(failing).To(withBody(`{"n":0}`))
		_, found = operationOf(fields).SpecialSample("slow")
		Expect(found).To(BeFalse())
	})

	DescribeTable("have a body", func(mediaType, media, body string) {
		Expect(samplesOf(`requestBody: {content: {"` + mediaType + `": {` + media + `}}}`)).To(
			HaveExactElements(withBody(body)))
	},
		Entry("with what is required", jsonType,
			`schema: {required: [to, amount, id], properties: {id: {readOnly: true},
				to: {format: email, example: bob@corp.test}, amount: {type: integer}, note: {}}}`,
			`{"to":"user@example.com","amount":100}`),
		Entry("with something to change", jsonType,
			`schema: {required: [user_id], properties: {user_id: {}, live: {type: boolean}, memo: {type: string}}}`,
			`{"user_id":"example","memo":"example"}`),
		Entry("without its key", jsonType,
			`schema: {required: [idempotency_key], properties: {idempotency_key: {}, b: {}}},
				example: {idempotency_key: k, b: 1}`, `{"b":1}`),
		Entry("from inside a tool's wrapper", jsonType, `schema: {properties: {a: {}}, example: {request_body: {a: 1}}}`,
			`{"a":1}`),
		Entry("for an unknown schema", "*/*", ``, `{"description":"example"}`),
		Entry("as a nested form", "application/x-www-form-urlencoded",
			`example: {b: [x, y], items: [{price: "1 €"}], c: [z]}, encoding: {c: {style: deepObject}}`,
			`b=x&b=y&items[0][price]=1+%E2%82%AC&c[0]=z`),
		Entry("as bytes", "application/pdf", `schema: {type: string, format: binary}`, `example`),
		Entry("as XML", "application/xml",
			`schema: {xml: {name: pet}, required: [id, name],
				properties: {id: {type: integer, xml: {attribute: true}}, name: {example: a&b}}}`,
			`<pet id="2"><name>a&amp;b</name></pet>`),
	)

	It("send a Swagger 2 file as multipart", func() {
		samples, err := documentOf(`{swagger: "2.0", paths: {/a: {post: {parameters: [
			{name: scan, in: formData, type: file, required: true},
				{name: title, in: formData, type: string}]}}}}`).Operations[0].Samples()
		Expect(err).NotTo(HaveOccurred())
		_, parameters, err := mime.ParseMediaType(samples[0].ContentType)
		Expect(err).NotTo(HaveOccurred())
		form, err := multipart.NewReader(bytes.NewReader(samples[0].Body), parameters["boundary"]).ReadForm(1 << 20)
		Expect(err).NotTo(HaveOccurred())
		Expect(form.File["scan"]).To(HaveExactElements(HaveField("Filename", "example.txt")))
		Expect(form.Value).To(Equal(map[string][]string{"title": {"example"}}))
	})

	It("allow for a key that only the contract has put in a closed body", func() {
		Expect(samplesOf("x-idempotency: square, " +
			jsonBody("schema: {additionalProperties: false, properties: {note: {}}}"))).To(
			HaveExactElements(withBody(`{"note":"example"}`)))
	})

	It("say so if nothing is valid", func() {
		Expect(operationOf(jsonBody("schema: {allOf: [{type: string}, {type: object}]}")).Samples()).Error().To(
			MatchError(ContainSubstring("add an example")))
	})
})

var _ = Describe("Parameters", func() {
	var operation *spec.Operation
	BeforeEach(func() {
		operation = documentOf(`
openapi: 3.0.0
paths:
  /{kind}/{id}:
    post:
      parameters:
        - {name: id, in: path, schema: {type: integer}}
        - {name: kind, in: path, schema: {enum: [cats]}}
        - {name: Idempotency-Key, in: header, required: true}
        - {name: Api-Version, in: header, required: true, example: v7}
        - {name: sizes, in: query, required: true, explode: false,
          schema: {type: array, minItems: 2, items: {type: integer}}}
        - {name: range, in: query, style: deepObject, schema: {properties: {from: {type: integer}}}}`).Operations[0]
	})

	It("are in a sample if they are required, and it says which must be real", func() {
		Expect(operation.Samples()).To(HaveExactElements(spec.Sample{
			Name: "made from the schema", Path: map[string]string{"kind": "cats", "id": "2"},
			Query:  url.Values{"sizes": {"2,3"}},
			Header: http.Header{"Api-Version": {"v7"}}, Needs: []string{"id"},
		}))
	})

	DescribeTable("are checked by name", func(id, query string, verdict OmegaMatcher) {
		request := httptest.NewRequest(http.MethodPost, "/?"+query, nil)
		request.Header.Set("Api-Version", "v7")
		parameters := openapi.Parameters{Declared: operation.Parameters, KeyIn: "header", KeyName: "Idempotency-Key"}
		Expect(parameters.Check(request, request.URL.Query(), map[string]string{"kind": "cats", "id": id})).To(verdict)
	},
		Entry(nil, "7", "sizes=1,2&range[from]=3&other=x", Succeed()),
		Entry(nil, "x", "sizes=1,2", MatchError("the path parameter id must be of type integer, not string")),
		Entry(nil, "7", "", MatchError("the query parameter sizes is required")),
		Entry(nil, "7", "sizes=1,b", MatchError(ContainSubstring("sizes.1 must be"))),
		Entry(nil, "7", "sizes=1,2&range[from]=x", MatchError(ContainSubstring("range.from must be"))),
	)
})

var _ = Describe("Members", func() {
	It("follow the alternative that a value takes, and leave out what is read-only", func() {
		schema := operationOf(jsonBody(`schema: {
			allOf: [{properties: {id: {readOnly: true}, tags: {items: {allOf: [{maxLength: 9}, {maxLength: 5}]}}}}],
			oneOf: [{required: [card], properties: {card: {}}}, {required: [iban], properties: {iban: {}}}]}`)).BodySchema(
			jsonType)
		value := map[string]any{"iban": "x"}
		Expect(schemas.RequestMembers(schema, value)).To(And(HaveLen(2), HaveKey("tags"), HaveKey("iban")))
		Expect(schemas.FlatMember(schemas.FlatMember(schema, value, "tags"), []any{"a"}, "0").MaxLength).To(
			HaveValue(BeEquivalentTo(5)))
		Expect(schemas.FlatMember(schema, value, "card")).To(BeNil())
		Expect(schemas.FlatMember(nil, nil, "card")).To(BeNil())
	})
})
