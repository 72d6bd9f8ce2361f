package scenario

import "cmp"

// excludes reports whether two rules cannot both act on one request.
func (a *Active) excludes(other *Active) bool {
	return !a.Combine && !other.Combine || !a.scenario.fits(other.scenario)
}

// isBehind reports whether an earlier rule may keep requests from this one.
func (a *Active) isBehind(earlier *Active) bool {
	isWide := func(rule *Active) bool { return rule.Operation == "" || rule.Operation == EveryRequest }
	overlaps := a.Operation == earlier.Operation || isWide(a) || isWide(earlier)
	return overlaps && !earlier.isUsedUp() && a.excludes(earlier)
}

// fits reports whether both scenarios can really happen to one request. A refusal cannot be slow work, and to lose
// it is not to lose the response to work that was done.
func (s Scenario) fits(other Scenario) bool {
	return s.doesWork() && other.doesWork() &&
		(s.Slow == 0 || other.Slow == 0) && (s.Hold == 0 || other.Hold == 0) &&
		(s.Drop == "" || other.Drop == "") && (!s.setsAnswer() || !other.setsAnswer())
}

// doesWork is false of "none" too, so that it keeps all later rules away.
func (s Scenario) doesWork() bool {
	return s != Scenario{} && s.Drop != DropRequest && (s.Answer == "" || s.Answer == Fail || s.Answer == Pending)
}

func (s Scenario) setsAnswer() bool { return s.Answer != "" || s.Prefer != Preference{} }

// join adds a scenario that fits.
func (s Scenario) join(other Scenario) Scenario {
	return Scenario{
		Slow: cmp.Or(s.Slow, other.Slow), Answer: cmp.Or(s.Answer, other.Answer), Prefer: cmp.Or(s.Prefer, other.Prefer),
		RetryAfter: cmp.Or(s.RetryAfter, other.RetryAfter), Hold: cmp.Or(s.Hold, other.Hold),
		Drop: cmp.Or(s.Drop, other.Drop), Once: s.Once || other.Once,
	}
}
