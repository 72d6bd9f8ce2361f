package cli_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/suite"
)

// depotsDocument has the ids of old things as its examples.
const depotsDocument = `
openapi: 3.0.3
info: {title: Depots, version: "1"}
x-key: &key {name: Idempotency-Key, in: header, schema: {type: string}}
x-made: &made {"201": {description: made, content: {application/json: {example: {data: {id: 1}}}}}}
paths:
  /depots:
    post:
      operationId: createDepot
      requestBody: {content: {application/json: {example: {name: North}}}}
      responses: *made
  /depots/{id}/crates:
    post:
      operationId: createCrate
      parameters: [*key, {name: id, in: path, example: 1}]
      requestBody: {content: {application/json: {example: {note: glass}}}}
      responses: *made
  /depots/{depot}/crates/{id}/moves:
    post:
      operationId: moveCrate
      parameters: [*key, {name: depot, in: path, example: 1}, {name: id, in: path, example: 2}]
      requestBody: {content: {application/json: {example: {to_depot_id: 3, note: soon}}}}
      responses: *made
`

// depots is an API that knows which of its things exist. The mock accepts any id, and so cannot show that.
type depots struct {
	// findsByName makes POST /depots answer with the depot of that name, if there is one.
	findsByName, ignoresMoveKeys atomic.Bool

	mu sync.Mutex
	// things has the path of each, by its id less one. The first oldThings were there before the run.
	things  []string
	names   map[string]int
	answers map[string][2]string
	// strays are the requests that named an old thing, or one that does not exist.
	strays, created []string
}

const oldThings = 3

func (d *depots) start() string {
	d.things, d.names = []string{"/depots/1", "/depots/1/crates/2", "/depots/3"}, map[string]int{"North": 1}
	d.answers = map[string][2]string{}
	return serve(d.serve).URL
}

func (d *depots) serve(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var fields struct {
		Name string `json:"name"`
		To   *int   `json:"to_depot_id"`
	}
	if json.Unmarshal(body, &fields) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	isNew := func(path string) bool { return slices.Contains(d.things[oldThings:], path) }
	parent := r.URL.Path[:strings.LastIndex(r.URL.Path, "/")]
	if parent != "" && !isNew(parent) || fields.To != nil && !isNew(fmt.Sprint("/depots/", *fields.To)) {
		d.strays = append(d.strays, r.URL.Path+string(body))
		w.WriteHeader(http.StatusNotFound)
		return
	}
	key, request := r.Header.Get("Idempotency-Key"), r.URL.Path+string(body)
	stored, isRetry := d.answers[key]
	switch {
	case !isRetry || key == "" || d.ignoresMoveKeys.Load() && fields.To != nil:
		id := d.names[fields.Name]
		if id == 0 || !d.findsByName.Load() {
			id = len(d.things) + 1
			d.things, d.created = append(d.things, fmt.Sprint(r.URL.Path, "/", id)), append(d.created, request)
		}
		stored = [2]string{request, fmt.Sprintf(`{"data":{"id":%d}}`, id)}
		d.answers[key] = stored
	case stored[0] != request:
		w.WriteHeader(http.StatusUnprocessableEntity)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusCreated)
	fmt.Fprint(w, stored[1])
}

// seen returns the stray requests, and those that created something.
func (d *depots) seen() (strays, created []string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.strays), slices.Clone(d.created)
}

var _ = Describe("A document's parents", func() {
	var api *depots
	var base string
	BeforeEach(func() {
		api = &depots{}
		base = api.start()
		write("depots.yaml", depotsDocument)
		DeferCleanup(func() {
			strays, _ := api.seen()
			Expect(strays).To(BeEmpty())
		})
	})
	check := func(code int, flags ...string) string {
		GinkgoHelper()
		return run(code, append([]string{"check", base, "--openapi", "depots.yaml", "--json", "r.json"}, flags...)...)
	}
	created := func() []string {
		_, created := api.seen()
		return created
	}
	passed := func(operation string) OmegaMatcher {
		return And(result("replay.executes-once", suite.Pass), HaveField("Operation", operation))
	}

	It("are really created, for the whole suite", func() {
		check(0, "--all")
		Expect(readReport("r.json").Results).To(ContainElements(passed("createCrate"), passed("moveCrate")))
		Expect(created()).To(ContainElement(MatchRegexp(`^/depots/\d+/crates/\d+/moves{"to_depot_id":\d+,`)))
	})

	It("are in the plan", func() {
		Expect(run(0, "check", base, "--openapi", "depots.yaml", "--operation", "moveCrate", "--dry-run")).To(MatchRegexp(
			`POST /depots, as "depot"\n.*POST /depots/{{depot/data/id}}/crates, as "crate"\n.*POST /depots, as "to_depot"\n` +
				`.*the sample with to_depot_id={{to_depot/data/id}}`))
		Expect(created()).To(BeEmpty())
	})

	It("are not used if two keys get the same one", func() {
		api.findsByName.Store(true)
		Expect(check(3, "--all")).To(MatchRegexp(`POST /depots gave two keys the same /data/id.*{{unique}}`))
		Expect(created()).To(BeEmpty())
	})

	It("are never made by a skipped operation", func() {
		Expect(check(2, "--all", "--skip-operation", "createDepot")).To(
			ContainSubstring("needs --param id=VALUE, or a --setup, since createDepot, which creates one, is skipped"))
		Expect(check(2, "--operation", "moveCrate", "--skip-operation", "createCrate")).To(ContainSubstring("is skipped"))
		Expect(created()).To(BeEmpty())
	})

	Describe("with one operation's sample in the file", func() {
		BeforeEach(func() {
			api.findsByName.Store(true)
			write("idemspec.yaml", "url: "+base+`
openapi: depots.yaml
all: true
only: replay.executes-once
operations:
  - {operation: createDepot, data: {name: "{{unique}}"}}
  - {operation: createCrate, data: {note: mine}}
`)
		})

		It("take that sample, and the rest comes from the document", func() {
			run(0, "check", "--json", "r.json")
			Expect(readReport("r.json").Results).To(HaveExactElements(passed("createCrate"), passed("moveCrate")))
			Expect(created()).To(ContainElement(HaveSuffix(`{"note":"mine"}`)))
			Expect(created()).NotTo(ContainElement(ContainSubstring("glass")))
		})

		It("are made again by the command under a failure", func() {
			api.ignoresMoveKeys.Store(true)
			shell(0, `idemspec check --operation createCrate`)
			run(1, "check", "--json", "r.json", "--param", "to_depot_id=4")
			failure := readReport("r.json").Results[1]
			Expect(failure.Again).To(ContainSubstring("--param to_depot_id=4 --operation moveCrate"))
			shell(1, failure.Again+" --json r.json")
			Expect(readReport("r.json").Results).To(HaveExactElements(
				And(result(failure.ID, suite.Fail), HaveField("Operation", "moveCrate"))))
		})
	})
})
