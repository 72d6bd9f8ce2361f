package mockserver

import (
	"runtime"
	"sync/atomic"

	"github.com/idemspec/idemspec/mockserver/internal/problem"
)

const (
	// A body that takes more memory than smallBody takes it from bodyBudget, which all requests share.
	smallBody  = 64 << 10
	bodyBudget = 256 << 20
	// tinyBody is too short to unfold into much, however it is nested.
	tinyBody = 2 << 10
)

var errNoRoom = &problem.Problem{Kind: problem.Unavailable, Message: "Too many large bodies are under way. Send the request again."}

// A budget bounds the memory of the bodies in flight, both as they came and as they are decoded.
type budget struct {
	taken atomic.Int64
	// decoders has a place for each body that is being decoded, and whose weight is not known yet.
	decoders chan struct{}
}

func newBudget() *budget { return &budget{decoders: make(chan struct{}, runtime.GOMAXPROCS(0))} }

// hold raises what a call has of the budget to size. One that is alone may have any size.
func (b *budget) hold(c *call, size int64) error {
	if size <= smallBody {
		return nil
	}
	total := b.taken.Add(size - c.held)
	if c.held = size; total > max(bodyBudget, size) {
		return errNoRoom
	}
	return nil
}

func (b *budget) release(size int64) { b.taken.Add(-size) }

// weigh estimates the bytes that a decoded value takes beyond its text.
func weigh(value any) int64 {
	const scalar, object = 32, 336
	weight := int64(scalar)
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			weight += weigh(item)
		}
	case map[string]any:
		weight += object
		for _, member := range value {
			weight += scalar + weigh(member)
		}
	}
	return weight
}
