package main

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"net/http"
	"regexp"
)

// A handler authenticates and validates before it looks at the key, so a request that it rejects takes none.
type handler struct {
	payments *payments
	accounts map[string]string
}

var (
	validKey       = regexp.MustCompile(`^[!-~]{1,255}$`)
	validCurrency  = regexp.MustCompile(`^[a-z]{3}$`)
	validReference = regexp.MustCompile(`^[ -~]{0,200}$`)
)

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer := h.answer(r)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(answer.status)
	_, _ = w.Write(answer.body) // a client that has left will retry
}

func (h *handler) answer(r *http.Request) answer {
	account, key := h.accounts[r.Header.Get("Authorization")], r.Header.Get("Idempotency-Key")
	var wanted order
	decoder := json.NewDecoder(http.MaxBytesReader(nil, r.Body, 1<<10))
	decoder.DisallowUnknownFields()
	switch err := decoder.Decode(&wanted); {
	case account == "":
		return refusal(http.StatusUnauthorized, "Send your API key as a bearer token.")
	case !validKey.MatchString(key):
		return refusal(http.StatusBadRequest, "Send an Idempotency-Key of up to 255 visible characters.")
	case err != nil || r.URL.RawQuery != "" || !wanted.isValid():
		return refusal(http.StatusBadRequest, "Send an amount, a currency and at most a reference.")
	}

	// The work goes on if the client leaves, since its retry will ask for the result.
	result, err := h.payments.pay(context.WithoutCancel(r.Context()), account, key, wanted)
	switch {
	case errors.Is(err, errKeyReused):
		return refusal(http.StatusUnprocessableEntity, "This key was used for a different request.")
	case errors.Is(err, errInProgress):
		return refusal(http.StatusConflict, "This payment is in progress. Try again with the same key.")
	case err != nil:
		log.Print(err)
		return refusal(http.StatusBadGateway, "The outcome is not known yet. Try again with the same key.")
	}
	return result
}

func (o order) isValid() bool {
	return o.Amount > 0 && validCurrency.MatchString(o.Currency) && validReference.MatchString(o.Reference)
}

func refusal(status int, message string) answer {
	body, _ := json.Marshal(map[string]string{"error": message}) // text always has an encoding
	return answer{status, body}
}
