package client

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/history"
	"github.com/idemspec/idemspec/suite/internal/payload"
	"github.com/idemspec/idemspec/suite/internal/target"
	"github.com/idemspec/idemspec/suite/internal/wire"
)

// Forbidden is the error of a request that the contract does not let a caller send.
type Forbidden struct{ Probe spec.Probe }

func (f Forbidden) Error() string { return fmt.Sprintf("the contract forbids %s", f.Probe) }

// permit is the last word on what may be sent, whatever a check asks for.
func (c *Client) permit(calls []history.Call) error {
	contract := &c.Target.Contract
	for _, call := range calls {
		key := c.Ledger.state(call.Slot())
		isChanged := key.latest != nil && call.Request != key.latest.Request && call.Request != c.Target.Replica &&
			key.latest.Request != c.Target.Replica
		isRace := history.HowMany(calls, func(other history.Call) bool { return other.Key == call.Key }) > 1
		for probe, isSent := range map[spec.Probe]bool{
			spec.ChangedRequests: isChanged, spec.SimultaneousDuplicates: isRace, spec.BrokenConnections: call.Cut != wire.Cut{},
		} {
			if isSent && contract.Forbids(probe) {
				return Forbidden{probe}
			}
		}
		switch held := key.completed; {
		case !call.Request.UsedKeyOnly():
		case held == nil || held.Caller != call.Caller:
			return errors.New("a risky change was held back, since its key has no result")
		case c.IsAging(held):
			return Temporaryf("a risky change was held back, since its key was about to expire")
		}
	}
	return nil
}

// prepare builds a call's request: with its key, its unique values and its caller's credentials.
func (s *Sender) prepare(call history.Call) (*history.Exchange, error) {
	request, key := call.Request, s.Target.Contract.Key
	header := request.Header.Clone()
	maps.Copy(header, call.ExtraHeader)
	switch spelt := s.Target.Keys.Spell(call.Key); {
	case call.Keyless && key.In != spec.InHeader:
		request = request.WithoutNamed(key.Name)
	case call.Keyless:
	case key.In == spec.InHeader:
		header.Set(key.Name, spelt)
	case key.In == spec.InQuery:
		request = request.With(payload.Query, key.Name, spelt)
	case request.Has(payload.Body):
		request = request.With(payload.Body, key.Name, spelt)
	}
	address, body := request.URL(), request.Body()
	if request.HasUniques() {
		fill := func(text string) string { return request.Fill(text, call.Slot()) }
		address, _ = url.Parse(fill(address.String())) // one valid segment takes another's place
		body = []byte(fill(string(body)))
		replaceIn(header, fill)
	}
	return s.signIn(call, wire.Request{Method: request.Method, URL: address, Header: header, Body: body, Cut: call.Cut})
}

// signIn turns the owner's credentials in a request into those of the call's caller.
func (s *Sender) signIn(call history.Call, outgoing wire.Request) (*history.Exchange, error) {
	token, err := s.token.current(s.Context)
	if err != nil {
		return nil, s.GiveUp("%w", err)
	}
	replaceIn(outgoing.Header, func(value string) string {
		return strings.ReplaceAll(value, target.TokenPlaceholder, token)
	})
	s.Target.SignIn(call.Caller, outgoing.URL, outgoing.Header)
	x := s.newExchange(call, outgoing)
	x.Token = token
	return x, nil
}

func (c *Client) newExchange(call history.Call, outgoing wire.Request) *history.Exchange {
	outgoing.Timeout, outgoing.Patience = c.Target.Config.Timeout, call.Patience
	return &history.Exchange{Call: call, API: c.API, Outgoing: outgoing}
}

func replaceIn(header http.Header, change func(string) string) {
	for _, values := range header {
		for i := range values {
			values[i] = change(values[i])
		}
	}
}
