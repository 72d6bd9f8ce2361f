package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"

	"github.com/idemspec/idemspec/mockserver"
	"github.com/idemspec/idemspec/spec"
)

const (
	correctPage = "../../examples/browser"
	faultyPage  = "testdata/new-key-per-retry"
)

// serve puts a folder on localhost, which to a browser is another site than the mock's 127.0.0.1.
func serve(folder string) string {
	server := httptest.NewServer(http.FileServer(http.Dir(folder)))
	DeferCleanup(server.Close)
	return strings.Replace(server.URL, "127.0.0.1", "localhost", 1) + "/"
}

type mock struct{ *httptest.Server }

func startMock(config mockserver.Config) mock {
	handler, err := mockserver.New(config)
	Expect(err).NotTo(HaveOccurred())
	server := httptest.NewServer(handler)
	DeferCleanup(server.Close)
	DeferCleanup(handler.Close)
	return mock{server}
}

func mockOf(document string) mock {
	loaded, err := spec.LoadDocument(document, spec.LoadOptions{})
	Expect(err).NotTo(HaveOccurred())
	return startMock(mockserver.Config{Document: loaded})
}

func (m mock) open(folder string) tab { return open(serve(folder) + "?api=" + m.URL) }

func (m mock) dashboard() tab { return open(m.URL + "/_idemspec/") }

// read picks a value from an answer of the control API.
func (m mock) read(control, path string) string {
	response, err := m.Client().Get(m.URL + "/_idemspec/" + control)
	Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	Expect(err).NotTo(HaveOccurred())
	return gjson.GetBytes(body, path).String()
}

func (m mock) charges() string { return m.read("requests", "totals.charges") }
func (m mock) faults() string  { return m.read("audit", "findings.#.fault") }

// call sends "METHOD /path" with JSON, a credential, and headers written as "Name: value".
func (m mock) call(route, body string, headers ...string) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(route, " ")
	request := httptest.NewRequest(method, path, strings.NewReader(body))
	request.Header = http.Header{"Authorization": {"Bearer test"}, "Content-Type": {"application/json"}}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	answer := httptest.NewRecorder()
	m.Config.Handler.ServeHTTP(answer, request)
	return answer
}

const book = `{"item":"book","qty":1}`

// order returns the id in the answer.
func (m mock) order(key, body string, headers ...string) string {
	return gjson.Get(m.call("POST /orders", body, append(headers, "Idempotency-Key: "+key)...).Body.String(), "id").Str
}
