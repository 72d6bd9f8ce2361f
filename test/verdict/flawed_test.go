package verdict_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/singleflight"

	"github.com/idemspec/idemspec/suite"
	"github.com/idemspec/idemspec/test/verdict/shop"
)

const keyHeader = "Idempotency-Key"

// A flawedServer is a shop behind a flawed layer. The suite gets no contract and no schema for it.
type flawedServer struct {
	flaw  string
	visit visit
	// check is the id, or a glob, of the one that must catch it.
	check string
}

var flawedServers = []flawedServer{
	{"ignores the key, and derives its ids from it", visit{Style: shop.Style{Present: idOfKey}, in: keyInBodyOnly},
		"replay.executes-once"},
	{"ignores the key, and answers 204", visit{Style: shop.Style{Present: noContent}, in: dropKey},
		"replay.executes-once"},
	{"ignores the key, and has a counter that lags",
		visit{Style: shop.Style{Present: noContent, Lag: 300 * time.Millisecond}, in: dropKey}, "replay.executes-once"},
	{"ignores the key, and names its orders in XML",
		visit{Style: shop.Style{Present: inXML}, in: dropKey, flags: withoutCounter}, "replay.executes-once"},
	{"ignores the key, and is saved by a unique reference", visit{
		Style: shop.Style{UniqueField: "reference"}, body: `{"item":"book","reference":"order-{{unique}}"}`, in: dropKey,
	}, "replay.answered"},

	{"races", visit{in: racy, flags: withoutCounter}, "concurrency.executes-once"},
	{"races, and answers 204", visit{Style: shop.Style{Present: noContent}, in: racy}, "concurrency.executes-once"},
	{"races, and always answers 202", visit{Style: shop.Style{Background: shop.AlwaysAccepted}, in: racy,
		flags: withoutCounter}, "concurrency.executes-once"},
	{"loses only one race in three, and hides it", visit{Style: shop.Style{Work: 2 * work}, in: billingSomeRaces},
		"concurrency.executes-once"},
	{"races over HTTP/2", visit{in: racy, protocol: "h2", flags: withoutCounter}, "concurrency.executes-once"},
	{"races under a rate limit", visit{in: racy, flags: func(config *suite.Config, target *suite.Target) {
		config.Rate, config.Only, target.Counter = 20, []string{"concurrency.executes-once"}, ""
	}}, "concurrency.executes-once"},
	{"races, and the race spends the run's last executions",
		visit{in: layer{gap: work}.around, flags: func(config *suite.Config, target *suite.Target) {
			config.MaxExecutions, config.Only, target.Counter = 8, []string{"concurrency.executes-once"}, ""
		}}, "concurrency.executes-once"},
	{"races, and gives every racer the winner's answer", visit{in: layer{gap: time.Millisecond, firstWins: true}.around},
		"concurrency.executes-once"},

	{"compares the length of the body", visit{in: comparing(func(body []byte) any { return len(body) })}, "conflict.*"},
	{"compares the names of the members", visit{in: comparing(memberNames)}, "conflict.refused"},
	{"compares no switches", visit{in: comparing(func(body []byte) any {
		return strings.NewReplacer("true", "", "false", "").Replace(string(body))
	})}, "conflict.each-field"},
	{"compares no arrays", visit{in: ignoring("tags")}, "conflict.each-field"},
	{"compares only the first item of an array", visit{in: comparing(func(body []byte) any {
		members := membersOf(body)
		if tags, _ := members["tags"].([]any); len(tags) > 0 {
			members["tags"] = tags[0]
		}
		return members
	})}, "conflict.each-field"},
	{"compares amounts without their cents",
		visit{body: `{"item":"book","amount":19.99}`, in: comparing(func(body []byte) any {
			members := membersOf(body)
			amount, _ := members["amount"].(float64)
			members["amount"] = int(amount)
			return members
		})}, "conflict.each-field"},
	{"compares only JSON, and is sent a form",
		visit{body: formOrder, in: comparing(func(body []byte) any { return membersOf(body) })}, "conflict.refused"},
	{"compares only the start of a file", visit{
		body: strings.Repeat("\xff\x00 bytes", 1000), mediaType: "application/octet-stream",
		in: comparing(func(body []byte) any { return body[:min(len(body), 4096)] }),
	}, "conflict.*"},

	{"bills a failed execution, and bills its retry again",
		visit{Style: shop.Style{ReleaseErrors: true}, in: billingOn(http.StatusBadGateway)}, "failure.no-second-effect"},
	{"frees the key when its provider has charged and answers late", visit{in: timingOut}, "failure.no-second-effect"},
	{"compares no recipient, and is given another", visit{body: transfer, in: ignoring("to"), flags: otherRecipient},
		"conflict.each-field"},
	{"bills a duplicate that it refuses",
		visit{Style: shop.Style{Work: work, Busy: 423}, in: billingOn(http.StatusLocked)}, "concurrency.*"},
	{"merges the requests in flight by their key alone, across tenants",
		visit{Style: shop.Style{Work: work}, in: merging(keyHeader)}, "scope.tenants"},
	{"merges the requests in flight by their caller alone, across keys",
		visit{Style: shop.Style{Work: work}, in: merging("Authorization")}, "*"},
	{"forgets one key in three", visit{in: losing(3), flags: withoutCounter}, "*"},
	{"shows another tenant the order that holds a key", visit{in: layer{shared: true, telltale: true}.around},
		"scope.tenants"},
	{"scopes keys by the caller's port", visit{in: func(next http.Handler) http.Handler {
		return editing(next, func(r *http.Request) { r.Header.Set(keyHeader, r.Header.Get(keyHeader)+r.RemoteAddr) })
	}}, "replay.executes-once"},
	{"scopes keys by the second in which they came", visit{in: func(next http.Handler) http.Handler {
		return editing(next, func(r *http.Request) {
			r.Header.Set(keyHeader, fmt.Sprint(r.Header.Get(keyHeader), time.Now().Unix()))
		})
	}, flags: func(_ *suite.Config, target *suite.Target) { target.TTL = 2500 * time.Millisecond }}, "*"},
}

