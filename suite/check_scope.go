package suite

import (
	"net/http"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/witness"
)

var scopeChecks = []*check{scopeTenants, scopeTenantUnblocked, scopeCredentials, scopeAccount, scopeOperations}

// borrow sends a complete key of the owner's as someone else, or to somewhere else. The episode's last is
// what that got.
func (t *trial) borrow(flag string, disguise func(call) call) episode {
	t.requireIdentity()
	e := episode{first: t.shared(forReplays)}
	e.last = t.ask(disguise(e.first.retry()))
	if e.last.refused() && t.sample.HasUniques() && !e.last.leaks(e.first) {
		e.last = t.ask(e.last.retry().anew()) // it may have been refused for the value that must be unique
	}
	switch {
	case t.relate(e.first, e.last) == same && !t.markedReplay(e.last):
		// Two sequences of ids can meet by chance, but not twice with the keys in reverse order.
		earlier, later := t.establish(t.sample), t.establish(t.sample)
		for _, first := range []*exchange{later, earlier} {
			if e.first, e.last = first, t.ask(disguise(first.retry())); t.relate(e.first, e.last) != same {
				break
			}
		}
	case !e.last.succeeded() && !t.saysConflict(e.last):
		if control := t.start(disguise(t.fresh(t.sample))); !control.succeeded() {
			t.undecided("%s does not work with a new key either: %s", flag, t.describe(control))
		}
	}
	return e
}

var otherTenant = &experiment{
	footprint: footprint{
		needs:  []need{given("--other-tenant", func(t *target) bool { return t.tenant != nil })},
		cost:   executions(1),
		action: func(*target) string { return "send the sample as the other tenant" },
	},
	run: func(t *trial) []episode {
		return []episode{t.borrow("--other-tenant", func(c call) call { return c.by(t.tenant) })}
	},
}

var scopeTenants = &check{
	id: "scope.tenants", quick: true, uses: []*experiment{otherTenant},
	footprint: footprint{cost: byThoroughness(2*tenantRaces, 0), timed: true},
	run: func(t *trial) {
		e := t.observe(otherTenant)[0]
		t.Expect(e.last).To(t.notShare(e.first, "for the other tenant, an execution of its own"))
		t.Expect(e.last).To(t.satisfy("no server error", func(x *exchange) bool { return !x.crashed() }))
		if retry := t.ask(e.first.retry()); e.last.succeeded() {
			t.Expect(retry).To(t.beReplayOf(e.first))
		}
		if !t.config.Quick {
			t.inCase("in flight", t.expectTenantsApartInFlight)
		}
	},
}

const tenantRaces = 2

// expectTenantsApartInFlight looks for a lock that knows no tenants, and hands its result to all who wait.
func (t *trial) expectTenantsApartInFlight() {
	for matches, apart := 0, 0; apart < tenantRaces; {
		owner := t.fresh(t.lengthy())
		race := t.transmit(true, owner, owner.by(t.tenant))
		if t.relate(race[0], race[1]) != same {
			apart++
			continue
		}
		if matches++; matches > 1 {
			t.Expect(race[1]).To(t.notShare(race[0], "for the other tenant, an execution of its own"))
		}
		t.execute(t.sample) // so that two sequences of ids cannot meet a second time
	}
}

var scopeTenantUnblocked = &check{
	id: "scope.tenant-unblocked", quick: true, uses: []*experiment{otherTenant},
	run: func(t *trial) {
		e := t.observe(otherTenant)[0]
		if t.relate(e.first, e.last) == same {
			t.blockedBy("scope.tenants")
		}
		t.Expect(e.last).To(t.satisfy("for the other tenant, an execution of its own", (*exchange).succeeded))
	},
}

// strangers come without valid credentials, under a new key. Each episode holds the rejection of one.
var strangers = &experiment{
	footprint: footprint{
		needs: []need{given("credentials, with -H", func(t *target) bool { return t.anonymous != nil })},
		cost:  byThoroughness(2, 1),
	},
	run: func(t *trial) (episodes []episode) {
		for _, stranger := range []*caller{t.anonymous, t.impostor}[:byThoroughness(2, 1)(t.target)] {
			rejection := t.send(t.fresh(t.sample).by(stranger))
			if rejection.refused() || rejection.Status/100 == 3 && !rejection.succeeded() {
				episodes = append(episodes, episode{label: stranger.name, others: []*exchange{rejection}})
			}
		}
		if len(episodes) == 0 {
			t.skip("the target does not require credentials")
		}
		return episodes
	},
}

var scopeCredentials = &check{
	id: "scope.credentials", quick: true, uses: []*experiment{strangers},
	run: func(t *trial) {
		t.proceed()
		for _, e := range t.observe(strangers) {
			t.inCase(e.label, func() {
				first, rejection := t.shared(forReplays), e.others[0]
				x := t.send(first.retry().by(rejection.as))
				if x.succeeded() && rejection.Status != http.StatusUnauthorized {
					t.execute(t.sample) // the rejection was for the credentials only if the owner is still served
				}
				t.Expect(x).To(matcher[*exchange]{t, "the refusal that a new key gets", func(x *exchange) *breach {
					if !x.succeeded() && !x.leaks(first) {
						return nil
					}
					return saw(x, gotOldResult, "%s", t.describe(x))
				}})
			})
		}
	},
}

var scopeAccount = &check{
	id: "scope.account",
	footprint: footprint{
		needs: []need{given("--same-account", func(t *target) bool { return t.sibling != nil })},
		cost:  executions(3),
	},
	run: func(t *trial) {
		e := t.borrow("--same-account", func(c call) call { return c.by(t.sibling) })
		switch t.contract.Scope {
		case spec.PerAccount:
			t.Expect(e.last).To(t.beReplayOf(e.first))
		case spec.PerCredential:
			t.Expect(e.last).To(t.satisfy("an execution of its own", (*exchange).succeeded))
			t.Expect(e.last).To(t.notShare(e.first, "an execution of its own"))
		default:
			t.Expect(e.last).To(t.satisfy("the first result, an execution or a refusal", func(x *exchange) bool { return !x.crashed() }))
			t.note("the contract allows either scope, and keys belong to %s", map[witness.Relation]string{
				same: "the account", different: "one credential", witness.Unknown: "one credential, but block the others",
			}[t.relate(e.first, e.last)])
		}
	},
}

var scopeOperations = &check{
	id: "scope.operations", quick: true,
	footprint: footprint{
		needs:  []need{given("--other-url", func(t *target) bool { return t.other != nil })},
		cost:   executions(1),
		action: func(t *target) string { return "send the sample to " + t.other.URL().String() },
	},
	run: func(t *trial) {
		e := t.borrow("--other-url", func(c call) call { return c.with(t.other) })
		t.Expect(e.last).To(t.notShare(e.first, "a refusal, or an execution of the other operation"))
		t.Expect(e.last).To(t.satisfy("no server error", func(x *exchange) bool { return x.Status < http.StatusInternalServerError }))
		t.Expect(t.ask(e.first.retry())).To(t.beReplayOf(e.first))
	},
}
