package mockserver_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/mockserver"
)

// dial starts a request by hand, with a body that may never come.
func (m *mock) dial(headers, body string) *net.TCPConn {
	GinkgoHelper()
	conn, err := net.Dial("tcp", m.address)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { conn.Close() })
	Expect(fmt.Fprintf(conn, "POST /orders HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer alice\r\nIdempotency-Key: k\r\n"+
		"Content-Type: application/json\r\n%s\r\n\r\n%s", m.address, headers, body)).Error().NotTo(HaveOccurred())
	return conn.(*net.TCPConn)
}

func answerOn(conn net.Conn) answer {
	GinkgoHelper()
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	Expect(err).NotTo(HaveOccurred())
	return answer{response.StatusCode, response.Header, body}
}

var _ = Describe("Bad input", func() {
	var m *mock
	BeforeEach(func() {
		m = start(mockserver.Config{})
		DeferCleanup(func() {
			Expect(m.send(order.saying(`{"item":"after","qty":1}`))).
				To(beAnswered(201), "the server goes on, and the key is free")
		})
	})

	DescribeTable("gets a short answer that names its cause", func(r request, status int, cause string) {
		Expect(m.send(r)).To(And(beRefused(status, cause),
			HaveField("Body", WithTransform(func(b []byte) int { return len(b) }, BeNumerically("<", 2000)))))
	},
		Entry("no body", order.saying(""), 400, "needs a body"),
		Entry("half of one", order.saying(`{"item":`), 400, "ends too soon"),
		Entry("a stray comma", order.saying(`{"item":"a",}`), 400, "at byte 12"),
		Entry("two values", order.saying(`{"item":"a","qty":1} {}`), 400, "more text follows"),
		Entry("a member twice", orderWith(`"q\u0074y":2`), 400, `\"qty\" stands twice`),
		Entry("broken Unicode", orderWith("\"note\":\"\xff\""), 400, "UTF-8"),
		Entry("half a surrogate pair", orderWith(`"note":"\ud800 and more"`), 400, "surrogate"),
		Entry("deep nesting", orderWith(`"metadata":`+strings.Repeat(`{"a":`, 1e5)), 400, "more than 128 deep"),
		Entry("very many values", orderWith(`"metadata":{"a":[`+strings.Repeat("0,", 1e5)+`0]}`), 400,
			"more than 100000 values"),
		Entry("a huge exponent", order.saying(`{"item":"a","qty":1e999999999}`), 400, "qty"),
		Entry("a number of a million digits", orderWith(`"reference":`+strings.Repeat("7", 1e6)), 400, "reference"),
		Entry("a wrong type", orderWith(`"tags":["a",1]`), 400, `"field":"tags.1"`),
		Entry("an unknown member with a long name", orderWith(`"`+strings.Repeat("x", 1e5)+`":1`), 400, "xxx"),
		Entry("a bad parameter", order.to("/orders?priority=now"), 400, `"field":"priority"`),
		Entry("a malformed query", order.to("/orders?a=%zz"), 400, "query is malformed"),
		Entry("another media type", order.with("Content-Type", "text/plain"), 415, "application/json or"),
		Entry("no media type", order.with("Content-Type"), 415, "Content-Type"),
		Entry("compression", order.with("Content-Encoding", "gzip"), 415, "uncompressed"),
		Entry("a malformed form", order.saying("item=%").with("Content-Type", "application/x-www-form-urlencoded"), 400,
			"not a valid form"),
		Entry("no boundary", order.with("Content-Type", "multipart/form-data"), 400, "names no boundary"),
		Entry("another boundary", upload("x", "f", "data").with("Content-Type", "multipart/form-data; boundary=y"), 400,
			"not a valid form"),
		Entry("an unknown scenario", order.playing("slwo"), 400, "slow"),
		Entry("an unknown path", order.to("/order"), 404, "/_idemspec/"),
		Entry("a path of many segments", order.to(strings.Repeat("/a", 5000)), 404, "No operation"),
		Entry("another method", order.to("/v1/usage"), 405, "only GET"),
		Entry("a body over the limit", orderWith(`"note":"`+strings.Repeat("a", 9<<20)+`"`), 413, "8.0 MiB"),
	)

	It("is not a byte-order mark, a charset or chunks", func() {
		first := m.send(order.key("other").saying("\uFEFF"+order.body+"\r\n").
			with("Content-Type", "Application/JSON; charset=utf-8"))
		Expect(m.send(order.key("other"))).To(And(beAnswered(201), beReplayOf(first)))
		long := `{"item":"book","qty":1,"note":"` + strings.Repeat("a", 1e5) + `"}`
		Expect(answerOn(m.dial("Transfer-Encoding: chunked\r\nIdemspec-Scenario: 503",
			fmt.Sprintf("%x\r\n%s\r\n0\r\n\r\n", len(long), long)))).
			To(beAnswered(503), "it was valid, and reached its scenario")
	})

	It("is refused before a huge body is sent", func() {
		Expect(answerOn(m.dial("Content-Length: 10000000000", ""))).To(beAnswered(413))
	})

	It("is refused once endless chunks pass the limit", func() {
		conn := m.dial("Transfer-Encoding: chunked", "")
		go func() {
			chunk := fmt.Appendf(nil, "10000\r\n%s\r\n", strings.Repeat(" ", 0x10000))
			for err := error(nil); err == nil; {
				_, err = conn.Write(chunk)
			}
		}()
		Expect(answerOn(conn)).To(beAnswered(413))
	})

	It("is refused when its headers are huge", func() {
		Expect(answerOn(m.dial("X-Padding: "+strings.Repeat("a", 140<<10), ""))).To(beAnswered(431))
	})

	It("takes no key when its upload breaks off or stalls", func() {
		m.dial("Content-Length: 100", order.body)
		broken := m.dial("Content-Length: 100", order.body)
		Expect(broken.CloseWrite()).To(Succeed())
		Expect(answerOn(broken)).To(beRefused(400, "broke off"))
	})
})

