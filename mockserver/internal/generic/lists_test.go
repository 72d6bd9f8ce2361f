package generic_test

import (
	"fmt"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// listing serves five trees, t1 to t5, in a list with these query parameters and this answer.
func listing(parameters, response string) client {
	GinkgoHelper()
	parameters = regexp.MustCompile(`<(\S+) (.*?)>`).ReplaceAllString(parameters, `{name: "$1", in: query, schema: {$2}},`)
	c := serving(`paths:
  /trees:
    post: {responses: {201: json<schema: @Tree>json}}
    get: {parameters: [` + parameters + `], responses: {200: &list ` + response + `}}
  /trees/{id}: {delete: {}}
  /trees/search:
    post:
      requestBody: json<schema: {properties: {limit: {type: integer}, cursor: {type: string},
        filter: {type: object}}}>json
      responses: {200: *list}
Trees: {type: array, items: @Tree}
Tree: {properties: {id: {type: string}, kind: {type: string}, age: {type: integer}, isAlive: {type: boolean},
  owner: {properties: {id: {type: integer}}}, tags: {type: array, items: {type: string}}}}`)
	for i, kind := range strings.Fields("oak elm oak fir oak") {
		c.create("/trees", fmt.Sprintf(
			`{"id":"t%d","kind":%q,"age":%d,"isAlive":%v,"owner":{"id":%d},"tags":["all","n%[1]d"]}`,
			i+1, kind, 50-10*i, i%2 == 0, i/3))
	}
	return c
}

const plainList = `json<schema: @Trees>json`

var _ = Describe("A list", func() {
	DescribeTable("describes its page", func(parameters, example, query, expected string) {
		c := listing(parameters, "json<example: "+example+">json")
		page := strings.ReplaceAll(c.do("GET /trees?"+query).Body, c.address, "")
		Expect(regexp.MustCompile(`{"id":("t\d")[^{}]*}`).ReplaceAllString(page, "$1")).To(MatchJSON(expected))
	},
		Entry("by limit and offset, with links", `<limit type: integer> <offset type: integer>`,
			`{count: 57, next: "https://a.example/?offset=9", previous: null, results: [{id: a, tags: [x]}]}`,
			"limit=2&offset=2",
			`{"count":5,"next":"/trees?limit=2&offset=4","previous":"/trees?limit=2&offset=0","results":["t3","t4"]}`),
		Entry("by pages from 1, of the default size", `<page type: integer> <per_page type: integer, default: 2>`,
			`{data: [{id: a}], meta: {current_page: 7, last_page: 9, per_page: 15, total: 99, next_page: 8}}`, "page=3",
			`{"data":["t5"],"meta":{"current_page":3,"last_page":3,"per_page":2,"total":5,"next_page":null}}`),
		Entry("by pages from 0, in an object",
			`<paging type: object, properties: {page: {type: integer, minimum: 0}, size: {type: integer}}>`,
			`{content: [{id: a}], number: 2, totalPages: 2, totalElements: 2, numberOfElements: 2, first: false, last: true}`,
			"page=0&size=3", `{"content":["t1","t2","t3"],"number":0,"totalPages":2,"totalElements":5,"numberOfElements":3,
			"first":true,"last":false}`),
		Entry("past its end", `<page type: integer> <size type: integer>`,
			`{items: [{id: a}], page: 1, pages: 1, total: 1, hasNext: true}`, "page=9&size=2",
			`{"items":[],"page":9,"pages":3,"total":5,"hasNext":false}`),
		Entry("by names in brackets", `<page[number] type: integer> <page[size] type: integer>`,
			`{data: [{id: a}], links: {self: /a, next: {href: /b}}}`, "page[size]=4",
			`{"data":["t1","t2","t3","t4"],"links":{"self":"/trees?page[size]=4",
			"next":{"href":"/trees?page%5Bnumber%5D=2&page%5Bsize%5D=4"}}}`),
		Entry("after an id", `<limit type: integer> <starting_after type: string> <ending_before type: string>`,
			`{data: [{id: a}], has_more: false}`, "limit=2&starting_after=t1", `{"data":["t2","t3"],"has_more":true}`),
		Entry("before an id", `<limit type: integer> <starting_after type: string> <ending_before type: string>`,
			`{data: [{id: a}], has_more: true}`, "limit=2&ending_before=t3", `{"data":["t1","t2"],"has_more":false}`),
		Entry("by a token", `<pageSize type: integer> <pageToken type: string>`,
			`{trees: [{id: a}], nextPageToken: abc}`, "pageSize=1&pageToken=t2", `{"trees":["t3"],"nextPageToken":"t3"}`),
		Entry("by a cursor that is a number", `<limit type: integer> <cursor type: integer>`,
			`{values: [{id: a}], next_cursor: 7, size: 1, limit: 1}`, "limit=2&cursor=1",
			`{"values":["t2","t3"],"next_cursor":3,"size":5,"limit":2}`),
		Entry("without any parameter", ``, `{trees: [{id: a}], total: 9, count: 3, more: true}`, "page=2",
			`{"trees":["t1","t2","t3","t4","t5"],"total":5,"count":5,"more":false}`),
	)

	It("describes its page in the headers that it documents", func() {
		c := listing(`<page type: integer> <per_page type: integer>`, `{content: {application/json: {schema: @Trees}},
			headers: {Link: {}, X-Total-Count: {}, X-Next-Page: {schema: {type: integer}}}}`)
		first, last := c.do("GET /trees?per_page=3").Header, c.do("GET /trees?per_page=3&page=2").Header
		Expect(first.Get("Link")).To(HavePrefix("<" + c.address + `/trees?page=2&per_page=3>; rel="next"`))
		Expect([]string{first.Get("X-Total-Count"), first.Get("X-Next-Page")}).To(Equal([]string{"5", "2"}))
		Expect(last.Get("Link") + last.Get("X-Next-Page")).To(And(ContainSubstring("prev"), Not(ContainSubstring("next")),
			HaveSuffix(`"last"`)))
	})

	It("goes on from a cursor whose thing was deleted, and refuses one that it never gave", func() {
		c := listing(`<limit type: integer> <cursor type: string>`,
			`json<schema: {properties: {items: @Trees, cursor: {type: string}}}>json`)
		var ids []string
		for page := c.do("GET /trees?limit=2"); ; page = c.do("GET /trees?limit=2&cursor=" + page.text("cursor")) {
			for _, id := range page.Get("items.#.id").Array() {
				ids = append(ids, id.Str)
				c.do("DELETE /trees/" + id.Str)
			}
			if !page.Get("cursor").Exists() {
				break
			}
		}
		Expect(ids).To(Equal([]string{"t1", "t2", "t3", "t4", "t5"}))
		Expect(c.do("GET /trees?cursor=zz")).To(And(haveStatus(400), HaveField("Body", ContainSubstring("no cursor"))))
	})

	DescribeTable("filters and sorts", func(parameters, query, ids string) {
		Expect(listing(parameters, plainList).do("GET /trees?" + query).text("#.id")).To(MatchJSON(ids))
	},
		Entry(nil, `<kind type: string> <is_alive type: boolean>`, "kind=OAK&is_alive=true", `["t1","t3","t5"]`),
		Entry(nil, `<kinds type: array> <age type: number>`, "kinds=elm&kinds=fir&age=20.0", `["t4"]`),
		Entry(nil, `<ids type: string>`, "ids=t2,t5", `["t2","t5"]`),
		Entry(nil, `<ownerId type: integer> <tag type: string>`, "ownerId=1&tag=n5", `["t5"]`),
		Entry(nil, `<filter type: object>`, "filter[kind]=elm", `["t2"]`),
		Entry(nil, `<q type: string>`, "q=FI", `["t4"]`),
		Entry(nil, `<kind type: string> <colour type: string>`, "kind=all&colour=red&age=10", `["t1","t2","t3","t4","t5"]`),
		Entry(nil, `<sort type: string> <limit type: integer>`, "sort=age&limit=2", `["t5","t4"]`),
		Entry(nil, `<sort_by type: string> <order type: string> <limit type: integer>`, "sort_by=kind&order=desc&limit=4",
			`["t5","t3","t1","t4"]`),
	)

	It("counts what passes its filter, and takes the same from the body of a search", func() {
		c := listing(`<kind type: string> <limit type: integer>`, `json<example: {hits: [{id: a}], total: 0, cursor: x}>json`)
		Expect(c.do("GET /trees?kind=oak&limit=1").text("[total,hits.#.id]")).To(MatchJSON(`[3,["t1"]]`))
		Expect(c.do("POST /trees/search", `{"filter":{"kind":"oak"},"limit":1,"cursor":"t1"}`).
			text("[total,cursor,hits.#.id]")).
			To(MatchJSON(`[3,"t3",["t3"]]`))
	})

	DescribeTable("ends, if it is only an example", func(items string) {
		c := serving(`paths: {/report: {get: {parameters: [{name: page, in: query, schema: {type: integer}}],
			responses: {200: json<example: {rows: ` + items + `, meta: {nextPage: 2, total: 90}}>json}}}}`)
		Expect(c.do("GET /report")).To(haveJSON(`{"rows":` + items + `,"meta":{"nextPage":null,"total":2}}`))
		Expect(c.do("GET /report?page=2").text("rows")).To(Equal("[]"))
	}, Entry(nil, `[{"n":1},{"n":1}]`), Entry(nil, `["a","b"]`))
})
