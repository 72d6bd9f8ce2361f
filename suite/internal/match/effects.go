package match

import (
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
		const confirmed = "and did so again while nothing else moved it"
		if count.InAttempts {
			return history.Saw(nil, symptom, "%s moved for %s attempts with one key, %s",
				count.Counter, history.Number(count.Moved), confirmed)
		}
		return history.Saw(nil, symptom, "%s moved by %s where %s was due, %s",
			count.Counter, history.Number(count.Moved*count.Step), history.Number(count.Most*count.Step), confirmed)
	})
}
