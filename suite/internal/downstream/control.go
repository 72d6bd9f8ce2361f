// Package downstream drives a mock or a proxy that the target calls: it reads its journal, learns which calls an
// execution makes, and has them broken.
package downstream

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"sync"

	"github.com/idemspec/idemspec/suite/internal/client"
	"github.com/idemspec/idemspec/suite/internal/history"
	"github.com/idemspec/idemspec/suite/internal/target"
	"github.com/idemspec/idemspec/suite/internal/wire"
)

const controlPath = "/_idemspec/"

// A Downstream is one mock or proxy. It is safe for concurrent use.
type Downstream struct {
	address *url.URL
	isSink  bool

	mu      sync.Mutex
	journal journal
	// windows holds the ids of the journal before and after each of the calibration's executions.
	windows [][2]int
}

// New returns the downstream at an address, and sends nothing.
func New(address *url.URL) *Downstream { return &Downstream{address: address} }

func (d *Downstream) String() string { return "the downstream " + d.address.Host }

// Connect makes sure that it is a mock or a proxy, and starts to follow its journal.
func (d *Downstream) Connect(s *client.Sender) error {
	var health struct{ Kind string }
	x, err := d.call(s, http.MethodGet, "health", nil, &health)
	if x.Answered() && health.Kind == "" {
		return fmt.Errorf("%s is no idemspec mock or proxy; start 'idemspec proxy URL' in front of it: %s", d, x)
	}
	if d.isSink = health.Kind == "sink"; err != nil {
		return err
	}
	return d.skipPast(s)
}

// call makes a request to the control API, and decodes its answer.
func (d *Downstream) call(
	s *client.Sender, method, reference string, body []byte, answer any,
) (*history.Exchange, error) {
	address, _ := (&url.URL{Scheme: d.address.Scheme, Host: d.address.Host}).Parse(controlPath + reference) // it is ours
	header := http.Header{"Content-Type": {"application/json"}}
	if token := target.ControlToken(d.address); token != "" {
		header.Set("Authorization", "Bearer "+token)
	}
	x := s.Control(wire.Request{Method: method, URL: address, Header: header, Body: body})
	switch {
	case x.Status == http.StatusUnauthorized:
		return x, fmt.Errorf("%s wants its token; write --downstream '%s://%s#token=TOKEN'", d, address.Scheme, address.Host)
	case !x.Succeeded():
		return x, fmt.Errorf("%s cannot be driven: %s", d, x)
	}
	if err := json.Unmarshal(x.Body, answer); err != nil {
		return x, fmt.Errorf("%s gave an answer that cannot be read: %w", d, err)
	}
	return x, nil
}
