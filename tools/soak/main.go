// Soak kills the mock again and again while clients retry, and then audits every key. It exits 1 if one
// was charged twice, lost a result that a client had seen, or stayed busy.
//
//	scripts/with-postgres go run ./tools/soak -binary bin/idemspec
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/idemspec/idemspec/internal/pgtest"
	"github.com/idemspec/idemspec/internal/stores"
	"github.com/idemspec/idemspec/mockserver/store"
)

func main() {
	var s soak
	flag.StringVar(&s.binary, "binary", "bin/idemspec", "the program to run")
	flag.IntVar(&s.kills, "kills", 100, "how many times to kill it, on each store")
	flag.DurationVar(&s.patience, "patience", 3*store.DefaultLease, "how long a key may stay busy after the last kill")
	flag.StringVar(&s.fault, "fault", "", "a seeded fault, to see the soak fail")
	kinds := flag.String("stores", "sqlite,postgres", "the stores to try; with memory the soak fails")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	code := s.runAll(ctx, strings.Split(*kinds, ","))
	stop()
	os.Exit(code)
}

func (s soak) runAll(ctx context.Context, kinds []string) (exitCode int) {
	for _, kind := range kinds {
		verdict, err := s.runOn(ctx, kind)
		if err != nil {
			fmt.Fprintf(os.Stderr, "soak: %s: %v\n", kind, err)
			return 2
		}
		fmt.Printf("%s: %s", kind, verdict)
		if !verdict.passed() {
			exitCode = 1
		}
	}
	return exitCode
}

// runOn soaks a new store of a kind, and removes it afterwards.
func (s soak) runOn(ctx context.Context, kind string) (*verdict, error) {
	switch kind {
	case "memory":
		return s.run(ctx, kind, 1)
	case "sqlite":
		folder, err := os.MkdirTemp("", "idemspec-soak")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(folder)
		return s.run(ctx, filepath.Join(folder, "soak.db"), 1)
	case "postgres":
		location, drop, err := pgtest.NewSchema(ctx)
		if err != nil {
			return nil, err
		}
		defer drop() //nolint:errcheck // The verdict does not depend on it.
		if err := os.Setenv(stores.SecretVariable, rand.Text()); err != nil {
			return nil, err
		}
		return s.run(ctx, location, 2)
	}
	return nil, errors.New("no such store; name memory, sqlite or postgres")
}
