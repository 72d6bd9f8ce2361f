package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"runtime"
	"runtime/pprof"
	"time"
)

// serveHere runs the mock in this process, where its heap and its profile can be read, for the length of use.
func (b *bench) serveHere(ctx context.Context, use func(address string) error) error {
	server, _, err := mockOf(b.document)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go server.Serve(ctx, listener) //nolint:errcheck // wrk finds a server that has failed
	return use(listener.Addr().String())
}

// fillKeys shows what a key takes, and whether many of them slow the mock down.
func (b *bench) fillKeys(ctx context.Context) error {
	return b.serveHere(ctx, func(address string) error {
		// The journal and the audit reach their bounds first, and are no cost of a key.
		warm, err := b.load(ctx, address, b.job, b.duration)
		if err != nil {
			return err
		}
		fmt.Println("\n| Keys stored | CPU µs a request | Requests a second |\n|--:|--:|--:|")
		heap, keys := liveHeap(), warm.requests
		for full := false; !full; {
			full = keys >= b.keys
			r, err := b.measure(ctx, &process{pid: os.Getpid(), address: address}, b.job)
			if err != nil {
				return err
			}
			fmt.Printf("| %d | %.1f | %.0f |\n", keys, r.cpu, r.perSecond)
			keys += r.requests
		}
		perKey := (liveHeap() - heap) / (keys - warm.requests)
		fmt.Printf("\nLive heap for each key, beyond the answer's body: %d bytes\n", perKey-len(b.job.answer))
		return nil
	})
}

func (b *bench) writeProfile(ctx context.Context) error {
	return b.serveHere(ctx, func(address string) error {
		file, err := os.Create(b.profile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
		_, err = b.load(ctx, address, b.job, time.Duration(b.rounds)*b.duration)
		return err
	})
}

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}
