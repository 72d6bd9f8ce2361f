package mockserver_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/mockserver"
)

var order = post("/orders", `{"item":"book","qty":1}`).key(`"k"`)

func (m *mock) orders() string { return m.send(get("/orders")).json("#") }

func orderWith(members string) request {
	return order.saying(`{"item":"book","qty":1,` + members + `}`)
}

func upload(boundary, filename, content string) request {
	part := "--" + boundary + "\r\nContent-Disposition: form-data; name=%s\r\n\r\n%s\r\n"
	body := fmt.Sprintf(part+part+part, "item", "poster", "qty", "1", fmt.Sprintf("file; filename=%q", filename), content)
	return order.saying(body+"--"+boundary+"--\r\n").with("Content-Type", "multipart/form-data; boundary="+boundary)
}

var _ = Describe("Orders", func() {
	var m *mock
	BeforeEach(func() { m = start(mockserver.Config{}) })

	It("has the orders that it is given, until they are deleted", func() {
		given := []map[string]any{{"id": "o1", "item": "lamp", "qty": 2}, {"id": "o2"}}
		m := start(mockserver.Config{Data: mockserver.Data{"/orders": given}})
		created := m.send(order).json("id")
		Expect(m.send(get("/orders/o1")).json("item")).To(Equal("lamp"))
		Expect(m.send(get("/orders/o2").by(http.MethodDelete))).To(beAnswered(204))
		Expect(m.send(get("/orders/o2"))).To(beAnswered(404))
		Expect(m.send(get("/orders")).json("#.id")).To(Equal(`["o1","` + created + `"]`))
		Expect(mockserver.New(mockserver.Config{Data: mockserver.Data{"/v1/usage": map[string]int{"used": 1}}})).Error().
			To(MatchError("data: /v1/usage: the executor usage takes no data"))
	})

	It("creates an order once, which its account alone can read and list", func() {
		first := m.send(orderWith(`"note":"hello","reference":9007199254740993`))
		Expect(first).To(And(beAnswered(201), haveHeader("Location", "/orders/"+first.json("id"))))
		Expect(first.json("[note,reference]")).To(Equal(`["hello",9007199254740993]`))
		Expect(m.send(orderWith(`"reference":9007199254740993,"note":"hello"`))).To(beReplayOf(first))
		Expect(m.send(get(first.Header.Get("Location"))).Body).To(Equal(first.Body))
		Expect(m.send(get("/orders")).json("#.id")).To(Equal(`["` + first.json("id") + `"]`))
		Expect(m.send(get("/orders").as("bob")).Body).To(BeEquivalentTo("[]"))
		Expect(m.send(get(first.Header.Get("Location")).as("bob"))).To(beAnswered(404))
	})

	It("keeps refunds and their keys apart from orders", func() {
		Expect(m.send(order.to("/refunds"))).To(beAnotherThan(m.send(order)))
		Expect(m.orders()).To(Equal("1"))
		Expect(m.send(get("/refunds")).json("0.id")).To(HavePrefix("ref_"))
	})

	It("takes a bare key for the quoted one", func() {
		Expect(m.send(order.key(`a"b\c`))).To(beReplayOf(m.send(order.key(`"a\"b\\c"`))))
	})

	DescribeTable("refuses a key", func(reason string, keys ...string) {
		Expect(m.send(order.with("Idempotency-Key", keys...))).To(beRefused(400, reason))
	},
		Entry(nil, "needs an idempotency key"), Entry(nil, "at least 1", `""`), Entry(nil, "closing quote is missing", `"a`),
		Entry(nil, "follows its closing quote", `"a"b`), Entry(nil, "backslash", `"a\n"`),
		Entry(nil, "printable ASCII", `"é"`),
		Entry(nil, "several", "a", "b"), Entry("of some KB", "at most 1024", strings.Repeat("k", 8000)),
	)

	It("leads to documentation", func() {
		m.send(order)
		for _, refused := range []answer{
			m.send(order.with("Idempotency-Key")), m.send(orderWith(`"note":""`)), m.send(order.playing("in-progress")),
		} {
			Expect(refused.Header.Get("Link")).To(ContainSubstring("<" + refused.json("type") + ">"))
			Expect(refused.json("type")).To(HavePrefix("https://"))
		}
	})

	DescribeTable("tells apart", func(first, second request) {
		Expect(m.send(first)).To(beAnswered(201))
		Expect(m.send(second)).To(beRefused(422, "idempotency_conflict"))
	},
		Entry("nested members", orderWith(`"shipping":{"address":{"city":"a"}}`),
			orderWith(`"shipping":{"address":{"city":"b"}}`)),
		Entry("the order of an array", orderWith(`"tags":["a","b"]`), orderWith(`"tags":["b","a"]`)),
		Entry("types", orderWith(`"size":1`), orderWith(`"size":"1"`)),
		Entry("big integers", orderWith(`"reference":9007199254740992`), orderWith(`"reference":9007199254740993`)),
		Entry("the ends of long texts", orderWith(`"note":"`+strings.Repeat("a", 1e5)+`b"`),
			orderWith(`"note":"`+strings.Repeat("a", 1e5)+`c"`)),
		Entry("queries", order, order.to("/orders?priority=high")),
		Entry("the names of files", upload("x", "a/f.txt", "data"), upload("x", "b/f.txt", "data")),
		Entry("the bytes of files", upload("x", "f.txt", "data"), upload("x", "f.txt", "date")),
	)

	It("takes multipart bodies and forms for the same whatever their boundary and order", func() {
		first := m.send(upload("one", "f.txt", "data"))
		Expect(first.json("file")).To(MatchJSON(`{"name":"f.txt","size":4}`))
		Expect(m.send(upload("two", "f.txt", "data"))).To(beReplayOf(first))
		form := order.key("form").with("Content-Type", "application/x-www-form-urlencoded")
		Expect(m.send(form.saying("item=a+b&qty=1&shipping[method]=express"))).
			To(And(beAnswered(201), beReplayOf(m.send(form.saying("shipping%5Bmethod%5D=express&qty=1&item=a%20b")))))
	})

	It("stores a failure, which creates nothing", func() {
		failing := order.saying(`{"item":"fail","qty":7}`)
		first := m.send(failing)
		Expect(first).To(beRefused(502, "warehouse_failed", "ord_"))
		Expect(m.send(failing)).To(beReplayOf(first))
		Expect(m.orders()).To(Equal("0"))
	})

	Describe("credentials", func() {
		jwt := func(claims string) string {
			return "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".c2ln"
		}

		It("share an account when they are JWTs of one subject", func() {
			first := m.send(order.as(jwt(`{"sub":"ann","exp":1}`)))
			Expect(m.send(order.as(jwt(`{"sub":"ann","exp":2}`)))).To(beReplayOf(first))
			Expect(m.send(order.as(jwt(`{"sub":"ben"}`)))).To(beAnotherThan(first))
			Expect(m.send(order.as("ann"))).To(beAnotherThan(first))
			Expect(m.send(order.as(jwt(`{"sub":null,"n":1}`)))).To(beAnotherThan(m.send(order.as(jwt(`{"sub":null,"n":2}`)))))
		})

		It("are needed for a replay too", func() {
			m.send(order)
			Expect(m.send(order.with("Authorization"))).To(beRefused(401, "Authorization"))
			Expect(m.send(order.with("Authorization", "Basic alice"))).To(beAnswered(401))
			Expect(m.send(order.with("Authorization", "bearer alice"))).To(beAnswered(201))
		})

		It("belong to the accounts that are configured", func() {
			m = start(mockserver.Config{Accounts: map[string]mockserver.Account{
				"shop": {Credentials: []string{"one", "two"}, Plan: mockserver.Plan{Quota: 1}},
				"gone": {Credentials: []string{"old"}, Revoked: true},
			}})
			Expect(m.send(order.as("two"))).To(beReplayOf(m.send(order.as("one"))))
			Expect(m.send(order.as("two").key("next"))).To(beAnswered(402))
			Expect(m.send(take.as("two"))).To(beAnswered(200), "each API has its own quota")
			Expect(m.send(order.as("old"))).To(beAnswered(401))
			Expect(m.send(order.as("shop"))).To(beAnswered(201))
		})
	})
})
