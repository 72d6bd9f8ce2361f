package generic_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"
)

const library = `
paths:
  /readers: {post: &reader {requestBody: json<schema: {properties: {name: {type: string}}}>json,
    responses: {200: json<schema: @Reader>json}}}
  /readers/{id}: {get: *reader, patch: *reader, delete: {}}
  /readers/{id}/loans: {get: &loans {responses: {200: json<schema: {type: array, items: @Loan}>json}}}
  /readers/{id}/friends: {get: {responses: {200: json<schema: {type: array, items: @Reader}>json}}}
  /loans:
    get: *loans
    post: &lend
      requestBody: json<schema: {properties: {readerId: {type: integer}, days: {type: integer},
        books: {type: array}}}>json
      responses: {200: json<schema: @Loan>json}
  /loans/batch: {post: {requestBody: json<schema: {properties: {all: {type: array, items: @Loan}}}>json,
    responses: {200: json<schema: {properties: {results: {type: array,
      items: {properties: {id: {type: integer}}}}}}>json}}}
  /loans/{id}: {get: {responses: {200: json<schema: @Loan>json}}, patch: *lend}
  /loans/{id}/books: {post: &book {responses: {200: json<schema: @Book>json}},
    get: {responses: {200: json<schema: {type: array, items: @Book}>json}}}
  /loans/{id}/books/{book}: {get: *book, patch: *book, delete: {}}
  /loans/{loan}/fines: {post: &fine {responses: {201: json<schema: @Fine>json}},
    get: {responses: {200: json<schema: {type: array, items: @Fine}>json}}}
  /loans/{loan}/fines/{id}: {get: *fine}
  /fines/{id}: {get: *fine, patch: *fine, delete: {}}
  /tags: {post: &tag {responses: {200: json<example: {id: 1, word: a}>json}}}
  /tags/{id}: {get: *tag, delete: {}}
  /loans/{id}/tags: {get: {responses: {200: json<example: [{id: 1, word: a}]>json}}}
  /loans/{id}/tags/{tag}: {put: {}, delete: {}}
  /settings: {get: &settings {responses: {200: json<example: {theme: dark, alerts: [{kind: due}]}>json}},
    patch: *settings}
Reader: {properties: {id: {type: integer}, name: {type: string}}}
Loan: {properties: {id: {type: integer}, reader: @Reader, days: {type: integer}, books: {type: array, items: @Book}}}
Book: {properties: {id: {type: string}, loan_id: {type: integer}, title: {type: string}}}
Fine: {properties: {id: {type: string, format: uuid}, cents: {type: integer}}}
`

