package mockserver_test

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/mockserver"
)

var convert = post("/api/v1/convert", `{"source":"html","html":"<h1>Счёт</h1>"}`).key("k")

func html(text string) request { return convert.saying(`{"source":"html","html":"` + text + `"}`) }

func (m *mock) pages() string { return m.send(get("/api/v1/me")).json("usage.pages_used") }

var _ = Describe("pdfapi", func() {
	It("gives a PDF whose table leads to each object, and bills its pages", func() {
		m := start(mockserver.Config{})
		got := m.send(convert.saying(
			`{"source":"html","html":"a<p style='page-break-before:always'>b","options":{"landscape":true,"paperWidth":"2in"}}`))
		Expect(got).To(And(haveHeader("Content-Type", "application/pdf"), haveHeader("X-Pages-Rendered", "2")))
		Expect(string(got.Body)).To(And(HavePrefix("%PDF-1."), ContainSubstring("/Count 2 /MediaBox [0 0 842.40 144.00]"),
			HaveSuffix("startxref\n%d\n%%%%EOF\n", bytes.Index(got.Body, []byte("xref\n")))))
		entries := regexp.MustCompile(`(\d{10}) 00000 n \n`).FindAllSubmatch(got.Body, -1)
		Expect(entries).To(HaveLen(7))
		for i, entry := range entries {
			offset, _ := strconv.Atoi(string(entry[1]))
			Expect(string(got.Body[offset:])).To(HavePrefix("%d 0 obj", i+1))
		}
		Expect(m.pages()).To(Equal("2"))
	})

	It("gives a larger PDF for a longer text, at the same price", func() {
		m := start(mockserver.Config{})
		Expect(len(m.send(html(strings.Repeat("a", 300_000))).Body)).To(BeNumerically("~", 300_000, 2000))
		Expect(m.pages()).To(Equal("1"))
	})

	It("replays to the whole account, with the quota as it was", func() {
		m := start(mockserver.Config{Plan: mockserver.Plan{Quota: 2}})
		first := m.send(convert.as("test-alice-1"))
		Expect(first).To(haveHeader("Idempotency-Replayed", ""))
		Expect(m.send(convert.as("test-alice-1").key("other"))).
			To(And(beAnotherThan(first), haveHeader("X-Quota-Remaining", "0")))

		replay := m.send(convert.as("test-alice-2"))
		Expect(replay).To(And(beReplayOf(first), haveHeader("Idempotency-Replayed", "true"),
			haveHeader("X-Quota-Limit", "2"), haveHeader("X-Quota-Used", "1"), haveHeader("X-Quota-Remaining", "1")))
		Expect(time.Parse(time.RFC3339, replay.Header.Get("X-Result-Expires-At"))).
			To(BeTemporally("~", time.Now().Add(24*time.Hour), time.Minute))
		Expect(m.send(convert.as("test-alice-1").key("third"))).To(beRefused(402, "quota_exceeded"))
		Expect(m.send(convert.as("bob"))).To(beAnotherThan(first))
	})

	It("makes a key that then works like any other", func() {
		m := start(mockserver.Config{})
		first := m.send(convert.with("Idempotency-Key"))
		Expect(m.send(convert.key(first.Header.Get("Idempotency-Key")))).To(beReplayOf(first))
		Expect(m.send(convert.with("Idempotency-Key"))).To(beAnotherThan(first))
	})

	It("compares text, options and file names, but not their order", func() {
		m := start(mockserver.Config{})
		office := func(name, options string) request {
			return convert.saying(fmt.Sprintf(`{"source":"office","filename":%q,"fileBase64":"UEsF","options":{%s}}`, name,
				options))
		}
		first := m.send(office("a.docx", `"landscape":true,"marginTop":"1in"`))
		Expect(m.send(office("a.docx", `"marginTop":"1in","landscape":true`))).To(beReplayOf(first))
		Expect(m.send(office("b.docx", `"landscape":true,"marginTop":"1in"`))).To(beRefused(409, "idempotency_conflict"))
		Expect(m.send(office("a.docx", `"landscape":true,"marginTop":"2in"`))).To(beRefused(409, "idempotency_conflict"))
	})

	It("refuses a duplicate in flight, and counts 24 hours from the result, then refuses for good", func() {
		m, gate := startGated(mockserver.Config{})
		running := m.begin(convert)
		<-gate.entered
		Expect(m.send(convert)).To(And(beRefused(409, "idempotency_in_progress"), haveHeader("Retry-After", "2")))
		m.advance(5 * time.Hour)
		gate.open()
		first := await(running)

		m.advance(23 * time.Hour)
		Expect(m.send(convert)).To(beReplayOf(first))
		for _, later := range []time.Duration{time.Hour, 1000 * time.Hour} {
			m.advance(later)
			Expect(m.send(convert)).To(beRefused(410, "result_expired"))
		}
		Expect(m.pages()).To(Equal("1"))
	})

	DescribeTable("stores the error of a render, unbilled", func(text string, status int, code string) {
		m := start(mockserver.Config{})
		first := m.send(html(text))
		Expect(first).To(beRefused(status, code, "doc_"))
		Expect(m.send(html(text))).To(And(beReplayOf(first), haveHeader("Idempotency-Replayed", "true")))
		Expect(m.send(html(text).key("new"))).To(beAnotherThan(first))
		Expect(m.pages()).To(Equal("0"))
	}, Entry(nil, "<p>fail</p>", 502, "render_failed"), Entry(nil, "<p>timeout</p>", 504, "render_timeout"))

	It("leaves the key free and unbilled when a PDF is too large to store", func() {
		m := start(mockserver.Config{})
		Expect(m.send(html("<p>oversized</p>"))).To(beRefused(503, "result_storage_full"))
		Expect(m.pages()).To(Equal("0"))
		Expect(m.send(convert)).To(beAnswered(200))
	})

	It("bounds the storage of an account and of all, until results expire", func() {
		m := start(mockserver.Config{Storage: mockserver.Storage{Account: 1000, Total: 1700}})
		Expect(m.send(convert)).To(beAnswered(200))
		Expect(m.send(convert.key("second"))).To(beRefused(503, "result_storage_full"))
		Expect(m.send(convert.as("bob"))).To(beAnswered(200))
		Expect(m.send(convert.as("carol"))).To(beRefused(503, "result_storage_full"))
		m.advance(25 * time.Hour)
		Expect(m.send(convert.key("second"))).To(beAnswered(200))
	})

	It("holds the free plan to HTML, and replays to the rate limit", func() {
		m := start(mockserver.Config{Plan: mockserver.Plan{Name: "free", Rate: 0.001}})
		Expect(m.send(convert.saying(`{"source":"url","url":"https://example.com"}`))).
			To(beRefused(403, "source_not_allowed"))
		Expect(m.send(convert)).To(beReplayOf(m.send(convert)))
		limited := m.send(convert)
		Expect(limited).To(beRefused(429, "rate_limit_exceeded"))
		Expect(strconv.Atoi(limited.Header.Get("Retry-After"))).To(BeNumerically("~", 1000, 60))
		Expect(m.send(get("/api/v1/me").as("bob")).json("[plan,limits.burst,usage.pages_limit]")).To(Equal(`["free",3,100]`))
	})

	It("puts an account's own plan before the limits of all", func() {
		m := start(mockserver.Config{Plan: mockserver.Plan{Rate: 50, Quota: 7}, Accounts: map[string]mockserver.Account{
			"alice": {Plan: mockserver.Plan{Name: "free", Quota: 9}},
		}})
		const limits = "[limits.requests_per_second,limits.burst,usage.pages_limit]"
		Expect(m.send(get("/api/v1/me").as("test-alice-2")).json(limits)).To(Equal("[1,3,9]"))
		Expect(m.send(get("/api/v1/me")).json(limits)).To(Equal("[50,50,7]"))
	})

	DescribeTable("takes no key for a rejected request", func(rejected request, status int, code string) {
		m := start(mockserver.Config{})
		Expect(m.send(rejected)).To(beRefused(status, code))
		Expect(m.send(html("other"))).To(And(beAnswered(200), haveHeader("Idempotency-Replayed", "")))
	},
		Entry("invalid", convert.saying(`{"source":"html"}`), 400, "invalid_request"),
		Entry("too long a wait", convert.saying(`{"source":"html","html":"a","options":{"waitDelay":"11s"}}`), 400,
			"options.waitDelay"),
		Entry("with a bad key", convert.key("a:b"), 400, "invalid_request"),
		Entry("anonymous", convert.with("Authorization"), 401, "missing_api_key"),
		Entry("revoked", convert.as("test-revoked"), 401, "invalid_api_key"),
		Entry("too large", html(strings.Repeat("a", 5<<20)), 413, "payload_too_large"),
		Entry("unpaid", convert.playing("quota-spent"), 402, "quota_exceeded"),
		Entry("rate-limited", convert.playing("429"), 429, "rate_limit_exceeded"),
	)
})
