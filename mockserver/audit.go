package mockserver

import (
	"github.com/idemspec/idemspec/mockserver/internal/observe/audit"
	"github.com/idemspec/idemspec/mockserver/internal/observe/scenario"
)

// Audit adjusts how a mock or a proxy audits its clients. The audit always runs.
type Audit struct {
	// Provoke gives clients the troubles of idemspec audit, where no rule applies.
	Provoke bool
	// SkipOperations are ids, or routes such as "POST /login". They are not audited, and only a rule that names them
	// steers them.
	SkipOperations []string
}

func (a Audit) troubles(realAPI bool) *scenario.Troubles {
	if !a.Provoke {
		return nil
	}
	return scenario.NewTroubles(realAPI)
}

// Findings lists the names of all that the audit can find.
func Findings() []string { return audit.Names() }
