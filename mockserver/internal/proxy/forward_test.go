package proxy_test

import (
	"bufio"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"golang.org/x/net/websocket"

	"github.com/idemspec/idemspec/mockserver"
)

var _ = Describe("Forwarding", func() {
	It("changes only the address, and takes out our own headers", func() {
		seen := make(chan string, 1)
		api := upstream(func(w http.ResponseWriter, r *http.Request) {
			dump, _ := httputil.DumpRequest(r, true)
			seen <- string(dump)
			w.Header()["Content-Type"] = nil
			w.Header()["X-Twice"] = []string{"a", "b"}
			_, _ = io.WriteString(w, "<html>")
		})
		p := start(mockserver.ProxyConfig{Upstream: api.URL + "/v1"})
		got := read(p.dial("PUT /a%2Fb//c?x=1;y=%zz HTTP/1.1\r\nContent-Length: 2\r\nCookie: a=1\r\n" +
			"Idemspec-Scenario: none\r\nIdemspec-Page: 1\r\nX-Forwarded-For: 192.0.2.1\r\n\r\n\x00\xff").response())

		Expect(<-seen).To(Equal("PUT /v1/a%2Fb//c?x=1;y=%zz HTTP/1.1\r\nHost: " + api.Listener.Addr().String() +
			"\r\nContent-Length: 2\r\nCookie: a=1\r\nX-Forwarded-For: 192.0.2.1\r\n\r\n\x00\xff"))
		Expect(got.Body).To(Equal("<html>"))
		Expect(got.Header).To(And(HaveKeyWithValue("X-Twice", []string{"a", "b"}), Not(HaveKey("Content-Type"))))
	})

	DescribeTable("sends a request once, though its reused connection breaks", func(route, body string) {
		var calls atomic.Int32
		p := before(func(_ http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/warm" {
				calls.Add(1)
				panic(http.ErrAbortHandler)
			}
		})
		Expect(p.call("GET /warm", "").Status).To(Equal(200))
		Expect(p.call(route, body, "Idempotency-Key: k").Status).To(BeZero(), "the client's connection breaks too")
		Expect(calls.Load()).To(BeEquivalentTo(1))
		Expect(p.journal("1.[outcome,reached,lost]")).To(Equal(`["unknown",true,true]`))
	}, Entry(nil, "POST /orders", book), Entry(nil, "POST /orders/1/pay", ""), Entry(nil, "GET /orders", ""))

	It("goes only to its upstream", func() {
		var strays atomic.Int32
		other := upstream(func(http.ResponseWriter, *http.Request) { strays.Add(1) })
		p := before(func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, other.URL, http.StatusFound) })
		Expect(read(p.dial("GET " + other.URL + "/a HTTP/1.1\r\n\r\n").response()).Status).To(Equal(302))
		Expect(read(p.dial("CONNECT " + other.Listener.Addr().String() + " HTTP/1.1\r\n\r\n").response()).Status).
			To(Equal(405))
		Expect(p.call("GET /a", "").Header.Get("Location")).To(Equal(other.URL))
		Expect(strays.Load()).To(BeZero())
	})

	It("refuses a foreign name that points at it, unless it has a token", func() {
		api := upstream(func(http.ResponseWriter, *http.Request) {})
		const foreign = "Host: rebound.example.com"
		Expect(start(mockserver.ProxyConfig{Upstream: api.URL}).call("GET /", "", foreign).Status).To(Equal(403))
		Expect(start(mockserver.ProxyConfig{Upstream: api.URL, Token: "t"}).call("GET /", "", foreign).Status).To(Equal(200))
	})

	It("says so when its upstream is down", func() {
		api := upstream(nil)
		p := start(mockserver.ProxyConfig{Upstream: api.URL})
		api.Close()
		Expect(p.order("k")).To(And(HaveField("Status", 502), HaveField("Body", ContainSubstring("could not reach"))))
		Expect(p.journal("0.[outcome,reached]")).To(Equal(`["rejected"]`))
	})

	It("verifies its upstream's certificate", func() {
		api := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
		DeferCleanup(api.Close)
		Expect(start(mockserver.ProxyConfig{Upstream: api.URL}).order("k").Body).To(ContainSubstring("--cacert"))
		trust := api.Client().Transport.(*http.Transport).TLSClientConfig
		Expect(start(mockserver.ProxyConfig{Upstream: api.URL, TLS: trust}).order("k").Status).To(Equal(200))
	})

	It("passes large bodies both ways", func() {
		large := strings.Repeat("0123456789", 2<<20)
		p := before(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			reply(w, 201, fmt.Sprintf(`{"id":"%x","copy":"%s"}`, sha256.Sum256(body), body))
		})
		got := p.call("POST /files", large, "Idempotency-Key: k", "Idemspec-Scenario: timeout=1ms")
		Expect(sha256.Sum256([]byte(got.get("copy")))).To(Equal(sha256.Sum256([]byte(large))))
		Expect(p.journal("0.result")).To(Equal(fmt.Sprintf("%x", sha256.Sum256([]byte(large)))))
	})

	It("streams both ways at once, and ends the stream when the client leaves", func() {
		ended := make(chan struct{})
		p := before(func(w http.ResponseWriter, r *http.Request) {
			defer close(ended)
			controller := http.NewResponseController(w)
			_ = controller.EnableFullDuplex()
			w.Header().Set("Content-Type", "text/event-stream")
			for lines := bufio.NewScanner(r.Body); lines.Scan(); {
				fmt.Fprintln(w, "data:", lines.Text())
				_ = controller.Flush()
			}
			<-r.Context().Done()
		})
		conn := p.dial("POST /chat HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2\r\na\n\r\n")
		events := bufio.NewReader(conn.response().Body)
		Expect(events.ReadString('\n')).To(Equal("data: a\n"))
		conn.say("2\r\nb\n\r\n0\r\n\r\n")
		Expect(events.ReadString('\n')).To(Equal("data: b\n"))
		conn.Close()
		Eventually(ended).Should(BeClosed())
	})

	It("carries a WebSocket, and can lose its upgrade", func() {
		p := before(websocket.Handler(func(conn *websocket.Conn) { _, _ = io.Copy(conn, conn) }).ServeHTTP)
		conn := must(websocket.Dial("ws://"+p.address+"/live", "", "http://localhost"))
		defer conn.Close()
		Expect(websocket.Message.Send(conn, "ping")).To(Succeed())
		var echo string
		Expect(websocket.Message.Receive(conn, &echo)).To(Succeed())
		Expect(echo).To(Equal("ping"))
		Expect(p.journal("0.[outcome,status]")).To(Equal(`["served",101]`))

		p.call("POST /_idemspec/rules", `{"scenario":"drop-response","operation":"GET /live"}`)
		Expect(websocket.Dial("ws://"+p.address+"/live", "", "http://localhost")).Error().To(HaveOccurred())
	})

	DescribeTable("passes on that a client has closed its half, and still answers it", func(secure bool) {
		api := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if body, _ := io.ReadAll(r.Body); len(body) == 2 {
				<-r.Context().Done()
			}
			reply(w, 201, `{"id":1}`)
		}))
		DeferCleanup(api.Close)
		if secure {
			api.StartTLS()
		} else {
			api.Start()
		}
		p := start(mockserver.ProxyConfig{Upstream: api.URL, TLS: api.Client().Transport.(*http.Transport).TLSClientConfig})
		conn := p.dial("POST /orders HTTP/1.1\r\nContent-Length: 2\r\n\r\n{}")
		Expect(conn.CloseWrite()).To(Succeed())
		Expect(read(conn.response()).Status).To(Equal(201))
		Expect(p.order("next").Status).To(Equal(201), "the half-closed connection does no harm")
	}, Entry("in plain", false), Entry("over TLS", true))

	It("delivers a request whose client resets the connection", func() {
		arrived := make(chan struct{})
		p := before(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.ReadAll(r.Body)
			close(arrived)
			<-r.Context().Done()
			reply(w, 201, `{"id":1}`)
		})
		conn := p.dial("POST /orders HTTP/1.1\r\nContent-Length: 2\r\n\r\n{}")
		Eventually(arrived).Should(BeClosed())
		Expect(conn.SetLinger(0)).To(Succeed())
		conn.Close()
		Eventually(p.journal).WithArguments("0.[outcome,result,abandoned]").Should(Equal(`["executed","1",true]`))
	})

	It("passes on an upload that breaks off as one that breaks off", func() {
		seen := make(chan string, 1)
		p := before(func(_ http.ResponseWriter, r *http.Request) {
			body, err := io.ReadAll(r.Body)
			seen <- fmt.Sprint(string(body), ": ", err)
		})
		p.call("POST /_idemspec/rules", `{"scenario":"503","next":1}`)
		conn := p.dial("POST /orders HTTP/1.1\r\nIdempotency-Key: k\r\nContent-Length: 100\r\n\r\nhalf")
		Expect(conn.CloseWrite()).To(Succeed())
		Expect(read(conn.response()).Status).To(Equal(400))
		Eventually(seen).Should(Receive(Equal("half: unexpected EOF")))
		Expect(p.order("k").Status).To(Equal(503), "it used up no rule")
	})

	It("passes on an answer that breaks off as one that breaks off", func() {
		p := before(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "100")
			reply(w, 201, `{"id":"o_1",`)
		})
		response := p.dial("POST /orders HTTP/1.1\r\nContent-Length: 0\r\n\r\n").response()
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		Expect(err).To(MatchError(io.ErrUnexpectedEOF))
		Expect(string(body)).To(Equal(`{"id":"o_1",`))
		Expect(p.journal("0.[outcome,result,lost]")).To(Equal(`["executed","o_1",true]`))
	})

	It("makes cookies and redirects work at its own address", func() {
		api := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header()["Set-Cookie"] = []string{
				"a=1; Domain=example.com; Path=/api/cart; Secure; HttpOnly", "b=2; Path=/; SameSite=None; Secure",
			}
			w.Header().Set("Location", strings.ReplaceAll(r.URL.Query().Get("to"), "HOST", r.Host))
		}))
		DeferCleanup(api.Close)
		trust := api.Client().Transport.(*http.Transport).TLSClientConfig
		p := start(mockserver.ProxyConfig{Upstream: api.URL + "/api/", TLS: trust})
		Expect(p.call("GET /", "").Header["Set-Cookie"]).
			To(Equal([]string{"a=1; Path=/cart; HttpOnly", "b=2; Path=/; SameSite=None; Secure"}))
		for sent, want := range map[string]string{
			"https://HOST/api/orders/1": "http://" + p.address + "/orders/1", "/api/orders/1": "/orders/1",
			"https://HOST/login": api.URL + "/login", "/api//example.com": "/api//example.com",
		} {
			Expect(p.call("GET /?to="+sent, "").Header.Get("Location")).To(Equal(want))
		}
	})

	It("shows no secret", func() {
		log := gbytes.NewBuffer()
		api := upstream(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Set-Cookie", "session=s3cret-cookie")
			reply(w, 201, `{"id":"s3cret-session","token":"s3cret-answer"}`)
		})
		p := start(mockserver.ProxyConfig{Upstream: api.URL, Log: log})
		for _, credential := range []string{"Authorization: Bearer s3cret-token", "X-Api-Key: s3cret-token"} {
			p.call("POST /bot/s3cret-token/login?api_key=s3cret-query", `{"password":"s3cret-word","id":"s3cret-token"}`,
				credential, "Cookie: session=s3cret-cookie", "Idempotency-Key: for-s3cret-token")
		}
		for _, control := range []string{"requests", "requests/1", "requests/2", "document", "audit"} {
			Expect(p.call("GET /_idemspec/"+control, "")).
				To(And(HaveField("Status", 200), HaveField("Body", Not(ContainSubstring("s3cret")))), control)
		}
		Expect(string(log.Contents())).To(And(ContainSubstring("#2"), Not(ContainSubstring("s3cret"))))
	})

	DescribeTable("refuses a configuration", func(config mockserver.ProxyConfig, want string) {
		Expect(mockserver.NewProxy(config)).Error().
			To(MatchError(And(ContainSubstring(want), Not(ContainSubstring("s3cret")))))
	},
		Entry(nil, mockserver.ProxyConfig{}, "either"),
		Entry(nil, mockserver.ProxyConfig{Upstream: "localhost:1", Sink: true}, "not both"),
		Entry(nil, mockserver.ProxyConfig{Upstream: "api.example.com"}, "no URL"),
		Entry(nil, mockserver.ProxyConfig{Upstream: "https://me:s3cret@example.com"}, "cannot have a login"),
		Entry(nil, mockserver.ProxyConfig{Sink: true, KeyHeader: "X-Key: s3cret"}, "only a name"),
		Entry(nil, mockserver.ProxyConfig{Sink: true, Rules: []mockserver.Rule{{Scenario: "503", Operation: "pay"}}},
			"no route"),
	)

	It("refuses to be its own upstream", func(ctx context.Context) {
		listener := must(net.Listen("tcp", "127.0.0.1:0"))
		server := must(mockserver.NewProxy(mockserver.ProxyConfig{Upstream: listener.Addr().String()}))
		Expect(server.Serve(ctx, listener)).To(MatchError(ContainSubstring("the proxy itself")))
	})
})

