// Package cleanup removes what a run is known to have created, by the user's rule. In doubt it leaves a thing, and
// says why.
package cleanup

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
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
	// idPlace is what {id} stands for.
	idPlace spec.Identity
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
	defer func() { c.doubt = err }()
	for _, rule := range c.client.Target.ParentCleanups {
		one, err := c.parentAddress(rule, first.Parent)
		other, otherErr := c.parentAddress(rule, second.Parent)
		if err = cmp.Or(err, otherErr, requireDifferent(one, other)); err != nil {
			return err
		}
	}
	if c.rule == nil {
		return nil
	}
	if strings.Contains(c.rule.Template, "{id}") {
		if c.idPlace, err = findID(c.client.Target, first, second); err != nil {
			return err
		}
	}
	one, err := c.address(first)
	other, otherErr := c.address(second)
	return cmp.Or(err, otherErr, requireDifferent(one, other))
}

func requireDifferent(one, other *url.URL) error {
	if one != nil && other != nil && one.String() == other.String() {
		return errors.New("two keys lead to the same address, so the thing there may be older than the run; " +
			"name a value that is new for each key, or put {{unique}} in the request that creates it")
	}
	return nil
}

// Remove removes what one exchange created.
func (c *Cleaner) Remove(s *client.Sender, x *history.Exchange) error {
	address, err := c.ownAddress(x)
	if err != nil {
		return err
	}
	_, err = c.remove(s, c.requestFor(x, address))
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

func (c *Cleaner) requestFor(x *history.Exchange, address *url.URL) client.Side {
	return client.Side{Method: c.rule.Method, URL: address, Caller: x.Caller, Parent: x.Parent}
}

// remove makes one request, unless that has been done, and reports whether the target knew of no such thing.
func (c *Cleaner) remove(s *client.Sender, request client.Side) (notFound bool, err error) {
	it := thing{request.Caller, request.URL.String()}
	c.mu.Lock()
	isDone := c.removed[it]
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
		if x, err = s.Fetch(request); err != nil {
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
	c.removed[it] = true
	return false, nil
}

// RemoveAll removes what the run created, the parents last, and lists what remains.
func (c *Cleaner) RemoveAll(s *client.Sender) (removed int, remaining []string) {
	var notFound []string
	try := func(name string, request client.Side, err error) {
		isGone := false
		if err == nil {
			isGone, err = c.remove(s, request)
		}
		if line := s.Target.Line(fmt.Sprintf("%s: %v", name, err)); isGone {
			notFound = append(notFound, line)
		} else if err != nil {
			remaining = append(remaining, line)
		}
	}
	for _, x := range c.creations(s) {
		address, err := c.ownAddress(x)
		try(cmp.Or(x.Marks.String(), "what the key "+x.Key+" may have created"), c.requestFor(x, address), err)
	}
	for _, parent := range c.client.Parents() {
		for _, rule := range s.Target.ParentCleanups {
			// A set-up that broke off may have made nothing for this rule.
			if address, err := c.parentAddress(rule, parent); err == nil && !c.client.Ledger.IsSaved(parent.ID) {
				try(address.Path, client.Side{Method: rule.Method, URL: address, Caller: parent.Owner, Parent: parent}, c.doubt)
			}
		}
	}
	// A rule that found nothing at all is more likely wrong, unless the operation itself deletes.
	if len(c.removed) == 0 && s.Target.Sample.Method != http.MethodDelete {
		remaining = append(remaining, notFound...)
	}
	return len(c.removed), history.Unique(remaining)
}

// creations returns an exchange for each thing that may have been created.
func (c *Cleaner) creations(s *client.Sender) (all []*history.Exchange) {
	if c.rule == nil {
		return nil
	}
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
