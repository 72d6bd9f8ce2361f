package verdict_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/internal/faults"
	"github.com/idemspec/idemspec/internal/selftest"
	"github.com/idemspec/idemspec/suite"
	"github.com/idemspec/idemspec/test/verdict/shop"
)

// roundRobin hands requests in turn to processes that each keep their own records, and share their orders.
func roundRobin(processes int) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		var layers []http.Handler
		for range processes {
			layers = append(layers, layer{}.around(next))
		}
		var turn atomic.Int64
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			layers[turn.Add(1)%int64(processes)].ServeHTTP(w, r)
		})
	}
}

// losingScheduled drops the key of an order for a lamp that has a time.
func losingScheduled(next http.Handler) http.Handler {
	return editing(next, func(r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if members := membersOf(body); members["item"] == "lamp" && members["scheduled_at"] != nil {
			r.Header.Del(keyHeader)
		}
	})
}

var _ = Describe("The cause of a fault", func() {
	isNamed := func(flaw, cause string, run run) {
		await := calm.add(run)
		It("is "+cause+" if the target "+flaw, func() { Expect(roots(await())).To(ConsistOf(cause)) })
	}
	quick := func(config *suite.Config, target *suite.Target) { config.Quick, target.Counter = true, "" }

	for processes := 2; processes <= 4; processes++ {
		isNamed(fmt.Sprintf("has %d processes with their own records behind a round-robin balancer", processes),
			"recovery.any-connection", visit{in: roundRobin(processes), flags: quick}.run)
	}
	isNamed("loses the key in the branch for one kind of request", "replay.each-sample",
		visit{in: losingScheduled, flags: func(_ *suite.Config, target *suite.Target) {
			target.Counter, target.OtherBody = "", []byte(`{"item":"lamp","qty":2,"scheduled_at":"2031-01-01T10:00:00Z"}`)
		}}.run)
	merges := visit{Style: shop.Style{Work: work}, in: merging("Authorization"), flags: withoutCounter}
	isNamed("merges different keys in flight", "concurrency.distinct-keys", merges.run)
	merges.flags = quick
	isNamed("merges different keys in flight, and the run is quick", "concurrency.distinct-keys", merges.run)

	shortLock, _ := faults.Find("short-lock")
	shortLock.API = selftest.Screenshots
	isNamed("answers 202 and has a lock that ends early", "concurrency.whole-execution",
		checkFault(shortLock, suite.Config{MaxWait: maxWait, Only: []string{"concurrency"}}))

	noFingerprint, _ := faults.Find("no-fingerprint")
	isNamed("compares nothing, and only a check that rests on that is selected", "conflict.refused",
		checkFault(noFingerprint, suite.Config{Only: []string{"conflict.each-field"}}))
})
