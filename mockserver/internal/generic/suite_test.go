package generic_test

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"

	"github.com/idemspec/idemspec/internal/media"
	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/mockserver"
	"github.com/idemspec/idemspec/mockserver/internal/router"
	"github.com/idemspec/idemspec/spec"
)

func TestGeneric(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "generic")
}

// parse reads a document in which json<…>json stands for a JSON body, and @Name for a reference to a schema at its top.
func parse(text string) *spec.Document {
	text = reference.ReplaceAllString(text, "{$$ref: '#/$1'}")
	text = "openapi: 3.1.0\n" + strings.NewReplacer("json<", "{content: {application/json: {", ">json", "}}}", "\t", "  ").
		Replace(text)
	document, err := spec.ParseDocument("api.yaml", []byte(text), spec.LoadOptions{})
	if err != nil {
		panic(err)
	}
	return document
}

var reference = regexp.MustCompile(`@([A-Z]\w+)`)

// A client calls a mock on a socket. Every answer that it gets must be valid.
type client struct {
	*mockserver.Server
	document *spec.Document
	address  string
	header   http.Header
}

func serving(text string) client { return servingWith(mockserver.Config{}, text) }

func servingWith(config mockserver.Config, text string) client {
	GinkgoHelper()
	config.Document = parse(text)
	mock, err := mockserver.New(config)
	Expect(err).NotTo(HaveOccurred())
	server := httptest.NewServer(mock)
	DeferCleanup(mock.Close)
	DeferCleanup(server.Close)
	return client{mock, config.Document, server.URL, http.Header{"Content-Type": {"application/json"}}}
}

func (c client) with(name, value string) client {
	c.header = c.header.Clone()
	c.header.Set(name, value)
	return c
}

func (c client) as(token string) client { return c.with("Authorization", "Bearer "+token) }

type reply struct {
	gjson.Result
	Status int
	Header http.Header
	Body   string
}

func (r reply) text(path string) string { return r.Get(path).String() }

func (r reply) GomegaString() string { return fmt.Sprint(r.Status, " ", r.Header, " ", r.Body) }

// do sends "METHOD /path", with a body or none.
func (c client) do(route string, body ...string) reply {
	GinkgoHelper()
	method, path, _ := strings.Cut(route, " ")
	target := c.address + strings.TrimPrefix(path, c.address)
	request, err := http.NewRequest(method, target, strings.NewReader(cmp.Or(body...)))
	Expect(err).NotTo(HaveOccurred())
	request.Header = c.header
	response, err := http.DefaultTransport.RoundTrip(request)
	Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	Expect(err).NotTo(HaveOccurred())
	if operation := c.operationOf(request); operation != nil && media.IsJSON(response.Header.Get("Content-Type")) {
		declared, _ := operation.Response(response.StatusCode)
		value, isJSON := schemas.ParseJSON(text)
		Expect(isJSON).To(BeTrue(), string(text))
		Expect(schemas.Response.Check(declared.Schema, value)).To(Succeed(), string(text))
	}
	return reply{gjson.ParseBytes(text), response.StatusCode, response.Header, string(text)}
}

func (c client) operationOf(request *http.Request) (found *spec.Operation) {
	for _, o := range c.document.Operations {
		matches, _ := path.Match(router.Variable.ReplaceAllString(o.Path, "*"), request.URL.Path)
		if matches && o.Method == request.Method && (found == nil || !strings.Contains(o.Path, "{")) {
			found = o
		}
	}
	return found
}

// create returns the id of a new thing.
func (c client) create(path, body string) string {
	GinkgoHelper()
	created := c.do("POST "+path, body)
	Expect(created.Status).To(BeNumerically("<", 300), created.Body)
	return cmp.Or(created.text("id"), created.text("data.id"))
}

func haveStatus(status int) OmegaMatcher { return HaveField("Status", status) }

func haveJSON(text string) OmegaMatcher { return HaveField("Body", MatchJSON(text)) }
