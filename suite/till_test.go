package suite_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/suite"
)

// A till is a tiny payments API that knows exactly what the suite did to it.
type till struct {
	*httptest.Server
	// forgets makes it execute again for a key that it has seen, and blind makes it compare no bodies.
	forgets func(seen int) bool
	blind   bool
	// overwrites makes a refused body take the stored one's place.
	overwrites bool
	// onRequest is called with the number of each request.
	onRequest func(number int)

	mu       sync.Mutex
	records  map[string]*receipt
	requests int
	charges  int
	open     map[string]bool
}

type receipt struct {
	body string
	id   string
	seen int
}

func newTill() *till {
	t := &till{records: map[string]*receipt{}, open: map[string]bool{}, forgets: func(int) bool { return false },
		onRequest: func(int) {}}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /charges", t.charge)
	routes.HandleFunc("DELETE /charges/{id}", func(w http.ResponseWriter, r *http.Request) {
		t.mu.Lock()
		defer t.mu.Unlock()
		if !t.open[r.PathValue("id")] {
			http.NotFound(w, r)
		}
		delete(t.open, r.PathValue("id"))
	})
	t.Server = httptest.NewServer(routes)
	DeferCleanup(t.Close)
	return t
}

func (t *till) charge(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.requests++
	t.onRequest(t.requests)
	key := r.Header.Get("Idempotency-Key")
	record := t.records[key]
	w.Header().Set("Content-Type", "application/json")
	switch {
	case err != nil || key == "":
		http.Error(w, `{"error":"bad request"}`, http.StatusBadRequest)
		return
	case record != nil && record.body != string(body) && !t.blind:
		if t.overwrites {
			record.body = string(body)
		}
		http.Error(w, `{"error":"mismatch"}`, http.StatusUnprocessableEntity)
		return
	case record == nil || t.forgets(record.seen):
		t.charges++
		record = &receipt{body: string(body), id: fmt.Sprint("ch_", t.charges)}
		t.records[key], t.open[record.id] = record, true
	}
	record.seen++
	fmt.Fprintf(w, `{"id":%q,"heard":%q}`, record.id, r.Header.Get("X-Partner"))
}

func (t *till) config(only ...string) suite.Config {
	return suite.Config{Only: only, Targets: []suite.Target{{URL: t.URL + "/charges", Body: []byte(`{"amount":500}`)}}}
}

func run(ctx context.Context, config suite.Config) *suite.Report {
	GinkgoHelper()
	report, err := suite.Run(ctx, config)
	Expect(err).NotTo(HaveOccurred())
	return report
}

func resultOf(report *suite.Report, id string) suite.Result {
	GinkgoHelper()
	var found suite.Result
	Expect(report.Results).To(ContainElement(HaveField("ID", id), &found))
	return found
}
