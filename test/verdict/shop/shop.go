package shop

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	longestKey  = 255
	longestBody = 1 << 20
)

var accounts = map[string]string{"ann-first-token": "ann", "ann-second-token": "ann", "bob-first-token": "bob"}

// A Shop is the API in one style.
type Shop struct {
	Style
	limits map[string]*rate.Limiter
	opened time.Time

	mu         sync.Mutex
	records    map[slot]*record
	taken      map[string]bool
	numbers    int
	executions []execution
}

// New opens a shop.
func New(style Style) *Shop {
	if style.Key == nil {
		style.Key = KeyInHeader("Idempotency-Key")
	}
	if style.Present == nil {
		style.Present = created
	}
	style.Conflict = cmp.Or(style.Conflict, http.StatusUnprocessableEntity)
	limit := cmp.Or(rate.Limit(style.Rate), rate.Inf)
	return &Shop{
		Style: style, opened: time.Now(), records: map[slot]*record{}, taken: map[string]bool{},
		limits: map[string]*rate.Limiter{"ann": rate.NewLimiter(limit, style.Burst),
			"bob": rate.NewLimiter(limit, style.Burst)},
	}
}

func (s *Shop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer, replay := s.route(r)
	s.send(w, r, answer, replay)
}

func (s *Shop) route(r *http.Request) (answer Answer, replay bool) {
	account := accounts[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
	if s.Public {
		account = "ann"
	}
	limit, known := s.limits[account]
	switch {
	case !known:
		return refusal(http.StatusUnauthorized, "who are you?"), false
	case !limit.Allow():
		return refusal(http.StatusTooManyRequests, "slow down").With("Retry-After", "1"), false
	case r.Method == http.MethodGet && r.URL.Path == "/count":
		return JSON(http.StatusOK, Fields{"count": s.count(account)}), false
	case r.Method == http.MethodGet || r.URL.Path != "/orders" && r.URL.Path != "/refunds":
		return refusal(http.StatusNotFound, "no such route"), false
	}
	request, err := s.read(r, account)
	if err != nil {
		return refusal(http.StatusBadRequest, err.Error()), false
	}
	return s.once(r.Context(), request)
}

// A slot is where a record is kept.
type slot struct{ account, route, key string }

type request struct {
	slot
	fields      Fields
	fingerprint [sha256.Size]byte
}

func (s *Shop) read(r *http.Request, account string) (request, error) {
	body, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, longestBody))
	if err != nil {
		return request{}, err
	}
	fields, err := parse(r.Header.Get("Content-Type"), body)
	if err == nil && s.Validate != nil {
		err = s.Validate(fields)
	}
	if err != nil {
		return request{}, err
	}
	at := slot{account: account, key: s.Key(r, fields)}
	if !s.takes(at.key) {
		return request{}, fmt.Errorf("the idempotency key is missing or malformed (%d bytes)", len(at.key))
	}
	if s.KeysPerRoute {
		at.route = r.URL.Path
	}
	if !s.CompareBytes {
		body = []byte(meaning(map[string]any(fields)))
	}
	whole := fmt.Appendf(nil, "%s %s?%s %s", r.Method, r.URL.Path, r.URL.Query().Encode(), body)
	return request{at, fields, sha256.Sum256(whole)}, nil
}

func (s *Shop) takes(key string) bool {
	if key == "" {
		return !s.KeyRequired
	}
	return len(key) <= longestKey && (s.ValidKey == nil || s.ValidKey(key))
}
