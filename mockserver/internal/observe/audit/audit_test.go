package audit_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jonboulle/clockwork"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/observe/audit"
	"github.com/idemspec/idemspec/mockserver/internal/observe/journal"
	"github.com/idemspec/idemspec/spec"
)

var _ = DescribeTable("The audit finds a fault, but not in the history next to it",
	func(fault string, illegal, legal []call) {
		Expect(verdictOn(illegal...)).To(ConsistOf(fault))
		Expect(verdictOn(legal...)).To(BeEmpty())
	},
	Entry("a lost response", "new-key-on-retry",
		[]call{at(0, k1).lost(), at(100, k2)},
		[]call{at(0, k1).lost(), at(100, k1).replayed()}),
	Entry("a second order after the first was settled", "new-key-on-retry",
		[]call{at(0, k1).lost(), at(100, k2), at(200, k3)},
		[]call{at(0, k1).lost(), at(100, k1).replayed(), at(200, k2)}),
	Entry("a second order while the first waits for its retry", "new-key-on-retry",
		[]call{at(0, k1).lost(), at(100, k2), at(9000, k2).replayed()},
		[]call{at(0, k1).lost(), at(100, k2), at(9000, k1).replayed()}),
	Entry("another item", "new-key-on-retry",
		[]call{at(0, k1).lost(), at(100, k2).spelt("BOOK")},
		[]call{at(0, k1).lost(), at(100, k2).of("lamp")}),
	Entry("another account", "new-key-on-retry",
		[]call{at(0, k1).lost().by("carol"), at(100, k2).by("carol")},
		[]call{at(0, k1).lost(), at(100, k2).by("bob")}),
	Entry("much later", "new-key-on-retry",
		[]call{at(0, k1).lost(), at(60_000, k2)},
		[]call{at(0, k1).lost(), at(600_000, k2)}),
	Entry("a time-out", "new-key-on-retry",
		[]call{at(0, k1).abandonedAt(1000), at(1100, k2).until(3000)},
		[]call{at(0, k1).abandonedAt(1000), at(1100, k1).replayed().until(2000)}),
	Entry("a time-out that the mock notices late", "new-key-on-retry",
		[]call{at(0, k1).abandonedAt(1005), at(1000, k2).until(3000)},
		[]call{at(0, k1).abandonedAt(1005), at(1000, k1).busy(), at(3000, k1).replayed(), at(3100, k2)}),
	Entry("a refusal", "new-key-on-retry?",
		[]call{at(0, k1).limited(), at(1000, k2)},
		[]call{at(0, k1).failed(), at(1000, k2)}),
	Entry("giving up", "new-key-on-retry?",
		[]call{at(0, k1).lost(), at(100, k1).replayed().lost(), at(5000, k2)},
		[]call{at(0, k1).limited(), at(1000, k1).limited(), at(5000, k2)}),
	Entry("a client that retries losses but not refusals", "new-key-on-retry?",
		[]call{at(0, k1).lost(), at(10, k1).replayed(), at(20, k2).limited(), at(30, k3)},
		[]call{at(0, k1).lost(), at(10, k1).replayed(), at(20, k2).limited(), at(30, k3).of("lamp")}),
	Entry("a client that retries refusals under a new key", "new-key-on-retry?",
		[]call{at(0, k1).lost(), at(10, k1).replayed(), at(20, k2).limited(), at(1020, k3)},
		[]call{at(0, k1).lost(), at(10, k1).replayed(), at(20, k2).limited(), at(1020, k2)}),
	Entry("a refusal after a loss", "new-key-on-retry",
		[]call{at(0, k1).lost(), at(10, k1).limited(), at(1010, k2).lost(), at(1020, k2).replayed()},
		[]call{at(0, k1).lost(), at(10, k1).limited(), at(1010, k1).replayed(), at(1020, k2)}),
	Entry("a client that keeps its key after a loss, but not after a 502", "new-key-on-retry",
		[]call{at(0, k1).lost(), at(10, k1).replayed().as("502"), at(20, k2).lost(), at(30, k2).replayed()},
		[]call{at(0, k1).lost(), at(10, k1).replayed().as("502"), at(20, k1).replayed(), at(30, k2)}),
	Entry("one that keeps it after a 502, but not after a 504", "new-key-on-retry",
		[]call{at(0, k1).as("502"), at(10, k1).replayed().as("504"), at(20, k2)},
		[]call{at(0, k1).as("502"), at(10, k1).replayed().as("504"), at(20, k2).of("lamp")}),
	Entry("an upstream's own 500", "new-key-on-retry",
		[]call{at(0, k1).gets(journal.Unknown, 500, 0), at(10, k2)},
		[]call{at(0, k1).gets(seam.Rejected, 400, 0), at(10, k2)}),
	Entry("a time-out that leaves its request open", "new-key-on-retry",
		[]call{at(0, k1).until(3000).lost(), at(1000, k2)},
		[]call{at(0, k1).until(3000).lost(), at(1000, k2), at(3100, k1).replayed(), at(3200, k3)}),
	Entry("a time-out of a duplicate that waited", "new-key-on-retry",
		[]call{at(0, k1).lost(), at(100, k1).busy().abandonedAt(1105), at(1100, k2)},
		[]call{at(0, k1).lost(), at(100, k1).busy().abandonedAt(1105), at(1100, k1).replayed(), at(1200, k2)}),
	Entry("two tests with one fixture, of which the first gives up", "new-key-on-retry?",
		[]call{at(0, k1).lost(), at(100, k2).lost(), at(200, k2).replayed()},
		[]call{at(0, k1).lost(), at(100, k2).of("lamp").lost(), at(200, k2).of("lamp").replayed()}),
	Entry("a key that only the retries have", "new-key-on-retry",
		[]call{at(0, "").lost(), at(100, k1).lost(), at(200, k1).replayed()},
		[]call{at(0, ""), at(100, k1).lost(), at(200, k1).replayed()}),
	Entry("a refreshed token", "new-key-on-retry",
		[]call{at(0, k1).lost().holding("old"), at(100, k2).holding("new")},
		[]call{at(0, k1).lost().holding("old"), at(100, k1).holding("new"), at(200, k2).holding("new")}),
	Entry("a token that was in use before", "new-key-on-retry",
		[]call{at(0, k3).holding("old"), at(100, k1).lost().holding("old"), at(200, k2).holding("new")},
		[]call{at(0, k3).holding("other"), at(100, k1).lost().holding("old"), at(200, k2).holding("other")}),
	Entry("the current time in the body", "new-key-on-retry",
		[]call{at(0, k1).of(`"2027-01-02T10:00:00.004Z"`).lost(), at(1200, k2).of(`"2027-01-02T10:00:01.204Z"`)},
		[]call{at(0, k1).of(`"2027-01-02T10:00:00Z"`).lost(), at(1200, k2).of(`"2027-01-02T10:30:00Z"`)}),
	Entry("a Unix time and the key in a form", "new-key-on-retry",
		[]call{at(0, k1).of("at=1798884000001&key=" + k1).lost(), at(90, k2).of("at=1798884000091&key=" + k2)},
		[]call{at(0, k1).of("at=1798884000001&n=1").lost(), at(90, k2).of("at=1798884000091&n=2")}),
	Entry("a long number that is no time", "new-key-on-retry",
		[]call{at(0, k1).of("at=10%3A00%3A00&to=4242424241").lost(), at(900, k2).of("at=10%3A00%3A01&to=4242424241")},
		[]call{at(0, k1).of("to=4242424241").lost(), at(900, k2).of("to=4242424242")}),
	Entry("a result that was known already", "new-key-on-retry",
		[]call{at(0, k1).limited(), at(1000, k1).lost(), at(2000, k2)},
		[]call{at(0, k1), at(1000, k1).replayed().lost(), at(2000, k2)}),

	Entry("a page that names its loads", "key-lost-on-reload",
		[]call{at(0, k1).lost().on("1"), at(900, k2).on("2")},
		[]call{at(0, k1).lost().on("1"), at(900, k1).replayed().on("2")}),
	Entry("a page that only reads its list again", "new-key-on-retry",
		[]call{pageReads(0), at(100, k1).lost().on(""), pageReads(800), at(900, k2).on("")},
		[]call{pageReads(0).lost(), pageReads(100)}),

	Entry("no key at all", "keyless-retry",
		[]call{at(0, "").lost(), at(100, "")},
		[]call{at(0, ""), at(100, "")}),
	Entry("a key that is left off", "keyless-retry",
		[]call{at(0, k1).lost(), at(1000, "")},
		[]call{at(0, k1).limited().unread(), at(1000, k1).limited().unread()}),

	Entry("two clicks", "double-submit?",
		[]call{at(0, k1).until(500), at(100, k2).until(600)},
		[]call{at(0, k1).until(500), at(510, k2).until(900)}),
	Entry("two clicks, and the page is closed", "double-submit?",
		[]call{at(0, k1).abandonedAt(500), at(10, k2).abandonedAt(500)},
		[]call{at(0, k1).until(500), at(100, k2).of("lamp").until(600)}),

	Entry("an edit", "key-kept-after-edit",
		[]call{at(0, k1), at(100, k1).of("lamp").conflict()},
		[]call{at(0, k1).of("").gets(seam.Rejected, http.StatusBadRequest, 0), at(100, k1)}),
	Entry("an edit that the API does not refuse", "key-kept-after-edit?",
		[]call{at(0, k1), at(100, k1).of("lamp").replayed()},
		[]call{at(0, k1), at(100, k1).spelt("BOOK").replayed()}),
	Entry("a key from before the mock started", "key-kept-after-edit",
		[]call{at(0, k1).conflict()},
		[]call{at(0, k1).replayed()}),
	Entry("two operations", "key-across-operations",
		[]call{at(0, k1), at(100, k1).to("refund")},
		[]call{at(0, k1), at(100, k1).to("refund").by("bob")}),

	Entry("busy after a loss", "new-key-after-busy",
		[]call{at(0, k1).lost(), at(100, k1).busy(), at(200, k2)},
		[]call{at(0, k1).lost(), at(100, k1).busy(), at(2100, k1).replayed()}),
	Entry("busy while the first is open", "new-key-after-busy",
		[]call{at(0, k1).until(1000), at(100, k1).busy(), at(200, k2).until(1200)},
		[]call{at(0, k1).until(1000), at(100, k1).busy(), at(1100, k2)}),

	Entry("giving up at busy", "gave-up-in-progress?",
		[]call{at(0, k1).lost(), at(100, k1).busy()},
		[]call{at(0, k1).busy()}),
	Entry("a second click that is told busy", "gave-up-in-progress?",
		[]call{at(0, k1).abandonedAt(50), at(100, k1).busy()},
		[]call{at(0, k1).until(1000), at(100, k1).busy()}),

	Entry("a hash of the body", "key-from-request?",
		[]call{at(0, fmt.Sprintf("pay-%X", sha256.Sum256([]byte("book")))[:24])},
		[]call{at(0, fmt.Sprintf("pay-%X", sha256.Sum256([]byte("a random salt")))[:24])}),
	Entry("a swallowed order", "key-from-request?",
		[]call{at(0, "x8Kq2mZp7Tw4"), at(5000, "x8Kq2mZp7Tw4").replayed()},
		[]call{at(0, k1), at(5000, k1).replayed()}),
	Entry("a key made of fields", "key-from-request?",
		[]call{at(0, "ann:book"), at(5000, "ann:book").replayed()},
		[]call{at(0, "my-test-key"), at(5000, "my-test-key").replayed()}),
	Entry("polling", "key-from-request?",
		[]call{at(0, "x8Kq2mZp7Tw4").lost(), at(10, "x8Kq2mZp7Tw4").replayed(), at(20, "x8Kq2mZp7Tw4").replayed()},
		[]call{at(0, "x8Kq2mZp7Tw4").gets(seam.Pending, 202, 0), at(5000, "x8Kq2mZp7Tw4").replayed()}),

	Entry("Retry-After", "retry-too-soon?",
		[]call{at(0, k1).limited(), at(500, k1)},
		[]call{at(0, k1).limited(), at(990, k1)}),
	Entry("a Retry-After that never arrived", "retry-too-soon?",
		[]call{at(0, k1).busy(), at(100, k1).replayed()},
		[]call{at(0, k1).busy().lost(), at(100, k1).replayed()}),
	Entry("two senders of one key", "retry-too-soon?",
		[]call{at(0, k1).until(1000), at(100, k1).busy(), at(200, k1).busy()},
		[]call{at(0, k1).until(1000).lost(), at(100, k1).busy(), at(1200, k1).replayed(), at(2100, k1).replayed()}),

	Entry("a stored error", "retries-final-answer?",
		[]call{at(0, k1).failed(), at(100, k1).storedError(), at(200, k1).storedError()},
		[]call{at(0, k1).failed().lost(), at(100, k1).storedError().lost(), at(200, k1).storedError()}),
	Entry("an expired key, and errors that are not stored", "retries-final-answer?",
		[]call{at(0, k1).expired(), at(100, k1).expired(), at(200, k1).expired()},
		[]call{at(0, k1).failed(), at(100, k1).failed(), at(200, k1).failed()}),

	Entry("a counter", "weak-key?", []call{at(0, "00000017")}, []call{at(0, "83920174655102938471")}),
	Entry("a labelled counter", "weak-key?",
		[]call{at(0, "order-41"), at(100, "order-42")},
		[]call{at(0, k1+"-41"), at(100, k1+"-42")}),
	Entry("a timestamp", "weak-key?",
		[]call{at(0, fmt.Sprint("pay-", epoch.UnixMilli()))},
		[]call{at(0, fmt.Sprint(epoch.UnixMilli(), "-x8Kq2mZp7"))}),
	Entry("a written time", "weak-key?", []call{at(0, "2027-01-02T10:00:00.123Z")}, []call{at(0, "2027-01-02-"+k1)}),
	Entry("an e-mail address", "weak-key?", []call{at(0, "ann@example.com:"+k1)}, []call{at(0, "a8@Kq2mZp7!x")}),
)

