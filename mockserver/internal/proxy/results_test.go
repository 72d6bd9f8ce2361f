package proxy_test

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/mockserver"
)

// scripted answers as the header X-Answer says: "STATUS|BODY|Name: value". The status 0 cuts the connection.
func scripted(w http.ResponseWriter, r *http.Request) {
	parts := strings.Split(r.Header.Get("X-Answer")+"||", "|")
	status, _ := strconv.Atoi(parts[0])
	if status == 0 {
		panic(http.ErrAbortHandler)
	}
	if name, value, found := strings.Cut(parts[2], ": "); found {
		w.Header().Set(name, value)
	}
	reply(w, status, parts[1])
}

var _ = Describe("The proxy", func() {
	// Each step is a request under one key, and its answer. It may start with "edited " or with "bob ".
	DescribeTable("tells what came of each request", func(want string, steps ...string) {
		p := before(scripted)
		for _, step := range steps {
			body, caller := book, "alice"
			if rest, found := strings.CutPrefix(step, "edited "); found {
				step, body = rest, `{"item":"lamp"}`
			} else if rest, found := strings.CutPrefix(step, "bob "); found {
				step, caller = rest, "bob"
			}
			p.call("POST /carts/7/pay", body, "Idempotency-Key: k", "Authorization: Bearer "+caller, "X-Answer: "+step)
		}
		var entries []struct {
			Outcome        string
			SecondResultOf int
		}
		Expect(json.Unmarshal([]byte(p.journal("@this")), &entries)).To(Succeed())
		var got []string
		for _, entry := range entries {
			got = append(got, entry.Outcome+strings.Repeat("!", min(entry.SecondResultOf, 1)))
		}
		Expect(strings.Join(got, " ")).To(Equal(want))
	},
		Entry("by its id", "executed replayed", `201|{"id":"a"}`, `200|{"id":"a","at":2}`),
		Entry("by its Location", "executed replayed", `303||Location: /orders/1`, `303||Location: /orders/1`),
		Entry("by a header", "executed replayed replayed", `204`, `204||Idempotent-Replayed: true`,
			`204||Idempotency-Status: Duplicate`),
		Entry("with two ids", "executed executed!", `201|{"id":"a"}`, `201|{"id":"b"}`),
		Entry("with two ids, whatever a header says", "executed executed!", `201|{"id":"a"}`,
			`201|{"id":"b"}|Idempotent-Replayed: true`),
		Entry("with a header that denies a replay", "executed executed!", `204`, `204||X-Idempotency-Replayed: false`),
		Entry("with nothing to go by", "executed unknown", `200|{"ok":true}`, `200|{"ok":true}`),
		Entry("with only the id that it was sent", "executed unknown", `200|{"id":7}`, `200|{"id":7}`),
		Entry("after a server error", "unknown unknown replayed", `500`, `201|{"id":"a"}`, `201|{"id":"a"}`),
		Entry("after no answer", "unknown in-progress unknown", `0`, `409`, `201|{"id":"a"}`),
		Entry("after refusals", "rejected rejected executed", `503||Retry-After: 1`, `edited 422`, `201|{"id":"a"}`),
		Entry("with a stored error", "unknown replayed", `500`, `500||Idempotent-Replayed: true`),
		Entry("with another body", "executed conflict expired", `201|{"id":"a"}`, `edited 409`, `410`),
		Entry("with a job, and then its result", "pending replayed unknown", `202|{"id":"j"}`, `202|{"id":"j"}`,
			`201|{"id":"a"}`),
		Entry("for two accounts", "executed executed replayed", `201|{"id":"a"}`, `bob 201|{"id":"b"}`, `201|{"id":"a"}`),
		Entry("across a new token", "executed replayed", `201|{"id":"a"}`, `bob 201|{"id":"a"}`),
	)

	It("names an upstream that gives one key two results, and does not blame the client", func() {
		var ids atomic.Int32
		p := before(func(w http.ResponseWriter, _ *http.Request) { reply(w, 201, fmt.Sprintf(`{"id":%d}`, ids.Add(1))) })
		const key = "0b9f5a52-7d1c-4d7e"
		Expect(p.order(key, "Idemspec-Scenario: drop-response").Status).To(BeZero())
		p.order(key)
		audit := p.call("GET /_idemspec/audit", "")
		Expect(audit.get("findings.#.[fault,operation,upstream,cases.0.requests]")).
			To(MatchJSON(`[["upstream-two-results","POST /orders",true,[1,2]]]`))
		Expect(audit.get("lost")).To(MatchJSON(`{"provoked":1,"sameKey":1}`))
	})

	DescribeTable("reads an id from a compressed answer", func(encoding string, compress func(io.Writer) io.WriteCloser) {
		var packed bytes.Buffer
		writer := compress(&packed)
		must(io.WriteString(writer, `{"id":"ch_1"}`))
		Expect(writer.Close()).To(Succeed())
		p := before(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", encoding)
			reply(w, 201, packed.String())
		})
		Expect(p.order("k").Body).To(Equal(packed.String()))
		Expect(p.journal("0.result")).To(Equal("ch_1"))
	},
		Entry("gzip", "gzip", func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) }),
		Entry("deflate", "deflate", func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) }),
		Entry("br", "br", func(w io.Writer) io.WriteCloser { return brotli.NewWriter(w) }),
		Entry("zstd", "zstd", func(w io.Writer) io.WriteCloser { return must(zstd.NewWriter(w)) }),
	)

	DescribeTable("finds the key, and a retry under a new one", func(keyHeader, target, body, header string) {
		p := start(mockserver.ProxyConfig{Upstream: upstream(scripted).URL, KeyHeader: keyHeader})
		p.call("POST /_idemspec/rules", `{"scenario":"502","next":1}`)
		for _, key := range []string{"aaaa-1f3c-9d2e", "bbbb-77a0-c4e1"} {
			keyed := strings.NewReplacer("KEY", key, "EDGE", "edge-"+key[:4]).Replace
			p.call("POST "+keyed(target), keyed(body), keyed(header), "X-Answer: 201")
		}
		Expect(p.journal("#.key")).To(MatchJSON(`["aaaa-1f3c-9d2e","bbbb-77a0-c4e1"]`))
		Expect(p.call("GET /_idemspec/audit", "").get("findings.#.fault")).To(MatchJSON(`["new-key-on-retry"]`))
	},
		Entry("in quotes", "", "/pay", book, `Idempotency-Key: "KEY"`),
		Entry("under a vendor's name", "", "/pay", book, "PayPal-Request-Id: KEY"),
		Entry("under a given name", "x-request-id", "/pay", book, "X-Request-Id: KEY"),
		Entry("in the query", "", "/pay?idempotencyKey=KEY", book, "X-Request-Id: other"),
		Entry("in JSON", "", "/pay", `{"a":1,"idempotency_key":"KEY"}`, "Content-Type: application/json"),
		Entry("in a form", "", "/pay", "IdempotencyToken=KEY", "Content-Type: application/x-www-form-urlencoded"),
		Entry("in a part", "", "/pay",
			"--EDGE\r\nContent-Disposition: form-data; name=idempotency_key\r\n\r\nKEY\r\n--EDGE--",
			"Content-Type: multipart/form-data; boundary=EDGE"),
	)

	DescribeTable("names a route so that a rule can take it", func(path, want string) {
		p := before(scripted)
		p.call("POST "+path, "", "X-Answer: 200")
		Expect(p.journal("0.operation")).To(Equal("POST " + want))
		p.call("POST /_idemspec/rules", fmt.Sprintf(`{"scenario":"429","operation":%q}`, p.journal("0.operation")))
		Expect(p.call("POST "+path, "", "X-Answer: 200").Status).To(Equal(429))
		Expect(p.call("PUT "+path, "", "X-Answer: 200").Status).To(Equal(200))
	},
		Entry(nil, "/v1/charges/ch_3Nf/capture", "/v1/charges/{id}/capture"),
		Entry(nil, "/oauth2/users/7/paymentIntents/", "/oauth2/users/{id}/paymentIntents/"),
		Entry(nil, "/users/ann@example.com/a%20b/0b9f5a52-7d1c", "/users/{id}/{id}/{id}"),
	)

	DescribeTable("plays a scenario", func(scenario string, status int, forwarded bool, outcome string) {
		var calls atomic.Int32
		p := before(func(w http.ResponseWriter, _ *http.Request) {
			calls.Add(1)
			reply(w, 201, `{"id":"o_1"}`)
		})
		Expect(p.order("k", "Idemspec-Scenario: "+scenario).Status).To(Equal(status))
		Expect(p.journal("0.outcome")).To(Equal(outcome))
		if forwarded {
			Expect([]any{calls.Load(), p.journal("0.[reached,result]")}).To(Equal([]any{int32(1), `[true,"o_1"]`}))
		} else {
			Expect([]any{calls.Load(), p.journal("0.[reached,result]")}).To(Equal([]any{int32(0), `[]`}))
		}
	},
		Entry(nil, "drop-response", 0, true, "executed"), Entry(nil, "drop-request", 0, false, "dropped"),
		Entry(nil, "502", 502, true, "executed"), Entry(nil, "timeout=1ms, 504", 504, true, "executed"),
		Entry(nil, "slow=1ms", 201, true, "executed"), Entry(nil, "pending", 202, true, "pending"),
		Entry(nil, "fail", 500, false, "failed"), Entry(nil, "in-progress", 409, false, "in-progress"),
		Entry(nil, "429=3s", 429, false, "rejected"), Entry(nil, "503", 503, false, "rejected"),
		Entry(nil, "storage-full", 503, false, "rejected"), Entry(nil, "402", 402, false, "rejected"),
		Entry(nil, "expired", 410, false, "expired"), Entry(nil, "slwo", 400, false, "rejected"),
	)

	It("shows a request while it runs and while its answer is held, and releases that with its rule", func() {
		finish := make(chan struct{})
		p := before(func(w http.ResponseWriter, _ *http.Request) {
			<-finish
			reply(w, 201, `{"id":"ch_1"}`)
		})
		p.call("POST /_idemspec/rules", `{"scenario":"timeout","operation":"POST /v1/charges","contains":"a@b","next":1}`)
		done := make(chan answer, 1)
		go func() { done <- p.call("POST /v1/charges", "email=a%40b") }()
		Eventually(p.journal).WithArguments("0.[outcome,rule]").Should(Equal(`["running",1]`))
		close(finish)
		Eventually(p.journal).WithArguments("0.[outcome,status,result,held]").Should(Equal(`["executed",201,"ch_1",true]`))
		Expect(done).NotTo(Receive())
		p.call("DELETE /_idemspec/rules/1", "")
		Eventually(done).Should(Receive(HaveField("Body", `{"id":"ch_1"}`)))
	})

	It("says what it is, and what it cannot do", func() {
		p := before(scripted)
		Expect(p.call("GET /_idemspec/health", "").get("kind")).To(Equal("proxy"))
		Expect(p.call("POST /_idemspec/clock", `{"advance":"1h"}`).Status).To(Equal(400))
		Expect(p.call("GET /_idemspec/sample?operation=a", "").Status).To(Equal(400))
		p.order("k", "X-Answer: 201")
		Expect(p.call("GET /_idemspec/document", "").get("operations.#.[id,keyed]")).To(MatchJSON(`[["POST /orders",true]]`))
		Expect(p.call("POST /_idemspec/reset", "").Status).To(Equal(200))
		p.order("k", "X-Answer: 201")
		Expect(p.journal("#.outcome")).To(MatchJSON(`["executed"]`))
	})
})

