package suite

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/payload"
)

// A target is a [Target] that was found sound, with its samples parsed and its addresses resolved.
type target struct {
	given    Target
	config   *Config
	name     string
	contract spec.Contract
	policy   payload.Policy
	keys     keyMaker

	// samples holds the main one first. The others show fields that it lacks.
	samples                  []*payload.Request
	sample                   *payload.Request
	failing, slow, oversized *payload.Request
	other, replica           *payload.Request
	counter                  *url.URL
	cleanup                  *cleanupRule
	tenant, sibling          *caller
	anonymous, impostor      *caller

	// fieldChanges and longValues are worked out once, since needs, plan and checks all ask for them.
	fieldChanges func() []sampleChanges
	longValues   func() []payload.Pair

	// checks are those selected for this target, and loopback serves its Handler.
	checks   []*check
	loopback *loopback
}

func newTarget(given Target, config *Config) (*target, error) {
	t := &target{given: given, config: config}
	steps := []func() error{t.locate, t.readContract, t.readSamples, t.readCompanions, t.readCallers, t.readCleanup}
	for _, step := range steps {
		if err := step(); err != nil {
			t.loopback.close()
			return nil, err
		}
	}
	t.fieldChanges = sync.OnceValue(func() []sampleChanges {
		return t.comparedChanges(func(field payload.Field) bool { return !field.Volatile() })
	})
	t.longValues = sync.OnceValue(func() []payload.Pair { return firstOf(t, t.policy.Long) })
	t.name = given.Name
	if t.name == "" && given.Operation != nil {
		t.name = given.Operation.ID
	}
	t.name = cmp.Or(t.name, t.sample.Method+" "+payload.Shown(t.sample.URL().Path))
	return t, nil
}

func (t *target) locate() (err error) {
	if t.given.Handler != nil {
		if t.loopback, err = listen(t.given.Handler); err != nil {
			return err
		}
		t.given.URL = t.loopback.url() + "/" + strings.TrimPrefix(t.given.URL, "/")
	}
	if t.given.URL == "" {
		return errors.New("the target has no URL: name the endpoint to check")
	}
	_, err = webAddress("the URL", nil, t.given.URL)
	return err
}

// webAddress resolves a reference against a base, which may be nil, to an http or https URL.
func webAddress(what string, base *url.URL, reference string) (*url.URL, error) {
	address, err := url.Parse(reference)
	if err != nil {
		return nil, fmt.Errorf("%s is malformed: %w", what, errors.Unwrap(err))
	}
	if base != nil {
		address = base.ResolveReference(address)
	}
	if address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "" {
		return nil, fmt.Errorf("%s must start with http:// or https:// and a host", what)
	}
	return address, nil
}

func (t *target) readContract() (err error) {
	given := t.given
	switch {
	case given.Contract != nil:
		t.contract = *given.Contract
	case given.Operation != nil && given.Operation.Contract != nil:
		t.contract = *given.Operation.Contract
	default:
		if t.contract, err = spec.Profile(spec.DefaultProfile); err != nil {
			return err
		}
	}
	contract := &t.contract
	if contract.Identity, err = spec.ParseIdentity(string(cmp.Or(given.Identity, contract.Identity))); err != nil {
		return err
	}
	contract.Retention.TTL = cmp.Or(given.TTL, contract.Retention.TTL)
	if err := contract.Validate(); err != nil {
		return err
	}
	t.policy = payload.Policy{Compare: contract.Compare}
	t.policy.Vary = slices.Concat(contract.Compare.Vary, given.Vary)
	t.policy.Keep = slices.Concat(contract.Compare.Keep, given.Keep)
	if contract.Key.In != spec.InHeader {
		t.policy.KeyField = contract.Key.Name
	}
	t.keys, err = newKeyMaker(contract.Key)
	return err
}

func (t *target) readCompanions() (err error) {
	endpoint := t.sample.URL()
	if t.given.Counter != "" {
		if t.counter, err = webAddress("--counter", endpoint, t.given.Counter); err != nil {
			return err
		}
		if pointer := t.counter.Fragment; pointer != "" && pointer[0] != '/' {
			return fmt.Errorf("--counter: after # comes a JSON pointer, such as #/%s", pointer)
		}
	}
	if t.other, err = t.sampleAt("--other-url", t.given.OtherURL); err != nil {
		return err
	}
	if t.other != nil && t.other.URL().String() == endpoint.String() {
		return errors.New("--other-url is the endpoint itself: name a second operation that takes the same body")
	}
	t.replica, err = t.sampleAt("--replica", t.given.Replica)
	return err
}

// sampleAt returns the main sample for another address, which has the endpoint's path and query unless
// it names its own.
func (t *target) sampleAt(flag, reference string) (*payload.Request, error) {
	if reference == "" {
		return nil, nil
	}
	endpoint := t.sample.URL()
	address, err := webAddress(flag, endpoint, reference)
	if err != nil {
		return nil, err
	}
	if isBase := t.given.Operation != nil && address.Path == t.base().Path; isBase || strings.Trim(address.Path, "/") == "" {
		address.Path, address.RawPath = endpoint.Path, endpoint.RawPath
	}
	address.RawQuery = cmp.Or(address.RawQuery, endpoint.RawQuery)
	return t.sample.At(t.sample.Method, address), nil
}

// base is the URL as it was given: with an operation, that of the whole API.
func (t *target) base() *url.URL {
	base, _ := url.Parse(t.given.URL) // locate has tried it
	base.User = nil
	return base
}

// addresses lists every URL that the target's settings name.
func (t *target) addresses() []*url.URL {
	all := []*url.URL{t.sample.URL()}
	for _, request := range []*payload.Request{t.other, t.replica} {
		if request != nil {
			all = append(all, request.URL())
		}
	}
	if t.counter != nil {
		all = append(all, t.counter)
	}
	if t.cleanup != nil {
		all = append(all, t.cleanup.example)
	}
	return all
}

func (t *target) level(c *check) spec.Level { return t.contract.Level(c.requirement()) }

func (t *target) selects(id string) bool {
	return slices.ContainsFunc(t.checks, func(c *check) bool { return c.id == id })
}
