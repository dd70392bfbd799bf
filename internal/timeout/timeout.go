// Package timeout has timeouts whose clocks can be paused, so that waiting for a
// turn at a rate limit does not count against the work.
package timeout

import (
	"context"
	"math"
	"sync"
	"time"
)

type key struct{}

// A clock counts one timeout down.
type clock struct {
	outer *clock // of the timeout around this one, or nil

	mu      sync.Mutex
	timer   *time.Timer
	left    time.Duration // when it was last started
	started time.Time
	pauses  int
	ended   bool
}

// With returns a context that ends with cause once d has passed, not counting pauses.
func With(parent context.Context, d time.Duration, cause error) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(parent)
	c := &clock{outer: clockOf(parent), timer: time.AfterFunc(d, func() { cancel(cause) }), left: d, started: time.Now()}
	return context.WithValue(ctx, key{}, c), func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.ended = true
		c.timer.Stop()
		cancel(nil)
	}
}

func clockOf(ctx context.Context) *clock {
	c, _ := ctx.Value(key{}).(*clock)
	return c
}

// Pause stops the clocks of all the timeouts around ctx, until resume is called.
func Pause(ctx context.Context) (resume func()) {
	innermost := clockOf(ctx)
	for c := innermost; c != nil; c = c.outer {
		c.pause()
	}
	return func() {
		for c := innermost; c != nil; c = c.outer {
			c.resume()
		}
	}
}

func (c *clock) pause() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pauses++; c.pauses == 1 {
		c.timer.Stop()
		c.left -= time.Since(c.started)
	}
}

func (c *clock) resume() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pauses--; c.pauses == 0 && !c.ended {
		c.started = time.Now()
		c.timer.Reset(c.left)
	}
}

// Left returns how long ctx has, by its deadline and the timeouts around it.
func Left(ctx context.Context) time.Duration {
	left := time.Duration(math.MaxInt64)
	if deadline, ok := ctx.Deadline(); ok {
		left = time.Until(deadline)
	}
	for c := clockOf(ctx); c != nil; c = c.outer {
		c.mu.Lock()
		if c.pauses == 0 {
			left = min(left, c.left-time.Since(c.started))
		}
		c.mu.Unlock()
	}
	return left
}

// Measure returns how long work took, not counting pauses.
func Measure(ctx context.Context, work func(context.Context)) time.Duration {
	const never = 1 << 62
	ctx, cancel := With(ctx, never, nil)
	defer cancel()
	work(ctx)
	c := clockOf(ctx)
	c.pause()
	return never - c.left
}
