// Command idemspec checks and mocks HTTP APIs that take idempotency keys.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/idemspec/idemspec/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks for a clean end. The second finds no handler, and so kills.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Main(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
