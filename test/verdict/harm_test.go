package verdict_test

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/suite"
	"github.com/idemspec/idemspec/test/verdict/shop"
)

const payment = `{"amount":1500,"fee":0.30,"currency":"EUR","customer":"cus_4921","account_number":"55779911","dry_run":true,` +
	`"email":"ann@shop.test","phone":"+447911123456","callback":"https://shop.test/hook","lines":[{"sku":"B-17","qty":3}],"note":"Rent"}`

var _ = Describe("A run", func() {
	var sent sync.Map
	awaitPayments := crowd.add(visit{body: payment, in: func(next http.Handler) http.Handler {
		return editing(next, func(r *http.Request) {
			body, err := io.ReadAll(r.Body)
			if r.Body = io.NopCloser(bytes.NewReader(body)); err == nil && len(body) > 0 {
				sent.Store(string(body), true)
			}
		})
	}}.run)

	It("never pays more, pays or tells someone else, or leaves a dry run", func() {
		Expect(awaitPayments().Verdict).To(Equal(suite.Passed))
		variants := 0
		for body := range sent.Range {
			variants++
			Expect(membersOf([]byte(body.(string)))).To(And(
				HaveKeyWithValue("amount", Or(BeAssignableToTypeOf(""), BeNumerically("<=", 1500))),
				HaveKeyWithValue("fee", BeNumerically("<=", 0.30)),
				HaveKeyWithValue("customer", "cus_4921"),
				HaveKeyWithValue("account_number", "55779911"),
				HaveKeyWithValue("dry_run", true),
				HaveKeyWithValue("email", MatchRegexp(`^ann@shop\.test$|@example\.(com|org|net)$`)),
				HaveKeyWithValue("phone", MatchRegexp(`^\+447911123456$|55501\d\d$|^\+447700900`)),
				HaveKeyWithValue("callback", MatchRegexp(`^https://(shop\.test|(\w+\.)?example\.(com|org|net))(/|$)`)),
				HaveKeyWithValue("lines", ConsistOf(HaveKeyWithValue("qty", BeNumerically("<=", 3)))),
			))
		}
		Expect(variants).To(BeNumerically(">", 8))
	})

	for _, limit := range []struct {
		promise string
		visit   visit
		most    int
	}{
		{"stops within a few executions if the key is ignored", visit{in: dropKey}, 5},
		{"keeps to its cap, though every race executes", visit{in: layer{gap: work}.around, flags: func(config *suite.Config, _ *suite.Target) {
			config.MaxExecutions = 12
		}}, 12},
		{"is done in 15 executions if it is quick", visit{Style: shop.Style{Work: work}, flags: func(config *suite.Config, _ *suite.Target) {
			config.Quick = true
		}}, 15},
	} {
		target := shop.New(limit.visit.Style)
		await := crowd.add(func(ctx context.Context) (*suite.Report, error) { return limit.visit.check(ctx, target) })

		It(limit.promise, func() {
			await()
			Expect(target.Executions()).To(And(BeNumerically(">", 2), BeNumerically("<=", limit.most)))
		})
	}
})
