package client

import (
	"math/bits"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/idemspec/idemspec/suite/internal/history"
)

// connectionLimit is how many connections are open at a time to a target that drops them under load.
const connectionLimit = 4

// A network is what the exchanges so far have shown of the way to the target.
type network struct {
	// unanswered and lockouts count requests that got no answer, or nothing but a rate limit.
	unanswered, lockouts atomic.Int32

	mu sync.Mutex
	// dropsUnderLoad and dropsAnyway say when connections were dropped.
	dropsUnderLoad, dropsAnyway bool
	// errors holds a few breakdowns of plain requests that met no other with their key.
	errors []*history.Exchange
	// recent has a bit for each of the latest answers to such requests, which is set for a bare 503.
	recent      uint8
	limitsBy503 bool
}

// note takes in an exchange. It is plain if the target has no reason to mind its request.
func (n *network) note(x *history.Exchange, isPlain, wasLimited bool) {
	if x.Answered() {
		n.unanswered.Store(0)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if x.Dropped() && x.Risk == "" {
		n.dropsUnderLoad, n.dropsAnyway = true, n.dropsAnyway || wasLimited
	}
	isBare503 := x.Status == http.StatusServiceUnavailable && x.Crashed() && !x.Fails
	if isPlain && !x.Contested {
		// The limit_req of nginx answers so. A gateway that fails at random does not do it so often.
		if n.recent <<= 1; isBare503 {
			n.recent++
		}
		n.limitsBy503 = n.limitsBy503 || bits.OnesCount8(n.recent) > Tries
	}
	x.MeansLimit = isBare503 && n.limitsBy503
	const enough = 16
	if isPlain && !x.Contested && (x.BrokeDown() || x.Deferred()) && len(n.errors) < enough {
		n.errors = append(n.errors, x)
	}
}

// limitsConnections reports whether the target seems to drop connections because there are many.
func (n *network) limitsConnections() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.dropsUnderLoad && !n.dropsAnyway
}

// BackgroundErrors returns some of the server errors and dropped connections that no duplicate can have caused.
func (c *Client) BackgroundErrors() []*history.Exchange {
	c.network.mu.Lock()
	defer c.network.mu.Unlock()
	return c.network.errors
}
