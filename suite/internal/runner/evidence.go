package runner

import (
	"net/http"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/suite/internal/history"
	"github.com/idemspec/idemspec/suite/internal/trial"
	"github.com/idemspec/idemspec/suite/report"
)

// How much of the evidence goes into a report.
const (
	shownKey       = 150
	shownExchanges = 24
)

// evidence picks the exchanges that bear on a result.
func evidence(j *judgement, outcome trial.Outcome) []*history.Exchange {
	all := outcome.Exchanges
	for _, f := range outcome.Findings {
		all = history.Unique(slices.Concat(all, f.Exchanges))
	}
	bears := func(x *history.Exchange) bool {
		return slices.ContainsFunc(outcome.Findings, func(f trial.Finding) bool {
			if f.Exchanges != nil {
				return slices.Contains(f.Exchanges, x)
			}
			return f.On == nil || f.On.Slot() == x.Slot() || f.With == x
		})
	}
	firstRacer := slices.IndexFunc(all, func(x *history.Exchange) bool { return x.Race != 0 })
	switch {
	case j.Status == report.Inconclusive:
		const lastFew = 4
		return all[max(len(all)-lastFew, 0):]
	case j.Status == report.Pass && j.check.ShowsRace && firstRacer >= 0:
		bears = func(x *history.Exchange) bool { return x.Race == all[firstRacer].Race }
	case !j.Broken():
		return nil
	}
	shown := history.Where(all, bears)
	if len(shown) <= shownExchanges {
		return shown
	}
	// Of too many, those matter most that show a finding or an execution, and then the latest.
	kept := history.Executions(shown...)
	for _, f := range outcome.Findings {
		kept = append(kept, f.On)
	}
	kept = kept[:min(len(kept), shownExchanges/2)]
	latest := shown[len(shown)-shownExchanges+len(kept):]
	kept = append(kept, latest...)
	return history.Where(shown, func(x *history.Exchange) bool { return slices.Contains(kept, x) })
}

// showAll makes the evidence safe to show. Of a long body it keeps what the findings speak of.
func (o *operation) showAll(j *judgement, outcome trial.Outcome) (shown []report.Exchange) {
	exchanges, bodies := evidence(j, outcome), excerpter{o.run.redactor, map[string]string{}}
	for _, x := range exchanges {
		e := o.show(x)
		if j.Status != report.Pass || o.run.config.KeepBodies {
			request, response := proofsIn(x, exchanges, outcome.Findings)
			e.RequestBody = bodies.excerpt(x.Outgoing.Body, int64(len(x.Outgoing.Body)), request)
			e.ResponseBody = bodies.excerpt(x.Body, x.Size, response)
		}
		shown = append(shown, e)
	}
	return shown
}

// proofsIn says what matters in an exchange: what a finding names, the execution, and how it differs from the first
// use of its key or, if it is that, from the uses that showed a finding.
func proofsIn(x *history.Exchange, all []*history.Exchange, findings []trial.Finding) (request, response proof) {
	ofKey := history.Where(all, func(other *history.Exchange) bool { return other.Slot() == x.Slot() })
	counterparts := ofKey[:1:1]
	for _, f := range findings {
		response.pointers = append(response.pointers, jsonPointer.FindAllString(f.Got, -1)...)
		if x == ofKey[0] && slices.Contains(ofKey, f.On) {
			counterparts = append(counterparts, f.On)
		}
	}
	response.identity = x.Marks.String()
	for _, other := range counterparts {
		request.counterparts = append(request.counterparts, other.Outgoing.Body)
		response.counterparts = append(response.counterparts, other.Body)
	}
	return request, response
}

func (o *operation) show(x *history.Exchange) report.Exchange {
	redactor, sent := o.run.redactor, x.Outgoing
	shown := report.Exchange{
		Number: x.Number, Race: x.Race, Key: redactor.Excerpt(x.Key, shownKey),
		SentMS: milliseconds(x.Sent.Sub(o.run.started)), DoneMS: milliseconds(x.Done.Sub(o.run.started)),
		Method: sent.Method, URL: o.target.Line(sent.URL.String()), RequestHeader: redactor.Header(sent.Header),
		Status: x.SentStatus(), ResponseHeader: redactor.Header(x.Header), Cut: x.Cut.String(),
	}
	if x.Status < http.StatusBadRequest {
		shown.Identity = o.target.Line(x.Marks.String())
	}
	if x.Err != nil {
		shown.Error = o.target.Line(x.Err.Error())
	}
	return shown
}

func (o *operation) showCalls(calls []history.DownstreamCall) (shown []report.Call) {
	calls = slices.SortedStableFunc(slices.Values(calls), func(a, b history.DownstreamCall) int {
		return a.Start.Compare(b.Start)
	})
	line := o.target.Line
	for _, call := range calls[:min(len(calls), shownExchanges)] {
		ofRoute := history.Where(calls, func(other history.DownstreamCall) bool {
			return other.Downstream == call.Downstream && other.Operation == call.Operation
		})
		scenario, _, _ := strings.Cut(call.Scenario, "=")
		sent := milliseconds(call.Start.Sub(o.run.started))
		shown = append(shown, report.Call{
			Downstream: line(call.Downstream), Number: call.ID,
			SentMS: sent, DoneMS: max(milliseconds(call.End.Sub(o.run.started)), sent),
			Method: line(call.Method), Path: line(call.Path), Key: line(call.Key), Event: line(call.Event),
			Status: call.Status, Effect: slices.Contains(history.Effects(ofRoute), call), Broken: line(scenario),
		})
	}
	return shown
}