var _ = Describe("What was written", func() {
	var c client
	BeforeEach(func() { c = serving(library) })

	It("beneath a parent reads back at the top, and beneath no other parent", func() {
		fine := c.do("POST /loans/7/fines", `{"cents":5}`)
		Expect(c.do("GET /fines/" + fine.text("id")).Body).To(Equal(fine.Body))
		changed := c.do("PATCH /fines/"+fine.text("id"), `{"cents":6}`)
		Expect(c.do("GET /loans/7/fines/" + fine.text("id")).Body).To(Equal(changed.Body))
		Expect(c.do("GET /loans/7/fines").Body).To(Equal("[" + changed.Body + "]"))
		Expect(c.do("GET /loans/8/fines/" + fine.text("id"))).To(haveStatus(404))
		Expect(c.do("GET /loans/8/fines").Body).To(Equal("[]"))
		c.do("DELETE /fines/" + fine.text("id"))
		Expect(c.do("GET /loans/7/fines").Body).To(Equal("[]"))
	})

	It("at the top is listed beneath the parent that it names, which it shows as that is now", func() {
		ann, bob := c.create("/readers", `{"name":"Ann"}`), c.create("/readers", `{"name":"Bob"}`)
		loan := c.do("POST /loans", `{"readerId":`+ann+`}`)
		Expect(loan.text("reader")).To(MatchJSON(`{"id":` + ann + `,"name":"Ann"}`))
		c.do("PATCH /readers/"+ann, `{"name":"Anna"}`)
		Expect(c.do("GET /readers/" + ann + "/loans").text("#.reader.name")).To(Equal(`["Anna"]`))
		c.do("PATCH /loans/"+loan.text("id"), `{"readerId":`+bob+`}`)
		Expect(c.do("GET /readers/" + ann + "/loans").Body).To(Equal("[]"))
		Expect(c.do("GET /readers/" + bob + "/loans").text("#.reader.name")).To(Equal(`["Bob"]`))
	})

	It("as a whole object stays, though a thing has its id", func() {
		ann := c.create("/readers", `{"name":"Ann"}`)
		Expect(c.do("POST /loans", `{"reader":{"id":`+ann+`,"name":"Annie"}}`).text("reader.name")).To(Equal("Annie"))
	})

	It("is not taken for other things of the same schema", func() {
		ann := c.create("/readers", `{"name":"Ann"}`)
		Expect(c.do("GET /readers/" + ann + "/friends").Body).NotTo(ContainSubstring(ann))
	})

	It("inside another thing has an id of its own, and its own routes", func() {
		loan := c.do("POST /loans", `{"books":[{"title":"Emma"},{"title":"Kim"}]}`)
		at, emma, kim := "/loans/"+loan.text("id"), loan.text("books.0.id"), loan.text("books.1.id")
		Expect(emma).NotTo(Equal(kim))
		Expect(loan.text("books.0.loan_id")).To(Equal(loan.text("id")))
		Expect(c.do("GET " + at + "/books").Body).To(Equal(loan.text("books")))

		c.do("PATCH "+at+"/books/"+emma, `{"title":"Emma II"}`)
		c.do("DELETE " + at + "/books/" + kim)
		c.do("POST "+at+"/books", `{"title":"Ulysses"}`)
		Expect(c.do("GET " + at).text("books.#.title")).To(Equal(`["Emma II","Ulysses"]`))
		Expect(c.do("GET " + at + "/books/" + kim)).To(haveStatus(404))

		Expect(c.do("PATCH "+at, `{"books":[{"title":"Dune"}]}`).text("books.#.title")).To(Equal(`["Dune"]`))
		Expect(c.do("GET " + at + "/books").text("#.title")).To(Equal(`["Dune"]`))
	})

	It("without children has none made up", func() {
		c := serving(strings.Replace(library, "books: {type: array}}}>json", "note: {}}}>json", 1))
		loan := c.do("POST /loans", `{}`)
		Expect([]string{loan.text("books"), c.do("GET /loans/" + loan.text("id") + "/books").Body}).To(HaveEach("[]"))
	})

	It("in a batch reads back one by one", func() {
		batch := c.do("POST /loans/batch", `{"all":[{"days":1},{"days":2}]}`)
		Expect(c.do("GET /loans/" + batch.text("results.1.id")).text("days")).To(Equal("2"))
		Expect(c.do("GET /loans").text("#.id")).To(Equal(batch.text("results.#.id")))
		Expect(c.do("POST /loans/batch", `{"all":[]}`)).To(haveJSON(`{"results":[]}`))
	})

	It("is refused whole if it is past a limit", func() {
		items := func(n int) string { return "[" + strings.Repeat("{},", n-1) + "{}]" }
		Expect(c.do("POST /loans/batch", `{"all":`+items(1001)+`}`)).To(haveStatus(413))
		Expect(c.do("GET /loans").Body).To(Equal("[]"))
		large := serving("paths: {/a: {post: {responses: {200: json<example: {id: 1, lines: [{text: " +
			strings.Repeat("x", 1000) + "}]}, schema: {properties: {lines: {items: {properties: {text: {}}}}}}>json}}}}")
		Expect(large.do("POST /a", `{"lines":`+items(40_000)+`}`)).To(haveStatus(413))
	})

	It("by a patch that doubles it again and again is refused", func() {
		at := "/loans/" + c.create("/loans", `{"books":[{"title":"`+strings.Repeat("a", 4<<20)+`"}]}`)
		double := `{"op":"copy","from":"/books","path":"/books/-"}`
		Expect(c.do("PATCH "+at, "["+strings.Repeat(double+",", 60)+double+"]")).To(haveStatus(413))
	})

	It("to any depth of a recursive schema with overlapping alternatives is all there", func() {
		c := serving(`paths: {/nodes: {post: {responses: {200: json<schema: @Node>json}}}}
Node: {type: object, oneOf: [{properties: {n: {type: integer}, left: @Node, right: @Node}}, {properties: {m: {}}}]}`)
		tree := strings.Repeat(`{"n":1,"left":`, 100) + `{"n":2}` + strings.Repeat("}", 100)
		response, err := http.Post(c.address+"/nodes", "application/json", strings.NewReader(tree))
		Expect(err).NotTo(HaveOccurred())
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		Expect(gjson.GetBytes(text, strings.Repeat("left.", 100)+"n").Int(), err).To(BeEquivalentTo(2))
	})

	It("elsewhere is tied to a parent and untied, and stays", func() {
		tag := c.create("/tags", `{"word":"late"}`)
		c.do("PUT /loans/7/tags/" + tag)
		c.do("PUT /loans/8/tags/" + tag)
		c.do("DELETE /loans/8/tags/" + tag)
		Expect(c.do("GET /loans/7/tags").text("#.word")).To(Equal(`["late"]`))
		Expect(c.do("GET /loans/8/tags").Body).To(Equal("[]"))
		Expect(c.do("GET /tags/" + tag)).To(haveStatus(200))
	})

	It("to the only thing at a path reads back there, for its account", func() {
		Expect(c.do("PATCH /settings", `{"theme":"light"}`)).To(haveJSON(`{"theme":"light","alerts":[{"kind":"due"}]}`))
		Expect(c.do("GET /settings").text("theme")).To(Equal("light"))
		Expect(c.as("bob").do("GET /settings").text("theme")).To(Equal("dark"))
	})
})

