package generic_test

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/mockserver/internal/generic"
)

const shop = `
paths:
  /shops/{shop}/orders:
    post: {responses: {200: {description: a retry}, 201: &order json<schema: @Order>json}}
    get:
      responses:
        200: json<example: {total: 40, has_more: true, next_cursor: abc, items: [{id: ord_1}]},
          schema: {properties: {items: {type: array, items: @Order}}}>json
  /shops/{store}/orders/{order}:
    get: {responses: {200: json<schema: {properties: {data: @Order}}>json}}
    patch: {responses: {200: *order}}
    put: {responses: {200: *order}}
    delete: {responses: {204: {}}}
  /shops/{shop}/orders/{id}/cancel: {post: {responses: {200: *order}}}
  /shops/{shop}/orders/{id}/duplicate: {post: {responses: {201: *order}}}
  /shops/{shop}/orders/{id}/refund:
    post:
      requestBody: json<schema: {properties: {qty: {type: integer}}}>json
      responses: {200: json<example: {id: re_1, qty: 1}>json}
  /shops/{shop}/orders/{id}/to:
    get: &to {responses: {200: json<example: {city: Rome, zip: "1"}>json}}
    patch: *to
  /shops/{shop}/orders/{id}/notes: {post: {responses: {201: json<example: {id: 1, text: a}>json}}}
Order:
  required: [id]
  properties:
    id: {type: string}
    shop: {type: string}
    qty: {type: integer}
    state: {enum: [open, paid, cancelled]}
    note: {type: string}
    pin: {type: string, writeOnly: true}
    to: {properties: {city: {type: string}, zip: {type: string}}}
    lines: {type: array, items: {required: [sku, tax], properties: {sku: {type: string}, tax: {const: 7}}}}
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
	const orders = "/shops/north/orders"
	var c client
	BeforeEach(func() { c = serving(shop) })
	read := func(id string) reply { return c.do("GET " + orders + "/" + id) }

	It("creates from the example, with a fresh id, the time, and the fields that are valid there", func() {
		order := c.do("POST "+orders, `{"qty":12345678901234567,"state":"lost","note":"\"hi\"","pin":"1","other":1,`+
			`"to":{"city":"Bern"},"lines":[{"sku":"a","card":"4242"}]}`)
		id, now := order.text("id"), order.Get("created_at").Time()
		Expect(id).To(MatchRegexp(`^ord_[A-Z0-9]{16}$`))
		Expect(now).To(BeTemporally("~", time.Now(), time.Minute))
		Expect(order.Body).To(Equal(fmt.Sprintf(`{"id":"%s","qty":12345678901234567,"state":"open",`+
			`"self":"https://example.com/orders/%[1]s","created_at":"%s","updated":%d,"to":{"city":"Bern","zip":"0150"},`+
			`"shop":"north","note":"\"hi\"","lines":[{"sku":"a","tax":7}]}`, id, now.Format(time.RFC3339), now.Unix())))
		Expect(order.Status).To(Equal(http.StatusCreated))
		Expect(order.Header.Get("Location")).To(Equal(orders + "/" + id))
		Expect(order.Header).NotTo(HaveKey(generic.ExecutionHeader))
	})

	It("shows a duplicate to its account and under its parent alone", func() {
		first, second := c.do("POST "+orders, `{"qty":3}`), c.do("POST "+orders, `{"qty":3}`)
		Expect(first.text("id")).NotTo(Equal(second.text("id")))
		Expect(read(first.text("id")).Body).To(Equal(`{"data":` + first.Body + `}`))
		Expect(c.do("GET " + orders).Body).
			To(Equal(`{"total":2,"has_more":false,"next_cursor":null,"items":[` + first.Body + `,` + second.Body + `]}`))
		Expect(c.do("GET /shops/south/orders").text("items")).To(Equal("[]"))
		c = c.as("bob")
		Expect(c.do("GET " + orders).text("items")).To(Equal("[]"))
		Expect(read(first.text("id"))).To(haveStatus(404))
	})

	It("keeps an id that the request chose, and gives another once that is taken", func() {
		first, second := c.do("POST "+orders, `{"id":"mine","qty":1}`), c.do("POST "+orders, `{"id":"mine","qty":2}`)
		Expect(first.Header).To(HaveKey(generic.ExecutionHeader))
		Expect(read("mine").text("data.qty")).To(Equal("1"))
		Expect(read(second.text("id")).text("data.qty")).To(Equal("2"))
	})

	It("merges a PATCH, replaces what a PUT gives, and notes the time", func(ctx context.Context) {
		order := c.do("POST "+orders, `{"qty":3,"note":"first","to":{"city":"Bern","zip":"3000"}}`)
		at := orders + "/" + order.text("id")
		Expect(c.Advance(ctx, time.Hour)).To(Succeed())
		patched := c.do("PATCH "+at, `{"id":"other","qty":"many","note":null,"to":{"zip":"3001"}}`)
		Expect(patched.text("[id,qty,note,to,created_at]")).To(MatchJSON(
			fmt.Sprintf(`[%q,3,{"city":"Bern","zip":"3001"},%q]`, order.text("id"), order.text("created_at"))))
		Expect(patched.Get("updated").Int() - order.Get("updated").Int()).To(BeNumerically("~", 3600, 60))
		Expect(patched.Header).To(HaveKey(generic.ExecutionHeader))
		Expect(c.do("PUT "+at, `{"to":{"city":"Chur"}}`).text("to.zip")).NotTo(Equal("3001"))
	})

	It("applies a JSON Patch", func() {
		at := orders + "/" + c.create(orders, `{"note":"a","lines":[{"sku":"a"}]}`)
		c.do("PATCH "+at, `[{"op":"replace","path":"/to/city","value":"Chur"},{"op":"remove","path":"/note"},
			{"op":"replace","path":"/@own/path","value":1},{"op":"add","path":"/lines/-","value":{"sku":"b"}}]`)
		Expect(c.do("GET " + at).text("data.[to.city,note,lines.#.sku]")).To(MatchJSON(`["Chur",["a","b"]]`))
	})

	It("reads and writes a part of a thing by the part's own route", func() {
		id := c.create(orders, `{"to":{"city":"Bern","zip":"3000"}}`)
		Expect(c.do("GET " + orders + "/" + id + "/to")).To(haveJSON(`{"city":"Bern","zip":"3000"}`))
		Expect(c.do("PATCH "+orders+"/"+id+"/to", `{"zip":"3001"}`)).To(haveJSON(`{"city":"Bern","zip":"3001"}`))
		Expect(read(id).text("data.to.zip")).To(Equal("3001"))
	})

	It("tells an action from a copy, and from a request about something new", func() {
		id := c.create(orders, `{"qty":3}`)
		copied, refund := c.do("POST "+orders+"/"+id+"/duplicate"), c.do("POST "+orders+"/"+id+"/refund", `{"qty":2}`)
		Expect(c.do("POST " + orders + "/" + id + "/cancel").text("[id,qty,state]")).
			To(MatchJSON(`["` + id + `",3,"cancelled"]`))
		Expect(read(copied.text("id")).text("data.[qty,state]")).To(MatchJSON(`[3,"open"]`))
		Expect(refund.Body).To(MatchRegexp(`^{"id":"re_\d{15}","qty":2}$`))
	})

	DescribeTable("has nothing where a thing was deleted", func(method, suffix string) {
		at := orders + "/" + c.create(orders, `{}`)
		Expect(c.do("DELETE " + at)).To(haveStatus(204))
		Expect(c.do(method+" "+at+suffix, `{}`)).To(haveStatus(404))
		Expect(c.do("GET " + orders).text("total")).To(Equal("0"))
	}, Entry(nil, "GET", ""), Entry(nil, "PATCH", ""), Entry(nil, "DELETE", ""), Entry(nil, "POST", "/cancel"),
		Entry(nil, "POST", "/duplicate"), Entry(nil, "POST", "/refund"), Entry(nil, "GET", "/to"),
		Entry(nil, "POST", "/notes"), Entry(nil, "PUT", ""))

	DescribeTable("lets a PUT make a deleted thing again", func(creator, status string) {
		c = serving(`paths:
  ` + creator + `
  /files/{id}:
    get: {responses: {200: &file json<example: {id: a, size: 1}>json}}
    put: {responses: {` + status + `: *file}}
    delete: {responses: {204: {}}}
