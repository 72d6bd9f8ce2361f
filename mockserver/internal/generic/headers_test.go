package generic_test

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("An answer", func() {
	It("has the headers that it documents, but for those that warn or belong to the connection", func() {
		c := serving(`servers: [{url: /v3}]
paths:
  /files/{id}: {get: {}}
  /files: {post: {responses: {201: {headers: {X-Zone: {example: eu}, X-RateLimit-Limit: {schema: {type: integer}},
    X-Tags: {example: [a, b], schema: {type: array}}, X-Request-Id: {}, ETag: {}, Cache-Control: {}, Location: {},
    Sunset: {}, Content-Encoding: {example: gzip}, X-Broken: {example: "a\nb"}}}}}}`)
		created := c.with("X-Request-Id", "mine").do("POST /v3/files", `{}`)
		Expect(created.Header.Get("ETag")).NotTo(BeElementOf("", c.do("POST /files", `{}`).Header.Get("ETag")))
		for _, name := range []string{"Date", "Content-Type", "Content-Length", "ETag"} {
			created.Header.Del(name)
		}
		Expect(created.Header).To(Equal(http.Header{
			"X-Zone": {"eu"}, "X-Ratelimit-Limit": {"1000"}, "X-Tags": {"a,b"}, "X-Request-Id": {"mine"},
			"Cache-Control": {"no-store"}, "Location": {"/v3/files/" + created.text("id")},
		}))
	})

	Describe("in several media types", func() {
		var c client
		BeforeEach(func() {
			c = serving(`paths:
  /dyes: {post: {responses: {409: {content: {text/x-sorry: {}}}, 200: &dye {content: {
    application/xml: {schema: @Dye}, application/vnd.dye+json: {schema: @Dye}, text/csv: {example: "a,b"}}}}}}
  /dyes/{id}: {get: {responses: {200: *dye}}}
Dye: {xml: {name: dye}, properties: {id: {type: integer}, hue: {type: string}}}`)
		})

		DescribeTable("has the one that the request likes best", func(accept, mediaType string) {
			Expect(c.with("Accept", accept).do("POST /dyes").Header.Get("Content-Type")).To(Equal(mediaType))
		},
			Entry(nil, "", "application/vnd.dye+json"),
			Entry(nil, "application/json", "application/vnd.dye+json"),
			Entry(nil, "Application/XML; charset=utf-8", "application/xml"),
			Entry(nil, "text/*, application/xml;q=0.5", "text/csv"),
			Entry(nil, "*/*, application/vnd.dye+json;q=0", "application/xml"),
			Entry(nil, "text/x-sorry", "application/vnd.dye+json"),
			Entry(nil, "nonsense;;", "application/vnd.dye+json"),
		)

		It("shows the same thing in each", func() {
			id := c.create("/dyes", `{"hue":"a<b"}`)
			Expect(c.with("Accept", "application/xml").do("GET /dyes/" + id).Body).
				To(Equal("<dye><id>" + id + "</id><hue>a&lt;b</hue></dye>"))
		})

		It("is refused if the request likes none", func() {
			Expect(c.with("Accept", "image/png").do("POST /dyes")).
				To(And(haveStatus(406), HaveField("Body", ContainSubstring("text/csv"))))
		})
	})
})
