package suite

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/payload"
	"github.com/idemspec/idemspec/suite/internal/wire"
)

const (
	// interruptGrace lets requests in flight finish after Ctrl-C, so that what they created is known.
	interruptGrace = 2 * time.Second
	// gentleConnections is how many are open at a time, once the target has dropped one.
	gentleConnections = 4
)

// transmit puts calls on the wire, once each, within the run's budget and rate. Several leave together,
// and fewer do if the budget has no room for all.
func (t *trial) transmit(lastByte bool, calls ...call) []*exchange {
	t.proceed()
	held := t.budget.hold(len(calls), min(len(calls), 2))
	if held == 0 {
		t.undecided("%s", t.budget.complaint())
	}
	executed := 0
	defer func() { t.budget.settle(held, executed) }()
	if !t.hurried {
		_ = t.pacer.Wait(t.ctx, held) // proceed reports the interruption
	}
	t.proceed()

	exchanges := make([]*exchange, min(held, t.raceWidth())) // a rate limit may have shown up meanwhile
	for i := range exchanges {
		x := t.prepare(calls[i])
		x.account = t.ledger.account(x.ledgerKey())
		exchanges[i], x.contested = x, t.ledger.mayBeAtWork(x.account, held > 1)
	}
	if held > 1 {
		gate, race := wire.NewGate(len(exchanges), lastByte), int(t.races.Add(1))
		for _, x := range exchanges {
			x.race, x.outgoing.Start = race, &wire.Start{Gate: gate, Delay: x.delay, OnAnswer: x.onAnswer}
			x.outgoing.Timeout += x.delay
		}
	}
	t.dispatch(exchanges...)
	for _, x := range exchanges {
		x.marks = t.witness.Read(x.Response)
		t.redactor.Allow(append(x.marks.IDs(), x.key)...)
		executed += t.enter(x)
		if x.race == 0 && !x.contested && x.request == t.sample && len(x.key) == t.keys.usual && x.brokeDown() {
			t.unsteady.Store(true)
		}
	}
	t.exchanges = append(t.exchanges, exchanges...)
	return exchanges
}

// dispatch makes prepared exchanges at the same time, and heeds what they say of rate and token.
func (t *trial) dispatch(exchanges ...*exchange) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(t.ctx))
	defer cancel()
	defer context.AfterFunc(t.ctx, func() { time.AfterFunc(interruptGrace, cancel) })()
	gently := t.strained.Load()
	if seats := min(int64(len(exchanges)), gentleConnections); gently && t.seats.Acquire(ctx, seats) == nil {
		defer t.seats.Release(seats)
	}
	var all sync.WaitGroup
	for _, x := range exchanges {
		x.gentle = gently
		x.number, x.advanced = int(t.requests.Add(1)), time.Duration(t.advanced.Load())
		all.Go(func() { x.Response = t.client.Do(ctx, x.outgoing) })
	}
	all.Wait()
	for _, x := range exchanges {
		if x.answered() {
			t.silences.Store(0)
		}
		if x.dropped() && len(x.key) <= t.keys.usual {
			t.strained.Store(true)
		}
		if retryAfter, _ := x.RetryAfter(); t.slowsRun(x) {
			t.pacer.Pause(min(retryAfter, t.longestPause()))
		} else if x.answered() && !t.limited(x) {
			t.pacer.SpeedUp()
		}
		if x.Status == http.StatusUnauthorized && x.as == nil {
			t.token.expire(x.token)
		}
	}
}

// prepare builds a call's request: with its key, its unique values and its caller's credentials.
func (t *trial) prepare(c call) *exchange {
	request, key := c.request, t.contract.Key
	header := request.Header.Clone()
	maps.Copy(header, c.extra)
	switch spelt := t.keys.spell(c.key); {
	case c.keyless:
	case key.In == spec.InHeader:
		header.Set(key.Name, spelt)
	case key.In == spec.InQuery:
		request = request.With(payload.Query, key.Name, spelt)
	case request.Has(payload.Body):
		request = request.With(payload.Body, key.Name, spelt)
	}
	if c.keyless && key.In != spec.InHeader {
		request = request.WithoutNamed(key.Name)
	}
	address, body := request.URL(), request.Body()
	if request.HasUniques() {
		fill := func(text string) string { return request.Fill(text, c.ledgerKey()) }
		address, _ = url.Parse(fill(address.String())) // one valid segment takes another's place
		body = []byte(fill(string(body)))
		replaceIn(header, fill)
	}
	return t.signed(c, wire.Request{Method: request.Method, URL: address, Header: header, Body: body, Cut: c.cut})
}

func (t *trial) signed(c call, outgoing wire.Request) *exchange {
	token, err := t.token.current(t.ctx)
	if err != nil {
		t.proceed()
		t.giveUp("%v", err)
	}
	replaceIn(outgoing.Header, func(value string) string { return strings.ReplaceAll(value, tokenPlaceholder, token) })
	t.signIn(c.as, outgoing.URL, outgoing.Header)
	outgoing.Timeout, outgoing.Patience = t.config.Timeout, c.patience
	return &exchange{call: c, outgoing: outgoing, token: token}
}

func replaceIn(header http.Header, change func(string) string) {
	for _, values := range header {
		for i := range values {
			values[i] = change(values[i])
		}
	}
}

// visit makes a request that is no execution: to a counter, or to clean up. Credentials go along only to
// the endpoint's own host.
func (t *trial) visit(method string, address *url.URL, as *caller, extra http.Header) *exchange {
	return t.insist(func() *exchange {
		_ = t.pacer.Wait(t.ctx, 1) // proceed reports the interruption
		t.proceed()
		there, header := *address, http.Header{"User-Agent": {"idemspec"}}
		if there.Hostname() == t.sample.URL().Hostname() {
			header = t.sample.Header.Clone()
			header.Del("Content-Type")
		}
		if password, _ := there.User.Password(); there.User != nil {
			(&http.Request{Header: header}).SetBasicAuth(there.User.Username(), password)
		}
		there.User, there.Fragment = nil, ""
		maps.Copy(header, extra)
		x := t.signed(call{as: as, keyless: true}, wire.Request{Method: method, URL: &there, Header: header})
		t.dispatch(x)
		return x
	})
}