const transfer = `{"amount":500,"to":"acct_1001"}`

func otherRecipient(_ *suite.Config, target *suite.Target) {
	target.OtherBody = []byte(`{"amount":700,"to":"acct_2002"}`)
}

// doubtfulServers have flaws that the profile core only warns of.
var doubtfulServers = []flawedServer{
	{"compares texts without their spaces", visit{in: comparing(func(body []byte) any {
		return bytes.ReplaceAll(body,
			[]byte(" "), nil)
	})}, "normalization.keeps-differences"},
	{"compares texts in lower case", visit{in: comparing(func(body []byte) any { return bytes.ToLower(body) })},
		"normalization.keeps-differences"},
}

var _ = Describe("A flawed server that is not the mock", func() {
	for _, server := range flawedServers {
		if !*whole && server.check != "*" {
			server.visit.only = []string{server.check}
		}
		await := waveFor(server.check).add(server.visit.run)

		It("fails if it "+server.flaw, func() {
			report := await()
			Expect(report.Verdict).To(Equal(suite.Failed))
			Expect(ids(report, suite.Fail)).To(ContainElement(HavePrefix(strings.TrimSuffix(server.check, "*"))))
		})
	}

	awaitWideGap := waveFor("concurrency.executes-once").add(visit{
		Style: shop.Style{Work: 800 * time.Millisecond}, in: layer{gap: 100 * time.Millisecond}.around,
		only:  []string{"concurrency.executes-once", "concurrency.whole-execution"},
		flags: func(_ *suite.Config, target *suite.Target) { target.Counter, target.SlowBody = "", nil },
	}.run)
	It("has a gap blamed as such, though a duplicate that was sent into the work falls into it", func() {
		Expect(roots(awaitWideGap())).To(ConsistOf("concurrency.executes-once"))
	})

	for _, server := range doubtfulServers {
		server.visit.only = []string{server.check}
		await := crowd.add(server.visit.run)

		It("is warned of if it "+server.flaw, func() {
			Expect(ids(await(), suite.Warn)).To(ConsistOf(server.check))
		})
	}

	await := crowd.add(visit{Style: shop.Style{Present: noContent}, in: dropKey, flags: withoutCounter}.run)
	It("does not pass if nothing shows that it ignores the key", func() {
		Expect(resultOf(await(), "replay.executes-once").Status).To(Equal(suite.Inconclusive))
	})

	awaitRecipient := crowd.add(visit{body: transfer, in: ignoring("to"), only: []string{"conflict"}}.run)
	It("has the field named that could not be tested", func() {
		Expect(awaitRecipient().Targets[0].UntestedFields).To(ConsistOf("to"))
	})

	// The shop takes its key from a member, which is the same in all that the suite sends.
	stray := visit{body: `{"item":"book","qty":2,"idempotency_key":"first"}`,
		in: func(next http.Handler) http.Handler {
			return editing(next, func(r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				r.Body = io.NopCloser(bytes.NewReader(body))
				r.Header.Set(keyHeader, fmt.Sprint(membersOf(body)["idempotency_key"]))
			})
		}}
	for how, flags := range map[string]func(*suite.Config, *suite.Target){"with": nil, "without": withoutCounter} {
		stray.flags = flags
		await := patient.add(stray.run)
		It("is not blamed for a key that was left in the sample, "+how+" a counter", func() {
			Expect(await()).To(And(HaveField("Verdict", suite.Undecided),
				HaveField("Reasons", ConsistOf(ContainSubstring("--key-member idempotency_key")))))
		})
	}

	for origin, status := range map[string]suite.Status{"": suite.Skip, "https://app.shop.test": suite.Warn,
		"https://admin.shop.test": suite.Pass} {
		await := crowd.add(visit{only: []string{"key.cors"}, flags: func(_ *suite.Config, target *suite.Target) {
			target.Origin = origin
		},
			in: func(next http.Handler) http.Handler {
				return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					w.Header().Set("Access-Control-Allow-Origin", "https://admin.shop.test")
					if w.Header().Set("Access-Control-Allow-Headers", keyHeader); r.Method != http.MethodOptions {
						next.ServeHTTP(w, r)
					}
				})
			}}.run)
		It(fmt.Sprintf("gets %s for CORS from %q if it allows one origin", status, origin), func() {
			Expect(resultOf(await(), "key.cors").Status).To(Equal(status))
		})
	}

	awaitEcho := crowd.add(visit{Style: shop.Style{Present: idOfKey}, in: keyInBodyOnly, flags: withoutCounter}.run)
	It("does not pass on an id that only repeats the key", func() {
		Expect(resultOf(awaitEcho(), "replay.executes-once").Status).To(Equal(suite.Inconclusive))
	})
})

