package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stripe/stripe-go/v85"
)

type payments struct {
	db     *pgxpool.Pool
	stripe *stripe.Client
}

// An order is what the client asks for.
type order struct {
	Amount    int64  `json:"amount"`
	Currency  string `json:"currency"`
	Reference string `json:"reference"`
}

type payment struct {
	ID string `json:"id"`
	order
	Intent  string `json:"payment_intent"`
	created time.Time
}

// An answer is stored as it was sent, so that a replay is the same to the byte.
type answer struct {
	status int
	body   []byte
}

var (
	errKeyReused  = errors.New("the key belongs to another request")
	errInProgress = errors.New("another request is at work on the key")
)

// pay returns the one result of a key. After any other error, a retry takes the work up again.
func (s *payments) pay(ctx context.Context, account, key string, wanted order) (result answer, err error) {
	// The intent is committed before the provider is called. So the payment's id outlives any crash.
	if _, err := s.db.Exec(ctx, `INSERT INTO payments (account, key, amount, currency, reference)
		VALUES ($1, $2, $3, $4, $5) ON CONFLICT (account, key) DO NOTHING`,
		account, key, wanted.Amount, wanted.Currency, wanted.Reference); err != nil {
		return result, err
	}
	var p payment
	err = s.db.QueryRow(ctx, `SELECT id, amount, currency, reference, created_at, coalesce(status, 0), answer
		FROM payments WHERE account = $1 AND key = $2`, account, key).
		Scan(&p.ID, &p.Amount, &p.Currency, &p.Reference, &p.created, &result.status, &result.body)
	switch {
	case err != nil:
		return result, err
	case p.order != wanted:
		return result, errKeyReused
	case result.status != 0:
		return result, nil
	}
	err = pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) (err error) {
		result, err = s.complete(ctx, tx, p)
		return err
	})
	return result, err
}

// complete charges a payment, unless another request has done so or is doing so.
func (s *payments) complete(ctx context.Context, tx pgx.Tx, p payment) (result answer, err error) {
	// The lock on the row lasts as long as the work, and ends with the process. It costs a connection meanwhile.
	err = tx.QueryRow(ctx, `SELECT coalesce(status, 0), answer FROM payments WHERE id = $1 FOR UPDATE SKIP LOCKED`, p.ID).
		Scan(&result.status, &result.body)
	if errors.Is(err, pgx.ErrNoRows) {
		return result, errInProgress
	}
	if err != nil || result.status != 0 {
		return result, err
	}
	if result, err = s.charge(ctx, p); err != nil {
		return result, err
	}
	_, err = tx.Exec(ctx, `UPDATE payments SET status = $2, answer = $3 WHERE id = $1`, p.ID, result.status, result.body)
	if err == nil && result.status == http.StatusCreated {
		// The webhook is committed with the result, so there is never one without the other.
		err = enqueue(ctx, tx, "evt_"+p.ID, result.body)
	}
	return result, err
}

// stripeKeepsKeys is a little less than Stripe promises. After that, a repeated call could charge again.
const stripeKeepsKeys = 23 * time.Hour

// charge returns an error if it is not known whether the provider has charged.
func (s *payments) charge(ctx context.Context, p payment) (answer, error) {
	if time.Since(p.created) > stripeKeepsKeys {
		return answer{}, fmt.Errorf("%s is too old to repeat: look it up in Stripe by its metadata", p.ID)
	}
	params := &stripe.PaymentIntentCreateParams{
		Amount: &p.Amount, Currency: &p.Currency, PaymentMethod: new("pm_card_visa"), Confirm: new(true),
		Metadata: map[string]string{"payment": p.ID, "reference": p.Reference},
	}
	// Without the next line the library makes up a key for each call, and the client's retry charges again.
	params.SetIdempotencyKey(p.ID)

	intent, err := s.stripe.V1PaymentIntents.Create(ctx, params)
	if declined, is := errors.AsType[*stripe.Error](err); is && declined.Type == stripe.ErrorTypeCard {
		return refusal(http.StatusPaymentRequired, "The card was declined."), nil
	}
	if err != nil {
		return answer{}, err
	}
	p.Intent = intent.ID
	body, err := json.Marshal(p)
	return answer{http.StatusCreated, body}, err
}
