package client

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/history"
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

// prepare builds a call's request: with its parent, its key, its unique values and its caller's credentials.
func (s *Sender) prepare(call history.Call) (x *history.Exchange, err error) {
	request, parent := call.Request, s.parents.of(call)
	if parent != nil {
		if request, err = request.Resolve(parent.Lookup); err != nil {
			return nil, s.GiveUp("%w", err)
		}
	}
	request, header := s.Target.Keys.Put(request, call.Key, call.Keyless)
	maps.Copy(header, call.ExtraHeader)
	address, body := request.Encode(call.ValueSource(parent), header)
	x, err = s.signIn(call, wire.Request{Method: request.Method, URL: address, Header: header, Body: body, Cut: call.Cut})
	if err == nil {
		x.Parent = parent
	}
	return x, err
}

// signIn turns the owner's credentials in a request into those of the call's caller.
func (s *Sender) signIn(call history.Call, outgoing wire.Request) (*history.Exchange, error) {
	token, err := s.token.current(s.Context)
	if err != nil {
		return nil, s.GiveUp("%w", err)
	}
	for _, values := range outgoing.Header {
		for i := range values {
			values[i] = strings.ReplaceAll(values[i], target.TokenPlaceholder, token)
		}
	}
	s.Target.SignIn(call.Caller, outgoing.URL, outgoing.Header)
	signed := &http.Request{
		Method: outgoing.Method, URL: outgoing.URL, Host: cmp.Or(outgoing.Header.Get("Host"), outgoing.URL.Host),
		Header: outgoing.Header, Body: io.NopCloser(bytes.NewReader(outgoing.Body)), ContentLength: int64(len(outgoing.Body)),
	}
	if err := s.Target.Sign(call.Caller, signed.WithContext(s.Context), outgoing.Body); err != nil {
		return nil, s.GiveUp("%w", err)
	}
	x := s.newExchange(call, outgoing)
	x.Token = token
	return x, nil
}

func (c *Client) newExchange(call history.Call, outgoing wire.Request) *history.Exchange {
	outgoing.Timeout, outgoing.Patience = c.Target.Config.Timeout, call.Patience
	return &history.Exchange{Call: call, API: c.API, Outgoing: outgoing}
}
