package generic_test

import (
	"context"
	"crypto/rand"
	"net/http"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"

	"github.com/idemspec/idemspec/internal/media"
	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/mockserver/internal/generic"
	"github.com/idemspec/idemspec/mockserver/store"
	"github.com/idemspec/idemspec/spec"
)

func TestGeneric(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "generic")
}

// A service executes operations and commits what they did, as the mock does.
type service struct {
	document *spec.Document
	api      *generic.API
	store    store.Store
	account  string
	now      time.Time
}

// serving reads a document in which json<…>json stands for a JSON body.
func serving(text string) *service {
	text = "openapi: 3.1.0\n" +
		strings.NewReplacer("json<", "{content: {application/json: {", ">json", "}}}").Replace(text)
	document, err := spec.ParseDocument("api.yaml", []byte(text), spec.LoadOptions{})
	if err != nil {
		panic(err)
	}
	return &service{document, generic.New(document), store.NewMemory(0), "alice",
		time.Date(2031, 2, 3, 4, 5, 6, 0, time.UTC)}
}

type reply struct {
	gjson.Result
	Status int
	Header http.Header
	Body   []byte
}

func (r reply) text(path string) string { return r.Get(path).String() }

// call executes "METHOD /template", with values for the path's variables. Every answer must be valid.
func (s *service) call(route, body string, variables ...string) reply {
	GinkgoHelper()
	operation, err := s.document.Operation(route)
	Expect(err).NotTo(HaveOccurred())
	call := generic.Call{Store: s.store, Account: s.account, Execution: rand.Text(), Now: s.now, Path: map[string]string{}}
	call.Body, _ = schemas.ParseJSON([]byte(body))
	for i, value := range variables {
		call.Path[operation.Parameters[i].Value.Name] = value
	}
	ctx := context.Background()
	result, err := s.api.Plan(operation).Execute(ctx, call)
	if err != nil {
		Expect(err).To(MatchError(store.ErrNotFound))
		return reply{Status: http.StatusNotFound}
	}
	claim := store.Claim{Execution: call.Execution, Account: s.account, Lease: time.Minute,
		Retention: store.Retention{TTL: time.Hour}}
	Expect(s.store.Claim(ctx, claim)).To(HaveField("State", store.New))
	Expect(s.store.Commit(ctx, call.Execution, store.Outcome{Objects: result.Objects})).
		To(HaveField("State", store.Complete))
	if response := result.Response; media.IsJSON(response.Header.Get("Content-Type")) {
		declared, _ := operation.Response(response.Status)
		value, isJSON := schemas.ParseJSON(response.Body)
		Expect(isJSON).To(BeTrue(), string(response.Body))
		Expect(schemas.Response.Check(declared.Schema, value)).To(Succeed(), string(response.Body))
	}
	return reply{gjson.ParseBytes(result.Response.Body), result.Response.Status, result.Response.Header,
		result.Response.Body}
}

const shop = `
paths:
  /shops/{shop}/orders:
    post: {responses: {200: {description: a retry}, 201: &order json<schema: {$ref: '#/Order'}>json}}
    get:
      responses:
        200: json<example: {total: 40, has_more: true, next_cursor: abc, items: [{id: ord_1}]},
          schema: {properties: {items: {type: array, items: {$ref: '#/Order'}}}}>json
  /shops/{store}/orders/{order}:
    get: {responses: {200: json<schema: {properties: {data: {$ref: '#/Order'}}}>json}}
    patch: {responses: {200: *order}}
    delete: {responses: {204: {}}}
  /shops/{shop}/orders/{id}/cancel:
    post: {responses: {200: *order}}
  /plans/{id}:
    get: {responses: {200: json<example: {id: gold, price: 5}>json}}
Order:
  required: [id]
  properties:
    id: {type: string}
    shop: {type: string}
    qty: {type: integer}
    state: {enum: [open, paid]}
    note: {type: string}
    pin: {type: string, writeOnly: true}
    to: {properties: {city: {type: string}, zip: {type: string}}}
    lines: {type: array, items: {required: [sku, tax], properties: {sku: {type: string}, tax: {type: integer}}}}
  example:
    id: ord_9XQ2
    qty: 1
    state: open
    pin: "0000"
    self: https://example.com/orders/ord_9XQ2
    created_at: 2020-01-01T00:00:00Z
    updated: 1577836800
    to: {city: Oslo, zip: "0150"}
`

