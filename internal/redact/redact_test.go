package redact_test

import (
	"encoding/base64"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/internal/redact"
)

var _ = Describe("A Redactor", func() {
	const secret = "sk/live+9f8e<7d6c>"

	DescribeTable("hides a secret however a target echoes it",
		func(echo string) {
			Expect(redact.New(secret).Text("bad key " + echo + "!")).To(Equal("bad key [redacted]!"))
		},
		Entry("as it is", secret),
		Entry("in capitals", strings.ToUpper(secret)),
		Entry("in a query", url.QueryEscape(secret)),
		Entry("in JSON", `sk/live+9f8e\u003c7d6c\u003e`),
		Entry("in JSON with escaped slashes", `sk\/live+9f8e<7d6c>`),
		Entry("in HTML", "sk/live+9f8e&lt;7d6c&gt;"),
		Entry("in base64", base64.RawStdEncoding.EncodeToString([]byte(secret))),
	)

	It("knows the parts of credentials", func() {
		r := redact.New()
		r.AddHeader(http.Header{
			"Authorization": {"Basic " + base64.StdEncoding.EncodeToString([]byte("alice:hunter22"))},
			"Cookie":        {"theme=dark; sid=c00k1e-value"},
			"X-Partner":     {"Token partner-pass"},
			"Content-Type":  {"application/json"},
		})
		r.AddURL("https://bob:url-pass@example.com?apiKey=query-pass&page=first")
		Expect(r.Text("hunter22 c00k1e-value partner-pass url-pass query-pass first application/json")).
			To(Equal(strings.Repeat("[redacted] ", 5) + "first application/json"))
	})

	It("hides a short secret only where it stands alone", func() {
		Expect(redact.New("test").Text("the latest key is test")).To(Equal("the latest key is [redacted]"))
	})

	It("hides what a target calls a secret, though nobody gave it", func() {
		r := redact.New()
		Expect(r.Text(`{"client_secret":"a\"b","id":"7"} /x?access_token=abc&n=1`)).
			To(Equal(`{"client_secret":"[redacted]","id":"7"} /x?access_token=[redacted]&n=1`))
		Expect(r.Header(http.Header{"Set-Cookie": {"sid=1"}, "Idempotency-Key": {"k1"}})).
			To(Equal(http.Header{"Set-Cookie": {redact.Mask}, "Idempotency-Key": {"k1"}}))
	})

	It("lets no control character through", func() {
		Expect(redact.New().Text("a\x1b[2Jb\r\n\u202ec\xff")).To(Equal("a\uFFFD[2Jb\n\uFFFDc\uFFFD"))
	})

	It("never shows the start of a secret, wherever an excerpt ends", func() {
		random := rand.New(rand.NewPCG(1, 2))
		for range 200 {
			text := strings.Repeat(".", random.IntN(40)) + secret + strings.Repeat(".", random.IntN(40))
			Expect(redact.New(secret).Excerpt(text, 1+random.IntN(80))).NotTo(ContainSubstring("sk"))
		}
	})
})
