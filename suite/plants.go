package suite

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/idemspec/idemspec/internal/redact"
	"github.com/idemspec/idemspec/suite/internal/wire"
)

// tendPlants tries the keys of earlier runs whose time has come, and plants new ones.
func (t *trial) tendPlants() (episodes []episode) {
	ttl := t.contract.Retention.TTL
	request, owner := t.plantDigests()
	defer func() {
		if err := t.state.save(); err != nil {
			t.undecided("the state file cannot be written: %v", err)
		}
	}()

	hasYoung := false
	for _, p := range slices.Clone(t.state.Plants) {
		if p.Request != request {
			continue
		}
		hasYoung = hasYoung || p.Owner == owner && time.Since(p.Sent) < ttl/4
		e, keep := t.tend(&p)
		t.state.Plants = slices.DeleteFunc(t.state.Plants, func(other plant) bool { return other.Key == p.Key })
		if keep {
			t.state.Plants = append(t.state.Plants, p)
		}
		switch {
		case e.last == nil:
		case p.Owner != owner && t.relate(e.first, e.last) != same:
			t.note("a key that was planted with other credentials proves nothing")
		default:
			episodes = append(episodes, e)
		}
	}
	for _, early := range []bool{true, false} {
		if !hasYoung {
			x := t.execute(t.sample)
			x.account.planted = true
			t.state.Plants = append(t.state.Plants, plant{
				Request: request, Owner: owner, Key: x.key, Early: early, Sent: x.account.opened.UTC(), Done: x.Done.UTC(), Status: x.Status, Identity: x.marks,
			})
		}
	}
	t.noteNextVisit(request)
	return episodes
}

// tend tries a plant if it is due, and says whether a later run needs it.
func (t *trial) tend(p *plant) (e episode, keep bool) {
	ttl := t.contract.Retention.TTL
	isOver := time.Since(p.Done) > ttl+expiryMargin(ttl)
	age := time.Since(p.Sent)
	isDue := p.Early && age >= ttl*3/4 && age < ttl-expiryMargin(ttl)*5/4
	if !isDue && !isOver {
		return e, true
	}
	first := t.revive(*p)
	switch {
	case isDue:
		e = episode{label: justBefore, first: first, last: t.tryOld(first.retry())}
		p.Retried = t.relate(first, e.last) == same
		first.account.planted = p.Retried
		return e, p.Retried
	case t.contract.Retention.After == "":
		// Nothing is promised of an expired key, so it is not tried.
	case !p.Early:
		e = episode{label: justAfter, first: first, last: t.tryExpired(first)}
	case p.Retried:
		e = episode{label: afterRetry, first: first, last: t.tryOld(first.retry())}
	}
	return e, false
}

// revive returns a plant's first exchange as far as the state knows it, and opens its key's account.
func (t *trial) revive(p plant) *exchange {
	address := t.sample.URL()
	first := &exchange{
		call: call{request: t.sample, key: p.Key}, marks: p.Identity, account: t.ledger.account(p.Key),
		outgoing: wire.Request{Method: t.sample.Method, URL: address},
		Response: &wire.Response{Status: p.Status, Header: http.Header{}, Sent: p.Sent, Done: p.Done, Connected: true},
	}
	t.ledger.mu.Lock()
	defer t.ledger.mu.Unlock()
	first.account.opened, first.account.opener, first.account.inherited = p.Sent, first, first
	return first
}

func (t *trial) noteNextVisit(request string) {
	ttl := t.contract.Retention.TTL
	for _, p := range t.state.Plants {
		if until := p.Sent.Add(ttl - expiryMargin(ttl)*5/4); p.Request == request && p.Early && !p.Retried && time.Now().Before(until) {
			const layout = "2006-01-02 15:04 MST"
			t.note("run again between %s and %s, and after %s", p.Sent.Add(ttl*3/4).Format(layout), until.Format(layout), p.Done.Add(ttl+expiryMargin(ttl)).Format(layout))
			return
		}
	}
}

func (t *trial) plantDigests() (request, owner string) {
	address := t.sample.URL()
	query, credentials := address.Query(), credentialsOf(t.target)
	for name, values := range query {
		if redact.SecretName(name) {
			credentials[name] = values
			query.Del(name)
		}
	}
	if address.RawQuery = query.Encode(); t.loopback != nil {
		address.Host = "" // its port is new in every run
	}
	const requestBytes, ownerBytes = 12, 2
	ofRequest, ofOwner := sha256.Sum256(fmt.Append(nil, t.sample.Method, address, string(t.sample.Body()))), sha256.Sum256(fmt.Append(nil, credentials))
	return fmt.Sprintf("%x", ofRequest[:requestBytes]), fmt.Sprintf("%x", ofOwner[:ownerBytes])
}
