package mockserver_test

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"

	"github.com/idemspec/idemspec"
	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver"
	"github.com/idemspec/idemspec/mockserver/store"
	"github.com/idemspec/idemspec/spec"
)

func TestMockserver(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(20 * time.Second)
	SetDefaultEventuallyPollingInterval(2 * time.Millisecond)
	RunSpecs(t, "mockserver")
}

// A mock is a server on a socket. If it serves the bundled document, every answer is checked against that.
type mock struct {
	*mockserver.Server
	address  string
	client   *http.Client
	conforms bool
}

func start(config mockserver.Config) *mock {
	GinkgoHelper()
	server, err := mockserver.New(config)
	Expect(err).NotTo(HaveOccurred())
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Expect(err).NotTo(HaveOccurred())
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- server.Serve(ctx, listener) }()
	DeferCleanup(func() {
		Expect(server.Close()).To(Succeed())
		stop()
		Expect(<-stopped).To(Succeed())
	})
	// On a reused connection Go would re-send a keyed request by itself.
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	return &mock{Server: server, address: listener.Addr().String(), client: client, conforms: config.Document == nil}
}

func parse(text string) *spec.Document {
	GinkgoHelper()
	document, err := spec.ParseDocument("api.yaml", []byte(text), spec.LoadOptions{})
	Expect(err).NotTo(HaveOccurred())
	return document
}

// A request is a value: each method returns a changed copy.
type request struct {
	method, path, body string
	header             http.Header
}

func post(path, body string) request {
	return request{http.MethodPost, path, body, http.Header{"Content-Type": {"application/json"}}}.as("alice")
}

func get(path string) request { return request{http.MethodGet, path, "", http.Header{}}.as("alice") }

func (r request) with(name string, values ...string) request {
	r.header = r.header.Clone()
	r.header[http.CanonicalHeaderKey(name)] = values
	return r
}

func (r request) as(credential string) request {
	return r.with("X-API-Key", credential).with("Authorization", "Bearer "+credential)
}

func (r request) key(key string) request { return r.with("Idempotency-Key", key) }

func (r request) playing(scenario string) request { return r.with("Idemspec-Scenario", scenario) }

func (r request) saying(body string) request {
	r.body = body
	return r
}

func (r request) to(path string) request {
	r.path = path
	return r
}

type answer struct {
	Status int
	Header http.Header
	Body   []byte
}

func (a answer) json(path string) string { return gjson.GetBytes(a.Body, path).String() }

func (a answer) GomegaString() string {
	var text bytes.Buffer
	_ = a.Header.Write(&text)
	return http.StatusText(a.Status) + "\n" + text.String() +
		strings.ToValidUTF8(string(a.Body[:min(len(a.Body), 500)]), "?")
}

func (m *mock) try(ctx context.Context, r request) (answer, error) {
	GinkgoHelper()
	sent, err := http.NewRequestWithContext(ctx, r.method, "http://"+m.address+r.path, strings.NewReader(r.body))
	Expect(err).NotTo(HaveOccurred())
	sent.Header = r.header
	response, err := m.client.Do(sent)
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	got := answer{response.StatusCode, response.Header, body}
	if m.conforms && err == nil {
		expectToConform(sent, got)
	}
	return got, err
}

func (m *mock) send(r request) answer {
	GinkgoHelper()
	got, err := m.try(context.Background(), r)
	Expect(err).NotTo(HaveOccurred())
	return got
}

// begin sends a request without waiting for its answer.
func (m *mock) begin(r request) <-chan answer {
	answered := make(chan answer, 1)
	go func() {
		defer GinkgoRecover()
		answered <- m.send(r)
	}()
	return answered
}

func await(answered <-chan answer) (got answer) {
	GinkgoHelper()
	Eventually(answered).Should(Receive(&got))
	return got
}

func (m *mock) advance(by time.Duration) {
	GinkgoHelper()
	Expect(m.Advance(context.Background(), by)).To(Succeed())
}

