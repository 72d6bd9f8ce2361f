package audit_test

import (
	"fmt"
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jonboulle/clockwork"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/observe/audit"
	"github.com/idemspec/idemspec/mockserver/internal/observe/journal"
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
	Entry("a refusal", "new-key-on-retry",
		[]call{at(0, k1).limited(), at(1000, k2)},
		[]call{at(0, k1).failed(), at(1000, k2)}),
	Entry("giving up", "new-key-on-retry?",
		[]call{at(0, k1).lost(), at(100, k1).replayed().lost(), at(5000, k2)},
		[]call{at(0, k1).limited(), at(1000, k1).limited(), at(5000, k2)}),
	Entry("a client that retries losses but not refusals", "new-key-on-retry?",
		[]call{at(0, k1).lost(), at(10, k1).replayed(), at(20, k2).limited(), at(30, k3)},
		[]call{at(0, k1).lost(), at(10, k1).replayed(), at(20, k2).limited(), at(30, k3).of("lamp")}),
	Entry("a client that retries refusals under a new key", "new-key-on-retry",
		[]call{at(0, k1).lost(), at(10, k1).replayed(), at(20, k2).limited(), at(1020, k3)},
		[]call{at(0, k1).lost(), at(10, k1).replayed(), at(20, k2).limited(), at(1020, k2)}),
	Entry("a result that was known already", "new-key-on-retry",
		[]call{at(0, k1).limited(), at(1000, k1).lost(), at(2000, k2)},
		[]call{at(0, k1), at(1000, k1).replayed().lost(), at(2000, k2)}),

	Entry("a page that names its loads", "key-lost-on-reload",
		[]call{at(0, k1).lost().on("1"), at(900, k2).on("2")},
		[]call{at(0, k1).lost().on("1"), at(900, k1).replayed().on("2")}),
	Entry("a page that opens with a read", "key-lost-on-reload",
		[]call{pageReads(0, "/cart"), at(100, k1).lost().on(""), pageReads(800, "/cart"), at(900, k2).on("")},
		[]call{pageReads(0, "/cart"), at(100, k1).on(""), pageReads(800, "/cart"), at(900, k2).on("")}),
	Entry("a read that is no reload", "new-key-on-retry",
		[]call{pageReads(0, "/cart"), at(100, k1).lost().on(""), pageReads(800, "/orders"), at(900, k2).on("")},
		[]call{pageReads(0, "/cart").lost(), pageReads(100, "/cart")}),

	Entry("no key at all", "keyless-retry",
		[]call{at(0, "").lost(), at(100, "")},
		[]call{at(0, ""), at(100, "")}),
	Entry("a key that is left off", "keyless-retry",
		[]call{at(0, k1).limited(), at(1000, "")},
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

	Entry("Retry-After", "retry-too-soon",
		[]call{at(0, k1).limited(), at(500, k1)},
		[]call{at(0, k1).limited(), at(990, k1)}),
	Entry("a Retry-After that never arrived", "retry-too-soon",
		[]call{at(0, k1).busy(), at(100, k1).replayed()},
		[]call{at(0, k1).busy().lost(), at(100, k1).replayed()}),
	Entry("two senders of one key", "retry-too-soon",
		[]call{at(0, k1).until(1000), at(100, k1).busy(), at(200, k1).busy()},
		[]call{at(0, k1).until(1000).lost(), at(100, k1).busy(), at(1200, k1).replayed(), at(2100, k1).replayed()}),

	Entry("a stored error", "retries-final-answer",
		[]call{at(0, k1).failed(), at(100, k1).storedError(), at(200, k1).storedError()},
		[]call{at(0, k1).failed().lost(), at(100, k1).storedError().lost(), at(200, k1).storedError()}),
	Entry("an expired key, and errors that are not stored", "retries-final-answer",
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
