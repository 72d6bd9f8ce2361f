package journal_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/observe/journal"
)

const credential = "sk_test_4eC39HqLyjWD"

func post(target, mediaType, body string) *journal.Event {
	request := httptest.NewRequest(http.MethodPost, target, nil)
	request.Header.Set("Content-Type", mediaType)
	return &journal.Event{Request: request, Body: []byte(body), Key: "k", Credential: credential, Outcome: seam.Executed,
		Executed: true}
}

var _ = Describe("The journal", func() {
	var j *journal.Journal
	BeforeEach(func() { j = journal.New(journal.LimitsOf(""), func(*journal.Entry) {}) })

	It("keeps the latest entries, and counts them all", func() {
		event := post("/", "", "")
		for range 10_005 {
			j.Record(new(*event))
		}
		all := j.Since(0)
		Expect(all.Entries).To(HaveLen(10_000))
		Expect(all.Entries[0].ID).To(BeEquivalentTo(6))
		Expect(all.Totals.Executions).To(Equal(10_005))
	})

	It("keeps at most 32 MiB", func() {
		event := post("/", "", strings.Repeat("x", 256<<10))
		for range 200 {
			j.Record(new(*event))
		}
		Expect(j.Since(0).Entries).To(HaveLen(127))
	})

	It("shows only what changed since a revision", func() {
		slow := post("/slow", "", "")
		j.Start(slow)
		j.Record(post("/quick", "", ""))
		seen := j.Since(0)
		Expect(seen.Entries[0].Outcome).To(Equal(journal.Running))
		Expect(j.Since(seen.Revision).Entries).To(BeEmpty())

		j.Charge(slow.ID, 3)
		j.Record(slow)
		changes := j.Since(seen.Revision)
		Expect(changes.Entries).To(ConsistOf(And(HaveField("Outcome", seam.Executed), HaveField("Charged", 3))))
		Expect(changes.Totals).To(Equal(journal.Totals{Requests: 2, Executions: 2, Charges: 3}))
	})

	It("ignores the end of a request from before a reset", func() {
		slow := post("/", "", "")
		j.Start(slow)
		j.Reset()
		j.Charge(slow.ID, 1)
		j.Record(slow)
		Expect(j.Since(0)).To(And(HaveField("Entries", BeEmpty()), HaveField("Totals", BeZero())))
	})

	conflict := func(first, second *journal.Event) journal.Details {
		second.Outcome, second.Executed = seam.Conflict, false
		j.Record(first)
		j.Record(second)
		entry, owner := j.Find(second.ID)
		return entry.Details(owner)
	}
	const form, multipart = "application/x-www-form-urlencoded", "multipart/form-data; boundary=b"
	file := func(name string) string {
		return "--b\r\nContent-Disposition: form-data; name=\"f\"; filename=\"" + name + "\"\r\n\r\nabc\r\n--b--\r\n"
	}
	differs := func(field, first, second string) journal.Difference {
		return journal.Difference{Field: field, First: first, Second: second}
	}

	DescribeTable("names the fields in which a conflict differs",
		func(first, second *journal.Event, want ...journal.Difference) {
			Expect(conflict(first, second).Differences).To(Equal(want))
		},
		Entry("in JSON", post("/", "", `{"a":1,"b":{"c":[1,2]},"d":"x"}`),
			post("/", "", `{"d":"x", "b":{"c":[1,"2"]},"e":null}`),
			differs("a", "1", ""), differs("b.c.1", "2", `"2"`), differs("e", "", "null")),
		Entry("in big numbers", post("/", "", `{"n":9007199254740992}`), post("/", "", `{"n":9007199254740993}`),
			differs("n", "9007199254740992", "9007199254740993")),
		Entry("in path and query", post("/a?x=1&y=2", "", ""), post("/b?y=2&x=3", "", ""),
			differs("(path)", "/a", "/b"), differs("?x", `"1"`, `"3"`)),
		Entry("in forms", post("/", form, "a[b]=1&c=2"), post("/", form, "c=2&a[b]=1&a[b]=5"), differs("a[b].1", "", `"5"`)),
		Entry("in file names", post("/", multipart, file("a.txt")), post("/", multipart, file("b.txt")),
			differs("f", `file "a.txt", 3 bytes, checksum ba7816bf`, `file "b.txt", 3 bytes, checksum ba7816bf`)),
		Entry("at the end of a long text", post("/", "", strings.Repeat("x", 999)+"a"),
			post("/", "", strings.Repeat("x", 999)+"b"),
			differs("(body)", "…"+strings.Repeat("x", 25)+`a"`, "…"+strings.Repeat("x", 25)+`b"`)),
	)

	It("tells bodies apart that it could not keep", func() {
		huge := strings.Repeat("x", 1<<20)
		Expect(conflict(post("/", "", huge+"a"), post("/", "", huge+"b")).Differences).
			To(ConsistOf(HaveField("Field", "(body)")))
	})

	It("takes a repeat for the request that took the key, if it has only that", func() {
		replay := post("/", "", `{"a":1}`)
		replay.Outcome, replay.Executed = seam.Replayed, false
		Expect(conflict(replay, post("/", "", `{"a":2}`)).Differences).To(ConsistOf(differs("a", "1", "2")))
	})

	It("keeps only the start of a response, and no half of a secret", func() {
		event := post("/", "", "")
		event.Response = []byte(strings.Repeat("a ", 2040) + credential + strings.Repeat(" a", 1<<20))
		j.Record(event)
		entry, _ := j.Find(event.ID)
		Expect(cap(entry.Response)).To(BeNumerically("<", 10<<10))
		Expect(entry.Details(nil).Response).To(And(HaveSuffix("…"), Not(ContainSubstring(credential[:10]))))
	})

	It("shows no secret", func() {
		event := func(password string) *journal.Event {
			e := post("/"+credential+"?odd="+credential+"&sig=signed-"+password, "",
				`{"note":"`+credential+`","user":{"password":"`+password+`","session":"session-`+password+`"}}`)
			e.Key, e.Account, e.Message = "key-"+credential, credential, "refused "+credential
			e.Response = e.Body
			return e
		}
		details := conflict(event("hunter2-first"), event("hunter2-second"))
		Expect(details.Differences).To(ContainElement(HaveField("Field", "user.password")))
		Expect(json.Marshal(details)).NotTo(Or(ContainSubstring(credential), ContainSubstring("hunter2")))
	})
})

