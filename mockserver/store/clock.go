package store

import (
	"errors"
	"math"
	"time"
)

// MaxOffset is how far a store's clock can be ahead of real time.
const MaxOffset = 100 * 365 * 24 * time.Hour

// ErrClock is the error of an Advance that would move the clock back, or past [MaxOffset].
var ErrClock = errors.New("the clock moves only forward, and by at most 100 years in all; a reset sets it back")

// An instant is a time in Unix microseconds: a third of the size of a [time.Time], with no pointer.
type instant int64

const never = instant(math.MaxInt64)

func instantOf(t time.Time) instant { return instant(t.UnixMicro()) }

func (i instant) time() time.Time { return time.UnixMicro(int64(i)) }

func (i instant) passed(now time.Time) bool { return i <= instantOf(now) }
