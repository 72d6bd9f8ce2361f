package model_test

import (
	"context"
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/mockserver"
	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/tools/corpus/model"
)

func TestModel(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "model")
}

const length = 60

// check holds the mock to the model on each resource of a document. Spoil may change a request before the mock gets it.
func check(ctx context.Context, file string, seed uint64, spoil func(*http.Request)) (results []error) {
	GinkgoHelper()
	document, err := spec.LoadDocument("testdata/"+file, spec.LoadOptions{})
	Expect(err).NotTo(HaveOccurred())
	mock, err := mockserver.New(mockserver.Config{Document: document})
	Expect(err).NotTo(HaveOccurred())
	defer mock.Close()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		spoil(r)
		mock.ServeHTTP(w, r)
	}))
	defer server.Close()
	sample := func(o *spec.Operation) (*http.Request, error) { return mock.Sample(o.ID, rand.Text()) }
	for _, resource := range model.Resources(document) {
		results = append(results, model.Check(ctx, model.Server{Address: server.URL, Sample: sample}, resource, seed, length))
		Expect(mock.Reset(ctx)).To(Succeed())
	}
	return results
}

var _ = DescribeTable("Random requests to the mock agree with the model", func(ctx context.Context, file string) {
	for run := range uint64(5) {
		seed := uint64(GinkgoRandomSeed()) + run
		Expect(check(ctx, file, seed, func(*http.Request) {})).To(HaveExactElements(Succeed(), Succeed()), "seed %d", seed)
	}
}, Entry(nil, "clinic.yaml"), Entry(nil, "ferries.yaml"))

var _ = DescribeTable("The model notices a server that", func(
	ctx context.Context, complaint string, spoil func(*http.Request),
) {
	Expect(check(ctx, "clinic.yaml", 1, spoil)[0]).To(MatchError(ContainSubstring(complaint)))
},
	Entry("loses updates", "was written", inPlaceOf(http.MethodPatch)),
	Entry("does not delete", "deleted is true", inPlaceOf(http.MethodDelete)),
	Entry("gives the same page again", "no last page", without("page")),
	Entry("ignores a filter", "should have", without("species")),
)

func inPlaceOf(method string) func(*http.Request) {
	return func(r *http.Request) {
		if r.Method == method {
			r.Method = http.MethodGet
		}
	}
}

func without(parameter string) func(*http.Request) {
	return func(r *http.Request) {
		query := r.URL.Query()
		query.Del(parameter)
		r.URL.RawQuery = query.Encode()
	}
}
