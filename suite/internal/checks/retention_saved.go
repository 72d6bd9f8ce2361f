package checks

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/idemspec/idemspec/internal/redact"
	"github.com/idemspec/idemspec/suite/internal/history"
	"github.com/idemspec/idemspec/suite/internal/state"
)

// retrySavedKeys retries the keys that earlier runs saved, and saves new ones.
//
// Keys are saved in threes. Every run retries the first while it should be alive. The second is left alone until
// the last quarter of its time, since a retry may renew it. The third is left alone until its time is over.
func retrySavedKeys(t *T) (r retained) {
	file, ttl := t.State(), t.Contract.Retention.TTL
	request, owner := stateDigests(t.Target)
	defer func() {
		if err := file.Save(); err != nil {
			t.Undecided("the state file cannot be written: %v", err)
		}
	}()

	hasYoung, missed := false, false
	for _, key := range history.Where(file.Keys, func(key state.Key) bool { return key.Request == request }) {
		age := time.Since(key.Sent)
		hasYoung = hasYoung || key.Owner == owner && age < ttl/4
		missed = missed || key.Early && !key.Retried && age >= lastSafeAge(ttl)
		if isNeeded := r.retrySaved(t, &key, key.Owner == owner); isNeeded {
			file.Replace(key)
		} else {
			file.Remove(key)
		}
	}
	for _, early := range []bool{true, true, false} {
		if !hasYoung {
			x := t.Execute(t.Sample)
			values := state.ValuesOf(x.Parent, t.References)
			if slices.ContainsFunc(values, func(v state.Value) bool { return x.API.Redactor.Own(v.Text) != v.Text }) {
				t.CannotTest("the sample takes a secret from its set-up, which a state file must not hold")
			}
			t.Save(x)
			file.Keys = append(file.Keys, state.Key{
				Request: request, Owner: owner, Value: x.Key, Early: early,
				Sent: x.KeyFirstSent.UTC(), Done: x.Done.UTC(), Status: x.Status, Identity: x.Marks, Setup: values,
			})
		}
	}
	r.schedule = describeSchedule(t, request, missed)
	return r
}

// retrySaved retries a key if it is due, and reports whether a later run needs it.
func (r *retained) retrySaved(t *T, key *state.Key, isOwn bool) (isNeeded bool) {
	ttl, age := t.Contract.Retention.TTL, time.Since(key.Sent)
	isOver := time.Since(key.Done) > ttl+history.ExpiryMargin(ttl)
	isNearEnd := age >= ttl*3/4
	isDue := key.Early && (isNearEnd && !key.Retried || len(r.young)+len(r.nearEnd) == 0)
	if !isOver && !isDue {
		return true
	}
	aged := agedKey{first: t.Inherit(*key)}
	switch {
	case !isOver:
		aged.retry = retryOld(t, aged.first.Call)
	case t.Contract.Retention.After == "" || key.Early && !key.Retried:
		return false // nothing is promised of it now
	default:
		aged.retry = retryExpired(t, aged.first)
	}
	isKept := aged.first.SameExecution(aged.retry)
	switch {
	case !isKept && !isOwn:
		t.Note("a key that was saved with other credentials proves nothing")
	case isOver && key.Early:
		r.expiredAfterRetry = append(r.expiredAfterRetry, aged)
	case isOver:
		r.expired = append(r.expired, aged)
	case !isKept && age >= lastSafeAge(ttl): // so near the end, it may fairly be gone
	case isNearEnd:
		r.nearEnd, key.Retried = append(r.nearEnd, aged), true
	default:
		r.young = append(r.young, aged)
	}
	if isKept && !isOver {
		t.Save(aged.first)
	}
	return isKept && !isOver
}

// describeSchedule says when the next run should be.
func describeSchedule(t *T, request string, missed bool) string {
	ttl := t.Contract.Retention.TTL
	window := lastSafeAge(ttl) - ttl*3/4
	advice := "no saved key is due for this yet"
	if missed {
		advice = fmt.Sprintf("this schedule cannot prove the retention: a key must be retried when it is %s to %s old, "+
			"so run at least every %s", history.Roughly(ttl*3/4), history.Roughly(lastSafeAge(ttl)), history.Roughly(window))
	}
	for _, key := range t.State().Keys {
		from := key.Sent.Add(ttl * 3 / 4)
		if key.Request == request && key.Early && !key.Retried && time.Until(from.Add(window)) > 0 {
			const layout = "2006-01-02 15:04 MST"
			return fmt.Sprintf("%s; run again between %s and %s, and after %s", advice, from.Format(layout),
				from.Add(window).Format(layout), key.Done.Add(ttl+history.ExpiryMargin(ttl)).Format(layout))
		}
	}
	return advice
}

// stateDigests names the sample and its owner in a state file. What goes into them must never change.
func stateDigests(t *Target) (request, owner string) {
	address := t.Sample.URL()
	query, credentials := address.Query(), t.Credentials()
	for name, values := range query {
		if redact.SecretName(name) {
			credentials[name] = values
			query.Del(name)
		}
	}
	if address.RawQuery = query.Encode(); t.Given.Handler != nil {
		address.Host = "" // its port is new in every run
	}
	const requestBytes, ownerBytes = 12, 2
	ofRequest := sha256.Sum256(fmt.Append(nil, t.Sample.Method, address, string(t.Sample.Body())))
	ofOwner := sha256.Sum256(fmt.Append(nil, credentials))
	return fmt.Sprintf("%x", ofRequest[:requestBytes]), fmt.Sprintf("%x", ofOwner[:ownerBytes])
}
