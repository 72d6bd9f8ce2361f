package mockserver_test

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/idemspec/idemspec"
	"github.com/idemspec/idemspec/mockserver"
	"github.com/idemspec/idemspec/spec"
)

const payments = `
openapi: 3.1.0
info: {title: Payments, version: "1"}
servers: [{url: "https://api.example.com/v2"}]
x-idempotency: {key: {in: header, name: Idempotency-Key}}
security: [{Query: []}, {Cookie: []}, {Basic: []}, {OAuth: []}]
components:
  securitySchemes:
    Query: {type: apiKey, in: query, name: token}
    Cookie: {type: apiKey, in: cookie, name: session}
    Basic: {type: http, scheme: basic}
    OAuth: {type: oauth2, flows: {}}
  responses:
    Made:
      description: Made.
      content:
        application/json:
          schema: {type: object, properties: {id: {type: string}, amount: {type: integer}}}
paths:
  /payments:
    post:
      x-idempotency:
        key: {in: body, name: meta.key, missing: reject, rejection: {status: 428, code: NO_KEY}}
        compare: {ignore: [meta.sentAt]}
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [amount, meta]
              properties:
                amount: {type: integer}
                meta:
                  type: object
                  required: [key]
                  properties: {key: {type: string, maxLength: 5}, sentAt: {type: string}}
      responses: {"201": {$ref: "#/components/responses/Made"}}
  /payments/{id}:
    get:
      responses: {"200": {$ref: "#/components/responses/Made"}}
  /payments/latest:
    delete:
      x-idempotency: {key: {in: query, name: once}}
      responses: {"204": {description: Gone.}}
  /files/{name}:
    put:
      x-idempotency: {inFlight: {duplicate: wait}}
      requestBody: {content: {"image/*": {}}}
      responses: {"201": {description: Stored.}}
  /files/{name}.pdf:
    put:
      responses: {"202": {description: Queued.}}
`

func edited(old, replacement string) *spec.Document {
	GinkgoHelper()
	text := string(idemspec.OpenAPI())
	Expect(text).To(ContainSubstring(old))
	return parse(strings.ReplaceAll(text, old, replacement))
}

func (m *mock) sample(operation, key string) request {
	GinkgoHelper()
	sample, err := m.Sample(operation, key)
	Expect(err).NotTo(HaveOccurred())
	body, err := io.ReadAll(sample.Body)
	Expect(err).NotTo(HaveOccurred())
	return request{sample.Method, sample.URL.RequestURI(), string(body), sample.Header}
}

