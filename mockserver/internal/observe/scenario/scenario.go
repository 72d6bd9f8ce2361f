// Package scenario says how a request to the mock is to go wrong: by its header, or by a rule.
package scenario

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/idemspec/idemspec/internal/strictyaml"
)

// Header is the request header that steers one request.
const Header = "Idemspec-Scenario"

const (
	maxLength   = 200
	maxDuration = time.Hour
	defaultSlow = 2 * time.Second
)

// A Scenario steers one request. The zero value leaves it alone.
type Scenario struct {
	// Slow is how long the execution takes.
	Slow   time.Duration
	Answer Answer
	// RetryAfter, in whole seconds, goes with InProgress, RateLimited or Unavailable. Zero is the mock's default.
	RetryAfter time.Duration
	Drop       Loss
}

// An Answer is given in place of the normal one.
type Answer string

// The answers that can be forced.
const (
	Fail        Answer = "fail"
	InProgress  Answer = "in-progress"
	Pending     Answer = "pending"
	RateLimited Answer = "rate-limited"
	Unavailable Answer = "unavailable"
	StorageFull Answer = "storage-full"
	QuotaSpent  Answer = "quota-spent"
	Expired     Answer = "expired"
)

// A Loss is the moment at which the connection is cut.
type Loss string

// The connection is cut before the work, or after it.
const (
	DropRequest  Loss = "drop-request"
	DropResponse Loss = "drop-response"
)

const (
	slow = "slow"
	none = "none"
)

// A Kind is one word of the header, with what it does.
type Kind struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
}

// Kinds lists every word of the header.
var Kinds = []Kind{
	{string(DropResponse), "The work is done, and its response is lost."},
	{string(DropRequest), "The connection breaks before the work."},
	{slow, "The execution takes longer."},
	{string(InProgress), "The key is still being executed."},
	{string(Pending), "202, while the work goes on."},
	{string(Fail), "The execution fails."},
	{string(RateLimited), "429 with Retry-After."},
	{string(Unavailable), "503 with Retry-After."},
	{string(StorageFull), "The result cannot be stored."},
	{string(QuotaSpent), "402: the quota is spent."},
	{string(Expired), "The key's time is over."},
	{none, "Nothing goes wrong, whatever the rules say."},
}

var aliases = map[string]Answer{
	"202": Pending, "402": QuotaSpent, "410": Expired, "429": RateLimited, "503": Unavailable,
}

// Parse reads a list such as "slow=2s, drop-response".
func Parse(text string) (Scenario, error) {
	if len(text) > maxLength {
		return Scenario{}, fmt.Errorf("the scenario has %d characters, and may have at most %d", len(text), maxLength)
	}
	var s Scenario
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return r == ',' || r == ';' }) {
		name, value, hasValue := strings.Cut(word, "=")
		name = strings.ReplaceAll(strings.TrimSpace(name), "_", "-")
		if name == "" && !hasValue {
			continue
		}
		if answer, isAlias := aliases[name]; isAlias {
			name = string(answer)
		}
		if err := s.add(name); err != nil {
			return Scenario{}, err
		}
		if hasValue {
			if err := s.setDuration(name, strings.TrimSpace(value)); err != nil {
				return Scenario{}, err
			}
		}
	}
	return s, nil
}

func (s *Scenario) add(name string) error {
	switch {
	case !slices.ContainsFunc(Kinds, func(kind Kind) bool { return kind.Name == name }):
		names := make([]string, len(Kinds))
		for i, kind := range Kinds {
			names[i] = kind.Name
		}
		return fmt.Errorf("unknown scenario %q; %s", name, strictyaml.Suggest(name, names))
	case name == none:
	case name == slow:
		s.Slow = defaultSlow
	case Loss(name) == DropRequest || Loss(name) == DropResponse:
		return setOnce(&s.Drop, name)
	default:
		return setOnce(&s.Answer, name)
	}
	return nil
}

func setOnce[T ~string](field *T, name string) error {
	if *field != "" && *field != T(name) {
		return fmt.Errorf("%s and %s exclude each other; keep one", *field, name)
	}
	*field = T(name)
	return nil
}

func (s *Scenario) setDuration(name, value string) error {
	if name != slow && !slices.Contains([]Answer{InProgress, RateLimited, Unavailable}, Answer(name)) {
		return fmt.Errorf("%s takes no value; write it alone", name)
	}
	duration, err := strictyaml.ParseDuration(value)
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", name, err)
	case duration > maxDuration:
		return fmt.Errorf("%s: %s is longer than the limit of 1h", name, value)
	case name == slow:
		s.Slow = duration
	case duration == 0 || duration%time.Second != 0:
		return fmt.Errorf("%s: Retry-After counts whole seconds; write 1s or more, not %s", name, value)
	default:
		s.RetryAfter = duration
	}
	return nil
}

// String writes the scenario as [Parse] reads it. The zero value is empty.
func (s Scenario) String() string {
	var words []string
	if s.Slow > 0 {
		words = append(words, slow+"="+s.Slow.String())
	}
	if s.RetryAfter > 0 {
		words = append(words, string(s.Answer)+"="+s.RetryAfter.String())
	} else if s.Answer != "" {
		words = append(words, string(s.Answer))
	}
	if s.Drop != "" {
		words = append(words, string(s.Drop))
	}
	return strings.Join(words, ", ")
}
