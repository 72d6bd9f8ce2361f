package main

import (
	"bytes"
	"context"
	"errors"
	"log"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// An outbox delivers each webhook at least once. Every try has the same id, by which the receiver knows a repeat.
type outbox struct {
	db     *pgxpool.Pool
	client *http.Client
	url    string
}

const pollInterval = 100 * time.Millisecond

func enqueue(ctx context.Context, tx pgx.Tx, id string, body []byte) error {
	_, err := tx.Exec(ctx, `INSERT INTO outbox (id, body) VALUES ($1, $2)`, id, body)
	return err
}

func (o *outbox) deliverForEver(ctx context.Context) {
	for {
		err := pgx.BeginFunc(ctx, o.db, func(tx pgx.Tx) error { return o.deliverNext(ctx, tx) })
		if err != nil && !errors.Is(err, pgx.ErrNoRows) {
			log.Print(err)
		}
		if err != nil {
			time.Sleep(pollInterval)
		}
	}
}

func (o *outbox) deliverNext(ctx context.Context, tx pgx.Tx) error {
	var id string
	var body []byte
	err := tx.QueryRow(ctx, `SELECT id, body FROM outbox WHERE next_try <= now()
		ORDER BY next_try LIMIT 1 FOR UPDATE SKIP LOCKED`).Scan(&id, &body)
	if err != nil {
		return err
	}
	if err := o.send(ctx, id, body); err != nil {
		log.Printf("webhook %s: %v", id, err)
		_, err = tx.Exec(ctx, `UPDATE outbox SET tries = tries + 1,
			next_try = now() + interval '250 ms' * 2 ^ least(tries, 14) WHERE id = $1`, id)
		return err
	}
	_, err = tx.Exec(ctx, `DELETE FROM outbox WHERE id = $1`, id)
	return err
}

func (o *outbox) send(ctx context.Context, id string, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, o.url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "Webhook-Id": {id}}
	response, err := o.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return errors.New(response.Status)
	}
	return nil
}