// bundled is the document as kin-openapi alone reads it, so that the mock is not judged by its own reader.
var bundled = sync.OnceValues(func() (*openapi3.T, routers.Router) {
	document, err := openapi3.NewLoader().LoadFromData(idemspec.OpenAPI())
	Expect(err).NotTo(HaveOccurred())
	document.Servers = nil
	router, err := gorillamux.NewRouter(document)
	Expect(err).NotTo(HaveOccurred())
	for _, mediaType := range []string{"image/png", "image/jpeg", "application/pdf"} {
		openapi3filter.RegisterBodyDecoder(mediaType, openapi3filter.FileBodyDecoder)
	}
	return document, router
})

func expectToConform(sent *http.Request, got answer) {
	GinkgoHelper()
	_, router := bundled()
	route, _, err := router.FindRoute(sent)
	if err != nil {
		return // the controls, or no operation
	}
	input := &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: sent, Route: route},
		Status:                 got.Status, Header: got.Header, Options: &openapi3filter.Options{IncludeResponseStatus: true},
	}
	Expect(openapi3filter.ValidateResponse(context.Background(), input.SetBodyBytes(got.Body))).
		To(Succeed(), got.GomegaString())
	response := route.Operation.Responses.Status(got.Status)
	Expect(response).NotTo(BeNil(), "%d is left to the default response", got.Status)
	for name := range got.Header {
		if !slices.Contains([]string{"Content-Type", "Content-Length", "Date", "Connection", "Vary"}, name) {
			Expect(response.Value.Headers).
				To(HaveKey(WithTransform(http.CanonicalHeaderKey, Equal(name))), "an undeclared header of %d", got.Status)
		}
	}
}

// A gate holds executions until it is opened, so that no test depends on how long they take.
type gate struct {
	entered, waiting chan struct{}
	opened           chan struct{}
	open             func()
}

func newGate() *gate {
	g := &gate{entered: make(chan struct{}, 4096), waiting: make(chan struct{}, 4096), opened: make(chan struct{})}
	g.open = sync.OnceFunc(func() { close(g.opened) })
	return g
}

// startGated starts a mock whose executions stop at the gate.
func startGated(config mockserver.Config) (*mock, *gate) {
	GinkgoHelper()
	g := newGate()
	config.Latency = time.Nanosecond
	config.Seams = func(steps *seam.Steps) {
		execute := steps.Execute
		steps.Store = watchedStore{steps.Store, g}
		steps.Execute = func(r *seam.Request, claimed store.Record) (store.Outcome, error) {
			g.entered <- struct{}{}
			<-g.opened
			return execute(r, claimed)
		}
	}
	m := start(config)
	DeferCleanup(g.open)
	return m, g
}

type watchedStore struct {
	store.Store
	gate *gate
}

func (s watchedStore) Wait(ctx context.Context, execution string) error {
	s.gate.waiting <- struct{}{}
	return s.Store.Wait(ctx, execution)
}

func beAnswered(status int) OmegaMatcher { return HaveField("Status", status) }

// beRefused matches an error that has each of the texts in its body.
func beRefused(status int, texts ...string) OmegaMatcher {
	matchers := []OmegaMatcher{beAnswered(status)}
	for _, text := range texts {
		matchers = append(matchers, HaveField("Body", ContainSubstring(text)))
	}
	return And(matchers...)
}

func beReplayOf(first answer) OmegaMatcher {
	return And(beAnswered(first.Status), HaveField("Body", Equal(first.Body)),
		haveHeader("Content-Type", first.Header.Get("Content-Type")), haveHeader("Location", first.Header.Get("Location")))
}

func beAnotherThan(first answer) OmegaMatcher {
	return And(beAnswered(first.Status), HaveField("Body", Not(Equal(first.Body))))
}

func haveHeader(name, value string) OmegaMatcher {
	return WithTransform(func(a answer) string { return a.Header.Get(name) }, Equal(value))
}