var _ = Describe("What nothing creates", func() {
	const halls = `paths:
  /halls: {get: {responses: {200: json<schema: {type: array, items: @Hall}%s>json}}}
  /halls/{id}:
    get: {responses: {200: &hall json<schema: @Hall>json %s}}
    patch: {responses: {200: *hall}}
    delete: {}
Hall: {properties: {id: {type: string}, name: {type: string}, email: {type: string}}}`
	const listed = ", example: [{id: h1, name: North}, {id: h2, name: South}, {id: h2, name: Twin}]"

	It("is the examples of its list, each with an id of its own, which can be changed and deleted", func() {
		c := serving(fmt.Sprintf(halls, listed, ", 404: {}"))
		Expect(c.do("GET /halls/h2")).To(haveJSON(`{"id":"h2","name":"South"}`))
		Expect(c.do("GET /halls/" + c.do("GET /halls").text("2.id")).text("name")).To(Equal("Twin"))
		Expect(c.do("GET /halls/h9")).To(haveStatus(404))
		c.do("PATCH /halls/h2", `{"name":"West"}`)
		c.do("DELETE /halls/h1")
		Expect(c.do("GET /halls").text("#.name")).To(Equal(`["West","Twin"]`))
		Expect(c.do("GET /halls/h1")).To(haveStatus(404))
	})

	It("is there under any id if the document does not say otherwise, until that is deleted", func() {
		c := serving(fmt.Sprintf(halls, listed, ""))
		Expect(c.do("GET /halls/h9").text("id")).To(Equal("h9"))
		Expect([]reply{c.do("DELETE /halls/h9"), c.do("DELETE /halls/h9")}).To(HaveEach(haveStatus(200)))
		Expect(c.do("GET /halls/h9")).To(haveStatus(404))
	})

	It("is made up without an example, the same in every run", func() {
		c := serving(fmt.Sprintf(halls, "", ", 404: {}"))
		list := c.do("GET /halls")
		Expect(list.Array()).To(HaveLen(3))
		Expect(list.text("0.email")).To(And(HaveSuffix("@example.com"), Not(Equal(list.text("1.email")))))
		Expect(c.do("GET /halls/" + list.text("2.id")).Body).To(Equal(list.text("2")))
		Expect(serving(fmt.Sprintf(halls, "", "")).do("GET /halls").Body).To(Equal(list.Body))
	})
})