func editing(next http.Handler, edit func(*http.Request)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		edit(r)
		next.ServeHTTP(w, r)
	})
}

func dropKey(next http.Handler) http.Handler {
	return editing(next, func(r *http.Request) { r.Header.Del(keyHeader) })
}

// keyInBodyOnly hands the key on as an ordinary member, which protects nothing.
func keyInBodyOnly(next http.Handler) http.Handler {
	return editing(dropKey(next), func(r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		body = bytes.Replace(body, []byte("{"), fmt.Appendf(nil, `{"key":%q,`, r.Header.Get(keyHeader)), 1)
		r.Body = io.NopCloser(bytes.NewReader(body))
	})
}

func idOfKey(order shop.Order) shop.Answer {
	return shop.JSON(201, shop.Fields{"id": "ord_" + order.Fields.Text("key")})
}

// losing drops one key in every so many, for all of its requests.
func losing(every int64) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		var keys atomic.Int64
		var numbers sync.Map
		return editing(next, func(r *http.Request) {
			key := r.Header.Get(keyHeader)
			if _, known := numbers.Load(key); !known {
				numbers.LoadOrStore(key, keys.Add(1))
			}
			if number, _ := numbers.Load(key); number.(int64)%every == 0 {
				r.Header.Del(keyHeader)
			}
		})
	}
}

// billingOn makes one more order whenever a request gets this status.
func billingOn(status int) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			answer := httptest.NewRecorder()
			if next.ServeHTTP(answer, r); answer.Code == status {
				bill(next, r)
			}
			resend(w, answer)
		})
	}
}

// bill makes an order for a request's caller, which no key protects.
func bill(store http.Handler, r *http.Request) {
	order := httptest.NewRequest(http.MethodPost, "/orders", nil)
	order.Header.Set("Authorization", r.Header.Get("Authorization"))
	store.ServeHTTP(httptest.NewRecorder(), order)
}

// timingOut charges the first try of a failing order, answers 504 and frees its key. The retry succeeds.
func timingOut(next http.Handler) http.Handler {
	var tried sync.Map
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(bytes.ReplaceAll(body, []byte("broken"), []byte("book"))))
		if _, isRetry := tried.LoadOrStore(r.Header.Get(keyHeader), true); isRetry || !bytes.Contains(body,
			[]byte("broken")) {
			next.ServeHTTP(w, r)
			return
		}
		bill(next, r)
		http.Error(w, "the provider did not answer in time", http.StatusGatewayTimeout)
	})
}

