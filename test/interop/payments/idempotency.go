package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"sync"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
)

const (
	maxKeyLength = 255
	maxBodySize  = 64 << 10
)

// A call is one request, within the transaction that also stores its answer.
type call struct {
	tx       pgx.Tx
	merchant string
	// paymentID is the one in the path.
	paymentID string
	body      []byte
}

type operation func(context.Context, call) (answer, error)

// idempotent runs an operation once for each key. A request that is refused leaves its key unused.
func (s *service) idempotent(work operation) func(*http.Request, string) (answer, error) {
	return func(r *http.Request, merchant string) (answer, error) {
		key := r.Header.Get("Idempotency-Key")
		if key == "" || len(key) > maxKeyLength || !utf8.ValidString(key) {
			return refusal(http.StatusBadRequest, "invalid_idempotency_key"), nil
		}
		body, isValid := canonicalBody(r)
		if !isValid {
			return refusal(http.StatusBadRequest, "invalid_json"), nil
		}
		// The bank may have been called by the time that a client hangs up.
		ctx := context.WithoutCancel(r.Context())
		tx, err := s.db.Begin(ctx)
		if err != nil {
			return answer{}, err
		}
		defer tx.Rollback(ctx) //nolint:errcheck // it fails after a commit
		unlock, err := s.lock(ctx, tx, merchant+"/"+key)
		if unlock == nil {
			return refusal(http.StatusConflict, "idempotency_key_in_use"), err
		}
		defer unlock()
		fingerprint := sha256.Sum256(append([]byte(r.URL.RequestURI()+"\n"), body...))
		return once(ctx, call{tx, merchant, r.PathValue("id"), body}, key, fingerprint[:], work)
	}
}

func once(ctx context.Context, c call, key string, fingerprint []byte, work operation) (answer, error) {
	stored, storedFingerprint := answer{isReplayed: true}, []byte(nil)
	err := c.tx.QueryRow(ctx, `SELECT fingerprint, status, body FROM idempotency_keys WHERE merchant = $1 AND key = $2`,
		c.merchant, key).Scan(&storedFingerprint, &stored.status, &stored.body)
	if err == nil && !bytes.Equal(fingerprint, storedFingerprint) {
		return refusal(http.StatusUnprocessableEntity, "idempotency_key_reused"), nil
	}
	if !errors.Is(err, pgx.ErrNoRows) {
		return stored, err
	}
	a, err := work(ctx, c)
	if err != nil || a.status >= http.StatusBadRequest {
		return a, err
	}
	if _, err := c.tx.Exec(ctx, `INSERT INTO idempotency_keys VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
		c.merchant, key, fingerprint, a.status, a.body); err != nil {
		return a, err
	}
	return a, c.tx.Commit(ctx)
}

// canonicalBody returns a request's JSON with its members sorted.
func canonicalBody(r *http.Request) (body []byte, isValid bool) {
	decoder := json.NewDecoder(http.MaxBytesReader(nil, r.Body, maxBodySize))
	decoder.UseNumber()
	members := map[string]any{}
	if err := decoder.Decode(&members); err != nil && !errors.Is(err, io.EOF) {
		return nil, false
	}
	body, err := json.Marshal(members)
	return body, err == nil
}

// A keyLock takes the lock of a key. It returns nil if another request has it.
type keyLock func(ctx context.Context, tx pgx.Tx, name string) (unlock func(), err error)

func lockInDatabase(ctx context.Context, tx pgx.Tx, name string) (func(), error) {
	var isFree bool
	err := tx.QueryRow(ctx, `SELECT pg_try_advisory_xact_lock(hashtextextended($1, 0))`, name).Scan(&isFree)
	if !isFree {
		return nil, err
	}
	return func() {}, nil // the end of the transaction frees it
}

var keysInUse sync.Map

func lockInProcess(_ context.Context, _ pgx.Tx, name string) (func(), error) {
	if _, isTaken := keysInUse.LoadOrStore(name, true); isTaken {
		return nil, nil
	}
	return func() { keysInUse.Delete(name) }, nil
}
