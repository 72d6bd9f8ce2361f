package client

import (
	"maps"
	"net/http"
	"net/url"

	"github.com/idemspec/idemspec/suite/internal/history"
	"github.com/idemspec/idemspec/suite/internal/payload"
	"github.com/idemspec/idemspec/suite/internal/wire"
)

// A Side request is one that is no execution of the operation, and that is safe to repeat: to a counter, to set up,
// to clean up, to ask about CORS.
type Side struct {
	Method string
	URL    *url.URL
	Header http.Header
	Body   []byte
	// Caller's credentials go along only to an address that the target trusts, and not if Unsigned is set.
	Caller   history.Caller
	Unsigned bool
	// Parent has the values for those of the sample's headers that take any. Without them, these are left out.
	Parent *history.Parent
	// Key is set for a step that has one.
	Key string
}

// Fetch makes a side request, past rate limits, expired tokens and gateway errors, and returns what came last.
func (s *Sender) Fetch(side Side) (*history.Exchange, error) {
	return s.pastObstacles(func() (*history.Exchange, error) {
		_ = s.shared.Pacer.Wait(s.Context, 1) // dispatch reports the interruption
		x, err := s.prepareSide(side)
		if err != nil {
			return nil, err
		}
		return x, s.dispatch(false, x)
	})
}

func (s *Sender) prepareSide(side Side) (*history.Exchange, error) {
	address := *side.URL
	outgoing := wire.Request{Method: side.Method, URL: &address, Body: side.Body}
	signsIn := !side.Unsigned && s.Target.Trusts(side.URL)
	if outgoing.Header = (http.Header{"User-Agent": {"idemspec"}}); signsIn {
		outgoing.Header = s.sampleHeader(side.Parent)
	}
	if password, _ := address.User.Password(); address.User != nil {
		(&http.Request{Header: outgoing.Header}).SetBasicAuth(address.User.Username(), password)
	}
	address.User, address.Fragment = nil, ""
	maps.Copy(outgoing.Header, side.Header.Clone())
	call := history.Call{Caller: side.Caller, Key: side.Key, Keyless: side.Key == ""}
	if signsIn {
		return s.signIn(call, outgoing)
	}
	return s.newExchange(call, outgoing), nil
}

func (c *Client) sampleHeader(parent *history.Parent) http.Header {
	header := http.Header{}
	for name, values := range c.Target.Sample.Header {
		for _, value := range values {
			if value, err := payload.Lookup(parent.Lookup).Resolve(value, payload.InHeader); err == nil {
				header.Add(name, value)
			}
		}
	}
	header.Del("Content-Type")
	return header
}
