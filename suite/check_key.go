package suite

import (
	"cmp"
	"net/http"
	"strings"
	"unicode"

	"github.com/google/uuid"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/payload"
	"github.com/idemspec/idemspec/suite/internal/witness"
)

var keyChecks = []*check{
	keyDistinct, keyWhole, keyCase, keyEmpty, keyOdd, keyAccepted, keyRefused,
	keyMissing, keyNowhereElse, keyIgnoredByOthers, keyCORS,
}

var keyDistinct = &check{
	id: "key.distinct", quick: true,
	run: func(t *trial) {
		b := &t.baseline
		t.exchanges = b.exchanges
		t.Expect(b.second).To(t.showing("an execution for each key", func(*exchange) string { return b.merged }))
		if len(t.witness) == 0 && t.gauge.step == 0 {
			t.undecided("%s", t.noWitness())
		}
	},
}

// longKeyLength is the longest key that is commonly allowed.
const longKeyLength = 255

var keyWhole = &check{
	id:        "key.whole",
	footprint: footprint{cost: executions(6)},
	run: func(t *trial) {
		t.requireIdentity()
		first := t.execute(t.sample)
		t.expectOwnExecution("the last character", first, t.keys.differingAt(first.key, len(first.key)-1))
		t.expectOwnExecution("the first character", first, t.keys.differingAt(first.key, 0))

		for _, length := range []int{t.keys.fit(4 * longKeyLength), longKeyLength, longKeyLength / 2, longKeyLength / 4} {
			key := t.keys.random(length)
			if length <= len(first.key) || !t.keys.admits(key) {
				continue
			}
			if punctuated := key[:8] + "." + key[9:]; t.keys.admits(punctuated) {
				key = punctuated
			}
			if long := t.try(call{request: t.sample, key: key}); long.succeeded() {
				t.note("with keys of up to %d characters", length)
				t.expectOwnExecution("the last character of a long key", long, t.keys.differingAt(key, length-1))
				t.expectOwnExecution("punctuation", long, strings.Replace(key, ".", "_", 1))
				return
			}
		}
	},
}

// expectOwnExecution sends the sample under a key that is nearly the first's, if the grammar has one.
func (t *trial) expectOwnExecution(difference string, first *exchange, key string) (sent bool) {
	if key == first.key || !t.keys.admits(key) {
		return false
	}
	x := t.start(call{request: t.sample, key: key})
	t.inCase(difference, func() {
		t.Expect(x).To(t.notShare(first, "an execution of its own"))
		// A sample with unique values differs from key to key, so merged keys show as a conflict.
		t.Expect(x).To(t.satisfy("an execution of its own", func(x *exchange) bool { return !t.saysConflict(x) }))
	})
	return x.succeeded() || len(t.breaches) > 0
}

var keyCase = &check{
	id:        "key.case",
	footprint: footprint{cost: executions(2)},
	run: func(t *trial) {
		t.requireIdentity()
		first := t.execute(t.sample)
		swapped := strings.Map(func(r rune) rune {
			if unicode.IsUpper(r) {
				return unicode.ToLower(r)
			}
			return unicode.ToUpper(r)
		}, first.key)
		if !t.expectOwnExecution("", first, swapped) {
			t.skip("the target admits keys in only one case")
		}
	},
}

// withoutKeys sends the sample twice with no key, and twice with an empty one.
var withoutKeys = &experiment{
	footprint: footprint{cost: executions(4)},
	run: func(t *trial) (episodes []episode) {
		for _, label := range []string{noKey, emptyKey} {
			send := func() *exchange {
				return t.send(call{request: t.sample, keyless: label == noKey, salt: uuid.NewString()})
			}
			e := episode{label: label, first: send()}
			if e.first.succeeded() {
				e.last = send()
			}
			episodes = append(episodes, e)
		}
		return episodes
	},
}

const noKey, emptyKey = "no key", "an empty key"

