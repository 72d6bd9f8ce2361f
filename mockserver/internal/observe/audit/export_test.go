package audit

import "github.com/jonboulle/clockwork"

func (a *Auditor) SetClock(clock clockwork.Clock) { a.clock = clock }