`)
		c.do("PUT /files/x", `{"size":2}`)
		Expect(c.do("DELETE /files/x")).To(haveStatus(204))
		c.do("PUT /files/x", `{"size":3}`)
		Expect(c.do("GET /files/x").text("size")).To(Equal("3"))
	},
		Entry("if nothing else creates one", "", "200"),
		Entry("if it documents 201", "/files: {post: {responses: {201: json<example: {id: a, size: 1}>json}}}", "201"),
	)

	It("lets any operation be tried alone, with the id that it was given", func() {
		for range 2 {
			Expect(c.do("PATCH "+orders+"/x", `{"qty":9}`).text("[id,qty]")).To(MatchJSON(`["x",9]`))
			Expect(c.do("POST " + orders + "/x/cancel").text("[id,state]")).To(MatchJSON(`["x","cancelled"]`))
			Expect(c.do("DELETE " + orders + "/x")).To(haveStatus(204))
		}
		Expect(c.do("GET " + orders).text("items")).To(Equal("[]"))
		c.do("PUT "+orders+"/x", `{"qty":9}`)
		Expect(read("x").text("data.qty")).To(Equal("9"))
	})
})

var _ = Describe("An action", func() {
	const visits = `paths:
  /visits: {post: {responses: {201: json<schema: @Visit,
    example: {id: v1, vet: Kim, status: booked, billed: false}>json}}}
  /visits/{id}: {get: {responses: {200: json<schema: @Visit>json}}}
  /visits/{id}/%s: {post: {responses: {200: %s}}}