var _ = Describe("CORS", func() {
	const local, foreign = "http://localhost:3000", "https://app.example.com"
	preflight := func(p proxy, origin string) answer {
		return p.call("OPTIONS /orders", "", "Origin: "+origin, "Access-Control-Request-Method: POST",
			"Access-Control-Request-Headers: idempotency-key,idemspec-scenario")
	}
	allow := func(origin string) OmegaMatcher {
		return HaveField("Header", HaveKeyWithValue("Access-Control-Allow-Origin", []string{origin}))
	}

	DescribeTable("is the upstream's for an origin that it allows", func(origin string) {
		p := before(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Access-Control-Allow-Origin", origin)
			w.Header().Set("Access-Control-Allow-Headers", "content-type")
			w.Header().Set("X-Asked", r.Header.Get("Access-Control-Request-Headers"))
		})
		got := preflight(p, origin)
		Expect(got.Header["Access-Control-Allow-Headers"]).To(Equal([]string{"content-type", "idemspec-scenario"}))
		Expect(got.Header.Get("X-Asked")).To(Equal("idempotency-key"))
		Expect(p.order("a", "Origin: "+origin)).
			To(And(allow(origin), HaveField("Header", Not(HaveKey("Access-Control-Expose-Headers")))))
		Expect(p.order("b", "Origin: "+origin, "Idemspec-Scenario: 504")).To(And(allow(origin), HaveField("Status", 504)))
	}, Entry(nil, local), Entry(nil, foreign))

	It("is the proxy's for a page on loopback that the upstream does not know", func() {
		p := before(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Access-Control-Allow-Origin", "https://www.example.com")
			w.WriteHeader(http.StatusTeapot)
		})
		Expect(preflight(p, local)).To(And(allow(local), HaveField("Status", 204)))
		Expect(p.order("a", "Origin: "+local)).To(allow(local))
		Expect(p.order("b", "Origin: "+local, "Idemspec-Scenario: 429")).To(allow(local))
		Expect(preflight(p, foreign)).To(And(allow("https://www.example.com"), HaveField("Status", 418)))
	})
})