var _ = DescribeTable("In a namespace, which is one test's, the audit has no doubt of", func(calls ...call) {
	Expect(verdictOn(calls...)).To(ConsistOf("new-key-on-retry?"))
	Expect(play(audit.New("test", nil), calls...).Findings).To(ConsistOf(HaveField("Level", spec.Required)))
},
	Entry("a new key after giving up", at(0, k1).lost(), at(10, k1).replayed().lost(), at(900, k2)),
	Entry("a new key that is then kept", at(0, k1).lost(), at(10, k2).lost(), at(900, k2).replayed()),
)

var _ = DescribeTable("A retry counts", func(calls ...call) {
	report := play(audit.New("", nil), calls...)
	Expect(report.Lost).To(Equal(audit.Retries{Provoked: 1, SameKey: 1}))
	Expect(report.Operations).To(Equal(map[string]audit.Retries{"order": report.Lost}))
},
	Entry("after the abort is noticed", at(0, k1).abandonedAt(100), at(101, k1).replayed()),
	Entry("before the abort is noticed", at(0, k1).abandonedAt(102), at(101, k1).replayed()),
	Entry("with a refreshed token", at(0, k1).lost().holding("old"), at(100, k1).holding("new")),
)

var _ = It("says so if a retry without a key had one in the wrong place", func() {
	retry := at(100, "")
	retry.Notice = "The header X is ignored."
	report := play(audit.New("", nil), at(0, "").lost(), retry)
	Expect(report.Findings[0].Cases[0].Evidence).To(HaveSuffix("(no key). The header X is ignored."))
})

