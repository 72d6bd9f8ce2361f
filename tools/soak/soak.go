package main

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/idemspec/idemspec/internal/mockproc"
)

const (
	// With these, each kill finds a few keys at some stage between claim and answer.
	keyInterval = 10 * time.Millisecond
	latency     = 20 * time.Millisecond
	meanUptime  = 150 * time.Millisecond

	// maxOpenKeys keeps the retries from burying a slow machine. Most wait for the lease of a dead process.
	maxOpenKeys = 100

	clientsPerKey = 2
	auditors      = 8
)

type soak struct {
	binary, fault string
	kills         int
	patience      time.Duration
}

func (s soak) run(ctx context.Context, location string, replicas int) (*verdict, error) {
	flags := []string{"--store", location, "--latency", latency.String()}
	if s.fault != "" {
		flags = append(flags, "--fault", s.fault)
	}
	var mocks []*mockproc.Mock
	c := newClient()
	for range replicas {
		mock, err := mockproc.Start(s.binary, flags...)
		if err != nil {
			return nil, err
		}
		defer mock.Kill()
		mocks, c.replicas = append(mocks, mock), append(c.replicas, mock.URL)
	}

	keys, err := s.sendWhileKilling(ctx, c, mocks)
	if err != nil {
		return nil, err
	}
	audits, ctx := errgroup.WithContext(ctx)
	audits.SetLimit(auditors)
	for _, k := range keys {
		audits.Go(func() error { return c.audit(ctx, k) })
	}
	if err := audits.Wait(); err != nil {
		return nil, err
	}
	return judge(keys, s.kills), nil
}

// sendWhileKilling starts new keys for as long as it kills replicas. It returns once each key has its result, or
// the clients' patience is over.
func (s soak) sendWhileKilling(ctx context.Context, c *client, mocks []*mockproc.Mock) (keys []*key, err error) {
	killed := make(chan error, 1)
	go func() { killed <- s.kill(ctx, mocks) }()

	retrying, giveUp := context.WithCancel(ctx)
	defer giveUp()
	var clients sync.WaitGroup
	var retriers atomic.Int64
	for tick := time.Tick(keyInterval); ; {
		select {
		case <-tick:
			if retriers.Load() >= maxOpenKeys*clientsPerKey {
				continue
			}
			retriers.Add(clientsPerKey)
			k := newKey(len(keys))
			keys = append(keys, k)
			for range clientsPerKey {
				clients.Go(func() {
					c.retry(retrying, k)
					retriers.Add(-1)
				})
			}
		case err := <-killed:
			if err != nil {
				giveUp()
			}
			defer time.AfterFunc(s.patience, giveUp).Stop()
			clients.Wait()
			return keys, err
		}
	}
}

func (s soak) kill(ctx context.Context, mocks []*mockproc.Mock) error {
	for range s.kills {
		if err := pause(ctx, meanUptime); err != nil {
			return err
		}
		if err := mocks[rand.IntN(len(mocks))].Restart(); err != nil {
			return err
		}
	}
	return nil
}

// pause waits for between half of the mean and half as long again.
func pause(ctx context.Context, mean time.Duration) error {
	select {
	case <-time.After(mean/2 + rand.N(mean)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