Visit: {properties: {id: {type: string}, vet: {type: string}, billed: {type: boolean}, reason: {type: string},
  status: {enum: [booked, over, paid, stopped]}, paid_at: {type: [string, "null"], format: date-time}}}`

	DescribeTable("gives its thing", func(verb, response, state string) {
		c := serving(fmt.Sprintf(visits, verb, response))
		at := "/visits/" + c.create("/visits", `{"vet":"Lee"}`)
		Expect(c.do("POST " + at + "/" + verb).Header).To(HaveKey(generic.ExecutionHeader))
		got := c.do("GET " + at).text("[vet,status,billed,reason,paid_at]")
		Expect(regexp.MustCompile(`"20[^"]*Z"`).ReplaceAllString(got, `"now"`)).To(MatchJSON(state))
	},
		Entry("the state of its own example, and none of that example's other values", "finish",
			`json<schema: @Visit, example: {id: v9, vet: Ray, status: over, billed: true, reason: well}>json`,
			`["Lee","over",true,"well"]`),
		Entry("that of a short answer", "finish", `json<example: {id: v9, status: over}>json`, `["Lee","over",false]`),
		Entry("the state and the time that its verb names", "pay", `json<schema: @Visit>json`, `["Lee","paid",false,"now"]`),
		Entry("the same without an answer", "stop", `{}`, `["Lee","stopped",false]`),
		Entry("no state that nothing speaks of", "remind", `json<schema: @Visit>json`, `["Lee","booked",false]`),
	)
})