var _ = DescribeTable("The id of an event", func(body, want string, headers ...string) {
	header := http.Header{}
	for _, name := range headers {
		header.Set(name, name)
	}
	Expect(journal.EventID(header, []byte(body))).To(Equal(want))
},
	Entry("is in a header first", `{"id":"b"}`, "webhook-id", "webhook-id", "X-Request-Id", "X-Device-Id"),
	Entry("is the event's, not the delivery's", "", "X-Shopify-Event-Id", "X-Shopify-Webhook-Id", "X-Shopify-Event-Id"),
	Entry("is in the body", ` {"id":"order","event_id":9007199254740993}`, "9007199254740993", "X-Trace-Id"),
	Entry("is not deeper in it", `{"data":{"id":"order"}}`, ""),
	Entry("is not in other text", `note={"id":"order"}`, ""),
)

var _ = DescribeTable("The id of a result", func(body, location, want string) {
	Expect(journal.ResultID(http.Header{"Location": {location}}, []byte(body))).To(Equal(want))
},
	Entry("is in the body first", `{"customer":{"id":1},"id":"ch_1"}`, "/charges/2", "ch_1"),
	Entry("is in an envelope", `{"payment":{"id":"p1"}}`, "", "p1"),
	Entry("is not that of something else", `{"total":5,"customer":{"id":1}}`, "", ""),
	Entry("is in a Location, without its query", "%PDF", "https://example.com/files/7?sig=secret", "7"),
)
