// Command bench measures the mock and the proxy beside a bare net/http server, Prism, WireMock and stripe-mock.
// It prints Markdown. It needs Linux and wrk, for the peers npm and Java, and for the stores
// scripts/with-postgres. All load goes to loopback.
package main

import (
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

//go:embed parcels.yaml
var parcels []byte

// A bench is one run, with its settings.
type bench struct {
	document, body, peers, profile string
	duration, warmUp               time.Duration
	rounds, keys                   int

	scratch, binary string
	// job is the document's first keyed operation.
	job job
}

var parts = []string{"peers", "stripe", "proxy", "stores", "work", "start", "keys"}

func main() {
	var b bench
	flag.StringVar(&b.document, "document", "", "an OpenAPI 3.0 `file`, whose first keyed operation is measured")
	flag.StringVar(&b.body, "body", "", "the request's body, in place of that operation's sample")
	flag.StringVar(&b.peers, "peers", filepath.Join(os.TempDir(), "idemspec-bench-peers"),
		"the `folder` for Prism, WireMock and stripe-mock; empty leaves them out")
	flag.StringVar(&b.profile, "profile", "", "only write a CPU profile of first-time requests to this `file`")
	flag.DurationVar(&b.duration, "duration", 3*time.Second, "the length of each measurement, in whole seconds")
	flag.DurationVar(&b.warmUp, "warm-up", 35*time.Second, "how long WireMock is loaded before it is measured")
	flag.IntVar(&b.rounds, "rounds", 3, "measurements of each server; the median is shown")
	flag.IntVar(&b.keys, "keys", 1_000_000, "how many keys fill the store")
	only := flag.String("only", strings.Join(parts, ","), "the `parts` to run")
	floor := flag.String("floor", "", "only be the bare server, at this `address`, answering with the -body")
	status := flag.Int("status", 200, "the status of the bare server")
	flag.Parse()

	var err error
	if *floor != "" {
		err = serveFloor(*floor, *status, []byte(b.body))
	} else {
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
		err = b.run(ctx, strings.Split(*only, ","))
		stop()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) run(ctx context.Context, chosen []string) (err error) {
	if _, err := exec.LookPath("wrk"); err != nil || runtime.GOOS != "linux" {
		return errors.New("this needs Linux, and wrk on the PATH (apt install wrk)")
	}
	if b.rounds < 1 || slices.ContainsFunc(chosen, func(part string) bool { return !slices.Contains(parts, part) }) {
		return fmt.Errorf("-rounds must be at least 1, and -only must be among %s", strings.Join(parts, ", "))
	}
	if b.scratch, err = os.MkdirTemp("", "idemspec-bench"); err != nil {
		return err
	}
	defer os.RemoveAll(b.scratch)
	if b.document == "" {
		if b.document, err = b.write("parcels.yaml", parcels); err != nil {
			return err
		}
	}
	if b.job, err = jobOf(b.document, b.body); err != nil {
		return err
	}
	if b.profile != "" {
		return b.writeProfile(ctx)
	}
	if b.peers != "" {
		if b.peers, err = filepath.Abs(b.peers); err != nil {
			return err
		}
	}
	b.binary = filepath.Join(b.scratch, "idemspec")
	if err := command(ctx, "go", "build", "-o", b.binary, "github.com/idemspec/idemspec/cmd/idemspec"); err != nil {
		return err
	}

	fmt.Printf("%s, %d cores; wrk -t1 -c%d for %s; the median of %d\n",
		runtime.Version(), runtime.NumCPU(), connections, b.duration, b.rounds)
	for i, part := range []func(context.Context) error{
		b.comparePeers, b.compareOnStripe, b.compareProxies, b.compareStores, b.compareWork, b.timeStart, b.fillKeys,
	} {
		if !slices.Contains(chosen, parts[i]) {
			continue
		}
		if err := part(ctx); err != nil {
			return fmt.Errorf("%s: %w", parts[i], err)
		}
	}
	return nil
}

// write makes a file in the scratch folder, and returns its path.
func (b *bench) write(name string, content []byte) (string, error) {
	path := filepath.Join(b.scratch, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	return path, os.WriteFile(path, content, 0o644)
}

func command(ctx context.Context, name string, args ...string) error {
	if output, err := exec.CommandContext(ctx, name, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", name, err, output)
	}
	return nil
}
