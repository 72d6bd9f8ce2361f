package router_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/mockserver/internal/router"
)

func TestRouter(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "router")
}

var _ = DescribeTable("A request finds", func(request, want string) {
	var routes []router.Route
	for _, route := range []string{
		"GET,HEAD /{kind}/latest", "GET,HEAD /files/{name}", "HEAD /files/{name}", "GET /files/{name}.pdf",
		"DELETE /files/latest", "POST /files/{name}:copy", "GET /files2/{a:b}/{c}", "GET /счета/a b", "GET /", "GET /files/",
	} {
		methods, path, _ := strings.Cut(route, " ")
		routes = append(routes, router.Route{
			Methods: strings.Split(methods, ","), Path: path,
			Serve: func(w http.ResponseWriter, _ *http.Request, variables map[string]string) {
				fmt.Fprint(w, route, " ", variables)
			},
		})
	}
	handler := router.New(routes, func(w http.ResponseWriter, _ *http.Request, allowed []string) {
		fmt.Fprint(w, "only ", allowed)
	})
	method, target, _ := strings.Cut(request, " ")
	recorder := httptest.NewRecorder()
	handler.ServeHTTP(recorder, httptest.NewRequest(method, target, nil))
	Expect(recorder.Body.String()).To(Equal(want))
},
	Entry("a plain path first", "DELETE /files/latest", "DELETE /files/latest map[]"),
	Entry("then a template that has the method", "GET /files/latest", "GET,HEAD /files/{name} map[name:latest]"),
	Entry("then one with a shorter prefix", "GET /notes/latest", "GET,HEAD /{kind}/latest map[kind:notes]"),
	Entry("the template with more text", "GET /files/a.pdf", "GET /files/{name}.pdf map[name:a]"),
	Entry("a HEAD of its own", "HEAD /files/a", "HEAD /files/{name} map[name:a]"),
	Entry("an escaped slash within a variable", "GET /files/a%2Fb%25", "GET,HEAD /files/{name} map[name:a/b%]"),
	Entry("its route however it is escaped", "POST /fil%65s/a%3acopy", "POST /files/{name}:copy map[name:a]"),
	Entry("a path that needs escapes", "GET /счета/a%20b", "GET /счета/a b map[]"),
	Entry("variables of any name", "GET /files2/../.", "GET /files2/{a:b}/{c} map[a:b:.. c:.]"),
	Entry("the root", "GET /", "GET / map[]"),
	Entry("a trailing slash", "GET /files/", "GET /files/ map[]"),
	Entry("the methods of all its templates", "PUT /files/latest", "only [DELETE GET HEAD]"),
	Entry("no HEAD that is only implied", "PUT /notes/latest", "only [GET]"),
	Entry("nothing", "GET /files//a", "only []"),
)
