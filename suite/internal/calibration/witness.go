package calibration

import (
	"fmt"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/history"
	"github.com/idemspec/idemspec/suite/internal/witness"
)

// findWitness sends the first retry, and learns where answers name their execution.
func (c calibrator) findWitness() error {
	if err := c.awaitRetry(); err != nil {
		return err
	}
	retry, err := c.sender.Retry(c.First.Retry(), c.IsAnswered)
	if err != nil {
		return err
	}
	c.identify(retry)
	if c.First.Accepted() && retry.Succeeded() && !c.First.OtherExecution(retry) {
		if retry, err = c.followAccepted(retry); err != nil {
			return err
		}
	}
	c.Retries = []*history.Exchange{retry}
	if t := c.sender.Target; t.Given.Identity != "" && !c.hasDeclaredIdentity() {
		return fmt.Errorf("--identity %s is not in the answer: %s", t.Contract.Identity, c.First.Excerpt())
	}
	return nil
}

func (c calibrator) hasDeclaredIdentity() bool {
	identity := c.sender.Target.Contract.Identity
	return identity != "" && len(witness.Witness{identity}.Read(c.First.Response)) > 0
}

func (c calibrator) identify(retry *history.Exchange) {
	api, isDeclared := c.sender.API, c.hasDeclaredIdentity()
	api.Witness = c.inferWitness(retry)
	if isDeclared {
		others := history.Where(api.Witness, func(place spec.Identity) bool { return place != api.Contract.Identity })
		api.Witness = append(witness.Witness{api.Contract.Identity}, others...)
	}
	api.AcceptedMatchesFinal, api.AcceptedNamesWork = isDeclared, isDeclared || c.First.Accepted()
	for _, x := range c.sender.Log {
		c.sender.ReadMarks(x)
	}
	c.sender.Ledger.RefundUnexecuted(history.Where(c.sender.Log, func(x *history.Exchange) bool {
		return x != c.First && c.First.SameExecution(x)
	}))
}

// followAccepted polls an API that answered 202, to learn whether another answer follows, and how that names the
// work. It returns a retry that is of one kind with the first answer.
func (c calibrator) followAccepted(retry *history.Exchange) (_ *history.Exchange, err error) {
	api, ticket, final := c.sender.API, c.First, retry
	if final.Accepted() {
		if final, err = c.settle(ticket); err != nil {
			return nil, err
		}
	}
	if !final.Succeeded() || final.Accepted() {
		api.AcceptedIsFinal = final.Accepted()
		return final, nil
	}
	second, err := c.settle(c.Second)
	if err == nil && !second.Succeeded() {
		err = fmt.Errorf("a request that was accepted got no result: %s", second)
	}
	if err == nil {
		retry, err = c.settle(ticket)
	}
	if err != nil {
		return nil, err
	}
	ticketMarks := ticket.Marks
	c.First, c.Second = final, second
	c.identify(retry)
	api.AcceptedNamesWork = len(ticketMarks) > 0
	api.AcceptedMatchesFinal = api.AcceptedMatchesFinal || ticket.Marks.Compare(final.Marks) == witness.Same
	if !api.AcceptedMatchesFinal {
		// Tickets have a place of their own, in which two of them can still be compared.
		for _, mark := range ticketMarks {
			api.Witness = append(api.Witness, mark.Place)
		}
	}
	return retry, nil
}

func (c calibrator) settle(x *history.Exchange) (*history.Exchange, error) {
	return c.sender.Retry(x.Retry(), (*history.Exchange).Completed)
}

// findMerging notes how the two keys were seen to share an execution, if they were.
func (c calibrator) findMerging() error {
	switch {
	case c.First.OtherExecution(c.Second):
	case c.First.SameExecution(c.Second):
		c.Merged = "both keys got execution " + c.First.Marks.String()
	case c.Second.Opener.MarkedReplay():
		c.Merged = "the answer to the second key is marked as a replay"
	case c.meter.MovedOnlyOnce():
		c.Merged = "the first key moved the counter, and the next two did not"
	case !c.meter.Counts():
		if err := c.findContentID(); err != nil || c.Merged != "" {
			return err
		}
	}
	return c.findMergingOnParent()
}

// findContentID looks for an id that two keys share and another request does not: that of the request's content.
func (c calibrator) findContentID() error {
	likely, changes := witness.Likely(c.First.Response), slices.Concat(c.sender.Target.HarmlessChanges()...)
	id := likely.Read(c.First.Response)
	isShared := id.Compare(likely.Read(c.Second.Response)) == witness.Same
	if !isShared || len(changes) == 0 || strings.Contains(string(c.First.Outgoing.Body), id.String()) {
		return nil
	}
	other, err := c.sender.Send(c.sender.NewCall(changes[0].Request), (*history.Exchange).Refused)
	if err == nil && other.Succeeded() && id.Compare(likely.Read(other.Response)) == witness.Different {
		c.Merged = "both keys got " + id.String() + ", and only another request got another"
	}
	return err
}

// KeeperOfIdentity names the requirement that is broken when a replay has lost what names its execution.
func KeeperOfIdentity(api *history.API) string {
	switch name, inHeader := api.Witness[0].Header(); {
	case !inHeader:
		return "replay.body"
	case name == "Location":
		return "replay.location"
	}
	return "replay.names-execution"
}