var _ = Describe("A collection", func() {
	var s *service
	BeforeEach(func() { s = serving(shop) })
	create := func(body string) reply { return s.call("POST /shops/{shop}/orders", body, "north") }
	read := func(id string) reply { return s.call("GET /shops/{store}/orders/{order}", "", "north", id) }
	list := func(shop string) reply { return s.call("GET /shops/{shop}/orders", "", shop) }

	It("creates from the example, with a fresh id, the time, and the fields that are valid there", func() {
		order := create(
			`{"id":"mine","qty":12345678901234567,"state":"lost","note":"\"hi\"","pin":"1","other":1,` +
				`"to":{"city":"Bern"},"lines":[{"sku":"a","card":"4242"}]}`)
		id := order.text("id")
		Expect(id).To(MatchRegexp(`^ord_[A-Z0-9]{16}$`))
		Expect(order.Raw).To(Equal(strings.ReplaceAll(`{"id":"ID","qty":12345678901234567,"state":"open",`+
			`"self":"https://example.com/orders/ID","created_at":"2031-02-03T04:05:06Z","updated":1927857906,`+
			`"to":{"city":"Bern","zip":"0150"},`+
			`"shop":"north","note":"\"hi\"","lines":[{"sku":"a","tax":2}]}`, "ID", id)))
		Expect(order.Status).To(Equal(http.StatusCreated))
		Expect(order.Header).
			To(Equal(http.Header{"Content-Type": {"application/json"}, "Location": {"/shops/north/orders/" + id}}))
	})

	It("shows a duplicate, on one page, to its account and under its parent alone", func() {
		first, second := create(`{"qty":3}`), create(`{"qty":3}`)
		Expect(first.text("id")).NotTo(Equal(second.text("id")))
		Expect(read(first.text("id")).Raw).To(Equal(`{"data":` + first.Raw + `}`))
		Expect(list("north").Raw).To(Equal(`{"total":2,"has_more":false,"items":[` + first.Raw + `,` + second.Raw + `]}`))
		Expect(list("south").Raw).To(Equal(`{"total":0,"has_more":false,"items":[]}`))
		s.account = "bob"
		Expect(list("north").text("items")).To(Equal("[]"))
		Expect(read(first.text("id")).Status).To(Equal(http.StatusNotFound))
	})

	It("changes, acts on and deletes what it has", func() {
		order := create(`{"qty":3,"note":"first"}`)
		id := order.text("id")
		s.now = s.now.Add(time.Second)
		s.call("PATCH /shops/{store}/orders/{order}", `{"qty":4}`, "north", id)
		acted := s.call("POST /shops/{shop}/orders/{id}/cancel", `{"state":"paid"}`, "north", id)
		Expect(acted.Raw).
			To(Equal(strings.NewReplacer(`"qty":3`, `"qty":4`, "open", "paid", "1927857906", "1927857907").Replace(order.Raw)))
		Expect(acted.Header).To(HaveKey(generic.ExecutionHeader))
		Expect(read(id).text("data")).To(Equal(acted.Raw))
		Expect(s.call("DELETE /shops/{store}/orders/{order}", "", "north", id).Status).To(Equal(http.StatusNoContent))
		Expect(read(id).Status).To(Equal(http.StatusNotFound))
	})

	It("lets any operation be tried alone", func() {
		Expect(s.call("PATCH /shops/{store}/orders/{order}", `{}`, "north", "x").text("id")).To(Equal("x"))
		Expect(s.call("POST /shops/{shop}/orders/{id}/cancel", `{}`, "north", "x").text("id")).To(HavePrefix("ord_"))
		Expect(s.call("GET /plans/{id}", "", "silver").Raw).To(Equal(`{"id":"silver","price":5}`))
		Expect(list("north").text("items")).To(Equal("[]"))
	})
})

