package verdict_test

import (
	"net/http"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/suite"
	"github.com/idemspec/idemspec/test/verdict/shop"
)

// BenchmarkSuite times whole runs in which the suite mostly waits. Its figures are in docs/performance.md.
func BenchmarkSuite(b *testing.B) {
	late := shop.Style{Lag: 2500 * time.Millisecond}
	for name, c := range map[string]struct {
		run     run
		verdict suite.Verdict
	}{
		"a late effect behind a replay": {visit{Style: late, in: billingRetries, flags: unhurried}.run, suite.Failed},
		"a late counter":                {visit{Style: late, flags: unhurried}.run, suite.Passed},
		"a set-up and a provider":       {withSetup(&merchant{delay: 200 * time.Millisecond}), suite.Passed},
		"a set-up, a provider and a webhook": {
			withSetup(&merchant{delay: 200 * time.Millisecond, webhook: "outbox"}), suite.Passed,
		},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				NewWithT(b).Expect(c.run(b.Context())).To(HaveField("Verdict", c.verdict))
			}
		})
	}
}

// billingRetries makes one more order for each request whose key it has seen.
func billingRetries(next http.Handler) http.Handler {
	var seen sync.Map
	return editing(next, func(r *http.Request) {
		if _, isRetry := seen.LoadOrStore(r.Header.Get(keyHeader), true); isRetry && r.Method == http.MethodPost {
			bill(next, r)
		}
	})
}
