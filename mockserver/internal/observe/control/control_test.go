package control_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers/gorillamux"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"

	"github.com/idemspec/idemspec/mockserver"
)

// A site is a running mock.
type site struct{ *httptest.Server }

func start(config mockserver.Config) site {
	mock, err := mockserver.New(config)
	Expect(err).NotTo(HaveOccurred())
	server := httptest.NewServer(mock)
	DeferCleanup(server.Close)
	DeferCleanup(mock.Close)
	return site{server}
}

type answer struct {
	Status  int
	Header  http.Header
	Body    string
	request *http.Request
}

func (a answer) get(path string) string { return gjson.Get(a.Body, path).String() }

// call sends "METHOD /path" with headers written as "Name: value". A lost answer has the status zero.
func (s site) call(route, body string, headers ...string) answer {
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequest(method, s.URL+path, strings.NewReader(body))
	Expect(err).NotTo(HaveOccurred())
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	request.Host = request.Header.Get("Host")
	response, err := s.Client().Do(request)
	if err != nil {
		return answer{}
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	Expect(err).NotTo(HaveOccurred())
	return answer{response.StatusCode, response.Header, string(text), request}
}

const book = `{"item":"book","qty":1}`

func (s site) order(key, body string, headers ...string) answer {
	return s.call("POST /orders", body,
		append(headers, "Authorization: Bearer secret-token", "Content-Type: application/json", "Idempotency-Key: "+key)...)
}

var _ = Describe("The control API", func() {
	It("answers every operation as its description says", func(ctx context.Context) {
		s := start(mockserver.Config{})
		document, err := openapi3.NewLoader().LoadFromData([]byte(s.call("GET /_idemspec/openapi.yaml", "").Body))
		Expect(err).NotTo(HaveOccurred())
		Expect(document.Validate(ctx)).To(Succeed())
		router, err := gorillamux.NewRouter(document)
		Expect(err).NotTo(HaveOccurred())

		s.order("first", book, "Idemspec-Scenario: drop-response")
		s.order("second", book, "Origin: http://localhost:3000")
		s.order("second", `{"item":"book","qty":2}`)
		s.order("third", book, "Idemspec-Scenario: 429")
		s.order("fourth", book, "Idemspec-Scenario: 504", "Webhook-Id: msg_1")
		succeeded := map[*openapi3.Operation]bool{}
		for _, step := range []struct {
			route, body string
			status      int
		}{
			{"GET health", "", 200}, {"GET document", "", 200}, {"GET scenarios", "", 200}, {"GET audit", "", 200},
			{"GET sample?operation=createOrder&key=k", "", 200}, {"GET sample?operation=nothing", "", 400},
			{"GET requests", "", 200}, {"GET requests?after=x", "", 400}, {"GET requests/3", "", 200},
			{"GET requests/99", "", 404},
			{"POST rules", `{"scenario":"fail","operation":"createOrder","next":2,"share":0.5,"seed":1,"perKey":1}`, 200},
			{"POST rules", `{"scenario":"fial"}`, 400}, {"POST rules", strings.Repeat(" ", 65<<10), 413},
			{"POST rules", `{"scenario":"timeout","operation":"POST /orders","contains":"a","skip":1,"expiresIn":"1h"}`, 200},
			{"GET requests?afterId=1&contains=book", "", 200}, {"GET requests?afterId=-1", "", 400},
			{"GET rules", "", 200}, {"DELETE rules/1", "", 200}, {"DELETE rules/1", "", 404}, {"DELETE rules", "", 200},
			{"GET clock", "", 200}, {"POST clock", `{"advance":"25h"}`, 200}, {"POST clock", `{}`, 400},
			{"POST reset", "", 200}, {"GET requests", "", 200}, {"GET audit", "", 200},
			{"GET audit?since=start", "", 200}, {"GET audit?since=ever", "", 400},
			{"PUT data", `{"/orders":[{"id":"o1"}]}`, 200}, {"PUT data", `{"/odrers":[]}`, 400}, {"GET data", "", 200},
			{"DELETE data", "", 200}, {"GET namespaces", "", 200}, {"DELETE namespace", "", 200},
		} {
			var headers []string
			if step.route == "DELETE namespace" {
				headers = []string{"Idemspec-Namespace: a"}
			}
			got := s.call(strings.Replace(step.route, " ", " /_idemspec/", 1), step.body, headers...)
			Expect(got.Status).To(Equal(step.status), "%s: %s", step.route, got.Body)
			Expect(got.Body).NotTo(ContainSubstring("secret-token"))
			route, _, err := router.FindRoute(got.request)
			Expect(err).NotTo(HaveOccurred())
			Expect(openapi3filter.ValidateResponse(ctx, &openapi3filter.ResponseValidationInput{
				RequestValidationInput: &openapi3filter.RequestValidationInput{Request: got.request, Route: route},
				Status:                 got.Status, Header: got.Header, Body: io.NopCloser(strings.NewReader(got.Body)),
			})).To(Succeed(), step.route)
			succeeded[route.Operation] = succeeded[route.Operation] || got.Status == http.StatusOK
		}
		for _, item := range document.Paths.Map() {
			for _, operation := range item.Operations() {
				Expect(succeeded[operation]).To(BeTrue(), operation.OperationID)
			}
		}
	})

	It("loses a response by rule, and reports the second charge", func() {
		s := start(mockserver.Config{})
		s.call("POST /_idemspec/rules", `{"scenario":"drop-response","next":1}`)
		Expect(s.order("first", book).Status).To(BeZero())
		Expect(s.order("second", book).Status).To(Equal(http.StatusCreated))
		Expect(s.call("GET /_idemspec/requests", "").get("totals.charges")).To(Equal("2"))
		Expect(s.call("GET /_idemspec/audit", "").get("findings.#.fault")).To(MatchJSON(`["new-key-on-retry"]`))
	})

	It("does not take rate-limited requests for retries without a key", func() {
		s := start(mockserver.Config{Plan: mockserver.Plan{Rate: 0.001, Burst: 1}})
		for _, item := range []string{"book", "lamp", "pen"} {
			s.order(item, `{"qty":1,"item":"`+item+`"}`)
		}
		Expect(s.call("GET /_idemspec/audit", "").get("findings")).To(MatchJSON(`[]`))
	})

	It("moves the clock for a plain curl -d", func() {
		s := start(mockserver.Config{})
		var clock struct{ Now time.Time }
		got := s.call("POST /_idemspec/clock", "{\n\t\"advance\": \"2d\"\n}",
			"Content-Type: application/x-www-form-urlencoded")
		Expect(json.Unmarshal([]byte(got.Body), &clock)).To(Succeed())
		Expect(clock.Now).To(BeTemporally("~", time.Now().Add(48*time.Hour), time.Minute))
		Expect(s.call("POST /_idemspec/clock", `{"advnce":"1h"}`).get("error")).
			To(ContainSubstring(`did you mean "advance"?`))
	})

	It("cancels pending work on reset, and leaves no trace of it", func() {
		s := start(mockserver.Config{})
		done := make(chan answer)
		go func() { done <- s.order("slow", book, "Idemspec-Scenario: slow=1h") }()
		Eventually(func() string { return s.call("GET /_idemspec/requests", "").get("requests.0.outcome") }).
			Within(time.Minute).Should(Equal("running"))
		s.call("POST /_idemspec/reset", "")
		Eventually(done).Within(time.Minute).Should(Receive(HaveField("Status", http.StatusServiceUnavailable)))
		Expect(s.order("other", book).Status).To(Equal(http.StatusCreated))
		Expect(s.call("GET /_idemspec/requests", "").get("totals.[requests,charges]")).To(Equal("[1,1]"))
		Expect(s.call("GET /_idemspec/audit", "").get("findings")).To(MatchJSON(`[]`))
	})

	DescribeTable("without a token", func(status int, headers ...string) {
		got := start(mockserver.Config{Origins: []string{"*"}}).call("POST /_idemspec/reset", "", headers...)
		Expect(got.Status).To(Equal(status))
		Expect(got.Header).NotTo(HaveKey("Access-Control-Allow-Origin"))
	},
		Entry("serves its own page", 200, "Host: localhost:4010", "Origin: http://localhost:4010"),
		Entry("serves IPv6 loopback", 200, "Host: [::1]:4010"),
		Entry("refuses another site", 403, "Origin: https://example.com"),
		Entry("refuses another port", 403, "Host: localhost:4010", "Origin: http://localhost:3000"),
		Entry("refuses a sandboxed page", 403, "Origin: null"),
		Entry("refuses a page that sends no origin", 403, "Sec-Fetch-Site: cross-site"),
		Entry("refuses a foreign name that points here", 403, "Host: localhost.example.com", "Sec-Fetch-Site: same-origin"),
	)

	It("needs its token for all but health and the dashboard's files", func() {
		s, host := start(mockserver.Config{Token: "open-sesame"}), "Host: mock.example.com"
		Expect(s.call("GET /_idemspec/health", "", host).Status).To(Equal(http.StatusOK))
		Expect(s.call("GET /_idemspec/", "", host).Status).To(Equal(http.StatusOK))
		Expect(s.call("GET /_idemspec/requests", "").Status).To(Equal(http.StatusUnauthorized))
		Expect(s.call("GET /_idemspec/requests", "", host, "Authorization: Bearer open").Status).
			To(Equal(http.StatusUnauthorized))
		Expect(s.call("GET /_idemspec/requests", "", host, "Authorization: Bearer open-sesame").Status).
			To(Equal(http.StatusOK))
	})

	It("serves each file of the dashboard under a strict policy", func() {
		s := start(mockserver.Config{})
		files, err := os.ReadDir("dashboard")
		Expect(err).NotTo(HaveOccurred())
		for _, file := range files {
			if file.Name() == "types.d.ts" { // which is only for the type checker
				continue
			}
			got := s.call("GET /_idemspec/"+file.Name(), "")
			Expect(got.Header.Get("Content-Type")).To(MatchRegexp(`^(text|image)/`), file.Name())
			Expect(got.Header.Get("Content-Security-Policy")).To(HavePrefix("default-src 'none'"))
		}
		Expect(s.call("GET /_idemspec", "").Body).To(ContainSubstring("<title>idemspec</title>"))
	})
})
