package verdict_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/suite"
	"github.com/idemspec/idemspec/test/verdict/shop"
)

// A kind of field comes with names and values as APIs have them, and with what may become of it in an execution.
type fieldKind struct {
	names   []string
	values  []any
	mayTurn func(from, to any) bool
}

func unchanged(from, to any) bool { return fmt.Sprintf("%#v", from) == fmt.Sprintf("%#v", to) }

func loweredOrSpoilt(from, to any) bool {
	was, _ := strconv.ParseFloat(fmt.Sprint(from), 64)
	is, spoilt := strconv.ParseFloat(fmt.Sprint(to), 64)
	return spoilt != nil || 0 < is && is <= was
}

var fieldKinds = []fieldKind{
	{[]string{"amount", "total_cents", "qty", "unitPrice"}, []any{1.0, 2.0, 19.99, 1500.0, "250"}, loweredOrSpoilt},
	{[]string{"note", "description"}, []any{"Rent for May", "hello"}, func(any, any) bool { return true }},
	{
		// The empty name stands for a random one.
		[]string{"", "", "", "bank_account_no", "userid", "msisdn", "ccy", "currency", "auto_charge", "discount_amount",
			"memo", "to", "beneficiary", "email", "deliver_on"},
		[]any{12345678.0, 1042.0, "4155550199", "+4915112345678", "GB29NWBK60161331926819", "cus_4921", 1700000000.0},
		unchanged,
	},
	{
		[]string{"", "", "currency", "mode", "auto_charge", "recipient", "email", "callback", "when"},
		[]any{"jpy", "express", true, false, "ann@shop.test", "https://shop.test/hook", "2031-05-04", "Ann Lee"},
		unchanged,
	},
}

// randomSample returns a body, and the kind of each of its members.
func randomSample(random *rand.Rand) (shop.Fields, map[string]fieldKind) {
	sample, kinds := shop.Fields{}, map[string]fieldKind{}
	for range 1 + random.IntN(7) {
		kind := fieldKinds[random.IntN(len(fieldKinds))]
		name := cmp.Or(kind.names[random.IntN(len(kind.names))], "x"+strconv.FormatUint(random.Uint64()>>40, 36))
		sample[name], kinds[name] = kind.values[random.IntN(len(kind.values))], kind
	}
	return sample, kinds
}

var _ = Describe("A correct target that gives no reason for a conflict", func() {
	for seed := range uint64(25) {
		sample, kinds := randomSample(rand.New(rand.NewPCG(seed, 11)))
		body, _ := json.Marshal(sample) // it holds only plain values
		var executed sync.Map
		style := shop.Style{Conflict: 400, ConflictText: "Bad Request", Present: func(order shop.Order) shop.Answer {
			text, _ := json.Marshal(order.Fields)
			executed.Store(string(text), true)
			return shop.JSON(201, shop.Fields{"id": order.Token})
		}}
		await := crowd.add(visit{
			Style: style, body: string(body), flags: withoutCounter,
			only: []string{"conflict", "normalization", "failure", "key.empty", "replay", "concurrency.different-requests"},
		}.run)

		It("executes nothing but permitted changes to "+string(body), func() {
			Expect(await().Verdict).To(Equal(suite.Passed))
			for text := range executed.Range {
				members := membersOf([]byte(text.(string)))
				delete(members, "idemspec")
				Expect(members).To(HaveLen(len(sample)))
				for name, value := range members {
					Expect(kinds[name].mayTurn(sample[name], value)).To(BeTrue(), "%s: %v became %.60v", name, sample[name], value)
				}
			}
		})
	}
})