var _ = It("knows that an operation was called, even if only with invalid requests", func() {
	report := play(audit.New("", nil), at(0, k1).gets(seam.Rejected, http.StatusBadRequest, 0).unread())
	Expect(report.Operations).To(Equal(map[string]audit.Retries{"order": {}}))
})

var _ = It("keeps a finding whose request it has forgotten", func() {
	calls := []call{at(0, k1).lost(), at(1, k2)}
	for i := range 1100 {
		calls = append(calls, at(2+i, uuid.NewString()).of(strconv.Itoa(i)).lost())
	}
	Expect(verdictOn(calls...)).To(ConsistOf("new-key-on-retry"))
})

var _ = Describe("The log", func() {
	var (
		auditor *audit.Auditor
		clock   *clockwork.FakeClock
		lines   chan string
	)
	BeforeEach(func() {
		lines, clock = make(chan string, 100), clockwork.NewFakeClock()
		auditor = audit.New("", func(line string) { lines <- line })
		auditor.SetClock(clock)
	})

	It("tells of a new key only after the first has had its time, and takes that back", func() {
		Expect(play(auditor, at(0, k1).lost(), at(100, k2)).Findings).To(ConsistOf(HaveField("Provisional", true)))
		Expect(lines).To(BeEmpty())
		clock.Advance(2 * time.Second)
		Eventually(lines).Within(time.Minute).Should(Receive(And(
			HavePrefix("client fault new-key-on-retry in order: #1"), ContainSubstring("100ms later"), ContainSubstring(k2),
			ContainSubstring("Cure: "))))
		Expect(auditor.Report().Findings).To(ConsistOf(HaveField("Provisional", false)))

		Expect(play(auditor, at(9000, k1).replayed()).Findings).To(BeEmpty())
		Expect(lines).To(Receive(HavePrefix("withdrawn: new-key-on-retry")))
	})

	It("does not flood", func() {
		var calls []call
		for i := range 50 {
			calls = append(calls, at(i, strconv.Itoa(i)))
		}
		Expect(play(auditor, calls...).Findings).To(ConsistOf(And(HaveField("Count", 50), HaveField("Cases", HaveLen(5)))))
		Expect(lines).To(HaveLen(1))
	})
})

// BenchmarkRecord is what the journal and the audit add to a request with a new key.
func BenchmarkRecord(b *testing.B) {
	keys := make([]string, 1<<16)
	for i := range keys {
		keys[i] = uuid.NewString()
	}
	j, first := journal.New(journal.LimitsOf(""), audit.New("", nil).Observe), at(0, "").of(`{"item":"book","qty":1}`)
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		event := first.Event
		event.Key = keys[i%len(keys)]
		j.Record(&event)
	}
}

// BenchmarkLoss is the same for a lost answer, while the audit waits for as many keys as it can.
func BenchmarkLoss(b *testing.B) {
	for _, size := range []int{100, 60_000} {
		b.Run(strconv.Itoa(size), func(b *testing.B) {
			j, padding := journal.New(journal.LimitsOf(""), audit.New("", nil).Observe), strings.Repeat("text 12 ", size/8)
			for i := 0; b.Loop(); i++ {
				event := at(i, uuid.NewString()).of(fmt.Sprint(i, " 10:00:00 ", padding)).lost().Event
				j.Record(&event)
			}
		})
	}
}
