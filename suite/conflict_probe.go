package suite

import (
	"net/http"

	"github.com/idemspec/idemspec/suite/internal/payload"
)

// probe sends a changed request under a complete key, and returns what came as the episode's last. A
// refusal counts only if it is no validation error; else the next alternative is tried. With none left, last is nil.
func (t *trial) probe(first *exchange, alternatives []payload.Change, proof *exchange) episode {
	for _, change := range alternatives {
		if proof == nil {
			// The first refusal is not asked for twice: a server that overwrites its record would then replay.
			t.sleep(firstPause)
		}
		x := t.askUntil(first.retry().with(change.Request), func(x *exchange) bool {
			return x.refused() && (proof == nil || t.saysConflict(x) || x.resembles(proof))
		})
		if x.succeeded() || t.provesConflict(x, proof) || t.isValid(change.Request) {
			return episode{first: first, last: x, change: change}
		}
	}
	return episode{first: first, change: alternatives[0]}
}

// provesConflict reports whether a refusal is a conflict on its face, given one that was shown to be.
func (t *trial) provesConflict(x, proof *exchange) bool {
	return t.saysConflict(x) || x.resembles(proof) && (x.Status == http.StatusConflict || conflictWords.MatchString(x.text()))
}

// isValid is the control of a refusal: whether the same request executes under a new key.
func (t *trial) isValid(request *payload.Request) bool {
	if t.config.Quick && t.controls.Add(1) > quickControls {
		return false
	}
	return t.start(t.fresh(request)).succeeded()
}

// quickControls is how many executions a quick run spends on controls.
const quickControls = 2
