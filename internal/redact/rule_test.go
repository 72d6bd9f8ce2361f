package redact_test

import (
	"encoding/base64"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/internal/redact"
)

// marked returns a text without its « and », and with masks for what they enclose.
func marked(text string) (plain, safe string) {
	for i, piece := range strings.Split(strings.ReplaceAll(text, "»", "«"), "«") {
		plain += piece
		if i%2 == 1 {
			piece = redact.Mask
		}
		safe += piece
	}
	return plain, strings.ReplaceAll(safe, "\r", "")
}

func expectHidden(r *redact.Redactor, text string) {
	GinkgoHelper()
	plain, safe := marked(text)
	Expect(r.Text(plain)).To(Equal(safe))
	Expect(r.Text(safe)).To(Equal(safe), "a second pass")
}

var _ = Describe("What a target says", func() {
	check := func(text string) { expectHidden(redact.New(), text) }

	DescribeTable("loses a value whose name speaks of a secret:", check,
		Entry(nil, `{"accessToken":"«abc»","token":"«def»","jwt":"«a.b.c»","secret_key":"«sesame»","id":7}`),
		Entry(nil, `{"card":{"number":"«4242424242424242»","cvc":«123»,"pin": "«0000»","exp_year":2031}}`),
		Entry(nil, `{"tokens":3,"recovery_code":[«"ab","cd"»],"credentials":{"a":"«b»","c":«12»},"n":1}`),
		Entry(nil, `{"echo":"{\"password\":\"«a b»\",\"qty\":1}"}`),
		Entry(nil, `{'sessionId': '«abc»', 'n': 1}`),
		Entry(nil, `a=1&card%5Bcvc%5D=«123»&user[password]=«a%20b,c»&b=2`),
		Entry(nil, `<order><pin>«12 34»</pin><n apiKey="«abc»">1</n></order>`),
		Entry(nil, "Content-Disposition: form-data; name=\"pin\"\r\n\r\n«1234»\r\n--b"),
		Entry(nil, `map[otp:«123456» qty:1] Authorization: Bearer «a1b2c3d4»`),
		Entry(nil, `login --password «sesame» -u «ann:sesame» --region north`),
	)

	DescribeTable("loses what is neither a word, a number nor an id, under any name:", check,
		Entry(nil, `{"handoff":"«Zk8fQ2xL9pW3vN7m»"}`),
		Entry(nil, `use sk_live_«4eC39HqLyjWDarjtT1zdp7dc» next time`),
		Entry(nil, `«eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.TJVA95OrM7E2cBab30RMHrHDcEfxjoYZgeFONFh7HgQ»`),
		Entry(nil, `{"a":"«wJalrXUtnFEMI\/K7MDENG\/bPxRfiCYzzq8k2Lw0aa»"}`),
		Entry(nil, `«5f4dcc3b5aa765d61d8327deb882cf99»`),
		Entry(nil, `paid with «4000 0566 5566 5556», or «378282246310005»`),
		Entry(nil, `https://files.example.com/a.pdf?sv=2024-08-04&sig=«abc»&x=«9f8e7d6c»&page=2`),
		Entry(nil, `{"url":"/a?v=1\u0026sig=«q%2Bw%3D»\u0026n=2"} <a href="/b?v=1&amp;code=«123456»">`),
		Entry(nil, `postgres://app:«sesame»@db/orders https://«k3yk3y»@example.com`),
	)

	DescribeTable("keeps what a reader needs:", check,
		Entry(nil, `{"id":"ord_ae71f82d746f5f14","customer":"cus_NffrFeUfNV2Hib","_id":"507f1f77bcf86cd799439011"}`),
		Entry(nil, `{"id":"0b0e6f0a-7c1d-4d0e-9a57-3c8e1f2b6d44","n":9007199254740993,"at":1767225600000}`),
		Entry(nil, `{"amount":4999,"rate":0.30000000000000004,"currency":"usd","at":"2027-03-04T12:30:45.123456789Z"}`),
		Entry(nil, `{"code":"IDEMPOTENCY_KEY_REUSED_WITH_OTHER_PARAMETERS","type":"IdempotentParameterMismatchException"}`),
		Entry(nil, `{"message":"Die Transaktionsnummer ist ungültig","detail":"internationalization misconfiguration"}`),
		Entry(nil, `{"max_tokens":100,"token_type":"Bearer","has_password":false,"key":"colour","shipping":"fast"}`),
		Entry(nil, `{"idempotency_key":"k1","type":"https://example.com/problems/idempotency-key-reused#section-2.7"}`),
		Entry(nil, `/v1/orders/ord_ae71f82d746f5f14/refunds/re_37f01517a7f6953e?expand[]=latest_charge&limit=100`),
		Entry(nil, `invalid token: expired; no credentials: 401 Unauthorized`),
		Entry(nil, `java.lang.NullPointerException at org.example.XMLHttpRequestHandler.handle(Handler.java:42)`),
	)

	It("keeps the id of an execution however long it is, but no secret within it", func() {
		const id, token = "pi_3MtwBwLkdIwHu7ix28a3tqPa", "hunter2-of-ann"
		withToken := base64.RawStdEncoding.EncodeToString([]byte("order 7 of " + token))
		r := redact.New(token)
		r.Allow(id, withToken)
		expectHidden(r, id+" and "+id+"_secret_«YrKJUKribcBjcG8HVhfZluoGH»")
		Expect(r.Text(withToken)).To(Equal("b3JkZXIgNyBvZiB" + redact.Mask + "g"))
	})
})

