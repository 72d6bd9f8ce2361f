// Package target turns a user's settings into what may be sent: samples, keys, callers, addresses and the
// permitted changes. It sends nothing.
package target

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/idemspec/idemspec/internal/redact"
	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/history"
	"github.com/idemspec/idemspec/suite/internal/payload"
	"github.com/idemspec/idemspec/suite/settings"
)

// A Target is a [settings.Target] that was found sound. It never changes.
type Target struct {
	Given    settings.Target
	Config   *settings.Config
	Name     string
	Contract spec.Contract
	Policy   payload.Policy
	Keys     Keys

	// Samples holds the main one, Sample, first. The others are a document's further examples.
	Samples []*payload.Request
	Sample  *payload.Request
	// The requests below are nil unless the user gave them.
	OtherData, Failing, Slow, Oversized *payload.Request
	OtherOperation, Replica             *payload.Request

	Setup, Between []Step
	// References lists those in the requests above, and in the rules of the clean-up.
	References []payload.Reference

	Counters, Downstreams []*url.URL
	Clock                 *url.URL
	// Cleanup removes what an execution created, and may be nil. ParentCleanups remove what its set-up did.
	Cleanup        *CleanupRule
	ParentCleanups []*CleanupRule

	// Close stops serving the Handler, if there is one.
	Close func()

	redactor      *redact.Redactor
	addresses     map[string][]*url.URL
	callers       map[history.Caller]signIn
	counterHeader http.Header
	// memory holds what [Remember] has worked out.
	memory sync.Map
}

// New reads a target's settings. The redactor must know the config's secrets.
func New(given settings.Target, config *settings.Config, redactor *redact.Redactor) (*Target, error) {
	t := &Target{Given: given, Config: config, redactor: redactor, Close: func() {}}
	for _, step := range []func() error{
		t.putStandIns, t.locate, t.readContract, t.readSamples, t.readAddresses, t.readCallers, t.readCompanions,
		t.readSteps, t.readCleanups,
	} {
		if err := step(); err != nil {
			t.Close()
			return nil, err
		}
	}
	t.Name = given.Name
	if t.Name == "" && given.Operation != nil {
		t.Name = given.Operation.ID
	}
	t.Name = redactor.Own(cmp.Or(t.Name, t.Sample.Method+" "+payload.Shown(t.Sample.URL().Path)))
	return t, nil
}

func (t *Target) locate() error {
	if t.Given.Handler != nil {
		address, stop, err := serve(t.Given.Handler)
		if err != nil {
			return err
		}
		t.Given.URL, t.Close = address+"/"+strings.TrimPrefix(t.Given.URL, "/"), stop
	}
	if t.Given.URL == "" {
		return errors.New("the target has no URL: name the endpoint to check")
	}
	_, err := Resolve("the URL", nil, t.Given.URL)
	return err
}

func (t *Target) readContract() (err error) {
	given := t.Given
	switch {
	case given.Contract != nil:
		t.Contract = *given.Contract
	case given.Operation != nil && given.Operation.Contract != nil:
		t.Contract = *given.Operation.Contract
	default:
		if t.Contract, err = spec.Profile(spec.DefaultProfile); err != nil {
			return err
		}
	}
	contract := &t.Contract
	if contract.Identity, err = spec.ParseIdentity(string(cmp.Or(given.Identity, contract.Identity))); err != nil {
		return err
	}
	contract.Retention.TTL = cmp.Or(given.TTL, contract.Retention.TTL)
	if err := contract.Validate(); err != nil {
		return err
	}
	t.Policy = payload.Policy{Compare: contract.Compare}
	t.Policy.Vary = slices.Concat(contract.Compare.Vary, given.Vary)
	t.Policy.Keep = slices.Concat(contract.Compare.Keep, given.Keep)
	if contract.Key.In != spec.InHeader {
		t.Policy.KeyField = contract.Key.Name
	}
	t.Keys, err = newKeys(contract.Key)
	return err
}

// Profile names the profile that the contract starts from.
func (t *Target) Profile() string { return cmp.Or(t.Contract.Profile, spec.DefaultProfile) }

// HasCounter reports whether the user gave a way to count effects.
func (t *Target) HasCounter() bool {
	return len(t.Counters)+len(t.Given.CounterFuncs)+len(t.Downstreams) > 0
}

// HasClock reports whether the target's clock can be moved.
func (t *Target) HasClock() bool { return t.Given.Advance != nil || t.Clock != nil }

// Random returns numbers that the run's seed fixes.
func (t *Target) Random() *rand.Rand { return rand.New(rand.NewPCG(uint64(t.Config.Seed), 0)) }

// Line makes any text safe to show, on one line.
func (t *Target) Line(text string) string {
	const longest = 600
	return t.redactor.Line(payload.Shown(text), longest)
}

// Remember works out once what a key stands for. The plan and the checks ask for the same things many times, and a
// search of a large sample is slow.
func Remember[K comparable, V any](t *Target, key K, workOut func() V) V {
	once, _ := t.memory.LoadOrStore(key, sync.OnceValue(workOut))
	return once.(func() V)()
}

// Remembered returns a search that is made once for each target.
func Remembered[V any](search func(*Target) V) func(*Target) V {
	return func(t *Target) V { return Remember(t, &search, func() V { return search(t) }) }
}
