package pace_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/suite/internal/pace"
)

// These run in a bubble with a fake clock, which needs a testing.T of its own, and so no Ginkgo node.

func waited(g Gomega, pacer *pace.Pacer, requests int) time.Duration {
	began := time.Now()
	g.Expect(pacer.Wait(context.Background(), requests)).To(Succeed())
	return time.Since(began)
}

func TestARaceEarnsItsTurnsByResting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, pacer := NewWithT(t), pace.New(2)
		g.Expect(waited(g, pacer, 1)).To(BeZero())
		g.Expect(waited(g, pacer, 1)).To(Equal(500 * time.Millisecond))
		g.Expect(waited(g, pacer, 3)).To(Equal(1500 * time.Millisecond))
	})
}

func TestRetryAfterStopsEveryRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, pacer := NewWithT(t), pace.New(0)
		pacer.Pause(7 * time.Second)
		g.Expect(waited(g, pacer, 1)).To(Equal(7 * time.Second))
		g.Expect(waited(g, pacer, 1)).To(BeZero())
	})
}

func TestLimitsSlowItDownToWhatTheTargetAsks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, pacer := NewWithT(t), pace.New(0)
		for range 20 {
			pacer.SlowDown(time.Now(), time.Second)
			waited(g, pacer, 1)
		}
		g.Expect(waited(g, pacer, 1)).To(Equal(1050 * time.Millisecond))
	})
}

func TestAdmissionsSpeedItUpButNeverPastTheUsersRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, pacer := NewWithT(t), pace.New(10)
		pacer.SlowDown(time.Now(), time.Second)
		waited(g, pacer, 1)
		g.Expect(waited(g, pacer, 1)).To(Equal(200 * time.Millisecond))
		for range 100 {
			pacer.SpeedUp()
		}
		g.Expect(waited(g, pacer, 1)).To(Equal(100 * time.Millisecond))
	})
}