var keyEmpty = &check{
	id: "key.empty", uses: []*experiment{withoutKeys},
	run: func(t *trial) {
		t.requireIdentity()
		for _, e := range t.observe(withoutKeys) {
			t.inCase(e.label, func() {
				t.Expect(e.first).To(t.satisfy("a refusal or an execution", func(x *exchange) bool { return !x.crashed() }))
				t.Expect(e.first).To(t.satisfy("no conflict with an earlier request", func(x *exchange) bool { return !t.saysConflict(x) }))
				if e.last == nil || e.last.succeeded() && t.relate(e.first, e.last) != same {
					return
				}
				// The same request may be merged by its content. Another one must not be.
				other := e.last
				if changes := t.mainChanges(); other.succeeded() && len(changes) > 0 {
					other = t.send(call{request: changes[0][0].Request, keyless: e.last.keyless, salt: uuid.NewString()})
				}
				t.Expect(other).To(t.notShare(e.first, "an execution of its own"))
				t.Expect(other).To(t.satisfy("an execution of its own", func(x *exchange) bool {
					return x.succeeded() || !t.saysConflict(x) && !t.start(t.fresh(x.request)).succeeded()
				}))
			})
		}
	},
}

// hugeKeyLength overflows a database index, and still fits the usual limit on a header.
const hugeKeyLength = 6000

var keyOdd = &check{
	id:        "key.odd",
	footprint: footprint{cost: executions(3)},
	run: func(t *trial) {
		t.requireWitness()
		cases := []struct {
			subject string
			key     func() string
		}{
			{"a random key of 6,000 characters", func() string { return t.keys.random(hugeKeyLength) }},
			{"quotes, spaces and slashes", func() string { return t.keys.around(`'" %/\:;,*`) }},
			{"letters outside ASCII", func() string { return t.keys.around("ключ☃") }},
		}
		for _, odd := range cases {
			t.inCase(odd.subject, func() {
				x := t.try(call{request: t.sample, key: odd.key()})
				if x.crashed() { // once may be chance
					x = t.try(call{request: t.sample, key: odd.key()})
				}
				t.Expect(x).To(t.satisfy("a refusal (4xx) or an execution", func(x *exchange) bool { return !x.crashed() }))
				if x.succeeded() {
					t.Expect(t.settle(x.retry())).To(t.beReplayOf(x))
				}
			})
		}
	},
}

var keyMissing = &check{
	id: "key.missing", uses: []*experiment{withoutKeys},
	footprint: footprint{needs: []need{promised(func(c *spec.Contract) bool { return c.Key.Missing != "" })}},
	run: func(t *trial) {
		e, _ := labelled(t.observe(withoutKeys), noKey)
		if t.contract.Key.Missing == spec.MissingRejected {
			t.Expect(e.first).To(t.satisfy("a refusal (4xx)", (*exchange).refused))
			t.expectAnswer(e.first, t.contract.Key.Rejection, "key.rejection")
			return
		}
		t.Expect(e.first).To(t.satisfy("an execution", (*exchange).succeeded))
		t.requireIdentity()
		t.Expect(e.last).To(t.satisfy("an execution", (*exchange).succeeded))
		t.Expect(e.last).To(t.notShare(e.first, "an execution of its own"))
		if t.contract.Key.Missing != spec.MissingGenerated {
			return
		}
		echo := t.contract.Replay.Echo
		t.Expect(e.last).To(t.showing("a new key in "+echo, func(x *exchange) string {
			if key := x.Header.Get(echo); key == "" || key == e.first.Header.Get(echo) {
				return headerLine(echo, key) + ", as before"
			}
			return ""
		}))
		t.advisoryIf(true) // nobody promises that a generated key can be used
		retry := call{request: t.sample, key: strings.Trim(e.last.Header.Get(echo), `"`), salt: e.last.salt}
		t.Expect(t.settle(retry)).To(t.beReplayOf(e.last))
	},
}

// misplacedKeys returns the sample with a key in each place where the contract does not read one.
func (t *target) misplacedKeys(key string) (changes []payload.Change) {
	add := func(part payload.Part, subject, name string) {
		if t.sample.Has(part) {
			changes = append(changes, payload.Change{Subject: subject, From: payload.Omitted, To: "a key", Request: t.sample.With(part, name, key)})
		}
	}
	name := t.contract.Key.Name
	if t.contract.Key.In != spec.InQuery {
		add(payload.Query, "?"+name, name)
		add(payload.Query, "?idempotency_key", "idempotency_key")
	}
	if t.contract.Key.In != spec.InBody {
		add(payload.Body, "idempotencyKey", "idempotencyKey")
	}
	return changes
}