var _ = Describe("The bundled document", func() {
	It("validates strictly, and loads without a warning", func() {
		document, _ := bundled()
		Expect(document.Validate(context.Background(), openapi3.EnableExamplesValidation(),
			openapi3.EnableSchemaDefaultsValidation(),
			openapi3.EnableSchemaFormatValidation(), openapi3.EnableSchemaPatternValidation())).To(Succeed())
		Expect(idemspec.Document(nil)).To(HaveField("Warnings", BeEmpty()))
	})

	It("has only examples that execute, but for those that it marks", func() {
		m := start(mockserver.Config{SyncWait: time.Minute})
		document, err := idemspec.Document(nil)
		Expect(err).NotTo(HaveOccurred())
		var slow []<-chan answer
		began := time.Now()
		for _, operation := range document.Keyed() {
			samples, err := operation.Samples()
			Expect(err).NotTo(HaveOccurred())
			if len(samples[0].Needs) > 0 {
				continue // it acts on a parent, which the suite's own tests make for it
			}
			Expect(len(samples)).To(BeNumerically(">=", 2))
			for _, sample := range samples {
				Expect(m.send(post(operation.Path, string(sample.Body)).key("key-of-"+sample.Name)).Status).
					To(BeElementOf(200, 201), sample.Name)
			}
			failing, _ := operation.SpecialSample("failing")
			Expect(m.send(post(operation.Path, string(failing.Body)).key("failing-key")).Status).To(BeElementOf(422, 502))
			slowSample, _ := operation.SpecialSample("slow")
			began = time.Now()
			slow = append(slow, m.begin(post(operation.Path, string(slowSample.Body)).key("slow-key")))
		}
		for _, answered := range slow {
			Expect(await(answered).Status).To(BeElementOf(200, 201))
		}
		Expect(time.Since(began)).To(BeNumerically(">=", 400*time.Millisecond))
	})

	It("gives a documented response that a request prefers, in place of the work", func() {
		m := start(mockserver.Config{})
		Expect(m.send(order.with("Prefer", "code=502"))).To(beAnswered(502))
		Expect(m.send(get("/orders")).json("#")).To(Equal("0"))
		Expect(m.send(order.key("another-key").with("Prefer", "code=201"))).To(beAnswered(201))
		Expect(m.send(get("/orders")).json("#")).To(Equal("1"))
	})

	It("is where routes, defaults, validation, authentication and contracts come from", func() {
		serve := func(old, replacement string) *mock {
			return start(mockserver.Config{Document: edited(old, replacement)})
		}
		Expect(serve("  /take:", "  /shoot:").send(take.to("/shoot"))).To(beAnswered(200))
		Expect(serve("default: png", "default: jpg").send(take.saying(`{"url":"https://example.com","height":16}`))).
			To(haveHeader("Content-Type", "image/jpeg"))
		Expect(serve("minimum: 1, maximum: 1000000", "minimum: 2").send(order)).To(beRefused(400, "qty"))
		Expect(serve("name: X-API-Key", "name: X-Token").send(take)).To(beRefused(401, "X-Token"))
		Expect(serve("minLength: 8,", "minLength: 9,").send(take)).To(beRefused(400, "at least 9"))
		m := serve("{profile: ietf}", "{profile: ietf, conflict: {status: 412, code: REUSED}}")
		m.send(order)
		Expect(m.send(orderWith(`"note":""`))).To(beRefused(412, "REUSED"))
	})

	DescribeTable("names a mistake in the mock's settings", func(old, replacement, complaint string) {
		Expect(mockserver.New(mockserver.Config{Document: edited(old, replacement)})).Error().
			To(MatchError(MatchRegexp(complaint)))
	},
		Entry(nil, "executor: usage", "executor: usag", `getUsage: x-idemspec-mock: executor: unknown value "usag".*usage`),
		Entry(nil, "maxBody: 5 MiB", "maxBodi: 5 MiB", `tags.pdfapi.*"maxBodi".*maxBody`),
		Entry(nil, "maxBody: 5 MiB", "maxBody: plenty", `"plenty" is no size`),
		Entry(nil, "noCredential: {code: API", "noCredentials: {code: API", `unknown kind "noCredentials".*noCredential`),
		Entry(nil, "{status: 422, code", "{status: 42, code", `42 is no error status`),
		Entry(nil, "x-idemspec-error: timeout", "x-idemspec-error: timout", `"timout".*timeout`),
	)

	for _, name := range spec.Profiles() {
		It("obeys the profile "+name+" in its orders", func() {
			contract, err := spec.Profile(name)
			Expect(err).NotTo(HaveOccurred())
			document, err := idemspec.Document(&contract)
			Expect(err).NotTo(HaveOccurred())
			m := start(mockserver.Config{Document: document})
			r := m.sample("createOrder", "key-0001")
			first, replay := m.send(r), m.send(r)
			Expect(first).To(beAnswered(201))
			Expect(replay).To(And(beAnswered(cmp.Or(contract.Replay.Status, 201)), HaveField("Body", first.Body)))
			if marker := contract.Replay.Marker; marker.Header != "" {
				Expect([]string{first.Header.Get(marker.Header), replay.Header.Get(marker.Header)}).
					To(Equal([]string{marker.First, marker.Repeat}))
			}
			Expect(m.send(r.saying(strings.Replace(r.body, "book", "lamp", 1)))).
				To(beRefused(append(contract.Conflict.Status, 422)[0], contract.Conflict.Code))
			Expect(m.send(m.sample("createOrder", "key-0002"))).To(beAnotherThan(first))

			failing := m.sample("createOrder", "key-0003")
			Expect(m.send(failing.playing("fail"))).To(beAnswered(502))
			if fate := contract.Errors.Execution; fate == spec.Released || fate == "" && contract.Errors.TransientHeader != "" {
				Expect(m.send(failing)).To(beAnswered(201))
			} else {
				Expect(m.send(failing)).To(beAnswered(502))
			}
		})
	}
})