var _ = It("gives the real answer to a client that closes its half of the connection during the work", func() {
	const order = `{"item":"book","qty":1}`
	m, gate := startGated(mockserver.Config{})
	conn := m.dial(fmt.Sprint("Content-Length: ", len(order)), order)
	Expect(conn.CloseWrite()).To(Succeed())
	hasLeft := func() string { return m.send(get("/_idemspec/requests")).json("requests.0.abandoned") }
	Eventually(hasLeft).Should(Equal("true"))
	gate.open()
	Expect(answerOn(conn)).To(beAnswered(http.StatusCreated))
})

var _ = It("refuses large bodies while running work holds too many, and takes them again after it",
	func(ctx context.Context) {
		m := start(mockserver.Config{Document: parse(payments)})
		large := request{http.MethodPut, "/files/a", strings.Repeat("x", 16<<20),
			http.Header{"Content-Type": {"image/png"}}}.as("alice")
		for range 16 {
			Expect(m.send(large.playing("pending, slow=1h"))).To(beAnswered(202))
		}
		Expect(m.send(large)).To(And(beRefused(503, "large bodies"), haveHeader("Retry-After", "1")))
		manyObjects := post("/payments", `{"amount":1,"meta":{"key":"k"},"more":[`+strings.Repeat(`{},`, 10_000)+`{}]}`)
		Expect(m.send(manyObjects)).To(beRefused(503, "large bodies"), "it is short, but large once it is decoded")
		Expect(m.send(large.saying("small"))).To(beAnswered(201))
		Expect(m.Reset(ctx)).To(Succeed())
		Eventually(m.send).WithArguments(large).Should(beAnswered(201))
	})

var _ = DescribeTable("2,000 simultaneous duplicates execute once", func(r request, status, atOnce int) {
	server, gate := startGated(mockserver.Config{})
	statuses := make(chan int, 2000)
	var all sync.WaitGroup
	for range cap(statuses) {
		all.Go(func() {
			sent, recorder := httptest.NewRequest(r.method, r.path, strings.NewReader(r.body)), httptest.NewRecorder()
			sent.Header = r.header
			server.ServeHTTP(recorder, sent)
			statuses <- recorder.Code
		})
	}
	Eventually(statuses).Should(HaveLen(atOnce))
	for range atOnce {
		Expect(<-statuses).To(Equal(status))
	}
	gate.open()
	all.Wait()
	close(statuses)
	for late := range statuses {
		Expect(late).To(BeNumerically("<=", 201))
	}
	Expect(gate.entered).To(HaveLen(1))
},
	Entry("where they are refused", order, 409, 1999),
	Entry("where they wait, up to the limit", take, 202, 2000-mockserver.DefaultMaxWaiters),
)
