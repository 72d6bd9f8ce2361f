package main

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"time"
)

//go:embed load.lua
var loadScript []byte

const connections = 32

// A reading is one measurement of a server.
type reading struct {
	requests  int
	perSecond float64
	// cpu is the server's time for a request, in microseconds, user and system together.
	cpu float64
}

// load runs wrk against an address. Any error makes the measurement void.
func (b *bench) load(ctx context.Context, address string, j job, duration time.Duration) (reading, error) {
	script, err := b.write("load.lua", loadScript)
	if err != nil {
		return reading{}, err
	}
	request, err := b.write("request", j.wire(address))
	if err != nil {
		return reading{}, err
	}
	mode, tolerated := "fresh", 0
	if j.replay {
		mode, tolerated = "replay", 10*connections // duplicates may catch the first request in flight
	}
	output, err := exec.CommandContext(ctx, "wrk", "-t1", fmt.Sprint("-c", connections),
		fmt.Sprintf("-d%.0f", max(duration.Seconds(), 1)), "--timeout", "30", "-s", script, "http://"+address,
		"--", request, keyMark, fmt.Sprint(rand.Int32()), mode).CombinedOutput()
	if err != nil {
		return reading{}, fmt.Errorf("wrk: %w\n%s", err, output)
	}
	var requests, microseconds, refused, broken int
	_, summary, _ := bytes.Cut(output, []byte("\nsummary "))
	_, err = fmt.Sscan(string(summary), &requests, &microseconds, &refused, &broken)
	if err != nil || requests == 0 || refused > tolerated || broken > 0 {
		return reading{}, fmt.Errorf("not every request succeeded:\n%s", output)
	}
	return reading{requests: requests, perSecond: float64(requests) / float64(microseconds) * 1e6}, nil
}

func (b *bench) measure(ctx context.Context, p *process, j job) (reading, error) {
	before := p.cpu()
	r, err := b.load(ctx, p.address, j, b.duration)
	r.cpu = float64((p.cpu() - before).Microseconds()) / float64(r.requests)
	return r, err
}

func median(readings []reading) reading {
	slices.SortFunc(readings, func(a, b reading) int { return cmp.Compare(a.cpu, b.cpu) })
	return readings[len(readings)/2]
}
