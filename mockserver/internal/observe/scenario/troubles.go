package scenario

import (
	"hash/maphash"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// maxTroubled is needed for a proxy, which has no end of operations.
	maxTroubled = 1000
	// maxLosses is how many requests of a kind lose their answers while no key comes back. The next gets through, or
	// a client that makes a key for each attempt might never stop.
	maxLosses = 8
)

// slowTroubles cost a client time, or are errors at which it may stop, so each operation meets each only once.
var slowTroubles = []Scenario{
	{Answer: InProgress, RetryAfter: time.Second},
	// The answer never comes, so that a client must retry whether or not it has a time-out.
	{Hold: 3 * time.Second, Drop: DropResponse},
	{Drop: BadGateway},
	{Answer: RateLimited, RetryAfter: time.Second},
	{Drop: ServerError},
	{Answer: Unavailable, RetryAfter: time.Second},
	{Drop: GatewayTimeout},
}

// Troubles provoke a client for its audit. Every key loses its first answer, and its first retry meets the next slow
// trouble of its operation. No key is held up more than twice, which is as often as many libraries retry.
// What an operation has met counts for all namespaces, and outlasts resets. It is safe for concurrent use.
type Troubles struct {
	slow []Scenario

	mu  sync.Mutex
	met map[string]int
}

// NewTroubles leaves out "in progress" for a real API. Each says that in its own way, and its clients know only that.
func NewTroubles(realAPI bool) *Troubles {
	isLeftOut := func(s Scenario) bool { return realAPI && s.Answer == InProgress }
	return &Troubles{slow: slices.DeleteFunc(slices.Clone(slowTroubles), isLeftOut), met: map[string]int{}}
}

func (t *Troubles) next(operation string) Scenario {
	t.mu.Lock()
	defer t.mu.Unlock()
	met, known := t.met[operation]
	if met == len(t.slow) || !known && len(t.met) == maxTroubled {
		return Scenario{}
	}
	t.met[operation]++
	return t.slow[met]
}

// Progress names the slow troubles that an operation has met, and the others.
type Progress struct {
	Met   []string `json:"met"`
	Unmet []string `json:"unmet"`
}

// Progress says how far an operation has come.
func (t *Troubles) Progress(operation string) Progress {
	var names []string
	for _, s := range t.slow {
		if s.Hold > 0 {
			names = append(names, timeout)
		} else {
			names = append(names, string(s.Answer)+string(s.Drop))
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return Progress{names[:t.met[operation]], names[t.met[operation]:]}
}

// trouble picks the scenario of a request that no rule takes, and whose key has been steered so many times.
func (r *Rules) trouble(request Request, times int) Scenario {
	if r.troubles == nil || !request.Keyed || times > 1 {
		return Scenario{}
	}
	kind := r.kindOf(request)
	if times == 1 {
		if delete(r.losses, kind); request.LacksKey {
			return Scenario{} // so that its second charge shows
		}
		return r.troubles.next(request.Operation)
	}
	if len(r.losses) >= r.maxKeys {
		clear(r.losses)
	}
	if r.losses[kind]++; r.losses[kind] > maxLosses {
		delete(r.losses, kind)
		return Scenario{}
	}
	return Scenario{Drop: DropResponse}
}

// kindOf is the same for requests that differ only in their keys, times and other numbers.
func (r *Rules) kindOf(request Request) uint64 {
	text := request.Operation + string(request.Body[:min(len(request.Body), 4<<10)])
	return maphash.String(r.seed, strings.Map(func(char rune) rune {
		if strings.ContainsRune("0123456789abcdef", char) {
			return -1
		}
		return char
	}, strings.ReplaceAll(text, request.Key, "")))
}
