// Package scenario says how a request is to go wrong: by its header, or by a rule.
package scenario

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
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
	// defaultHold is longer than the time-out of any client that has one.
	defaultHold = 10 * time.Minute
)

// A Scenario steers one request. The zero value leaves it alone.
type Scenario struct {
	// Slow is how long the execution takes.
	Slow   time.Duration
	Answer Answer
	// Prefer names the documented response that the execution gives.
	Prefer Preference
	// RetryAfter, in whole seconds, goes with InProgress, RateLimited or Unavailable. Zero is the mock's default.
	RetryAfter time.Duration
	// Hold is how long the answer is held back after the work.
	Hold time.Duration
	Drop Loss
	// Once leaves alone a key that has been steered before.
	Once bool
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

// A Loss is a way in which a client goes without its answer.
type Loss string

// The connection is cut before the work or after it, or a server's or a gateway's error takes the place of the answer.
const (
	DropRequest    Loss = "drop-request"
	DropResponse   Loss = "drop-response"
	ServerError    Loss = "500"
	BadGateway     Loss = "502"
	GatewayTimeout Loss = "504"
)

// Gateway returns the status that takes the place of the answer, or zero if there is none.
func (l Loss) Gateway() int {
	if l != ServerError && l != BadGateway && l != GatewayTimeout {
		return 0
	}
	status, _ := strconv.Atoi(string(l))
	return status
}

const (
	slow    = "slow"
	timeout = "timeout"
	once    = "once"
	none    = "none"
)

// A Kind is one word of the header, with what it does.
type Kind struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
}

// Kinds lists every word of the header that can stand without a value.
var Kinds = []Kind{
	{string(DropResponse), "The work is done, and its response is lost."},
	{string(DropRequest), "The connection breaks before the work."},
	{timeout, "The work is done; its response is held."},
	{string(ServerError), "The work is done; the server says 500."},
	{string(BadGateway), "The work is done; a gateway says 502."},
	{string(GatewayTimeout), "The work is done; a gateway says 504."},
	{slow, "The execution takes longer."},
	{string(InProgress), "The key is still being executed."},
	{string(Pending), "202, while the work goes on."},
	{string(Fail), "The execution fails."},
	{string(RateLimited), "429 with Retry-After."},
	{string(Unavailable), "503 with Retry-After."},
	{string(StorageFull), "The result cannot be stored."},
	{string(QuotaSpent), "402: the quota is spent."},
	{string(Expired), "The key's time is over."},
	{once, "With another scenario: only the first request of each key is steered."},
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
		if name == code || name == example {
			if err := s.Prefer.set(name, value); err != nil {
				return Scenario{}, err
			}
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
	if s == (Scenario{Once: true}) {
		return Scenario{}, errors.New("once must be joined to another scenario, as in: drop-response, once")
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
	case name == timeout:
		s.Hold = defaultHold
	case name == once:
		s.Once = true
	case slices.Contains([]Loss{DropRequest, DropResponse, ServerError, BadGateway, GatewayTimeout}, Loss(name)):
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
	if name != slow && name != timeout && !slices.Contains([]Answer{InProgress, RateLimited, Unavailable}, Answer(name)) {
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
	case name == timeout && duration == 0:
		return errors.New("timeout: write how long to hold the answer, such as timeout=30s, or timeout alone")
	case name == timeout:
		s.Hold = duration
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
	words = append(words, s.Prefer.words()...)
	if s.Hold == defaultHold {
		words = append(words, timeout)
	} else if s.Hold > 0 {
		words = append(words, timeout+"="+s.Hold.String())
	}
	if s.Drop != "" {
		words = append(words, string(s.Drop))
	}
	if s.Once {
		words = append(words, once)
	}
	return strings.Join(words, ", ")
}