var _ = Describe("The alternative of an answer", func() {
	const shapes = `paths:
  /shapes: {post: &write {requestBody: json<schema: @Shape>json, responses: {201: &shape json<schema: @Shape>json}}}
  /shapes/{id}: {get: {responses: {200: *shape}}, patch: {responses: {200: *shape}}}
Shape:
  oneOf: [@Circle, @Square]
  discriminator: {propertyName: form, mapping: {ROUND: '#/Circle', BOXY: '#/Square'}}
Base:
  required: [form]
  properties:
    id: {type: string, readOnly: true}
    form: {type: string}
    fills: {type: array, items: @Fill}
    border: {anyOf: [{properties: {dash: {type: integer}}}, {properties: {width: {type: integer}}}]}
Circle: {allOf: [@Base, {properties: {radius: {type: integer}}}]}
Square: {allOf: [@Base, {properties: {side: {type: integer}}}]}
Fill:
  oneOf:
    - {required: [by, rgb], properties: {by: {const: colour}, rgb: {type: string}}}
    - {required: [by, file, size], properties: {by: {const: image}, file: {type: string},
      size: {const: 9, readOnly: true}}}`

	It("follows the discriminator, the constants and the members of the request", func() {
		shape := serving(shapes).do("POST /shapes", `{"form":"BOXY","side":4,"border":{"width":2},
			"fills":[{"by":"image","file":"a.png"},{"by":"colour","rgb":"red"}]}`)
		Expect(shape).To(haveJSON(`{"id":"` + shape.text("id") + `","form":"BOXY","side":4,"border":{"width":2},
			"fills":[{"by":"image","file":"a.png","size":9},{"by":"colour","rgb":"red"}]}`))
	})

	It("changes with an update that names another, and with no other update", func() {
		c := serving(shapes)
		at := "/shapes/" + c.create("/shapes", `{"form":"BOXY","side":4}`)
		Expect(c.do("PATCH "+at, `{"radius":2}`).text("[form,side,radius]")).To(MatchJSON(`["BOXY",4]`))
		c.do("PATCH "+at, `{"form":"ROUND","radius":2}`)
		Expect(c.do("GET " + at).text("[form,side,radius]")).To(MatchJSON(`["ROUND",2]`))
	})

	It("is refused if the discriminator names none", func() {
		refused := serving(shapes).do("POST /shapes", `{"form":"OVAL"}`)
		Expect(refused).To(haveStatus(400))
		Expect(refused.text("detail")).To(Equal(`form must be one of "ROUND", "BOXY"`))
	})
})

