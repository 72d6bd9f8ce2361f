package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

const (
	stripeMockVersion = "v0.208.0"
	stripeMockModule  = "github.com/stripe/stripe-mock@" + stripeMockVersion
)

// compareOnStripe has both mocks make a payment intent from the document that stripe-mock has built in.
func (b *bench) compareOnStripe(ctx context.Context) error {
	if b.peers == "" {
		return nil
	}
	document, err := b.installStripeMock(ctx)
	if err != nil {
		return err
	}
	stripeMock := func(port string) []string {
		// Without an address of its own, its HTTPS would listen on every interface.
		return []string{filepath.Join(b.peers, "stripe-mock"), "-http-addr", "127.0.0.1:" + port,
			"-https-addr", "127.0.0.1:0"}
	}
	const form = "amount=2000&currency=usd&description=Two+books&metadata[order]=6735"
	intent := bundledJob("/v1/payment_intents", "application/x-www-form-urlencoded", form)
	intent.header.Set("Authorization", "Bearer sk_test_bench")
	return b.takeTurns(ctx, []*contender{
		{name: "idemspec, new key", server: b.mock(document, "--profile", "stripe"), job: intent},
		{name: "stripe-mock " + stripeMockVersion, server: stripeMock, job: intent},
	}, func(all []*contender) {
		fmt.Printf("\nOn Stripe's document, POST %s:\n\n", intent.target)
		printCosts(all, "idemspec")
	})
}

// installStripeMock builds it among the peers, and returns the path of its document.
func (b *bench) installStripeMock(ctx context.Context) (string, error) {
	install := exec.CommandContext(ctx, "go", "install", stripeMockModule)
	install.Env = append(os.Environ(), "GOBIN="+b.peers)
	if output, err := install.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go install: %w\n%s", err, output)
	}
	output, err := exec.CommandContext(ctx, "go", "mod", "download", "-json", stripeMockModule).Output()
	if err != nil {
		return "", fmt.Errorf("go mod download: %w\n%s", err, output)
	}
	var module struct{ Dir string }
	err = json.Unmarshal(output, &module)
	return filepath.Join(module.Dir, "embedded", "openapi", "spec3.json"), err
}
