package target

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/internal/declare"
	"github.com/idemspec/idemspec/suite/internal/payload"
)

func (t *Target) readAddresses() error {
	t.addresses = map[string][]*url.URL{"": {t.Sample.URL()}}
	all := declare.Addresses(t.Given)
	for _, flag := range slices.Sorted(maps.Keys(all)) {
		for _, reference := range all[flag] {
			if flag == "--cleanup" {
				reference = cleanupExample(reference)
			}
			address, err := Resolve(flag, t.Sample.URL(), reference)
			if err != nil {
				return err
			}
			t.addresses[flag] = append(t.addresses[flag], address)
		}
	}
	return nil
}

// address returns the one address of a flag, or nil.
func (t *Target) address(flag string) *url.URL { return cmp.Or(t.addresses[flag]...) }

// Addresses lists every URL that the settings name.
func (t *Target) Addresses() []*url.URL {
	return slices.Concat(slices.Collect(maps.Values(t.addresses))...)
}

// Names reports whether the settings name an address with the same scheme, host and port.
func (t *Target) Names(address *url.URL) bool {
	return slices.ContainsFunc(t.Addresses(), func(named *url.URL) bool { return sameOrigin(named, address) })
}

// OnLoopback reports whether every address is this machine's.
func (t *Target) OnLoopback() bool {
	return !slices.ContainsFunc(t.Addresses(), func(address *url.URL) bool {
		ip, err := netip.ParseAddr(address.Hostname())
		return (err != nil || !ip.Unmap().IsLoopback()) && !strings.EqualFold(address.Hostname(), "localhost")
	})
}

// Trusts reports whether the target's credentials may go to an address.
func (t *Target) Trusts(address *url.URL) bool {
	replica := t.address("--replica")
	return sameOrigin(address, t.Sample.URL()) || replica != nil && sameOrigin(address, replica)
}

func sameOrigin(a, b *url.URL) bool {
	port := func(u *url.URL) string {
		return cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	}
	return a.Scheme == b.Scheme && strings.EqualFold(a.Hostname(), b.Hostname()) && port(a) == port(b)
}

// Resolve turns a reference into an http or https URL. The base may be nil.
func Resolve(what string, base *url.URL, reference string) (*url.URL, error) {
	address, err := url.Parse(reference)
	if err != nil && (strings.Contains(reference, "://") || strings.HasPrefix(reference, "/")) {
		return nil, fmt.Errorf("%s is malformed: %w", what, errors.Unwrap(err))
	}
	if err == nil && base != nil {
		address = base.ResolveReference(address)
	}
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "" {
		return nil, fmt.Errorf("%s must start with http:// or https:// and a host", what)
	}
	return address, nil
}

func (t *Target) readCompanions() error {
	t.Counters, t.Downstreams, t.Clock = t.addresses["--counter"], t.addresses["--downstream"], t.address("--clock")
	if slices.ContainsFunc(t.Downstreams, t.Trusts) {
		return errors.New("--downstream is the target itself: name the mock or the proxy that the target calls")
	}
	for _, address := range t.Downstreams {
		t.redactor.Add(ControlToken(address))
	}
	for _, counter := range t.Counters {
		if place := counter.Fragment; place != "" && place[0] != '/' && !strings.HasPrefix(place, "header:") {
			return fmt.Errorf("--counter: after # comes a JSON pointer, such as #/%s, or header:Name", place)
		}
	}
	t.OtherOperation, t.Replica = t.sampleFor("--other-url"), t.sampleFor("--replica")
	if t.Replica != nil && t.Replica.URL().String() == t.Sample.URL().String() {
		return errors.New("--replica is the endpoint itself: name another instance of it")
	}
	switch other := t.OtherOperation; {
	case other == nil:
	case other.URL().String() == t.Sample.URL().String():
		return errors.New("--other-url is the endpoint itself: name a second operation that takes the same body")
	case !t.Trusts(other.URL()):
		return errors.New("--other-url gets the endpoint's credentials, so it must have its scheme, host and port")
	}
	return nil
}

// sampleFor returns the main sample for a flag's address, which has the endpoint's path and query unless it
// names its own.
func (t *Target) sampleFor(flag string) *payload.Request {
	if t.address(flag) == nil {
		return nil
	}
	address, endpoint := *t.address(flag), t.Sample.URL()
	isBase := t.Given.Operation != nil && address.Path == t.base().Path
	if isBase || strings.Trim(address.Path, "/") == "" {
		address.Path, address.RawPath = endpoint.Path, endpoint.RawPath
	}
	address.RawQuery = cmp.Or(address.RawQuery, endpoint.RawQuery)
	return t.Sample.At(t.Sample.Method, &address)
}

// base is the URL as it was given: with an operation, that of the whole API.
func (t *Target) base() *url.URL {
	base, _ := url.Parse(t.Given.URL) // locate has tried it
	base.User = nil
	return base
}

// ControlToken returns the token in a downstream's address, which has it as the link to its dashboard does.
func ControlToken(address *url.URL) string {
	values, _ := url.ParseQuery(address.Fragment) // with none, the downstream says what it wants
	return values.Get("token")
}
