package checks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/history"
	. "github.com/idemspec/idemspec/suite/internal/match"
	"github.com/idemspec/idemspec/suite/internal/payload"
	"github.com/idemspec/idemspec/suite/internal/witness"
)

var keyPlaceChecks = []*Check{keyNowhereElse, keyIgnoredByOthers, keyCORS}

var keyNowhereElse = &Check{
	ID: "key.nowhere-else",
	Plan: Plan{
		Needs:      needs(promised("key.nowhereElse", func(c *spec.Contract) bool { return c.Key.NowhereElse })),
		Executions: func(t *Target) int { return 2 * len(misplacedKeys(t, "")) },
		Changes:    func(t *Target) []payload.Change { return misplacedKeys(t, "") },
	},
	Run: func(t *T) {
		t.RequireIdentity()
		for _, change := range misplacedKeys(t.Target, t.Keys.Fresh()) {
			t.Case(change.Subject, func(t *T) {
				if first := t.SendOnce(history.WithoutKey(change.Request)); first.Succeeded() {
					t.Expect(t.SendOnce(history.WithoutKey(change.Request))).To(NotShare(first, "an execution of its own"))
				}
			})
		}
	},
}

// misplacedKeys returns the sample with a key in each place where the contract does not read one.
func misplacedKeys(t *Target, key string) (changes []payload.Change) {
	add := func(part payload.Part, subject, name string) {
		if request := t.Sample.With(part, name, key); request != nil {
			changes = append(changes, payload.Change{Subject: subject, From: payload.Omitted, To: "a key", Request: request})
		}
	}
	if name := t.Contract.Key.Name; t.Contract.Key.In != spec.InQuery {
		add(payload.Query, "?"+name, name)
		add(payload.Query, "?idempotency_key", "idempotency_key")
	}
	if t.Contract.Key.In != spec.InBody {
		add(payload.Body, "idempotencyKey", "idempotencyKey")
	}
	return changes
}

var keyIgnoredByOthers = &Check{
	ID: "key.ignored-by-others",
	Plan: Plan{
		Needs: needs(
			promised("key.ignoredBy", func(c *spec.Contract) bool { return len(c.Key.IgnoredBy) > 0 }),
			needsOperation,
		),
		Executions: func(t *Target) int { return 2 * len(t.Contract.Key.IgnoredBy) },
		Action:     func(t *Target) string { return "send the sample twice to " + list(t.Contract.Key.IgnoredBy) },
	},
	Run: func(t *T) {
		var refusals []string
		for _, operation := range t.Contract.Key.IgnoredBy {
			method, path, _ := strings.Cut(operation, " ")
			first := t.SendOnce(t.NewCall(t.SampleAt(method, path)))
			if !first.Succeeded() {
				refusals = append(refusals, fmt.Sprintf("%s answered %d", operation, first.Status))
				t.Note("%s", refusals[len(refusals)-1])
				continue
			}
			t.Case(operation, func(t *T) {
				t.Expect(t.SendOnce(first.Retry())).To(Satisfy("a second execution, as with no key", func(x *Exchange) bool {
					return x.Succeeded() && len(witness.Infer(first.Response, x.Response, nil, witness.Repeating())) > 0
				}))
			})
		}
		if len(refusals) == len(t.Contract.Key.IgnoredBy) {
			t.CannotTest("%s", list(refusals))
		}
	},
}

var keyCORS = &Check{
	ID: "key.cors",
	Plan: Plan{Needs: needs(
		unless("the key is not in a header", "", func(t *Target) bool { return t.Contract.Key.In == spec.InHeader }),
	)},
	Run: func(t *T) {
		origin, name := cmp.Or(t.Given.Origin, "http://localhost:3000"), t.Contract.Key.Name
		origin = strings.ToLower(strings.TrimSuffix(origin, "/"))
		allowsOrigin := func(x *Exchange) bool {
			return x.Succeeded() && slices.Contains([]string{"*", origin}, x.Header.Get("Access-Control-Allow-Origin"))
		}
		x := t.Preflight(origin, strings.ToLower(name))
		// Some servers answer a header that they do not allow as if they had no CORS at all.
		if !allowsOrigin(x) && !allowsOrigin(t.Preflight(origin, "content-type")) && t.Given.Origin == "" {
			t.Lacks("--origin", "the target has no CORS for %s", origin)
		}
		t.Expect(x).To(Show("a preflight that lets "+origin+" send "+name, func(x *Exchange) string {
			switch {
			case !allowsOrigin(x):
				return HeaderLine("Access-Control-Allow-Origin", x.Header.Get("Access-Control-Allow-Origin"))
			case !allowsHeader(x, name):
				return HeaderLine("Access-Control-Allow-Headers", allowedHeaders(x))
			}
			return ""
		}))
	},
}

func allowedHeaders(preflight *Exchange) string {
	return strings.Join(preflight.Header.Values("Access-Control-Allow-Headers"), ", ")
}

func allowsHeader(preflight *Exchange, name string) bool {
	// With credentials, browsers take the wildcard for a name.
	hasWildcard := preflight.Header.Get("Access-Control-Allow-Credentials") != "true"
	return slices.ContainsFunc(strings.Split(allowedHeaders(preflight), ","), func(allowed string) bool {
		allowed = strings.TrimSpace(allowed)
		return strings.EqualFold(allowed, name) || allowed == "*" && hasWildcard
	})
}
