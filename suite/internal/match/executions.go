package match

import (
	"fmt"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/suite/internal/history"
	"github.com/idemspec/idemspec/suite/internal/witness"
)

// BeReplayOf matches an answer that is the first's result.
func BeReplayOf(first *exchange) Explainer {
	expected := strings.TrimSuffix("the first result, "+first.Marks.String(), ", ")
	return New(expected, func(x *exchange) *history.Finding {
		switch relation := first.Relation(x); {
		case !x.Succeeded():
			return history.Unexpected(x)
		case relation == witness.Different:
			return history.SecondExecution(first, x)
		case relation == witness.Unknown && len(first.Marks) > 0 && first.Accepted() == x.Accepted():
			return history.Saw(x, history.WrongDetail, "an answer that names no execution: %s", x)
		case x.Pending() && !first.Accepted():
			return history.Unexpected(x)
		}
		return nil
	})
}

// BeRefusedAfter matches the refusal of a request that differs from the first under its key.
func BeRefusedAfter(first *exchange, difference string) Explainer {
	return New("a refusal (4xx), since "+difference, func(x *exchange) *history.Finding {
		switch {
		case x.Refused():
			return nil
		case !x.Succeeded():
			return history.Unexpected(x)
		case first.OtherExecution(x):
			return history.SecondExecution(first, x)
		case first.SameExecution(x):
			return history.Saw(x, history.GotOldResult, "the first request's result, %s", x.Marks)
		case len(first.Marks) > 0 && len(x.Marks) == 0:
			const cure = "if that is an error, give its place as errors.inSuccess in a contract"
			return history.Saw(x, history.GotOldResult, "%s; %s", x, cure)
		}
		return history.Saw(x, history.GotOldResult, "%s", x)
	})
}

// NotShare matches an answer that is not the first's result, and does not quote it to a stranger.
func NotShare(first *exchange, expected string) Explainer {
	return New(expected, func(x *exchange) *history.Finding {
		isStranger := x.Caller != history.Owner && x.Caller != history.SameAccount
		isQuoted := isStranger && x.Refused() && x.Leaks(first)
		if !first.SameExecution(x) && !isQuoted {
			return nil
		}
		finding := history.Saw(x, history.GotOldResult, "the first request's result, %s, in a %d", first.Marks, x.Status)
		finding.With = first
		return finding
	})
}

// KeepSecret matches a refusal that gives nothing of the first's result away.
func KeepSecret(first *exchange) Explainer {
	return New("the refusal that a new key gets", func(x *exchange) *history.Finding {
		if !x.Succeeded() && !x.Leaks(first) {
			return nil
		}
		return history.Saw(x, history.GotOldResult, "%s", x)
	})
}

// AgreeInTheEnd matches the retries of one key unless they go back and forth between executions.
func AgreeInTheEnd() Explainer {
	return New("one execution, on whichever connection", func(retries []*exchange) *history.Finding {
		x := history.Alternation(retries)
		if x == nil {
			return nil
		}
		var ids []string
		for _, retry := range retries {
			ids = append(ids, retry.Marks.String())
		}
		latest := history.List(5, ids[max(len(ids)-5, 0):])
		return history.Saw(x, history.ForgotKey, "answers that go back and forth: %s", latest)
	})
}

// ExecuteOnce matches the exchanges of one key if they show at most one execution.
func ExecuteOnce() Explainer {
	return New("1 execution", func(exchanges []*exchange) *history.Finding {
		executions := history.Executions(exchanges...)
		if len(executions) < 2 {
			return nil
		}
		var ids []string
		for _, x := range executions {
			ids = append(ids, x.Marks.String())
		}
		finding := history.SecondExecution(executions[0], executions[1])
		apart := history.Roughly(executions[1].Sent.Sub(executions[0].Sent).Abs())
		finding.Got = fmt.Sprintf("%d: %s, from requests sent %s apart", len(ids), history.List(3, ids), apart)
		return finding
	})
}

// ExecuteOnlyAs matches the retries of a first request if none of them executed.
func ExecuteOnlyAs(first *exchange) Explainer {
	return New("1 execution", func(retries []*exchange) *history.Finding {
		executions := history.Executions(append([]*exchange{first}, retries...)...)
		if len(executions) < 2 {
			return nil
		}
		finding, key := history.SecondExecution(first, executions[1]), first.API.Contract.Key
		if finding.Got += " after " + first.Marks.String(); len(executions) > len(retries) {
			finding.Got = fmt.Sprintf("%d, one for each request: the key in the %s %s is ignored",
				len(executions), key.In, key.Name)
		}
		return finding
	})
}

// ExecuteEach matches exchanges with different keys if no two share an execution.
func ExecuteEach() Explainer {
	return New("an execution for each key", func(exchanges []*exchange) *history.Finding {
		for i, x := range exchanges {
			if j := slices.IndexFunc(exchanges[:i], x.SameExecution); j >= 0 {
				finding := history.Saw(x, history.GotOldResult, "two keys got execution %s", x.Marks)
				finding.With = exchanges[j]
				return finding
			}
		}
		return nil
	})
}

// HaveOneWinner matches racers with different requests if only one of those requests succeeded.
func HaveOneWinner() Explainer {
	return New("success for only one of the two requests", func(racers []*exchange) *history.Finding {
		winners := history.Where(racers, (*exchange).Completed)
		for _, x := range winners {
			switch {
			case x.Request == winners[0].Request:
			case winners[0].OtherExecution(x):
				return history.SecondExecution(winners[0], x)
			default:
				return history.Saw(x, history.GotOldResult, "both got %s", x)
			}
		}
		return nil
	})
}

// KeepBodyOf matches a replay whose body has no difference of these weights from the first's. Other is the answer
// that another key got for the same request.
func KeepBodyOf(first, other *exchange, weights ...witness.Weight) Explainer {
	return Show("the first answer's body", func(replay *exchange) string {
		if first.Accepted() != replay.Accepted() {
			return "" // the work has ended in between
		}
		var found []string
		for _, difference := range witness.Differences(first.Response, replay.Response, other.Response) {
			if slices.Contains(weights, difference.Weight) {
				found = append(found, difference.Text)
			}
		}
		return history.List(8, found)
	})
}
