package match

import (
	"fmt"
	"slices"

	"github.com/idemspec/idemspec/suite/internal/history"
)

// HaveNoExcess matches an effect that is no more than its exchanges should have caused.
func HaveNoExcess() Explainer {
	return New("no effect beyond one execution for each key", func(effect history.Effect) *history.Finding {
		i := slices.IndexFunc(effect, history.Count.Exceeds)
		if i < 0 {
			return nil
		}
		count, symptom := effect[i], history.ForgotKey
		if count.InRace {
			symptom = history.RanInParallel
		}
		finding := history.Saw(nil, symptom, "%s, and did so again while nothing else moved it", describeExcess(count))
		if len(count.Calls) > 0 {
			finding.Got, finding.Exchanges = describeCalls(count), count.Exchanges
			finding.Calls = effect.CallsDuring(count.Exchanges)
		}
		return finding
	})
}

func describeExcess(count history.Count) string {
	if count.InAttempts {
		return fmt.Sprintf("%s moved for %s attempts with one key", count.Counter, history.Number(count.Moved))
	}
	return fmt.Sprintf("%s moved by %s where %s was due",
		count.Counter, history.Number(count.Moved*count.Step), history.Number(count.Most*count.Step))
}

func describeCalls(count history.Count) string {
	var calls []string
	for _, call := range history.Effects(count.Calls) {
		calls = append(calls, call.String())
	}
	return fmt.Sprintf("%s took effect %s where %s was due: %s", count.Counter, times(count.Moved*count.Step),
		history.Number(count.Most*count.Step), history.List(4, calls))
}

func times(n float64) string {
	if n == 1 {
		return "once"
	}
	return history.Number(n) + " times"
}