var _ = Describe("Other kinds of API", func() {
	const mail = `
  /mails/{id}:
    get:
      parameters: [{name: id, in: path, schema: {type: integer}}]
      responses: {200: json<schema: {properties: {id: {type: integer}, to: {type: array, items: {type: string}}}}>json}`

	DescribeTable("read back more than their answer showed", func(response string) {
		s := serving("paths:\n  /mails/: {post: {responses: {201: " + response + "}}}" + mail)
		id := strings.TrimPrefix(s.call("POST /mails/", `{"to":"a@example.com"}`).Header.Get("Location"), "/mails/")
		Expect(s.call("GET /mails/{id}", "", id).Raw).To(Equal(`{"id":` + id + `,"to":["a@example.com"]}`))
	},
		Entry("only an id", `json<schema: {properties: {id: {type: integer}}}>json`),
		Entry("nothing said", `{}`),
		Entry("no JSON", `{content: {text/plain: {example: ""}}}`),
	)

	DescribeTable("answer with a file of their kind", func(mediaType string) {
		s := serving("paths: {/a: {post: &file {responses: {200: {content: {" + mediaType + ": {}}}}}, get: *file}}")
		Expect(http.DetectContentType(s.call("GET /a", "").Body)).To(Equal(mediaType))
		Expect(s.call("POST /a", "").Body).NotTo(Equal(s.call("POST /a", "").Body))
	}, Entry(nil, "image/png"), Entry(nil, "image/jpeg"), Entry(nil, "application/pdf"))

	It("end a list that is only an example", func() {
		s := serving(
			"paths: {/a: {get: &page {responses: {200: json<example: {rows: [{n: 1}], meta: {nextPage: 2}}>json}}}," +
				" /search: {post: *page}}")
		Expect([]string{s.call("GET /a", "").Raw, s.call("POST /search", "").Raw}).
			To(HaveEach(`{"rows":[{"n":1}],"meta":{}}`))
	})

	It("work with no schema at all", func() {
		s := serving("paths:\n  /notes: {post: {}, get: {}}\n  /notes/{id}: {get: {}}")
		note := s.call("POST /notes", `{"text":"hi"}`)
		Expect(note.Raw).To(MatchRegexp(`^{"id":"\w{16}","text":"hi"}$`))
		Expect(s.call("GET /notes/{id}", "", note.text("id")).Raw).To(Equal(note.Raw))
		Expect(s.call("GET /notes", "").Raw).To(Equal("[" + note.Raw + "]"))
	})

	It("are read by a name that the caller chose", func() {
		s := serving(`paths:
  /users: {post: {responses: {200: &user json<example: {id: 1, login: x}>json}}}
  /users/{login}: {get: {responses: {200: *user}}}`)
		user := s.call("POST /users", `{"login":"ada"}`)
		Expect(s.call("GET /users/{login}", "", "ada").Raw).To(Equal(user.Raw))
	})

	It("make one thing for each item of a batch", func() {
		s := serving("paths: {/batch: {post: {responses: {200: json<example: {data: [{id: a, n: 0}]}>json}}}}")
		batch := s.call("POST /batch", `[{"n":1},{"n":2}]`)
		Expect(batch.text("data.#.n")).To(Equal("[1,2]"))
		Expect(batch.text("data.0.id")).NotTo(Equal(batch.text("data.1.id")))
	})

	It("echo nothing rather than break a rule between members", func() {
		s := serving(
			"paths: {/a: {post: {responses: {200: json<example: {id: a}," +
				" schema: {properties: {x: {}, y: {}}, dependentRequired: {x: [y]}}>json}}}}")
		Expect(s.call("POST /a", `{"x":1,"y":2}`).text("x")).To(Equal("1"))
		Expect(s.call("POST /a", `{"x":1}`).text("x")).To(BeEmpty())
	})

	DescribeTable("have ids like their own", func(member, pattern string) {
		s := serving("paths: {/orders: {post: {responses: {200: json<schema: {properties: {request_id: {type: string}, " +
			member + "}}>json}}}}")
		name, _, _ := strings.Cut(member, ":")
		seen := map[string]bool{}
		for range 20 {
			seen[s.call("POST /orders", "").Get(name).Raw] = true
		}
		Expect(seen).To(And(HaveLen(20), Not(HaveKey(Not(MatchRegexp(pattern))))))
	},
		Entry(nil, `id: {type: integer, format: int32}`, `^\d{1,10}$`),
		Entry(nil, `orderId: {type: string, format: uuid}`, `^"[-0-9a-f]{36}"$`),
		Entry(nil, `sid: {type: string, pattern: '^SM[0-9a-f]{32}$'}`, `^"SM`),
		Entry(nil, `id: {type: string, maxLength: 10}`, `^"\w{1,10}"$`),
		Entry(nil, `payment_id: {example: "pay_7a1f"}`, `^"pay_[0-9a-f]{16}"$`),
	)
})

var _ = DescribeTable("An error has the document's shape", func(responses, expected string) {
	s := serving("paths:\n  /a: {post: {responses: {200: {}}}}\n  /b: {post: {responses: {" + responses + "}}}")
	for _, operation := range s.document.Operations {
		_, body, ok := s.api.Plan(operation).Error(http.StatusConflict, "key_reused", "Used.", "qty")
		Expect(ok).To(Equal(expected != ""))
		Expect(string(body)).To(Equal(expected))
	}
},
	Entry("nested, with an enum", `200: {}, default: json<schema: {properties: {error: {required: [type], properties: {
		type: {enum: [api_error, invalid_request_error]}, code: {type: string}, message: {type: string},
		param: {type: string}, doc: {type: string}}}}}>json`,
		`{"error":{"type":"invalid_request_error","code":"key_reused","message":"Used.","param":"qty"}}`),
	Entry("with no room for the code",
		`4XX: json<schema: {properties: {status: {type: integer}, detail: {type: string}}}>json`,
		`{"status":409,"detail":"Used. (key_reused)"}`),
	Entry("known only by example", `400: json<example: {ok: true, error_code: bad, msg: Bad.}>json`,
		`{"ok":false,"error_code":"key_reused","msg":"Used."}`),
	Entry("as a member of each success",
		`200: json<schema: {properties: {errors: {type: array, items: {properties: {code: {}, detail: {}}}}}}>json`,
		`{"errors":[{"code":"key_reused","detail":"Used."}]}`),
	Entry("or none", `default: json<example: {id: 1}>json`, ""),
)

func BenchmarkCreate(b *testing.B) {
	s := serving(strings.Replace(shop, "/shops/{shop}/orders:", "/orders:", 1))
	plan := s.api.Plan(s.document.Operations[0])
	call := generic.Call{Execution: rand.Text(), Now: s.now}
	call.Body, _ = schemas.ParseJSON([]byte(`{"qty":3,"state":"paid","note":"hello"}`))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := plan.Execute(b.Context(), call); err != nil {
			b.Fatal(err)
		}
	}
}
