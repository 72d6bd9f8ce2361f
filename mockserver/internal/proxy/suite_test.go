package proxy_test

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"

	"github.com/idemspec/idemspec/mockserver"
)

func TestProxy(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(20 * time.Second)
	SetDefaultEventuallyPollingInterval(2 * time.Millisecond)
	RunSpecs(t, "proxy")
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

func upstream(handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	DeferCleanup(server.Close)
	return server
}

// A proxy is one on a socket.
type proxy struct{ address string }

func start(config mockserver.ProxyConfig) proxy {
	GinkgoHelper()
	server, listener := must(mockserver.NewProxy(config)), must(net.Listen("tcp", "127.0.0.1:0"))
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan error, 1)
	go func() { stopped <- server.Serve(ctx, listener) }()
	DeferCleanup(func() {
		stop()
		Expect(server.Close()).To(Succeed())
		Expect(<-stopped).To(Succeed())
	})
	return proxy{listener.Addr().String()}
}

func before(handler http.HandlerFunc) proxy {
	GinkgoHelper()
	return start(mockserver.ProxyConfig{Upstream: upstream(handler).URL})
}

type answer struct {
	Status int
	Header http.Header
	Body   string
}

func (a answer) get(path string) string { return gjson.Get(a.Body, path).String() }

// Without keep-alives the client never sends a request again by itself.
var client = &http.Transport{DisableKeepAlives: true, DisableCompression: true}

// call sends "METHOD /path" with headers written as "Name: value". A lost answer has the status zero.
func (p proxy) call(route, body string, headers ...string) answer {
	GinkgoHelper()
	method, path, _ := strings.Cut(route, " ")
	request := must(http.NewRequest(method, "http://"+p.address+path, strings.NewReader(body)))
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Add(name, value)
	}
	request.Host = request.Header.Get("Host")
	response, err := client.RoundTrip(request)
	if err != nil {
		return answer{}
	}
	return read(response)
}

func read(response *http.Response) answer {
	GinkgoHelper()
	defer response.Body.Close()
	return answer{response.StatusCode, response.Header, string(must(io.ReadAll(response.Body)))}
}

const book = `{"item":"book"}`

func (p proxy) order(key string, headers ...string) answer {
	GinkgoHelper()
	return p.call("POST /orders", book, append(headers, "Content-Type: application/json", "Idempotency-Key: "+key)...)
}

// journal returns a part of the list of requests.
func (p proxy) journal(path string) string {
	return p.call("GET /_idemspec/requests", "").get("requests." + path)
}

// A wire is a connection on which a test writes HTTP by hand.
type wire struct {
	*net.TCPConn
	reader *bufio.Reader
}

func (p proxy) dial(text string) wire {
	GinkgoHelper()
	conn := must(net.Dial("tcp", p.address)).(*net.TCPConn)
	DeferCleanup(func() { conn.Close() })
	Expect(conn.SetDeadline(time.Now().Add(time.Minute))).To(Succeed())
	w := wire{conn, bufio.NewReader(conn)}
	w.say(strings.Replace(text, "\r\n", "\r\nHost: "+p.address+"\r\n", 1))
	return w
}

func (w wire) say(text string) {
	GinkgoHelper()
	must(io.WriteString(w, text))
}

func (w wire) response() *http.Response {
	GinkgoHelper()
	return must(http.ReadResponse(w.reader, nil))
}

func reply(w http.ResponseWriter, status int, body string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
}
