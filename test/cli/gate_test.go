package cli_test

import (
	"crypto/rand"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/time/rate"

	"github.com/idemspec/idemspec/suite"
)

// A gateway stands before the shop as one does in production: it limits the rate, and its tokens expire.
type gateway struct {
	shop    http.Handler
	limiter *rate.Limiter
	// tokenFile stands for the identity provider, and always holds a live token.
	tokenFile string

	sharesKeys, ignoresBodies atomic.Bool
	limited, expired          atomic.Int64

	mu    sync.Mutex
	token string
	uses  int
}

const (
	tokenPrefix  = "live-"
	usesPerToken = 40
	otherToken   = "token-of-another-tenant"
)

func (g *gateway) issue() {
	g.token, g.uses = tokenPrefix+rand.Text(), 0
	write(g.tokenFile+".new", g.token+"\n")
	Expect(os.Rename(g.tokenFile+".new", g.tokenFile)).To(Succeed())
}

func (g *gateway) account(token string) string {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch {
	case token == otherToken && !g.sharesKeys.Load():
		return "test-bob"
	case token == otherToken:
		return "test-alice-1"
	case token == g.token:
		if g.uses++; g.uses == usesPerToken {
			g.issue()
		}
		return "test-alice-1"
	case strings.HasPrefix(token, tokenPrefix):
		g.expired.Add(1)
	}
	return ""
}

func (g *gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !g.limiter.Allow() {
		g.limited.Add(1)
		w.Header().Set("Retry-After", "1")
		http.Error(w, "slow down", http.StatusTooManyRequests)
		return
	}
	account := g.account(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	if account == "" {
		http.Error(w, "no such token: "+r.Header.Get("Authorization"), http.StatusUnauthorized)
		return
	}
	r.Header.Set("Authorization", "Bearer "+account)
	if g.ignoresBodies.Load() {
		r.Body, r.ContentLength = io.NopCloser(strings.NewReader(order)), int64(len(order))
	}
	g.shop.ServeHTTP(w, r)
}

func trust(target *site) {
	write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: target.Certificate().Raw})))
}

var _ = Describe("From a staging URL to a CI gate", func() {
	It("goes init, check, baseline, regression, red, behind TLS, a rate limit and expiring tokens", func() {
		g := &gateway{shop: shop(), limiter: rate.NewLimiter(50, 7), tokenFile: "token.txt"}
		g.issue()
		g.sharesKeys.Store(true)
		staging := newSite(g.ServeHTTP)
		staging.StartTLS()
		trust(staging)
		var printed strings.Builder
		step := func(code int, args ...string) string {
			GinkgoHelper()
			output := run(code, args...)
			printed.WriteString(output)
			return output
		}

		By("writing a config")
		Expect(step(0, "init", staging.URL+"/orders", "-d", order, "--token-cmd", "cat token.txt", "--cacert", "ca.pem",
			"--other-tenant", "Authorization: Bearer "+otherToken)).To(ContainSubstring("export OTHER_TOKEN="))
		Expect(read("idemspec.yaml")).To(And(ContainSubstring("422"), ContainSubstring("# counter:")))
		Expect(step(2, "check")).To(ContainSubstring("OTHER_TOKEN is not set"))
		GinkgoT().Setenv("OTHER_TOKEN", otherToken)
		write("idemspec.yaml", read("idemspec.yaml")+
			"only: [replay.executes-once, concurrency.executes-once, conflict.refused, scope.tenants]\n")

		By("finding the fault that is there, and recording it")
		Expect(step(1, "check", "--write-baseline", "known.yaml")).To(ContainSubstring("FAIL scope.tenants"))
		Expect(strings.Count(read("known.yaml"), "- id:")).To(Equal(1))

		By("passing with the baseline")
		gate := []string{"check", "--baseline", "known.yaml", "--json", "r.json", "--junit", "r.xml", "--html", "r.html",
			"--markdown", "r.md"}
		Expect(step(0, gate...)).To(MatchRegexp(`\d s  known +scope.tenants`))
		Expect(readReport("r.json").Results).
			To(ContainElement(And(result("scope.tenants", suite.Fail), HaveField("Known", Not(BeEmpty())))))
		Expect(read("r.xml")).NotTo(Or(ContainSubstring("<failure"), ContainSubstring("<error")))

		By("turning red on a regression, though the old fault is cured")
		g.sharesKeys.Store(false)
		g.ignoresBodies.Store(true)
		Expect(step(1, gate...)).To(And(ContainSubstring("FAIL conflict.refused"), MatchRegexp("scope.tenants.* now passes")))
		Expect(strings.Count(read("r.xml"), "<failure")).To(Equal(1))

		Expect(g.limited.Load()).NotTo(BeZero(), "the rate limit was never met")
		Expect(g.expired.Load()).NotTo(BeZero(), "no token ever expired")
		for _, name := range []string{"idemspec.yaml", "known.yaml", "r.json", "r.xml", "r.html", "r.md"} {
			fmt.Fprint(&printed, read(name))
		}
		Expect(printed.String()).NotTo(Or(ContainSubstring(tokenPrefix), ContainSubstring(otherToken)))
	})
})

var _ = Describe("idemspec init", func() {
	initOrders := func(base string, flags ...string) []string {
		return append([]string{"init"}, checkOrders(base, flags...)[1:]...)
	}

	It("never records unsafe behaviour as expected", func() {
		GinkgoT().Setenv("TOKEN", "test-alice-1")
		Expect(run(0, initOrders(startMock("--fault", "no-fingerprint"))...)).To(ContainSubstring("unsafe"))
		Expect(run(1, "check", "--only", "conflict.refused")).To(ContainSubstring("FAIL conflict.refused"))
	})

	It("overwrites a file only when told to", func() {
		write("idemspec.yaml", "mine")
		target := serve(shop().ServeHTTP)
		Expect(run(2, initOrders(target.URL)...)).To(ContainSubstring("--force"))
		Expect(read("idemspec.yaml")).To(Equal("mine"))
		Expect(target.requests.Load()).To(BeZero())
		run(0, initOrders(target.URL, "--force")...)
		Expect(read("idemspec.yaml")).To(ContainSubstring("version: 1"))
	})

	It("writes nothing if the endpoint refuses the credentials", func() {
		Expect(run(3, "init", startMock()+"/orders", "-d", order)).To(ContainSubstring("401"))
		Expect("idemspec.yaml").NotTo(BeAnExistingFile())
	})
})
