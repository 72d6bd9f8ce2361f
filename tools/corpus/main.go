// Corpus starts the mock on each OpenAPI document of a folder, holds its collections to a model, runs the suite against
// each of its keyed operations, alone and with --all, and prints a table. It exits 1 if a document does not start or a
// check fails.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
)

type options struct {
	idemspec, profile string
	quick, skipSuite  bool
	seed              uint64
}

func main() {
	var o options
	flag.StringVar(&o.idemspec, "idemspec", "bin/idemspec", "the `binary` that serves the mock")
	flag.StringVar(&o.profile, "profile", "stripe", "the `profile` for a document that declares no key")
	flag.BoolVar(&o.quick, "quick", false, "run only the main checks")
	flag.BoolVar(&o.skipSuite, "model", false, "only hold the mock to the model, and do not run the suite")
	flag.Uint64Var(&o.seed, "seed", 1, "the `number` that fixes the model's random requests")
	flag.Parse()
	files, err := documentsIn(flag.Args())
	if err != nil {
		fmt.Fprintln(os.Stderr, "corpus:", err)
		os.Exit(2)
	}
	if !run(files, o) {
		os.Exit(1)
	}
}

func run(files []string, o options) (sound bool) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	var rows []row
	for _, file := range files {
		if ctx.Err() == nil {
			fmt.Fprintln(os.Stderr, file)
			rows = append(rows, survey(ctx, file, o))
		}
	}
	printTable(os.Stdout, rows)
	return ctx.Err() == nil && !slices.ContainsFunc(rows, row.isBroken)
}

// documentsIn lists the named files, and the YAML and JSON files at the top of the named folders.
func documentsIn(names []string) ([]string, error) {
	var files []string
	for _, name := range names {
		info, err := os.Stat(name)
		if err != nil {
			return nil, err
		}
		if !info.IsDir() {
			files = append(files, name)
			continue
		}
		entries, err := os.ReadDir(name)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(entry.Name()))) {
				files = append(files, filepath.Join(name, entry.Name()))
			}
		}
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("no document among %q: run make corpus DOCS=folder", names)
	}
	return files, nil
}
