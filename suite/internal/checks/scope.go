package checks

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/client"
	"github.com/idemspec/idemspec/suite/internal/history"
	"github.com/idemspec/idemspec/suite/internal/lexicon"
	. "github.com/idemspec/idemspec/suite/internal/match"
	"github.com/idemspec/idemspec/suite/internal/payload"
	"github.com/idemspec/idemspec/suite/internal/trial"
	"github.com/idemspec/idemspec/suite/internal/witness"
)

var scopeChecks = []*Check{
	scopeTenants, scopeTenantUnblocked, scopeCredentials, scopeAccount, scopeNewToken, scopeOperations, scopeParents,
}

// A borrowing is a finished key of the owner's, and what it got when someone else sent it, or sent it elsewhere.
type borrowing struct{ first, borrowed *Exchange }

// borrow sends a finished key in a disguise. The flag names the input that the disguise comes from.
func borrow(t *T, flag string, disguise func(history.Call) history.Call) borrowing {
	t.RequireIdentity()
	b := borrowing{first: t.FinishedKey()}
	b.borrowed = t.Send(disguise(b.first.Retry()))
	if b.borrowed.Refused() && t.Sample.HasUniques() && !b.borrowed.Leaks(b.first) {
		b.borrowed = t.Send(b.borrowed.Retry().WithNewValues()) // it may have been refused for a value that is taken
	}
	switch {
	case b.first.SameExecution(b.borrowed) && !b.borrowed.MarkedReplay():
		// Two sequences of ids can meet by chance, but not twice with the keys in reverse order.
		earlier, later := t.Settle(t.Execute(t.Sample)), t.Settle(t.Execute(t.Sample))
		for _, first := range []*Exchange{later, earlier} {
			if b = (borrowing{first, t.Send(disguise(first.Retry()))}); !first.SameExecution(b.borrowed) {
				break
			}
		}
	case !b.borrowed.Succeeded() && !b.borrowed.SaysConflict():
		if control := t.Send(disguise(t.NewCall(t.Sample))); !control.Succeeded() {
			t.Undecided("%s does not work with a new key either: %s", flag, control)
		}
	}
	return b
}

func as(caller history.Caller) func(history.Call) history.Call {
	return func(call history.Call) history.Call { return call.By(caller) }
}

func hasCaller(flag string, caller history.Caller) trial.Need {
	return given(flag, func(t *Target) bool { return t.HasCaller(caller) })
}

var otherTenant = &trial.Experiment[borrowing]{
	Plan: Plan{
		Needs: needs(hasCaller("--other-tenant", history.OtherTenant)), Executions: finishedKey(1),
		Action: func(*Target) string { return "send the sample as the other tenant" },
	},
	Run: func(t *T) borrowing { return borrow(t, "--other-tenant", as(history.OtherTenant)) },
}

const (
	tenantRaces  = 2
	ownExecution = "for the other tenant, an execution of its own"
)

var scopeTenants = &Check{
	ID: "scope.tenants", Main: true, Quick: true,
	Plan:     Plan{Uses: uses(otherTenant), Executions: fullOrQuick(2*tenantRaces, 0), Timed: true},
	Explains: []trial.Explanation{explains(history.AnySymptom, "scope.tenant-unblocked", "scope.account")},
	Run: func(t *T) {
		b := otherTenant.Result(t)
		t.Expect(b.borrowed).To(NotShare(b.first, ownExecution))
		t.Expect(b.borrowed).To(NotCrash("no server error"))
		if b.borrowed.Succeeded() {
			t.Expect(t.Send(b.first.Retry())).To(BeReplayOf(b.first))
		}
		if t.HasSetup() {
			t.Case("on the owner's parent", func(t *T) {
				x := t.SendUntil(b.first.By(history.OtherTenant).OnParentOf(b.first.Call), (*Exchange).Refused)
				t.Expect(x).To(NotShare(b.first, "a refusal, since the parent is not the other tenant's"))
			})
		}
		if !t.Config.Quick && !t.Contract.Forbids(spec.SimultaneousDuplicates) {
			t.Case("in flight", expectTenantsApartInFlight)
		}
	},
}

