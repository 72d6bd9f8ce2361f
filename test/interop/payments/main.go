// Command payments is a small payment service on PostgreSQL, with captures, cancellations and refunds. It shares no
// code with idemspec. It prints its address, and serves until it is stopped.
package main

import (
	"context"
	_ "embed"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"
)

//go:embed schema.sql
var schema string

var merchants = map[string]string{"sk_test_ann": "ann", "sk_test_bob": "bob"}

type service struct {
	db   *pgxpool.Pool
	lock keyLock
}

func main() {
	inProcess := flag.Bool("lock-in-process", false, "lock keys in this process only, which is wrong with replicas")
	flag.Parse()
	db, err := pgxpool.New(context.Background(), os.Getenv("DATABASE_URL"))
	if err == nil {
		_, err = db.Exec(context.Background(), schema)
	}
	if err != nil {
		log.Fatal(err)
	}
	s := &service{db: db, lock: lockInDatabase}
	if *inProcess {
		s.lock = lockInProcess
	}

	mux := http.NewServeMux()
	mux.Handle("POST /v1/payments", authenticated(s.idempotent(createPayment)))
	mux.Handle("POST /v1/payments/{id}/capture", authenticated(s.idempotent(capturePayment)))
	mux.Handle("POST /v1/payments/{id}/cancel", authenticated(s.idempotent(cancelPayment)))
	mux.Handle("POST /v1/refunds", authenticated(s.idempotent(createRefund)))
	mux.Handle("GET /v1/events/count", authenticated(s.countEvents))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("http://%s\n", listener.Addr())
	log.Fatal(http.Serve(listener, mux))
}

// authenticated serves what a handler answers to a known merchant.
func authenticated(handle func(r *http.Request, merchant string) (answer, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		merchant := merchants[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
		if merchant == "" {
			refusal(http.StatusUnauthorized, "invalid_api_key").write(w)
			return
		}
		a, err := handle(r, merchant)
		if err != nil {
			log.Print(err)
			a = refusal(http.StatusInternalServerError, "internal_error")
		}
		a.write(w)
	}
}

func (s *service) countEvents(r *http.Request, merchant string) (answer, error) {
	a := answer{status: http.StatusOK}
	err := s.db.QueryRow(r.Context(), `SELECT json_build_object('count', count(*)) FROM events WHERE merchant = $1`,
		merchant).Scan(&a.body)
	return a, err
}

type answer struct {
	status     int
	body       string
	isReplayed bool
}

func refusal(status int, code string) answer {
	return answer{status: status, body: fmt.Sprintf(`{"error":{"code":%q}}`, code)}
}

func (a answer) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	if a.isReplayed {
		w.Header().Set("Idempotent-Replayed", "true")
	}
	w.WriteHeader(a.status)
	fmt.Fprint(w, a.body)
}
