package client

import (
	"cmp"
	"context"
	"time"

	"github.com/idemspec/idemspec/suite/internal/history"
	"github.com/idemspec/idemspec/suite/internal/payload"
	"github.com/idemspec/idemspec/suite/internal/wire"
)

// leastMarker is the length from which a value does not stand in a stranger's request by chance.
const leastMarker = 8

// Markers returns the values that only a key's requests have, and that the target may pass on: the key, its unique
// values and those of its parent. Each kind has its own place in the list, and is "" where there is none.
func (c *Client) Markers(slot string) []string {
	markers := append([]string{slot}, payload.Uniques(slot)...)
	if !c.Target.Sample.HasUniques() {
		markers = markers[:1]
	}
	if c.Target.HasSetup() {
		used := make([]string, len(c.Target.References))
		copy(used, cmp.Or(c.parents.of(history.Call{Key: slot}), &history.Parent{}).Used)
		markers = append(markers, used...)
	}
	const longest = 255
	for i, marker := range markers {
		if len(marker) < leastMarker || len(marker) > longest {
			markers[i] = ""
		}
	}
	return markers
}

// Control makes a request to a downstream's control API. That is not the target, so it takes no turn and no budget,
// and it is made also after the run was stopped.
func (s *Sender) Control(request wire.Request) *history.Exchange {
	const timeout = 5 * time.Second
	request.Timeout = timeout
	response := s.shared.Wire.Do(context.WithoutCancel(s.Context), request)
	return &history.Exchange{API: s.API, Outgoing: request, Response: response}
}
