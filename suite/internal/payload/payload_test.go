package payload_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/payload"
)

func parse(body string, header ...string) *payload.Request {
	GinkgoHelper()
	request, err := payload.Parse("POST", "http://127.0.0.1/orders", http.Header{"Content-Type": header}, []byte(body),
		nil)
	Expect(err).NotTo(HaveOccurred())
	return request
}

// firstChange returns the body with its first field changed, or "" if that is not allowed.
func firstChange(policy payload.Policy, request *payload.Request) string {
	changes := policy.Changes(request, request.Fields()[0])
	if len(changes) == 0 {
		return ""
	}
	return string(changes[0].Request.Body())
}

var _ = Describe("Changing a sample", func() {
	DescribeTable("takes the smallest step",
		func(body, changed string) { Expect(firstChange(payload.Policy{}, parse(body))).To(Equal(changed)) },
		Entry(nil, `{"amount":500,"big":12345678901234567890}`, `{"amount":499,"big":12345678901234567890}`),
		Entry(nil, `{"qty":1}`, `{"qty":0}`),
		Entry(nil, `{"price":"19.99"}`, `{"price":"19.98"}`),
		Entry(nil, `{"total":10.00}`, `{"total":9.00}`),
		Entry(nil, `{"currency":"USD"}`, `{"currency":"EUR"}`),
		Entry(nil, `{"to":"ann@shop.test"}`, `{"to":"idemspec@example.org"}`),
		Entry(nil, `{"hook":"https://shop.test/x"}`, `{"hook":"https://example.org/"}`),
		Entry(nil, `{"street":"5 High Road"}`, `{"street":"1 Example Street"}`),
		Entry(nil, `lines[0][qty]=3&a=b`, `lines%5B0%5D%5Bqty%5D=2&a=b`),
	)

	DescribeTable("leaves alone what points at somebody, or keeps a request harmless",
		func(body string) { Expect(firstChange(payload.Policy{}, parse(body))).To(BeEmpty()) },
		Entry(nil, `{"customerId":7}`), Entry(nil, `{"source":"tok_4242"}`), Entry(nil, `{"iban":"DE02120300000000202051"}`),
		Entry(nil, `{"dry_run":true}`), Entry(nil, `{"api_key":"abc"}`), Entry(nil, `{"ref":"a-{{unique}}"}`),
	)

	It("obeys vary and keep", func() {
		Expect(firstChange(payload.Policy{Compare: spec.Compare{Vary: []string{"user_id"}}}, parse(`{"user_id":7}`))).
			To(Equal(`{"user_id":6}`))
		for _, name := range []string{"lines.0.qty", "lines.qty", "/lines/0/qty", "lines", "QTY"} {
			Expect(firstChange(payload.Policy{Compare: spec.Compare{Keep: []string{name}}}, parse(`{"lines":[{"qty":7}]}`))).
				To(BeEmpty(), name)
		}
	})

	It("changes one text of an XML body", func() {
		Expect(firstChange(payload.Policy{}, parse("<o a='1'>\n <qty>3</qty><item>b</item></o>", "text/xml"))).
			To(Equal("<o a='1'>\n <qty>2</qty><item>b</item></o>"))
	})

	It("changes a file and its name apart, and the boundary alone", func() {
		request := parse("--B\r\nContent-Disposition: form-data; name=\"f\"; filename=\"a.txt\"\r\n\r\nhello\r\n--B--\r\n",
			"multipart/form-data; boundary=B")
		fields := request.Fields()
		Expect(string(payload.Policy{}.Changes(request, fields[0])[0].Request.Body())).
			To(And(ContainSubstring(`"a.txt"`), ContainSubstring("helln")))
		Expect(string(payload.Policy{}.Changes(request, fields[1])[0].Request.Body())).
			To(And(ContainSubstring(`"ax.txt"`), ContainSubstring("hello")))
		other := request.WithNewBoundary()
		Expect(other.Body()).NotTo(Equal(request.Body()))
		Expect(parse(string(other.Body()), other.Header.Get("Content-Type")).Fields()).To(Equal(fields))
	})

	It("puts long values only into free text", func() {
		Expect(payload.Policy{}.Long(parse(`{"item":"book","name":"Ann Lee"}`))).To(BeEmpty())
		Expect(payload.Policy{}.Long(parse(`{"item":"book","note":"hi"}`))).To(HaveEach(HaveField("First.Subject", "note")))
	})

	It("gives each key its own unique values, and a retry the same", func() {
		request := parse(`{"a":"{{unique}}","b":"{{uuid}}","c":{{number}}}`)
		under := func(key string) []byte {
			_, body := request.Encode(key, nil)
			return body
		}
		Expect(under("k1")).To(And(Equal(under("k1")), Not(Equal(under("k2"))), Satisfy(json.Valid)))
	})

	It("names what is wrong with a body", func() {
		_, err := payload.Parse("POST", "http://127.0.0.1/", nil, []byte(`{"a":1,"a":2}`), nil)
		Expect(err).To(MatchError(ContainSubstring("duplicate")))
		_, err = payload.Parse("POST", "http://127.0.0.1/", nil, []byte(strings.Repeat("[", 5000)), nil)
		Expect(err).To(MatchError(ContainSubstring("more than 100 levels")))
	})

	It("keeps the value in every respelling, and changes it in every change", func() {
		random := rand.New(rand.NewPCG(7, 7))
		for range 200 {
			body, err := json.Marshal(map[string]any{"a": randomValue(random, 3), "b": randomValue(random, 3)})
			Expect(err).NotTo(HaveOccurred())
			request := parse(string(body))
			for _, same := range append(request.Respellings(), payload.Change{Request: request.Reordered()}) {
				Expect(same.Request.Body()).To(And(MatchJSON(body), Not(Equal(body))))
			}
			for _, field := range request.Fields() {
				for _, change := range (payload.Policy{}).Changes(request, field) {
					Expect(change.Request.Body()).NotTo(MatchJSON(body))
				}
			}
		}
	})
})

func randomValue(random *rand.Rand, depth int) any {
	switch kind := random.IntN(4 + 2*min(depth, 1)); kind {
	case 0:
		return random.IntN(20) - 5
	case 1:
		return float64(random.IntN(2000)) / 100
	case 2:
		return []string{"", "a", "Счёт", "😀 ok", `"\`, "<p>x</p>", "-"}[random.IntN(7)]
	case 3:
		return random.IntN(2) == 0
	case 4:
		return []any{randomValue(random, depth-1), randomValue(random, depth-1)}
	default:
		return map[string]any{fmt.Sprint("m", depth): randomValue(random, depth-1), "n": nil}
	}
}
