package verdict_test

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/suite"
)

func signature(r *http.Request, body []byte) string {
	mac := hmac.New(sha256.New, []byte("the shared secret"))
	fmt.Fprintln(mac, r.Method, r.URL.RequestURI(), r.Header.Get("X-Stamp"), r.Header.Get(keyHeader), string(body))
	return hex.EncodeToString(mac.Sum(nil))
}

// signingWith has requests signed in place of a token, each with a stamp.
func signingWith(stamp func() string) func(*suite.Config, *suite.Target) {
	return func(_ *suite.Config, target *suite.Target) {
		target.Header, target.OtherTenant, target.SameAccount = nil, nil, nil
		target.Sign = func(r *http.Request, body []byte) error {
			r.Header.Set("X-Stamp", stamp())
			r.Header.Set("X-Signature", signature(r, body))
			return nil
		}
	}
}

// verifying signs in those whose signature is right. It takes each stamp once, unless that is a time.
func verifying(hashesStamp bool) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		var nonces sync.Map
		return editing(next, func(r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(body))
			stamp := r.Header.Get("X-Stamp")
			_, isStale := nonces.LoadOrStore(stamp, true)
			if r.Header.Get("X-Signature") == signature(r, body) && (!isStale || uuid.Validate(stamp) != nil) {
				r.Header.Set("Authorization", "Bearer ann-first-token")
			}
			if hashesStamp {
				r.URL.RawQuery += "&stamp=" + stamp
			}
		})
	}
}

var _ = Describe("A signed request", func() {
	await := crowd.add(visit{in: verifying(false), flags: signingWith(uuid.NewString)}.run)
	It("is signed anew for each attempt and each change, and not for strangers", func() {
		Expect(await()).To(And(HaveField("Verdict", suite.Passed), WithTransform(roots, BeEmpty())))
		Expect(ids(await(), suite.Pass)).
			To(ContainElements("conflict.each-field", "replay.no-hidden-effect", "scope.credentials"))
	})

	for kind, stamp := range map[string]func() string{
		"nonce": uuid.NewString, "time": func() string { return fmt.Sprint(time.Now().Unix()) },
	} {
		await := crowd.add(visit{in: verifying(true), flags: signingWith(stamp)}.run)
		It("catches a fingerprint that covers its "+kind+", and says so", func() {
			Expect(roots(await())).To(ConsistOf("replay.answered"))
			Expect(resultOf(await(), "replay.answered").Findings[0].Got).To(ContainSubstring("only in its signature"))
		})
	}
})

var _ = Describe("A token that is renewed", func() {
	// withTokens issues tokens in turn. The shop knows the first two as Ann's.
	withTokens := func(tokens ...string) func(*suite.Config, *suite.Target) {
		return func(_ *suite.Config, target *suite.Target) {
			var issued atomic.Int32
			target.Header, target.SameAccount = nil, nil
			target.Token = func(context.Context) (string, error) { return tokens[int(issued.Add(1)-1)%len(tokens)], nil }
		}
	}
	byToken := func(next http.Handler) http.Handler {
		return editing(next, func(r *http.Request) {
			if key := r.Header.Get(keyHeader); key != "" && len(key) < 100 {
				r.Header.Set(keyHeader, key+r.Header.Get("Authorization"))
			}
		})
	}
	for name, c := range map[string]struct {
		visit
		status suite.Status
	}{
		"passes if keys belong to the account": {visit{flags: withTokens("ann-first-token", "ann-second-token")}, suite.Pass},
		"fails if they belong to the token": {
			visit{in: byToken, flags: withTokens("ann-first-token", "ann-second-token")}, suite.Fail,
		},
		"proves nothing if it is the same": {visit{in: byToken, flags: withTokens("ann-first-token")}, suite.Skip},
	} {
		c.only = []string{"scope.new-token"}
		await := crowd.add(c.run)
		It(name, func() { Expect(resultOf(await(), "scope.new-token").Status).To(Equal(c.status)) })
	}

	var requests atomic.Int32
	await := crowd.add(visit{only: []string{"replay", "conflict"},
		flags: withTokens("ann-first-token", "ann-second-token"),
		in: func(next http.Handler) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if requests.Add(1) > 10 && r.Header.Get("Authorization") == "Bearer ann-first-token" {
					http.Error(w, "Forbidden", http.StatusForbidden)
					return
				}
				next.ServeHTTP(w, r)
			})
		}}.run)
	It("is asked for after a 403 too", func() { Expect(await()).To(HaveField("Verdict", suite.Passed)) })
})