// expectTenantsApartInFlight looks for a lock that knows no tenants, and hands its result to all who wait.
func expectTenantsApartInFlight(t *T) {
	for matches, apart := 0, 0; apart < tenantRaces; {
		call := t.NewCall(lengthy(t))
		racers := t.Together(client.OnLastByte, call, call.By(history.OtherTenant))
		owner, tenant := racers[0], racers[1]
		if !owner.SameExecution(tenant) {
			apart++
			continue
		}
		if matches++; matches > 1 {
			t.Expect(tenant).To(NotShare(owner, ownExecution))
		}
		t.Execute(t.Sample) // so that two sequences of ids cannot meet a second time
	}
}

var scopeTenantUnblocked = &Check{
	ID: "scope.tenant-unblocked", Quick: true,
	Plan: Plan{Uses: uses(otherTenant)},
	Run: func(t *T) {
		b := otherTenant.Result(t)
		if b.first.SameExecution(b.borrowed) {
			t.BlockedBy("scope.tenants")
		}
		t.Expect(b.borrowed).To(Execute(ownExecution))
	},
}

// strangers come without valid credentials, each under a new key. The result holds their rejections.
var strangers = &trial.Experiment[[]*Exchange]{
	Plan: Plan{
		Needs: needs(unless("the request has no credentials", "", func(t *Target) bool {
			return t.HasCaller(history.Anonymous)
		})),
		Sends: sends(spec.WrongCredentials), Executions: fullOrQuick(2, 1),
	},
	Run: func(t *T) (rejections []*Exchange) {
		for _, stranger := range []history.Caller{history.Anonymous, history.Impostor}[:fullOrQuick(2, 1)(t.Target)] {
			if x := t.SendOnce(t.NewCall(t.Sample).By(stranger)); x.Refused() || x.Status/100 == 3 && !x.Succeeded() {
				rejections = append(rejections, x)
			}
		}
		if len(rejections) == 0 {
			t.Skip("the target does not require credentials")
		}
		return rejections
	},
}

var scopeCredentials = &Check{
	ID: "scope.credentials", Quick: true,
	Plan:     Plan{Uses: uses(strangers), Executions: finishedKey(0)},
	Explains: []trial.Explanation{explains(history.AnySymptom, "failure.unauthorized-takes-no-key")},
	Run: func(t *T) {
		rejections, first := strangers.Result(t), t.FinishedKey()
		for _, rejection := range rejections {
			t.Case(string(rejection.Caller), func(t *T) {
				x := t.SendOnce(first.By(rejection.Caller))
				if x.Succeeded() && rejection.Status != http.StatusUnauthorized {
					t.Execute(t.Sample) // the rejection was for the credentials only if the owner is still served
				}
				t.Expect(x).To(KeepSecret(first))
			})
		}
	},
}

var scopeAccount = &Check{
	ID:       "scope.account",
	Plan:     Plan{Needs: needs(hasCaller("--same-account", history.SameAccount)), Executions: finishedKey(3)},
	Explains: []trial.Explanation{explains(history.AnySymptom, "scope.new-token")},
	Run: func(t *T) {
		b := borrow(t, "--same-account", as(history.SameAccount))
		switch t.Contract.Scope {
		case spec.PerAccount:
			t.Expect(b.borrowed).To(BeReplayOf(b.first))
		case spec.PerCredential:
			t.Expect(b.borrowed).To(Execute("an execution of its own"))
			t.Expect(b.borrowed).To(NotShare(b.first, "an execution of its own"))
		default:
			t.Expect(b.borrowed).To(NotCrash("the first result, an execution or a refusal"))
			t.Note("the contract allows either scope, and keys belong to %s", map[witness.Relation]string{
				witness.Same: "the account", witness.Different: "one credential",
				witness.Unknown: "one credential, but block the others",
			}[b.first.Relation(b.borrowed)])
		}
	},
}

