package request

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

var errNoRoom = problem.New(problem.Unavailable, "Too many large bodies are under way. Send the request again.")

// A Budget bounds the memory of the bodies in flight, both as they came and as they are decoded.
type Budget struct {
	taken atomic.Int64
	// decoders has a place for each body that is being decoded, and whose size is not known yet.
	decoders chan struct{}
}

// NewBudget returns an unspent budget.
func NewBudget() *Budget { return &Budget{decoders: make(chan struct{}, runtime.GOMAXPROCS(0))} }

// hold raises an upload's share of the budget to size. An upload that is alone may have any size.
func (u *Upload) hold(size int64) error {
	if size <= smallBody {
		return nil
	}
	if total := u.Budget.taken.Add(size - u.held.Swap(size)); total > max(bodyBudget, size) {
		return errNoRoom
	}
	return nil
}

// Release gives an upload's share back.
func (u *Upload) Release() { u.Budget.taken.Add(-u.held.Swap(0)) }

// decodedSize estimates the bytes that a decoded value takes beyond its text.
func decodedSize(value any) int64 {
	const scalar, object = 32, 336
	size := int64(scalar)
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			size += decodedSize(item)
		}
	case map[string]any:
		size += object
		for _, member := range value {
			size += scalar + decodedSize(member)
		}
	}
	return size
}
