package mockserver

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/executor"
	"github.com/idemspec/idemspec/mockserver/internal/problem"
	"github.com/idemspec/idemspec/mockserver/store"
)

// estimate works out what a request will cost, how long it will take and whether it will fail.
func (s *Server) estimate(r *seam.Request) (err error) {
	c := callOf(r)
	if c.route.reads() {
		return nil
	}
	r.Work = seam.Work{Cost: 1}
	if estimate := c.route.executor.Estimate; estimate != nil {
		r.Work, err = estimate(s.executorCall(r, store.Record{}))
	}
	c.mark = executor.MarkOf(c.route.marks, r.Body)
	r.Work.Delay += s.config.Latency + c.mark.Delay
	r.Work.Fails = c.mark.Fails != ""
	return err
}

func (s *Server) execute(r *seam.Request, claimed store.Record) (store.Outcome, error) {
	if r.Work.Delay > 0 {
		select {
		case <-time.After(r.Work.Delay):
		case <-callOf(r).cancelled:
			return store.Outcome{}, store.ErrLost
		}
	}
	objects := &watchedObjects{ObjectReader: s.steps.Store}
	outcome, err := s.outcomeOf(r, claimed, objects)
	if objects.read {
		claimed := claimed // so that it moves to the heap only here
		outcome.Redo = func(current store.ObjectReader) (store.Outcome, error) { return s.outcomeOf(r, claimed, current) }
	}
	return outcome, err
}

// watchedObjects notes whether an execution depends on stored objects.
type watchedObjects struct {
	store.ObjectReader
	read bool
}

func (w *watchedObjects) Object(ctx context.Context, account, collection, id string) ([]byte, error) {
	w.read = true
	return w.ObjectReader.Object(ctx, account, collection, id)
}

func (w *watchedObjects) Objects(ctx context.Context, account, collection string) ([][]byte, error) {
	w.read = true
	return w.ObjectReader.Objects(ctx, account, collection)
}

func (s *Server) outcomeOf(r *seam.Request, claimed store.Record, objects store.ObjectReader) (store.Outcome, error) {
	c, call := callOf(r), s.executorCall(r, claimed)
	call.Objects = objects
	var outcome store.Outcome
	var err error
	if r.Work.Fails {
		kind := cmp.Or(c.mark.Fails, problem.Failed)
		err = &problem.Problem{Kind: kind, Message: "The execution failed.", Execution: claimed.Execution}
	} else {
		outcome, err = c.route.executor.Execute(call)
	}
	if errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrRunning) {
		err = problem.New(problem.NotFound, "Nothing has this id.")
	}
	if p, isProblem := errors.AsType[*problem.Problem](err); isProblem {
		outcome, err = store.Outcome{Response: c.route.refuse(p).Response}, nil
		if c.route.executor.Failed != nil {
			outcome.Objects = c.route.executor.Failed(call)
		}
	} else if !failed(outcome.Response) {
		outcome.Charge = r.Work.Cost
	}
	outcome.Limits = c.route.settings.Limits(s.config.Storage)
	return outcome, err
}

// serveRead answers an operation that only reads, and so needs no claim.
func (s *Server) serveRead(r *seam.Request) *seam.Response {
	now, err := s.steps.Store.Now(r.Context)
	if err != nil {
		return s.unstored(r, err)
	}
	outcome, err := s.execute(r, store.Record{Execution: callOf(r).route.newID(), Started: now})
	if err != nil {
		return s.unstored(r, err)
	}
	return &seam.Response{Response: withOwnHeader(outcome.Response), Outcome: seam.Served}
}

func (s *Server) executorCall(r *seam.Request, claimed store.Record) *executor.Call {
	c := callOf(r)
	return &executor.Call{
		Request: r, ID: claimed.Execution, Now: claimed.Started, Store: s.steps.Store, Plan: c.plan,
		Owner: c.owner(r.Account), Collection: c.route.settings.Collection, Oversized: c.mark.Oversized,
		Responder: c.responder, Data: s.dataOf(c),
	}
}