var scopeNewToken = &Check{
	ID: "scope.new-token", Quick: true, Turn: trial.Alone, // a new token may end the old one
	Plan: Plan{
		Needs: needs(
			unless("the contract ties keys to one credential", "", func(t *Target) bool {
				return t.Contract.Scope != spec.PerCredential
			}),
			given("--token-cmd", func(t *Target) bool { return t.Given.Token != nil }),
		),
		Executions: finishedKey(0),
	},
	Run: func(t *T) {
		t.RequireIdentity()
		first := t.FinishedKey()
		if !t.RenewToken(first) {
			t.Sleep(time.Second) // a token may differ only in the second of its issue
			if !t.RenewToken(first) {
				t.Lacks("--token-cmd", "the command must give a new token each time")
			}
		}
		t.Expect(t.Send(first.Retry())).To(BeReplayOf(first))
	},
}

// needsParent points to --setup only if the sample seems to name a thing that one could make.
func needsParent(t *Target) *trial.Skipped {
	if t.HasSetup() && len(t.ParentReferences()) > 0 {
		return nil
	}
	isID := func(text string) bool {
		return payload.Shown(text) == text && (lexicon.IDValue(text) || text != "" && strings.Trim(text, "0123456789") == "")
	}
	namesThing := func(f payload.Field) bool {
		words := lexicon.Words(f.Name)
		return words != "id" && lexicon.IDName(words) && !lexicon.Trace(words) && payload.Shown(f.Value) == f.Value
	}
	segments := strings.Split(strings.TrimPrefix(t.Sample.URL().Path, "/"), "/")[1:] // the first may be a version
	if !slices.ContainsFunc(segments, isID) && !slices.ContainsFunc(t.Sample.Fields(), namesThing) {
		return &trial.Skipped{Reason: "the sample acts on no parent", Inapplicable: true}
	}
	return &trial.Skipped{
		Reason: "each key must get a parent of its own, with {{setup/id}} for the id in the sample; needs --setup",
		Flags:  []string{"--setup"},
	}
}

var scopeParents = &Check{
	ID: "scope.parents", Quick: true,
	Plan: Plan{
		Needs:      needs(needsParent),
		Executions: finishedKey(2), Sends: sends(spec.ChangedRequests),
	},
	Run: func(t *T) {
		const expected = "a refusal, or an execution on the other parent"
		t.RequireWitness()
		first, other := t.FinishedKey(), t.NewCall(t.Sample)
		x := t.Send(first.Retry().OnParentOf(other))
		if !first.Parent.Differs(x.Parent, t.ParentReferences()) {
			t.CannotTest("the set-up gave two keys the same values, so there is no other parent")
		}
		t.Expect(x).To(NotShare(first, expected))
		t.Expect(x).To(NotCrash(expected))
		switch {
		case x.Refused() && first.Parent.Differs(x.Parent, t.Sample.FieldReferences()):
			// It may have been refused only because its unique values changed with the parent.
			alone := x.Retry()
			alone.KeepsValues = true
			t.Expect(t.Send(alone)).To(NotShare(first, expected))
		case x.Refused() || first.OtherExecution(x):
		case t.API().UsedParent == nil:
			t.Lacks("--identity", "the answers do not name their execution")
		case t.Send(other).Succeeded():
			t.Expect(x).To(Show(expected, func(x *Exchange) string { return x.String() + ", which left that parent unused" }))
		}
		t.Expect(t.Send(first.Retry())).To(BeReplayOf(first))
	},
}

var scopeOperations = &Check{
	ID: "scope.operations", Quick: true,
	Plan: Plan{
		Needs:      needs(given("--other-url", func(t *Target) bool { return t.OtherOperation != nil })),
		Executions: finishedKey(1), Sends: sends(spec.ChangedRequests),
		Action: func(t *Target) string { return "send the sample to " + t.OtherOperation.URL().String() },
	},
	Run: func(t *T) {
		b := borrow(t, "--other-url", func(call history.Call) history.Call { return call.With(t.OtherOperation) })
		t.Expect(b.borrowed).To(NotShare(b.first, "a refusal, or an execution of the other operation"))
		t.Expect(b.borrowed).To(NotCrash("no server error"))
		t.Expect(t.Send(b.first.Retry())).To(BeReplayOf(b.first))
	},
}