var _ = Describe("Other kinds of API", func() {
	const mail = `
  /mails/{id}:
    get:
      parameters: [{name: id, in: path, schema: {type: integer}}]
      responses: {200: json<schema: {properties: {id: {type: integer}, to: {type: array, items: {type: string}}}}>json}`

	DescribeTable("read back more than their answer showed", func(response string) {
		c := serving("paths:\n  /mails/: {post: {responses: {201: " + response + "}}}" + mail)
		location := c.do("POST /mails/", `{"to":"a@example.com"}`).Header.Get("Location")
		Expect(c.do("GET " + location).Body).To(Equal(`{"id":` + path.Base(location) + `,"to":["a@example.com"]}`))
	},
		Entry("only an id", `json<schema: {properties: {id: {type: integer}}}>json`),
		Entry("a secret that is shown once", `json<schema: {properties: {id: {type: integer}, token: {type: string}}}>json`),
		Entry("nothing said", `{}`),
		Entry("no JSON", `{content: {text/plain: {example: ""}}}`),
	)

	DescribeTable("answer with a file of their kind", func(mediaType string) {
		c := serving("paths: {/a: {post: &file {responses: {200: {content: {" + mediaType + ": {}}}}}, get: *file}}")
		Expect(http.DetectContentType([]byte(c.do("GET /a").Body))).To(Equal(mediaType))
		Expect(c.do("POST /a").Body).NotTo(Equal(c.do("POST /a").Body))
	}, Entry(nil, "image/png"), Entry(nil, "image/jpeg"), Entry(nil, "application/pdf"))

	It("work with no schema at all", func() {
		c := serving("paths:\n  /notes: {post: {}, get: {}}\n  /notes/{id}: {get: {}}")
		note := c.do("POST /notes", `{"text":"hi"}`)
		Expect(note.Body).To(MatchRegexp(`^{"id":"\w{16}","text":"hi"}$`))
		Expect(c.do("GET /notes/" + note.text("id")).Body).To(Equal(note.Body))
		Expect(c.do("GET /notes").Body).To(Equal("[" + note.Body + "]"))
	})

	It("never give two things one id, however few ids there are", func() {
		c := serving(`paths:
  /seats:
    post: {responses: {200: json<schema: @Seat>json}}
    get: {responses: {200: json<schema: {type: array, items: @Seat}>json}}
Seat: {properties: {id: {type: integer, minimum: 100, maximum: 141}}}`)
		for range 30 {
			c.create("/seats", `{}`)
		}
		Expect(c.do("GET /seats").Array()).To(HaveLen(30))
		for range 10 {
			c.do("POST /seats")
		}
		Expect(c.do("POST /seats")).To(haveStatus(503))
	})

	It("are read by a name that the caller chose, and then by its new one", func() {
		c := serving(`paths:
  /teams: {post: {responses: {200: &team json<example: {id: 1, slug: x}>json}}}
  /teams/{team_slug}: {get: {responses: {200: *team}}, patch: {responses: {200: *team}}}`)
		team := c.do("POST /teams", `{"slug":"red"}`)
		Expect(c.do("GET /teams/red").Body).To(Equal(team.Body))
		c.do("PATCH /teams/red", `{"slug":"blue"}`)
		Expect(c.do("GET /teams/blue").text("id")).To(Equal(team.text("id")))
		Expect(c.do("GET /teams/red")).To(haveStatus(404))
	})

	It("name the thing to change in the body of a PUT", func() {
		c := serving(`paths:
  /pet: {post: &write {responses: {200: json<example: {id: 1, name: x}>json}}, put: *write}
  /pet/{id}: {get: *write}`)
		id := c.create("/pet", `{"name":"Rex"}`)
		c.do("PUT /pet", `{"id":`+id+`,"name":"Max"}`)
		Expect(c.do("GET /pet/" + id).text("name")).To(Equal("Max"))
	})

	It("spell a field otherwise in the request, and leave out what that could have given", func() {
		c := serving(`paths: {/calls: {post: {
  requestBody: json<schema: {properties: {FriendlyName: {type: string}, Note: {type: string}, Tries: {default: 3},
    Tags: {type: array}, Owner: {type: string}}}>json,
  responses: {201: json<schema: {properties: {friendly_name: {type: string}, note: {type: string},
    tries: {type: integer}, tags: {type: array, items: {type: string}}, owner_id: {type: string}}}>json}}}}`)
		Expect(c.do("POST /calls", `{"FriendlyName":"Desk","Owner":"u1"}`).text("[friendly_name,note,tries,tags,owner_id]")).
			To(MatchJSON(`["Desk",3,[],"u1"]`))
	})

	It("echo nothing rather than break a rule between members", func() {
		c := serving("paths: {/a: {post: {responses: {200: json<example: {id: a}," +
			" schema: {properties: {x: {}, y: {}}, dependentRequired: {x: [y]}}>json}}}}")
		Expect(c.do("POST /a", `{"x":1,"y":2}`).text("x")).To(Equal("1"))
		Expect(c.do("POST /a", `{"x":1}`).text("x")).To(BeEmpty())
	})

	DescribeTable("have ids like their own", func(member, pattern string) {
		c := serving("paths: {/orders: {post: {responses: {200: json<schema: {properties: {request_id: {type: string}, " +
			member + "}}>json}}}}")
		name, _, _ := strings.Cut(member, ":")
		seen := map[string]bool{}
		for range 20 {
			seen[c.do("POST /orders").Get(name).Raw] = true
		}
		Expect(seen).To(And(HaveLen(20), Not(HaveKey(Not(MatchRegexp(pattern))))))
	},
		Entry(nil, `id: {type: integer, format: int32}`, `^\d{1,10}$`),
		Entry(nil, `orderId: {type: string, format: uuid}`, `^"[-0-9a-f]{36}"$`),
		Entry(nil, `sid: {type: string, pattern: '^SM[0-9a-f]{32}$'}`, `^"SM`),
		Entry(nil, `id: {type: string, maxLength: 10}`, `^"\w{1,10}"$`),
		Entry(nil, `payment_id: {example: "pay_7a1f"}`, `^"pay_[0-9a-f]{16}"$`),
		Entry(nil, `client_secret: {type: string}`, `^"[0-9a-f]{32}"$`),
	)
})
