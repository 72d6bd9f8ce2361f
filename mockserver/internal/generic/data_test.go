package generic_test

import (
	"context"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/mockserver"
	"github.com/idemspec/idemspec/spec"
)

const garden = `
servers: [{url: /v1}]
paths:
  /beds:
    post: &bed {responses: {200: json<schema: @Bed>json}}
    get: {responses: {200: json<schema: {type: array, items: @Bed}>json}}
  /beds/{id}: {get: *bed, patch: *bed, delete: {}}
  /beds/{id}/plants: {get: {responses: {200: json<example: [{id: p0, bed_id: 0, name: Weed}]>json}}}
  /plants/{id}: {get: {responses: {200: json<example: {id: p0, bed_id: 0, name: Weed}>json}}}
  /me: {get: {responses: {200: json<example: {id: 1, email: a@example.com}>json}}}
  /water: {post: {}}
Bed:
  required: [id, soil]
  properties: {id: {type: integer}, soil: {enum: [clay, sand]}, owner_email: {type: string},
    rows: {type: array, items: {properties: {length: {type: number}}}}}
`

var _ = Describe("Starting data", func() {
	type bed struct {
		ID   int    `json:"id"`
		Soil string `json:"soil,omitempty"`
	}
	var c client
	BeforeEach(func() {
		c = servingWith(mockserver.Config{Data: mockserver.Data{
			"/beds":              []bed{{7, "sand"}, {ID: 8}},
			"/v1/beds/7/plants/": []map[string]any{{"id": "rose", "name": "Rose"}, {"name": "Fern"}},
			"/me":                map[string]any{"id": 42},
		}}, garden)
	})
	ids := func(c client) string { return c.do("GET /beds").text("#.id") }

	It("has the user's ids, what it lacks filled in, and no example beside it", func() {
		Expect(c.do("GET /beds/7").text("soil")).To(Equal("sand"))
		Expect(c.do("GET /beds/8").text("owner_email")).To(HaveSuffix("@example.com"))
		Expect(c.do("GET /plants/rose")).To(haveJSON(`{"id":"rose","bed_id":7,"name":"Rose"}`))
		Expect(c.do("GET /plants/" + c.do("GET /beds/7/plants").text("1.id")).text("name")).To(Equal("Fern"))
		Expect(c.do("GET /beds/8/plants").Body).To(Equal("[]"))
		Expect(c.do("GET /plants/p0")).To(haveStatus(404))
		Expect(c.do("GET /me")).To(haveJSON(`{"id":42,"email":"a@example.com"}`))
	})

	It("is each account's to change, and is there again after a reset", func(ctx context.Context) {
		before := c.do("GET /beds").Body
		c.do("PATCH /beds/8", `{"soil":"sand"}`)
		c.do("DELETE /beds/7")
		created := c.create("/beds", `{"id":8,"soil":"clay"}`)
		Expect(c.do("GET /beds").text("#.[id,soil]")).To(Equal(`[[8,"sand"],[` + created + `,"clay"]]`))
		Expect(c.as("bob").do("GET /beds").Body).To(Equal(before))
		Expect(c.Reset(ctx)).To(Succeed())
		Expect(c.do("GET /beds").Body).To(Equal(before))
	})

	It("can be given through the controls, for all namespaces or for one", func() {
		inA, inB := c.with("Idemspec-Namespace", "a"), c.with("Idemspec-Namespace", "b")
		Expect(ids(inA)).To(Equal("[7,8]"))
		Expect(c.do("PUT /_idemspec/data", `{"/beds":[{"id":9007199254740993}]}`)).To(haveStatus(200))
		inA.do("PUT /_idemspec/data", `{"/beds":[{"id":2}]}`)
		inA.do("DELETE /beds/2")
		inA.do("POST /_idemspec/reset")
		Expect([]string{ids(c), ids(inA), ids(inB)}).To(HaveExactElements("[9007199254740993]", "[2]", "[9007199254740993]"))
		Expect(inA.do("GET /plants/rose")).To(haveStatus(200))
		Expect(inA.do("GET /_idemspec/data")).To(haveJSON(`{"/beds":[{"id":2}]}`))

		c.do("POST /_idemspec/reset")
		Expect(ids(inA)).To(Equal("[9007199254740993]"))
		c.do("DELETE /_idemspec/data")
		Expect(ids(inA)).To(Equal("[7,8]"))
	})

	It("follows the document through a reload, and stops one that it does not fit", func() {
		reload := func(old, replacement string) error {
			c.document = parse(strings.Replace(garden, old, replacement, 1))
			return c.Reload(func() (*spec.Document, error) { return c.document, nil })
		}
		Expect(reload("owner_email: {type: string}", "shade: {const: full}")).To(Succeed())
		Expect(c.do("GET /beds/7").text("shade")).To(Equal("full"))
		Expect(reload("[clay, sand]", "[clay]")).To(MatchError(`data: /beds: item 1: soil must be one of "clay"`))
	})

	DescribeTable("is refused whole, with the place and the cure", func(data, message string) {
		refused := c.do("PUT /_idemspec/data", data)
		Expect(refused).To(haveStatus(400))
		Expect(refused.text("error")).To(ContainSubstring(message))
		Expect(ids(c)).To(Equal("[7,8]"))
	},
		Entry(nil, `{"/bedz":[]}`, `/bedz: no collection has this path; did you mean "/beds"?`),
		Entry(nil, `{"/beds/{id}/plants":[]}`, "put an id in the place of each variable"),
		Entry(nil, `{"/water":[]}`, "no operation reads things of their own at this path"),
		Entry(nil, `{"/beds":{"id":1}}`, "give them as a list"),
		Entry(nil, `{"/me":[]}`, "give it as an object"),
		Entry(nil, `{"/beds":[1]}`, "item 1: a thing must be an object"),
		Entry(nil, `{"/beds":[{"id":1},{"id":1}]}`, `item 2: another thing is called "1" too`),
		Entry(nil, `{"/beds":[{"id":"one"}]}`, "id must be of type integer"),
		Entry(nil, `{"/beds":[{"soyl":"clay"}]}`, `soyl is not a known field; did you mean "soil"?`),
		Entry(nil, `{"/beds":[{"rows":[{},{"length":"far"}]}]}`, "rows.1.length must be of type number"),
		Entry(nil, `[]`, "by the path of each collection"),
	)
})