var _ = Describe("What a user gives", func() {
	var r *redact.Redactor
	BeforeEach(func() {
		r = redact.New()
		r.AddURL("https://acme-corp.example.com/order-service/v2beta1/orders/pi_3MtwBwLkdIwHu7ix28a3tqPa")
	})

	DescribeTable("in a header is no secret if it is simple or repeats the address:", func(name, value string) {
		r.AddHeader(http.Header{name: {value}})
		Expect(r.Secrets()).To(BeEmpty())
	},
		Entry(nil, "X-Service", "orders"),
		Entry(nil, "X-Service", "order-service"),
		Entry(nil, "X-Region", "eu-west-1"),
		Entry(nil, "X-Forwarded-Host", "acme-corp.example.com"),
		Entry(nil, "Sec-Ch-Ua", `"Chromium";v="130", "Not?A_Brand";v="99"`),
		Entry(nil, "Authorization", "Bearer {{token}}"),
	)

	DescribeTable("in a header is otherwise a secret:", func(name, value, echo string) {
		r.AddHeader(http.Header{name: {value}})
		expectHidden(r, echo)
	},
		Entry(nil, "X-Shop", "open-sesame", "bad «open-sesame»"),
		Entry(nil, "X-Shop", "hunter2", "bad «hunter2»"),
		Entry(nil, "X-Shop", "x7!k9#q2", "bad «x7!k9#q2»"),
		Entry(nil, "X-Shop", "483920", "bad «483920»"),
		Entry(nil, "X-Api-Key", "orders", "bad «orders»"),
		Entry(nil, "X-Shop", "Token sesame", "bad «sesame»"),
		Entry(nil, "Referer", "https://example.com/cart?t=9f8e7d6c", "/cart «9f8e7d6c»"),
		Entry(nil, "Cookie", "next=https://acme-corp.example.com/order-service; lang=en; s=9f8e7d6c",
			"POST /order-service en «9f8e7d6c»"),
		Entry(nil, "Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte("alice:sesame")), "alice «sesame»"),
		Entry(nil, "Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte("sesame:")), "bad «sesame»"),
	)

	It("in a variable is a secret, unless it is a small number or repeats the address", func() {
		r.AddVariables(map[string]string{
			"BASE": "https://acme-corp.example.com/order-service/v2beta1/", "WHAT": "orders", "AMOUNT": "500",
			"MAIDEN_NAME": "Smith", "PIN": "1234", "HOOK": "/orders/pi_3MtwBwLkdIwHu7ix28a3tqPa",
		})
		Expect(r.Secrets()).To(ConsistOf("Smith", "1234", "3MtwBwLkdIwHu7ix28a3tqPa"))
	})

	It("in a sample is hidden also where a target repeats it without its name, and its ids are shown", func() {
		r.AddBody([]byte(`{"price":"price_1MoBy5LkdIwHu7ixZhnattbh","pin":4711,"n":"4242424242424242","qty":12}`))
		expectHidden(r, "12 of price_1MoBy5LkdIwHu7ixZhnattbh: «4711» is wrong for «424242424242»…")
	})

	It("in a path is shown, unless it is longer than any id", func() {
		r.AddURL("/bot/AAHdqTcvCH1vGWJxfSeofSAs0K5PALDsaw7/send?code=abc&to=7")
		expectHidden(r, "/pi_3MtwBwLkdIwHu7ix28a3tqPa /bot/«AAHdqTcvCH1vGWJxfSeofSAs0K5PALDsaw7»/send «abc»")
	})

	It("is hidden in part, but its ordinary words are not", func() {
		r.Add("payments-key-9f8e7d6c5b4a", "correct-horse-battery-staple")
		expectHidden(r, "/payments: the key …«6c5b4a», or «correct-horse-batt»…, is not correct")
	})

	It("is found with the name that it was given under", func() {
		r.AddBody([]byte(`a=1&card[pin]=4711`))
		Expect(r.Find("is 4711?")).To(Equal([]redact.Span{{Start: 3, End: 7, Name: "card[pin]"}}))
	})

	DescribeTable("explains the masks in a name that was written earlier:", func(written, shown string, matches bool) {
		r.AddHeader(http.Header{"X-Service": {"orders"}, "X-Field": {"qty"}, "X-Api-Key": {"9f8e7d6c"}})
		r.AddVariables(map[string]string{"API": "/order-service"})
		Expect(r.Matches(written, shown)).To(Equal(matches))
	},
		Entry(nil, "POST /[redacted]", "POST /orders", true),
		Entry(nil, "POST [redacted]/[redacted] (2)", "POST /order-service/orders (2)", true),
		Entry(nil, "lines.0.[redacted]", "lines.0.qty", true),
		Entry(nil, "POST /[redacted]/[redacted]", "POST /[redacted]/orders", true),
		Entry(nil, "POST /9f8e7d6c", "POST /[redacted]", true),
		Entry(nil, "POST /[redacted]", "POST /refunds", false),
		Entry(nil, "POST /[redacted]", "POST /orders/7", false),
		Entry(nil, "POST /orders", "POST /qty", false),
	)
})

var _ = DescribeTable("The complaint of a command keeps only its ordinary words:", func(said, shown string) {
	Expect(redact.Prose(said)).To(Equal(shown))
},
	Entry(nil, "Error: not logged in (HTTP 401)", "Error: not logged in (HTTP 401)"),
	Entry(nil, "/bin/sh: 1: ./login.sh: not found", "/bin/sh: 1: ./login.sh: not found"),
	Entry(nil, "+ curl -u ann:sesame https://example.com/login", "[redacted] curl [redacted]"),
	Entry(nil, "wrong password sesame for ann", "wrong password [redacted]"),
	Entry(nil, "login with open-sesame or 483920 failed", "login with [redacted] or [redacted] failed"),
	Entry(nil, "there is no token", "there is no token"),
)
