// Command idemspec checks and mocks HTTP APIs that take idempotency keys.
package main

import (
	"os"

	"github.com/idemspec/idemspec/internal/cli"
)

func main() {
	os.Exit(cli.Main(cli.UntilSignal(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
