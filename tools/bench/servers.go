package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
)

const (
	prismVersion    = "5.14.2"
	wireMockVersion = "3.13.2"
)

// serveFloor is the least that net/http can do: read the body, and write a fixed answer.
func serveFloor(address string, status int, answer []byte) error {
	return http.ListenAndServe(address, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // wrk counts what goes wrong
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = w.Write(answer)
	}))
}

func (b *bench) floor(port string) []string {
	return []string{"/proc/self/exe", "-floor", "127.0.0.1:" + port, "-status", fmt.Sprint(b.job.status),
		"-body", string(b.job.answer)}
}

func (b *bench) mock(flags ...string) launcher { return b.idemspec("mock", flags...) }

func (b *bench) idemspec(command string, args ...string) launcher {
	return func(port string) []string {
		return append([]string{b.binary, command, "--quiet", "--port", port}, args...)
	}
}

func (b *bench) jar() string {
	return filepath.Join(b.peers, "node_modules/wiremock/build/wiremock-standalone-"+wireMockVersion+".jar")
}

func (b *bench) installPeers(ctx context.Context) error {
	if _, err := os.Stat(b.jar()); err == nil {
		return nil
	}
	fmt.Fprintln(os.Stderr, "Installing the peers into", b.peers)
	if err := command(ctx, "npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", "--prefix", b.peers,
		"wiremock@"+wireMockVersion, "@stoplight/prism-cli@"+prismVersion); err != nil {
		return fmt.Errorf("%w\nTo go without the peers, add -peers=", err)
	}
	return nil
}

// wireMock has the mock's answer as a fixed stub.
func (b *bench) wireMock() (launcher, error) {
	header := map[string]string{"Content-Type": "application/json"}
	stub, err := json.Marshal(map[string]any{
		"request":  map[string]any{"method": b.job.method, "url": b.job.target},
		"response": map[string]any{"status": b.job.status, "body": string(b.job.answer), "headers": header},
	})
	if err == nil {
		_, err = b.write("wiremock/mappings/stub.json", stub)
	}
	return func(port string) []string {
		return []string{"java", "-jar", b.jar(), "--bind-address", "127.0.0.1", "--port", port,
			"--root-dir", b.scratch + "/wiremock", "--no-request-journal", "--disable-request-logging", "--disable-banner"}
	}, err
}

func (b *bench) prism(args ...string) launcher {
	return func(port string) []string {
		return slices.Concat([]string{"node", filepath.Join(b.peers, "node_modules/.bin/prism")}, args,
			[]string{"--host", "127.0.0.1", "--port", port, "--multiprocess=false", "--verboseLevel", "silent"})
	}
}
