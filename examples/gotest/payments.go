// Package payments is a small API with idempotency keys. It stands for yours in the examples.
package payments

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
)

type payment struct {
	ID     string `json:"id"`
	Amount int    `json:"amount"`
	Memo   string `json:"memo"`
}

// A key belongs to an account.
type scopedKey struct{ account, key string }

type record struct {
	request string
	result  payment
}

type service struct {
	mu      sync.Mutex
	records map[scopedKey]record
	charges int
}

// NewHandler serves POST /payments and GET /usage.
func NewHandler() http.Handler {
	s := &service{records: map[scopedKey]record{}}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /payments", s.pay)
	routes.HandleFunc("GET /usage", s.usage)
	return routes
}

func (s *service) pay(w http.ResponseWriter, r *http.Request) {
	account, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	if account != "alice" && account != "bob" {
		http.Error(w, "unknown token", http.StatusUnauthorized)
		return
	}
	key := scopedKey{account, r.Header.Get("Idempotency-Key")}
	var fields map[string]any
	var asked payment
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 1<<20))
	if err != nil || key.key == "" || len(key.key) > 255 ||
		json.Unmarshal(body, &fields) != nil || json.Unmarshal(body, &asked) != nil || asked.Amount <= 0 {
		http.Error(w, "a payment needs an Idempotency-Key and an amount", http.StatusBadRequest)
		return
	}

	// Go prints a map in the order of its keys, so the order of members does not matter.
	request := fmt.Sprintf("%#v %s", fields, r.URL.RawQuery)
	first := s.chargeOnce(key, request, asked)
	if first.request != request {
		http.Error(w, "this key was used with another request", http.StatusUnprocessableEntity)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusCreated)
	_ = json.NewEncoder(w).Encode(first.result)
}

// chargeOnce looks the key up and charges in one atomic step.
func (s *service) chargeOnce(key scopedKey, request string, asked payment) record {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, used := s.records[key]; !used {
		s.charges++
		asked.ID = fmt.Sprint("pay_", s.charges)
		s.records[key] = record{request, asked}
	}
	return s.records[key]
}

func (s *service) usage(w http.ResponseWriter, _ *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"charges":%d}`, s.charges)
}
