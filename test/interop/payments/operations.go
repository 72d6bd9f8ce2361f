package main

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	bankLatency = 20 * time.Millisecond
	// asPayment ends a statement that returns a payment as the API shows it.
	asPayment = ` RETURNING to_jsonb(payments) - 'merchant'`
)

var invalidRequest = refusal(http.StatusBadRequest, "invalid_request")

// execute calls the bank, and then runs a statement that returns the answer.
func (c call) execute(ctx context.Context, kind string, status int, statement string, values ...any) (answer, error) {
	time.Sleep(bankLatency)
	if _, err := c.tx.Exec(ctx, `INSERT INTO events VALUES ($1, $2)`, c.merchant, kind); err != nil {
		return answer{}, err
	}
	a := answer{status: status}
	err := c.tx.QueryRow(ctx, statement, values...).Scan(&a.body)
	return a, err
}

type payment struct{ id, amount, captured, refunded int64 }

// lockPayment returns a payment that has that status, or else nil and the refusal.
func (c call) lockPayment(ctx context.Context, id, wantedStatus string) (*payment, answer, error) {
	var p payment
	var status string
	p.id, _ = strconv.ParseInt(id, 10, 64) // no payment has the id 0
	err := c.tx.QueryRow(ctx,
		`SELECT amount, captured, refunded, status FROM payments WHERE id = $1 AND merchant = $2 FOR UPDATE`,
		p.id, c.merchant).Scan(&p.amount, &p.captured, &p.refunded, &status)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return nil, refusal(http.StatusNotFound, "no_such_payment"), nil
	case err != nil || status != wantedStatus:
		return nil, refusal(http.StatusConflict, "payment_is_"+status), err
	}
	return &p, answer{}, nil
}

func createPayment(ctx context.Context, c call) (answer, error) {
	var in struct {
		Amount                int64
		Currency, Description string
		Capture               bool
	}
	if isValid := json.Unmarshal(c.body, &in) == nil && in.Amount > 0 && len(in.Currency) == len("EUR"); !isValid {
		return invalidRequest, nil
	}
	status, captured := "authorized", int64(0)
	if in.Capture {
		status, captured = "captured", in.Amount
	}
	return c.execute(ctx, "payment", http.StatusCreated,
		`INSERT INTO payments (merchant, amount, currency, description, status, captured) VALUES ($1, $2, $3, $4, $5, $6)`+
			asPayment, c.merchant, in.Amount, in.Currency, in.Description, status, captured)
}

func capturePayment(ctx context.Context, c call) (answer, error) {
	var in struct{ Amount int64 }
	if isValid := json.Unmarshal(c.body, &in) == nil && in.Amount > 0; !isValid {
		return invalidRequest, nil
	}
	p, refused, err := c.lockPayment(ctx, c.paymentID, "authorized")
	if p == nil {
		return refused, err
	}
	if in.Amount > p.amount {
		return refusal(http.StatusUnprocessableEntity, "amount_too_large"), nil
	}
	return c.execute(ctx, "capture", http.StatusOK,
		`UPDATE payments SET status = 'captured', captured = $2, updated_at = now() WHERE id = $1`+asPayment, p.id, in.Amount)
}

func cancelPayment(ctx context.Context, c call) (answer, error) {
	p, refused, err := c.lockPayment(ctx, c.paymentID, "authorized")
	if p == nil {
		return refused, err
	}
	return c.execute(ctx, "cancellation", http.StatusOK,
		`UPDATE payments SET status = 'cancelled', updated_at = now() WHERE id = $1`+asPayment, p.id)
}

func createRefund(ctx context.Context, c call) (answer, error) {
	var in struct {
		PaymentID json.Number `json:"payment_id"`
		Amount    int64
		Reason    string
	}
	if isValid := json.Unmarshal(c.body, &in) == nil && in.Amount > 0; !isValid {
		return invalidRequest, nil
	}
	p, refused, err := c.lockPayment(ctx, in.PaymentID.String(), "captured")
	if p == nil {
		return refused, err
	}
	if in.Amount > p.captured-p.refunded {
		return refusal(http.StatusUnprocessableEntity, "amount_too_large"), nil
	}
	return c.execute(ctx, "refund", http.StatusCreated, `
		WITH paid AS (UPDATE payments SET refunded = refunded + $2, updated_at = now() WHERE id = $1)
		INSERT INTO refunds (payment_id, amount, reason) VALUES ($1, $2, $3) RETURNING to_jsonb(refunds)`,
		p.id, in.Amount, in.Reason)
}