var keyNowhereElse = &check{
	id: "key.nowhere-else",
	footprint: footprint{
		needs:   []need{promised(func(c *spec.Contract) bool { return c.Key.NowhereElse })},
		cost:    func(t *target) int { return 2 * len(t.misplacedKeys("")) },
		changes: func(t *target) []payload.Change { return t.misplacedKeys("") },
	},
	run: func(t *trial) {
		t.requireIdentity()
		for _, change := range t.misplacedKeys(t.keys.fresh()) {
			t.inCase(change.Subject, func() {
				if first := t.send(keyless(change.Request)); first.succeeded() {
					t.Expect(t.send(keyless(change.Request))).To(t.notShare(first, "an execution of its own"))
				}
			})
		}
	},
}

var keyIgnoredByOthers = &check{
	id: "key.ignored-by-others",
	footprint: footprint{
		needs: []need{
			promised(func(c *spec.Contract) bool { return len(c.Key.IgnoredBy) > 0 }),
			given("--operation", func(t *target) bool { return t.given.Operation != nil }),
		},
		cost:   func(t *target) int { return 2 * len(t.contract.Key.IgnoredBy) },
		action: func(t *target) string { return "send the sample twice to " + list(t.contract.Key.IgnoredBy) },
	},
	run: func(t *trial) {
		seen := 0
		for _, operation := range t.contract.Key.IgnoredBy {
			method, path, _ := strings.Cut(operation, " ")
			request := t.sample.At(method, t.addressOf(path, spec.Sample{}))
			if method == http.MethodGet {
				request = request.InQuery()
			}
			first := t.send(t.fresh(request))
			if !first.succeeded() {
				t.note("%s answered %d", operation, first.Status)
				continue
			}
			seen++
			t.inCase(operation, func() {
				t.Expect(t.send(first.retry())).To(t.satisfy("a second execution, as with no key", func(x *exchange) bool {
					return x.succeeded() && len(witness.Infer(first.Response, x.Response, nil, nil)) > 0
				}))
			})
		}
		if seen == 0 {
			t.skip("%s", strings.Join(t.notes, "; "))
		}
	},
}

var keyCORS = &check{
	id: "key.cors",
	footprint: footprint{needs: []need{
		unless("the key is not in a header", func(t *target) bool { return t.contract.Key.In == spec.InHeader }),
	}},
	run: func(t *trial) {
		origin, name := cmp.Or(t.given.Origin, "http://localhost:3000"), strings.ToLower(t.contract.Key.Name)
		preflight := func(headers string) *exchange {
			x := t.visit(http.MethodOptions, t.sample.URL(), &caller{spoil: removed}, http.Header{
				"Origin": {origin}, "Access-Control-Request-Method": {t.sample.Method}, "Access-Control-Request-Headers": {headers},
			})
			t.exchanges = append(t.exchanges, x)
			return x
		}
		allowsOrigin := func(x *exchange) bool { return x.succeeded() && x.Header.Get("Access-Control-Allow-Origin") != "" }
		x := preflight(name)
		// Some servers answer a header that they do not allow as if they had no CORS at all.
		if !allowsOrigin(x) && !allowsOrigin(preflight("content-type")) {
			t.skip("the target has no CORS for %s; name your front end's with --origin", origin)
		}
		t.Expect(x).To(t.showing("Access-Control-Allow-Headers with "+t.contract.Key.Name, func(x *exchange) string {
			allowed := strings.Join(x.Header.Values("Access-Control-Allow-Headers"), ", ")
			for header := range strings.SplitSeq(strings.ToLower(allowed), ",") {
				// With credentials, browsers take the wildcard for a name.
				if header = strings.TrimSpace(header); header == name || header == "*" && x.Header.Get("Access-Control-Allow-Credentials") != "true" {
					return ""
				}
			}
			return headerLine("Access-Control-Allow-Headers", allowed)
		}))
	},
}