func ignoring(member string) func(http.Handler) http.Handler {
	return comparing(func(body []byte) any {
		members := membersOf(body)
		delete(members, member)
		return members
	})
}

// merging gives one answer to the equal requests in flight that agree in one header.
func merging(header string) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		var flights singleflight.Group
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(body))
			answer, _, _ := flights.Do(fmt.Sprint(r.Header.Get(header), r.URL, string(body)), func() (any, error) {
				answer := httptest.NewRecorder()
				next.ServeHTTP(answer, r)
				return answer, nil
			})
			resend(w, answer.(*httptest.ResponseRecorder))
		})
	}
}

func resend(w http.ResponseWriter, answer *httptest.ResponseRecorder) {
	maps.Copy(w.Header(), answer.Header().Clone())
	w.WriteHeader(answer.Code)
	_, _ = w.Write(answer.Body.Bytes())
}

func membersOf(body []byte) map[string]any {
	members := map[string]any{}
	_ = json.Unmarshal(body, &members) // another kind of body has no members
	return members
}

func memberNames(body []byte) any { return slices.Sorted(maps.Keys(membersOf(body))) }

// billingSomeRaces makes one more order for every third key that has two requests at once.
func billingSomeRaces(next http.Handler) http.Handler {
	var open, raced sync.Map
	var races atomic.Int64
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		key := r.Header.Get(keyHeader)
		if _, isOpen := open.LoadOrStore(key, true); !isOpen {
			defer open.Delete(key)
		} else if _, isKnown := raced.LoadOrStore(key, true); key != "" && !isKnown && races.Add(1)%3 == 1 {
			bill(next, r)
		}
		next.ServeHTTP(w, r)
	})
}

var racy = layer{gap: time.Millisecond}.around

func comparing(fingerprint func([]byte) any) func(http.Handler) http.Handler {
	return layer{fingerprint: fingerprint}.around
}

// A layer is idempotency middleware as a hurried team writes it. The zero layer has no flaw.
type layer struct {
	// fingerprint is what it compares of a body.
	fingerprint func([]byte) any
	// gap is the time between its lookup and its claim.
	gap time.Duration
	// firstWins answers those who lost a race, after their work, with the answer of the winner.
	firstWins bool
	// shared has one space of keys for all tenants, and telltale names the holder of a key in a conflict.
	shared, telltale bool
}

type entry struct {
	fingerprint [sha256.Size]byte
	done        chan struct{}
	answer      *httptest.ResponseRecorder
}

func (l layer) around(next http.Handler) http.Handler {
	var entries sync.Map
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		key, caller := r.Header.Get(keyHeader), r.Header.Get("Authorization")
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		r.Header.Del(keyHeader)
		if key == "" || !strings.HasSuffix(caller, "-token") {
			next.ServeHTTP(w, r)
			return
		}
		if !l.shared {
			key += caller
		}
		mine := &entry{l.fingerprintOf(r, body), make(chan struct{}), httptest.NewRecorder()}
		_, seen := entries.Load(key)
		time.Sleep(l.gap)
		stored, taken := entries.LoadOrStore(key, mine)
		held := stored.(*entry)
		if !taken || !seen && l.gap > 0 {
			next.ServeHTTP(mine.answer, r)
			close(mine.done)
			if !l.firstWins {
				held = mine
			}
		}
		<-held.done
		l.answer(w, held, mine)
	})
}

func (l layer) fingerprintOf(r *http.Request, body []byte) [sha256.Size]byte {
	var compared any = body
	if l.fingerprint != nil {
		compared = l.fingerprint(body)
	}
	return sha256.Sum256(fmt.Appendf(nil, "%s %s %#v", r.Header.Get("Authorization"), r.URL, compared))
}

func (l layer) answer(w http.ResponseWriter, held, mine *entry) {
	switch {
	case held.fingerprint == mine.fingerprint:
		resend(w, held.answer)
	case l.telltale:
		w.WriteHeader(http.StatusConflict)
		fmt.Fprintf(w, `{"error":"this key was used","existing":%s}`, held.answer.Body.Bytes())
	default:
		http.Error(w, "this key was used", http.StatusConflict)
	}
}
