package store_test

import (
	"errors"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/idemspec/idemspec/internal/pgtest"
	"github.com/idemspec/idemspec/mockserver/store"
)

var (
	benchClaim = newClaim("")
	benchBody  = strings.Repeat("x", 200)
)

// request does what the mock does for the nth key: a claim, and if that is new a commit with an object.
func request(s store.Store, n int64) error {
	claim := benchClaim
	claim.Key.Value = strconv.FormatInt(1e18+n, 10)
	claim.Execution = claim.Key.Value
	record, err := s.Claim(ctx, claim)
	if record.State == store.New {
		_, err = s.Commit(ctx, claim.Execution, answer(benchBody, order(claim.Execution, benchBody)))
	}
	return err
}

// measure makes b.N requests, eight at a time for each processor.
func measure(b *testing.B, s store.Store, key func(n int64) int64) {
	var sent atomic.Int64
	b.ReportAllocs()
	b.SetParallelism(8)
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			if err := request(s, key(sent.Add(1))); err != nil {
				b.Error(err)
			}
		}
	})
}

func BenchmarkRequest(b *testing.B) {
	for _, kind := range []struct {
		name string
		keys int64
		open func(*testing.B) (store.Store, error)
	}{
		{"memory", 1000, openMemory},
		{"memory with a million keys", 1e6, openMemory},
		{"SQLite", 1000, func(b *testing.B) (store.Store, error) {
			return onSQLite.open(ctx, filepath.Join(b.TempDir(), "bench.db"), secret)
		}},
		{"PostgreSQL", 1000,
			func(b *testing.B) (store.Store, error) { return onPostgres.open(ctx, pgtest.Schema(b), secret) }},
	} {
		b.Run(kind.name, func(b *testing.B) {
			s, err := kind.open(b)
			if err != nil {
				b.Fatal(err)
			}
			defer s.Close()
			preload(b, s, kind.keys)
			b.Run("replay", func(b *testing.B) { measure(b, s, func(n int64) int64 { return n % kind.keys }) })
			next := kind.keys
			b.Run("first", func(b *testing.B) {
				measure(b, s, func(n int64) int64 { return next + n })
				next += int64(b.N)
			})
			b.Run("first, alone", func(b *testing.B) {
				for ; b.Loop(); next++ {
					if err := request(s, next+1); err != nil {
						b.Fatal(err)
					}
				}
			})
		})
	}
}

// BenchmarkMillionKeys reports what a million keys, each with an object, cost the heap and its collector.
func BenchmarkMillionKeys(b *testing.B) {
	const keys = 1_000_000
	before, s := liveBytes(), store.NewMemory(0)
	preload(b, s, keys)
	for b.Loop() {
		runtime.GC()
	}
	b.ReportMetric(float64(b.Elapsed()/time.Millisecond)/float64(b.N), "ms/collection")
	b.ReportMetric(float64((liveBytes()-before)/keys-len(benchBody)), "B/key-beyond-body")
	runtime.KeepAlive(s)
}

func openMemory(*testing.B) (store.Store, error) { return store.NewMemory(0), nil }

func preload(b *testing.B, s store.Store, keys int64) {
	var err error
	for n := range keys {
		err = errors.Join(err, request(s, n))
	}
	if err != nil {
		b.Fatal(err)
	}
}
