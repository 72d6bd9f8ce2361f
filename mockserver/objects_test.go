package mockserver_test

import (
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/internal/pgtest"
	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver"
	"github.com/idemspec/idemspec/mockserver/store"
	"github.com/idemspec/idemspec/mockserver/store/postgres"
	"github.com/idemspec/idemspec/mockserver/store/sqlite"
	"github.com/idemspec/idemspec/spec"
)

const notes = `
openapi: 3.1.0
info: {title: Notes, version: "1"}
paths:
  /notes:
    post: &write
      parameters: [{name: Idempotency-Key, in: header, schema: {type: string}}]
      requestBody: {content: &note {application/json: {schema: {$ref: "#/components/schemas/Note"}}}}
      responses: {"200": {description: The note., content: *note}}
  /notes/{id}:
    get: {responses: {"200": {description: The note., content: *note}}}
    patch: *write
    delete: {responses: {"204": {description: Deleted.}}}
  /notes/{id}/publish:
    post: *write
components:
  schemas:
    Note:
      type: object
      properties:
        {id: {type: string, readOnly: true}, f0: &text {type: string}, f1: *text, f2: *text, f3: *text, f4: *text}
`

func (r request) by(method string) request {
	r.method = method
	return r
}

// onEveryStore runs specs with two handles on one store, as two replicas have.
func onEveryStore(text string, specs func(open func() (a, b store.Store))) {
	twice := func(open func(context.Context, string, string) (store.Store, error), location string) (a, b store.Store) {
		for _, handle := range []*store.Store{&a, &b} {
			opened, err := open(context.Background(), location, "a secret for the tests alone")
			Expect(err).NotTo(HaveOccurred())
			DeferCleanup(opened.Close)
			*handle = opened
		}
		return a, b
	}
	DescribeTableSubtree(text, specs,
		Entry("in memory", func() (a, b store.Store) {
			a = store.NewMemory(0)
			return a, a
		}),
		Entry("in SQLite", func() (a, b store.Store) {
			return twice(sqlite.Open, filepath.Join(GinkgoT().TempDir(), "mock.db"))
		}),
		Entry("in PostgreSQL", func() (a, b store.Store) { return twice(postgres.Open, pgtest.Schema(GinkgoT())) }),
	)
}

var _ = Describe("On every store,", func() {
	onEveryStore("a thing that two replicas change at once", sharedThing)
	onEveryStore("a key", reloadedKey)
})

func sharedThing(open func() (a, b store.Store)) {
	var (
		late, other *mock
		path        string
		worked      chan struct{}
		commit      func()
	)
	// The executions of the late replica do their work, and then wait to commit it.
	BeforeEach(func() {
		a, b := open()
		mayCommit := make(chan struct{})
		worked, commit = make(chan struct{}, 8), sync.OnceFunc(func() { close(mayCommit) })
		late = start(mockserver.Config{Document: parse(notes), Store: a, Seams: func(steps *seam.Steps) {
			execute := steps.Execute
			steps.Execute = func(r *seam.Request, claimed store.Record) (store.Outcome, error) {
				outcome, err := execute(r, claimed)
				worked <- struct{}{}
				<-mayCommit
				return outcome, err
			}
		}})
		DeferCleanup(commit)
		other = start(mockserver.Config{Document: parse(notes), Store: b})
		path = "/notes/" + other.send(post("/notes", `{}`)).json("id")
	})
	edit := func(field int) request {
		return post(path, fmt.Sprintf(`{"f%d":"edit %[1]d"}`, field)).by(http.MethodPatch)
	}

	It("keeps both edits, and answers and replays what was kept", func() {
		running := late.begin(edit(0).key("k"))
		Eventually(worked).Should(Receive())
		Expect(other.send(edit(1))).To(beAnswered(200))
		commit()

		answered := await(running)
		Expect(answered.json("[f0,f1]")).To(MatchJSON(`["edit 0","edit 1"]`))
		Expect(other.send(get(path)).Body).To(MatchJSON(answered.Body))
		Expect(other.send(edit(0).key("k"))).To(beReplayOf(answered))
	})

	It("keeps every one of many edits that commit together", func() {
		var running []<-chan answer
		for field := range 4 {
			running = append(running, late.begin(edit(field)))
		}
		Eventually(worked).Should(HaveLen(4))
		commit()
		Expect(other.send(edit(4))).To(beAnswered(200))
		for _, answered := range running {
			Expect(await(answered)).To(beAnswered(200))
		}
		Expect(other.send(get(path)).json("[f0,f1,f2,f3,f4]")).
			To(MatchJSON(`["edit 0","edit 1","edit 2","edit 3","edit 4"]`))
	})

	DescribeTable("stays deleted", func(method, suffix string) {
		running := late.begin(edit(0).by(method).to(path + suffix))
		Eventually(worked).Should(Receive())
		Expect(other.send(get(path).by(http.MethodDelete))).To(beAnswered(204))
		commit()
		await(running)
		Expect(other.send(get(path))).To(beAnswered(404))
	}, Entry("beside an edit", http.MethodPatch, ""), Entry("beside an action", http.MethodPost, "/publish"))
}

func reloadedKey(open func() (a, b store.Store)) {
	named := func(id string) string {
		return strings.Replace(notes, "patch: *write", "patch: {<<: *write, operationId: "+id+"}", 1)
	}
	reload := func(m *mock, text string) {
		GinkgoHelper()
		Expect(m.Reload(func() (*spec.Document, error) { return parse(text), nil })).To(Succeed())
	}

	DescribeTable("outlives a reload that", func(before, after string) {
		records, _ := open()
		m := start(mockserver.Config{Document: parse(before), Store: records})
		edit := post("/notes/1", `{"f0":"a"}`).by(http.MethodPatch).key("6f1c2a9e-one-key")
		first := m.send(edit)
		reload(m, after)

		Expect(m.send(edit)).To(And(beReplayOf(first), haveHeader("Idemspec-Execution-Id", executionOf(first))))
		Expect(m.send(get("/_idemspec/audit")).json("findings")).To(MatchJSON(`[]`))
		Expect(m.send(edit.saying(`{"f0":"b"}`))).To(beAnswered(422))
		Expect(m.send(get("/_idemspec/requests/3")).json("conflictsWith")).To(Equal("1"))
	},
		Entry("adds an operationId", notes, named("editNote")),
		Entry("renames it", named("editNote"), named("changeNote")),
		Entry("removes it", named("editNote"), notes),
		Entry("renames a path variable", notes, strings.ReplaceAll(notes, "{id}", "{note}")),
	)
}

func executionOf(a answer) string {
	GinkgoHelper()
	Expect(a.Header).To(HaveKey("Idemspec-Execution-Id"))
	return a.Header.Get("Idemspec-Execution-Id")
}