var _ = It("A sink takes every webhook, and loses the first answer to each event", func() {
	p := start(mockserver.ProxyConfig{Sink: true, Rules: []mockserver.Rule{{Scenario: "drop-response, once"}}})
	Expect(p.call("GET /_idemspec/health", "").get("kind")).To(Equal("sink"))
	Expect(p.call("POST /hooks", `{"try":1}`, "Webhook-Id: msg_1").Status).To(BeZero())
	Expect(p.call("POST /hooks", `{"try":2}`, "Webhook-Id: msg_1", "Host: tunnel.example.com").Status).To(Equal(200))
	Expect(p.call("POST /other", `{"id":"evt_2"}`).Status).To(BeZero())
	Expect(p.journal("#.[event,outcome,reached]")).
		To(MatchJSON(`[["msg_1","executed",true],["msg_1","executed",true],["evt_2","executed",true]]`))
	Expect(p.call("GET /_idemspec/audit", "").get("findings")).To(MatchJSON(`[]`))
})

var _ = DescribeTable("A write that never has a key, and is sent again after a loss,",
	func(operation string, skipped []string, want string) {
		p := start(mockserver.ProxyConfig{
			Upstream: upstream(scripted).URL, Audit: mockserver.Audit{SkipOperations: skipped},
			Rules: []mockserver.Rule{{Scenario: "drop-response, once", Operation: operation}},
		})
		Expect(p.call("POST /pay", book, "X-Answer: 201").Status).To(BeZero())
		p.call("POST /pay", book, "X-Answer: 201")
		p.call("GET /cart", "", "X-Answer: 200")
		Expect(p.call("GET /_idemspec/audit", "").get("[findings.#.fault,operations.@keys]")).To(MatchJSON(want))
	},
	Entry("is a fault if a rule names it", "POST /pay", nil, `[["keyless-retry"], ["POST /pay"]]`),
	Entry("is otherwise only listed, as it may be a login", "*", nil, `[[], ["POST /pay"]]`),
	Entry("can be skipped", "POST /pay", []string{"POST /pay"}, `[[], []]`),
)

