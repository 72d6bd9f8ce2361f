package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/chromedp/chromedp/kb"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"

	"github.com/idemspec/idemspec/mockserver"
)

var _ = Describe("The dashboard's rows", func() {
	It("have the key of a refused request, and the filter finds it", func() {
		m := startMock(mockserver.Config{})
		m.order("bad-body", `{"qty":"many"}`)
		m.order(`"unclosed`, book)
		m.call("POST /take", `{"url":"https://example.com"}`, "X-API-Key: test", "Idempotency-Key: short")
		m.order("no-credential", book, "Authorization: ")
		m.call("POST /odrers", book, `Idempotency-Key: "no-route"`)
		dashboard := m.dashboard()
		dashboard.shows(".key").Should(Equal("no-route\nno-credential\nshort\n\"unclosed\nbad-body"))
		dashboard.shows(".chip b").Should(Equal("404\n401\n400\n400\n400"))
		for _, key := range []string{"bad-body", "short"} {
			dashboard.fill("#search", key)
			dashboard.shows(".key").Should(Equal(key))
		}
	})

	It("have a refused request's key from its body too, or say that they could not read it", func() {
		m := mockOf("testdata/pictures.yaml")
		m.call("POST /prints", `{"idempotency_key":"in-body","copies":"many"}`)
		m.call("POST /prints", `{"idempotency_key":7}`)
		m.call("POST /prints", `idempotency_key=k`, "Content-Type: text/plain")
		m.dashboard().shows(".key").Should(Equal("key not read\n7\nin-body"))
	})

	It("are found by a quoted key, a result and a finding's name", func() {
		m := startMock(mockserver.Config{})
		id := m.order(`"a\"b"`, book)
		m.order("edited", book)
		m.order("edited", `{"item":"lamp","qty":1}`)
		dashboard := m.dashboard()
		for _, search := range [][2]string{{`"a\"b"`, `a"b`}, {"key-kept-after-edit", "edited"}, {id, `a"b`}} {
			dashboard.fill("#search", search[0])
			dashboard.shows(".key").Should(Equal(search[1]))
		}
	})

	It("say that a key had expired, and show both results", func() {
		m := startMock(mockserver.Config{})
		first := m.order("k", book)
		m.call("POST /_idemspec/clock", `{"advance":"25h"}`)
		second := m.order("k", book)
		m.order("k", book, "Idemspec-Scenario: expired")
		dashboard := m.dashboard()
		dashboard.shows(".gap").Should(Equal("key expired\nkey expired"))
		dashboard.shows(".result").Should(HavePrefix("results %s, %s, ", first, second))
		dashboard.click(".row")
		dashboard.shows("#details .note").Should(
			MatchRegexp(`^The key had expired: #1 took it 25 h earlier.* kept for 24 h.*\nThe scenario expired`))
	})

	It("show each response without its secrets", func() {
		m := mockOf("testdata/pictures.yaml")
		answer := m.call("POST /pictures", `{}`, "Idempotency-Key: k").Body.String()
		dashboard := m.dashboard()
		dashboard.click(".row")
		dashboard.shows("#details .response").Should(And(
			HavePrefix("Response 201"), ContainSubstring(gjson.Get(answer, "id").Str),
			Not(ContainSubstring(gjson.Get(answer, "access_token").Str))))
	})

	It("update while they are open, and have the focus back after Escape", func() {
		m := startMock(mockserver.Config{})
		m.order("k", book)
		dashboard := m.dashboard()
		dashboard.click(".row")
		dashboard.shows("#details .chip").Should(MatchRegexp(`^201\s+executed$`))
		m.order("k", book)
		m.order("later", book)
		dashboard.shows("#details .chip").Should(MatchRegexp(`replayed$`))
		dashboard.shows(".key").Should(Equal("later\nk"))
		dashboard.press(kb.Escape)
		dashboard.shows(".row:focus .key").Should(Equal("k"))
	})

	Describe("of a conflict", func() {
		var m mock
		BeforeEach(func() { m = mockOf("testdata/pictures.yaml") })
		conflict := func(first, second string, headers ...string) tab {
			Expect(m.call("POST /pictures", first, "Idempotency-Key: k").Code).To(Equal(http.StatusCreated))
			m.call("POST /pictures", second, append(headers, "Idempotency-Key: k")...)
			dashboard := m.dashboard()
			dashboard.click(".row")
			return dashboard
		}

		It("list only what the contract takes for different, and an absent secret as absent", func() {
			conflict(`{"format":"jpg","scale":1,"width":800}`, `{"format":"jpeg","scale":1.0,"password":"hunter2"}`).
				shows("#details td").Should(Equal("password\nabsent\n[redacted]"))
		})

		It("list the media type, if only that differs", func() {
			conflict(`{"scale":2}`, `scale=2`, "Content-Type: application/x-www-form-urlencoded").shows("#details td").
				Should(Equal("(media type)\napplication/json\napplication/x-www-form-urlencoded"))
		})

		It("count the fields that they leave out", func() {
			fields := map[string]int{}
			for i := range 62 {
				fields[fmt.Sprint("field", i)] = i
			}
			many, err := json.Marshal(fields)
			Expect(err).NotTo(HaveOccurred())
			conflict(`{}`, string(many)).shows("#details .note").Should(Equal("And 12 more fields, not shown."))
		})

		It("say why there is no table", func() {
			const namespace = "Idemspec-Namespace: small"
			m.call("POST /pictures", `{"scale":1}`, "Idempotency-Key: k", namespace)
			for range 10 {
				m.call("POST /pictures", strings.Repeat(" ", 200<<10)+"{}", "Idempotency-Key: filler", namespace)
			}
			m.call("POST /pictures", `{"scale":2}`, "Idempotency-Key: k", namespace)
			dashboard := open(m.URL + "/_idemspec/?namespace=small")
			dashboard.click(".row")
			dashboard.shows("#details .note").Should(HaveSuffix("the request that took this key is not in the journal."))
		})
	})
})
