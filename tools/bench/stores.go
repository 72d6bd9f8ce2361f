package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/idemspec/idemspec/internal/pgtest"
	"github.com/idemspec/idemspec/internal/stores"
)

// compareStores goes by requests a second, since the mock's CPU time shows neither the disk nor the database server.
func (b *bench) compareStores(ctx context.Context) (err error) {
	if err := os.Setenv(stores.SecretVariable, rand.Text()); err != nil {
		return err
	}
	postgres, drop, err := pgtest.NewSchema(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, drop()) }()
	all := []*contender{
		{name: "memory", server: b.mock(b.document), job: b.job},
		{name: "SQLite", server: b.mock(b.document, "--store", filepath.Join(b.scratch, "bench.db")), job: b.job},
		{name: "PostgreSQL", server: b.mock(b.document, "--store", postgres), job: b.job},
	}
	sync, err := b.timeSync()
	if err != nil {
		return err
	}
	fmt.Printf("\nNew keys, where writing and syncing 4 KiB takes %d µs:\n\n", sync.Microseconds())
	return b.takeTurns(ctx, all, printStores)
}

// printStores compares each store with the first, round by round.
func printStores(all []*contender) {
	fmt.Println("| Store | Requests a second | Times slower than memory | Best and worst round |\n|---|--:|--:|--:|")
	for _, c := range all {
		var rates, ratios []float64
		for round, r := range c.readings {
			rates, ratios = append(rates, r.perSecond), append(ratios, all[0].readings[round].perSecond/r.perSecond)
		}
		slices.Sort(rates)
		slices.Sort(ratios)
		middle, last := len(rates)/2, len(rates)-1
		fmt.Printf("| %s | %.0f | %.1f | %.1f, %.1f |\n", c.name, rates[middle], ratios[middle], ratios[0], ratios[last])
	}
}

// timeSync returns the mean time that the disk takes to make a small write durable.
func (b *bench) timeSync() (time.Duration, error) {
	file, err := os.Create(filepath.Join(b.scratch, "synced"))
	if err != nil {
		return 0, err
	}
	defer file.Close()
	const writes = 500
	began := time.Now()
	for range writes {
		_, err := file.Write(make([]byte, 4096))
		if err = errors.Join(err, file.Sync()); err != nil {
			return 0, err
		}
	}
	return time.Since(began) / writes, nil
}
