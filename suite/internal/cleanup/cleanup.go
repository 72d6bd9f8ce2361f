// Package cleanup removes what a run is known to have created, by the user's rule. In doubt it leaves a thing, and
// says why.
package cleanup

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/client"
	"github.com/idemspec/idemspec/suite/internal/history"
	"github.com/idemspec/idemspec/suite/internal/target"
)

// A Cleaner cleans up after one target.
type Cleaner struct {
	client *client.Client
	rule   *target.CleanupRule
	// idPlace is what {id} stands for, and first is an execution that is known to have created something.
	idPlace spec.Identity
	first   *history.Exchange
	// doubt is why nothing may be removed. Vet lifts it.
	doubt error

	mu      sync.Mutex
	removed map[thing]bool
}

// A thing is what one request removes.
type thing struct {
	owner   history.Caller
	address string
}

// New returns a cleaner for the client's target, which may have no rule.
func New(c *client.Client) *Cleaner {
	return &Cleaner{
		client: c, rule: c.Target.Cleanup, removed: map[thing]bool{},
		doubt: errors.New("the run ended before it was known that each key creates a thing of its own"),
	}
}

// Vet tries the rule on the answers to two keys. Nothing is removed unless it leads to two different things.
func (c *Cleaner) Vet(first, second *history.Exchange) (err error) {
	if c.rule == nil {
		return nil
	}
	defer func() { c.doubt = err }()
	if c.first = first; strings.Contains(c.rule.Template, "{id}") {
		if c.idPlace, err = findID(c.client.Target, first, second); err != nil {
			return err
		}
	}
	one, err := c.address(first)
	other, otherErr := c.address(second)
	if err = cmp.Or(err, otherErr); err == nil && one.String() == other.String() {
		return errors.New("two keys lead to the same address, so the thing there may be older than the run")
	}
	return err
}

// Remove removes what one exchange created.
func (c *Cleaner) Remove(s *client.Sender, x *history.Exchange) error {
	address, err := c.ownAddress(x)
	if err != nil {
		return err
	}
	_, err = c.remove(s, x.Caller, address)
	return err
}

// ownAddress returns the address of what an exchange created, or why it may not be removed.
func (c *Cleaner) ownAddress(x *history.Exchange) (*url.URL, error) {
	t := c.client.Target
	isOtherOperation := x.Request.Method != t.Sample.Method || x.Request.URL().Path != t.Sample.URL().Path
	// Only the sample was seen to create. Another of the user's requests may find something that exists.
	isOtherRequest := isOtherOperation || !t.IsLikeSample(x.Request)
	switch {
	case c.doubt != nil:
		return nil, c.doubt
	case !x.Succeeded():
		return nil, errors.New("its answer never came")
	case x.Key != "" && len(x.Key) <= target.GuessableKeyLength:
		return nil, errors.New("its key is so short that it may be someone else's")
	case isOtherOperation && x.Request != t.Replica && !strings.HasPrefix(c.rule.Template, "{location}"):
		return nil, fmt.Errorf("it was made by %s %s", x.Outgoing.Method, x.Outgoing.URL.Path)
	case isOtherRequest && x.Request != t.Replica && x.Status != http.StatusCreated:
		return nil, errors.New("it came from another request than the sample, and its status was not 201 Created")
	}
	return c.address(x)
}

// remove makes one request, unless that has been done, and reports whether the target knew of no such thing.
func (c *Cleaner) remove(s *client.Sender, owner history.Caller, address *url.URL) (notFound bool, err error) {
	c.mu.Lock()
	isDone := c.removed[thing{owner, address.String()}]
	c.mu.Unlock()
	if isDone {
		return false, nil
	}
	var x *history.Exchange
	for try := 0; try < client.Tries && (x == nil || x.Deferred() || x.Crashed() && !x.GatewayError()); try++ {
		if x != nil {
			pause, _ := x.RetryAfter()
			_ = s.Sleep(min(max(pause, client.LongPause/4), s.Target.Config.MaxWait)) // Fetch reports the interruption
		}
		if x, err = s.Fetch(client.Side{Method: c.rule.Method, URL: address, Caller: owner}); err != nil {
			return false, err
		}
	}
	switch {
	case !x.Answered() || x.GatewayError():
		return false, s.Unanswered(x)
	case !x.Succeeded():
		return x.Status == http.StatusNotFound || x.Status == http.StatusGone, fmt.Errorf("the clean-up got %s", x)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.removed[thing{owner, address.String()}] = true
	return false, nil
}

// RemoveAll removes what the run created, and lists what remains.
func (c *Cleaner) RemoveAll(s *client.Sender) (removed int, remaining []string) {
	if c.rule == nil {
		return 0, nil
	}
	var notFound []string
	for _, x := range c.creations(s) {
		address, err := c.ownAddress(x)
		isGone := false
		if err == nil {
			isGone, err = c.remove(s, x.Caller, address)
		}
		if err == nil {
			continue
		}
		name := cmp.Or(x.Marks.String(), "what the key "+x.Key+" may have created")
		if line := s.Target.Line(fmt.Sprintf("%s: %v", name, err)); isGone {
			notFound = append(notFound, line)
		} else if !slices.Contains(remaining, line) {
			remaining = append(remaining, line)
		}
	}
	if len(c.removed) == 0 { // a rule that found nothing at all is more likely wrong
		remaining = append(remaining, notFound...)
	}
	return len(c.removed), remaining
}

// creations returns an exchange for each thing that may have been created.
func (c *Cleaner) creations(s *client.Sender) (all []*history.Exchange) {
	for _, ofKey := range c.client.Ledger.Creations() {
		successes, lost := history.Where(ofKey, (*history.Exchange).Succeeded), ofKey[0]
		if len(successes) > 0 || lost.Answered() && !lost.GatewayError() {
			all = append(all, successes...)
			continue
		}
		// A replay tells what a lost answer would have.
		if c.doubt == nil && lost.Key != "" && lost.Risk == "" {
			if replay, err := s.Retry(lost.Retry(), (*history.Exchange).Succeeded); err == nil && replay.Succeeded() {
				lost = replay
			}
		}
		all = append(all, lost)
	}
	return all
}
