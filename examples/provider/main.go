// Command provider is a payments service that charges once for each idempotency key, whatever is lost or crashes.
package main

import (
	"cmp"
	"context"
	_ "embed"
	"log"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stripe/stripe-go/v85"
)

//go:embed schema.sql
var schema string

// callTimeout bounds each call to another service.
const callTimeout = 20 * time.Second

func main() {
	log.Fatal(run(context.Background()))
}

func run(ctx context.Context) error {
	db, err := pgxpool.New(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		return err
	}
	defer db.Close()
	if _, err := db.Exec(ctx, schema); err != nil {
		return err
	}

	client := &http.Client{Timeout: callTimeout}
	backends := stripe.NewBackendsWithConfig(&stripe.BackendConfig{
		URL: new(cmp.Or(os.Getenv("STRIPE_URL"), stripe.APIURL)), HTTPClient: client, EnableTelemetry: new(false),
	})
	service := &payments{db: db, stripe: stripe.NewClient(os.Getenv("STRIPE_KEY"), stripe.WithBackends(backends))}
	go (&outbox{db: db, client: client, url: os.Getenv("WEBHOOK_URL")}).deliverForEver(ctx)

	routes := http.NewServeMux()
	routes.Handle("POST /payments", &handler{payments: service, accounts: accountsIn(os.Getenv("API_KEYS"))})
	server := &http.Server{Addr: cmp.Or(os.Getenv("LISTEN"), "127.0.0.1:8080"), Handler: routes, ReadTimeout: callTimeout}
	return server.ListenAndServe()
}

// accountsIn reads a list such as "token=alice,other-token=bob". It stands for your own authentication.
func accountsIn(list string) map[string]string {
	accounts := map[string]string{}
	for pair := range strings.SplitSeq(list, ",") {
		if token, account, found := strings.Cut(pair, "="); found {
			accounts["Bearer "+token] = account
		}
	}
	return accounts
}
