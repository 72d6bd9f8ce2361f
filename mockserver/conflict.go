package mockserver

import (
	"github.com/idemspec/idemspec/mockserver/internal/observe/journal"
	"github.com/idemspec/idemspec/mockserver/internal/request"
)

// Differences implements [journal.Comparer]: it lists what the route's contract does not take for the same.
func (rt *route) Differences(first, second *journal.Entry) (found []journal.Difference) {
	before := request.Recorded(rt.operation, first.Target, first.MediaType, first.Body)
	after := request.Recorded(rt.operation, second.Target, second.MediaType, second.Body)
	for _, difference := range rt.comparison.Differences(before, after) {
		found = append(found, journal.Difference(difference))
	}
	return found
}