var _ = Describe("Another document", func() {
	var m *mock
	BeforeEach(func() { m = start(mockserver.Config{Document: parse(payments)}) })
	pay := post("/payments", `{"amount":5,"meta":{"key":"k","sentAt":"1"}}`)
	put := request{http.MethodPut, "/files/a", "\x00\xff", http.Header{"Content-Type": {"image/png"}}}.as("alice").key("k")

	It("is served with and without its base path, as one operation", func() {
		first := m.send(pay)
		Expect(first).To(beAnswered(201))
		Expect(m.send(pay.to("/v2/payments"))).To(beReplayOf(first))
		Expect(m.send(get("/v2/payments/" + first.json("id"))).json("amount")).To(Equal("5"))
	})

	It("is served under each listed value of a server's variable", func() {
		variables := `{url: "https://{env}.example.com/{v}",` +
			` variables: {env: {default: a}, v: {default: v1, enum: [v1, v2]}}}`
		m := start(mockserver.Config{Document: parse(strings.Replace(payments, `{url: "https://api.example.com/v2"}`,
			variables, 1))})
		Expect(m.send(pay.to("/v2/payments"))).To(And(beAnswered(201), beReplayOf(m.send(pay.to("/v1/payments")))))
		Expect(m.send(pay.to("/v3/payments"))).To(beAnswered(404))
	})

	It("has a key in its body, and a member that is not compared", func() {
		Expect(m.send(pay.saying(`{"amount":5,"meta":{"key":"k","sentAt":"2"}}`))).To(beReplayOf(m.send(pay)))
		Expect(m.send(pay.saying(`{"amount":6,"meta":{"key":"k"}}`))).To(beAnswered(422))
		Expect(m.send(pay.saying(`{"amount":5,"meta":{}}`))).To(beRefused(428, "NO_KEY"))
		Expect(m.send(pay.saying(`{"amount":5,"meta":{"key":"too long"}}`))).To(beRefused(400, "idempotency_key_invalid"))
		Expect(m.send(pay.saying(`{"amount":5,"meta":{"key":7}}`))).To(beRefused(400, "must be a string"))
		Expect(m.send(m.sample("POST /payments", "new"))).To(beAnswered(201))
	})

	DescribeTable("tells the log and the journal of a key that is not taken", func(r request, notice string) {
		log := gbytes.NewBuffer()
		text := strings.Replace(payments, "put:\n      responses", "put:\n      x-idempotency: false\n      responses", 1)
		m := start(mockserver.Config{Document: parse(text), Log: log})
		m.send(r)
		Expect(m.send(get("/_idemspec/requests")).json("requests.0.notice")).To(MatchRegexp("^" + notice + "$"))
		Expect(string(log.Contents())).To(MatchRegexp(notice))
		Expect(strings.Contains(string(log.Contents()), "is ignored")).To(Equal(notice != ""))
	},
		Entry(nil, put.to("/files/a.pdf"), "The header Idempotency-Key is ignored: .*executes again.*x-idempotency: true.*"),
		Entry(nil, pay.saying(`{"amount":5,"meta":{}}`).key("k"),
			".*takes its key in the body member meta.key. Send it there."),
		Entry(nil, put.with("Idempotency-Key").to("/files/a?idempotency_key=k"), "The query parameter idempotency_key is.*"),
		Entry(nil, get("/payments/1").key("k"), ".*only reads.*"),
		Entry("and of no other", pay.key("k").with("X-Request-Id", "1"), ""),
		Entry("nor of one that is invalid", put.key(""), ""),
	)

	It("has a key in the query of a DELETE", func() {
		remove := m.sample("DELETE /payments/latest", "k")
		Expect(remove.path).To(Equal("/payments/latest?once=k&token=test-alice-1"))
		Expect(m.send(remove)).To(beAnswered(204))
		Expect(m.send(remove.to("/payments/latest?token=test-alice-2&once=k"))).
			To(beAnswered(204), "the credential is not compared")
		Expect(m.send(remove.to(remove.path + "&force=1"))).To(beAnswered(422))
	})

	It("compares the bytes and the path of a PUT", func() {
		Expect(m.send(put)).To(And(beAnswered(201), beReplayOf(m.send(put))))
		Expect(m.send(put.saying("\x00\xfe"))).To(beAnswered(422))
		Expect(m.send(put.to("/files/a%2Fb"))).To(beAnswered(422))
		Expect(m.send(put.to("/files/a.pdf"))).To(beAnswered(202), "the template that says more")
	})

	It("falls from a plain path to a template that has the method", func() {
		Expect(m.send(get("/payments/latest")).Status).NotTo(Equal(405))
		Expect(m.send(pay.to("/payments/latest"))).To(And(beAnswered(405), haveHeader("Allow", "DELETE, GET")))
	})

	It("takes any of its ways to authenticate", func() {
		nobody := pay.with("Authorization")
		Expect(m.send(nobody)).To(beRefused(401, "query parameter token"))
		first := m.send(pay)
		Expect(m.send(nobody.to("/payments?token=alice"))).To(beReplayOf(first))
		Expect(m.send(nobody.with("Cookie", "session=alice"))).To(beReplayOf(first))
		Expect(m.send(pay.with("Authorization", "Basic YWxpY2U6"))).To(beReplayOf(first))
	})

	It("refuses a duplicate whose wait is over, where there is no 202", func() {
		m, gate := startGated(mockserver.Config{Document: parse(payments), SyncWait: time.Millisecond})
		running := m.begin(put)
		<-gate.entered
		Expect(m.send(put)).To(And(beAnswered(409), haveHeader("Retry-After", "1")))
		gate.open()
		Expect(await(running)).To(beAnswered(201))
	})

	It("keeps its records over a reload, and itself over a broken one", func() {
		first := m.send(pay)
		Expect(m.Reload(func() (*spec.Document, error) { return nil, errors.New("broken") })).To(MatchError("broken"))
		Expect(m.send(pay)).To(beReplayOf(first))
		Expect(m.Reload(func() (*spec.Document, error) { return parse(strings.Replace(payments, "/v2", "/v3", 1)), nil })).
			To(Succeed())
		Expect(m.send(pay.to("/v3/payments"))).To(beReplayOf(first))
		Expect(m.send(pay.to("/v2/payments"))).To(beAnswered(404))
	})
})