var _ = It("keeps the routes and keys of namespaces apart, and does not forward their header", func() {
	const inA, inB = "Idemspec-Namespace: a", "Idemspec-Namespace: b"
	var orders atomic.Int32
	p := before(func(w http.ResponseWriter, r *http.Request) {
		reply(w, http.StatusCreated, fmt.Sprintf(`{"id":%d,"in":%q}`, orders.Add(1), r.Header.Get("Idemspec-Namespace")))
	})
	read := func(control, path string, headers ...string) string {
		return p.call("GET /_idemspec/"+control, "", headers...).get(path)
	}
	Expect(p.order("key", inA).Body).To(MatchJSON(`{"id":1,"in":""}`))
	Expect(read("document", "operations.#", inB)).To(Equal("0"))
	p.order("key", inB)
	Expect(read("audit?since=start", "findings")).To(Equal("[]"))

	p.call("POST /_idemspec/reset", "", inA)
	p.order("key", inA)
	p.order("key", inB)
	Expect(read("audit", "findings", inA)).To(Equal("[]"))
	Expect(read("audit", "findings.#.fault", inB)).To(ContainSubstring("upstream-two-results"))
})

var _ = DescribeTable("The journal has of an upstream's response", func(route, want string) {
	p := before(func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, `{"id":"a1","pin":"1234"}`) })
	p.call(route, "")
	Expect(p.call("GET /_idemspec/requests/1", "").get("[id,response]")).To(MatchJSON(want))
},
	Entry("what is no secret, after a write", "POST /cards", `[1, "{\"id\":\"a1\",\"pin\":\"[redacted]\"}"]`),
	Entry("nothing after a login", "POST /login", "[1]"),
	Entry("nothing after a read", "GET /cards/a1", "[1]"),
)
