package model

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/graphrun/graphrun/internal/timeout"
)

// These tests run on a simulated clock.

// offline returns a client with a limiter of its own, for tests that call retry themselves.
func offline(t *testing.T, config Config) *Client {
	t.Helper()
	c := connect(t, "http://127.0.0.1:1", config)
	c.backoff, c.limiter = firstBackoff, sync.OnceValue(newLimiter)
	return c
}

// A gate allows n requests in a period. It returns 0 if it admits one now, and otherwise the time until it would.
type gate func(now time.Time) time.Duration

var gates = map[string]func(n int, period time.Duration) gate{
	"fixed window": func(n int, period time.Duration) gate {
		var window time.Time
		used := 0
		return func(now time.Time) time.Duration {
			if start := now.Truncate(period); start != window {
				window, used = start, 0
			}
			if used == n {
				return window.Add(period).Sub(now)
			}
			used++
			return 0
		}
	},
	"sliding window": func(n int, period time.Duration) gate {
		passed := make([]time.Time, n)
		return func(now time.Time) time.Duration {
			if wait := passed[0].Add(period).Sub(now); wait > 0 {
				return wait
			}
			passed = append(passed[1:], now)
			return 0
		}
	},
	"bucket":  func(n int, period time.Duration) gate { return bucket(n, period/time.Duration(n)) },
	"spacing": func(n int, period time.Duration) gate { return bucket(1, period/time.Duration(n)) },
}

func bucket(size int, refill time.Duration) gate {
	var full time.Time // when it will be
	return func(now time.Time) time.Duration {
		if wait := full.Add(-time.Duration(size-1) * refill).Sub(now); wait > 0 {
			return wait
		}
		if full.Before(now) {
			full = now
		}
		full = full.Add(refill)
		return 0
	}
}

// waitHeaders are the ways in which servers name a wait.
var waitHeaders = map[string]func(time.Duration) http.Header{
	"no wait": func(time.Duration) http.Header { return nil },
	"seconds": func(wait time.Duration) http.Header {
		return http.Header{"Retry-After": {fmt.Sprint(int64((wait + time.Second - 1) / time.Second))}}
	},
	"milliseconds": func(wait time.Duration) http.Header {
		return http.Header{"Retry-After-Ms": {fmt.Sprint(wait.Milliseconds() + 1)}}
	},
}

// A simulated server answers after latency, behind a gate.
type simulated struct {
	gate    gate
	header  func(time.Duration) http.Header
	latency time.Duration

	mu                       sync.Mutex
	refusals, active, atOnce int
}

func (s *simulated) request() error {
	time.Sleep(time.Millisecond + rand.N(4*time.Millisecond)) // the network
	s.mu.Lock()
	if wait := s.gate(time.Now()); wait > 0 {
		s.refusals++
		s.mu.Unlock()
		return statusFailure(&http.Response{StatusCode: http.StatusTooManyRequests, Header: s.header(wait)}, nil)
	}
	s.active++
	s.atOnce = max(s.atOnce, s.active)
	s.mu.Unlock()
	time.Sleep(s.latency)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.active--
	return nil
}

// work makes calls from some workers, and returns how long they took and how many failed.
func work(ctx context.Context, c *Client, calls, workers int, attempt func() error) (time.Duration, int) {
	start := time.Now()
	var started, failed atomic.Int64
	var group sync.WaitGroup
	for range workers {
		group.Go(func() {
			for started.Add(1) <= int64(calls) {
				if c.retry(ctx, attempt) != nil {
					failed.Add(1)
				}
			}
		})
	}
	group.Wait()
	return time.Since(start), int(failed.Load())
}

func TestTheRateIsLearned(t *testing.T) {
	for _, job := range []struct {
		calls, workers, limit int
		period, latency       time.Duration
	}{
		{200, 8, 5, time.Second, 0},
		{200, 8, 5, time.Second, 300 * time.Millisecond},
		{200, 32, 5, time.Second, 2 * time.Second},
		{60, 8, 3, time.Second, 50 * time.Millisecond},
		{1000, 32, 20, time.Second, 100 * time.Millisecond},
		{2000, 32, 500, time.Minute, time.Second},
		{200, 8, 15, time.Minute, time.Second},
	} {
		for gateName, newGate := range gates {
			for headerName, header := range waitHeaders {
				t.Run(fmt.Sprint(job, "/", gateName, "/", headerName), func(t *testing.T) {
					synctest.Test(t, func(t *testing.T) {
						time.Sleep(rand.N(job.period))
						server := &simulated{gate: newGate(job.limit, job.period), header: header, latency: job.latency}
						took, failed := work(t.Context(), offline(t, Config{}), job.calls, job.workers, server.request)
						ratio := float64(took) / float64(time.Duration(job.calls)*job.period/time.Duration(job.limit)+job.latency)
						t.Logf("%.2f times the least time, with %d refusals", ratio, server.refusals)
						// The jitter is random, so these leave room.
						if failed > 0 || ratio > 1.75 || job.period == time.Second && server.refusals >= job.calls {
							t.Errorf("%d calls failed, or it was too slow or too often refused", failed)
						}
					})
				})
			}
		}
	}
}

func TestAStatedLimitIsNeverPassed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &simulated{gate: gates["sliding window"](5, time.Second), header: waitHeaders["no wait"], latency: time.Second}
		took, _ := work(t.Context(), offline(t, Config{RPM: 300}), 100, 50, server.request)
		if server.refusals > 0 || took > 22*time.Second {
			t.Errorf("rpm: %d refusals in %s", server.refusals, took)
		}
		server = &simulated{gate: func(time.Time) time.Duration { return 0 }, latency: time.Second}
		took, _ = work(t.Context(), offline(t, Config{Concurrency: 4}), 100, 50, server.request)
		if server.atOnce != 4 || took > 26*time.Second {
			t.Errorf("concurrency: %d at once, in %s", server.atOnce, took)
		}
	})
}

func TestWaitingSpendsNoRetriesAndNoTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var notes []string
		server := &simulated{gate: gates["sliding window"](3, time.Second), header: waitHeaders["seconds"], latency: 100 * time.Millisecond}
		c := offline(t, Config{Retries: new(0), Notify: func(note string) { notes = append(notes, note) }})
		var group sync.WaitGroup
		for range 60 {
			group.Go(func() {
				ctx, cancel := timeout.With(t.Context(), time.Second, errors.New("timed out"))
				defer cancel()
				if err := c.retry(ctx, server.request); err != nil || ctx.Err() != nil {
					t.Errorf("%v, %v", err, ctx.Err())
				}
			})
		}
		group.Wait()
		wantEqual(t, notes, []string{"slowing down to keep within the rate limit of model openai/m"})
	})
}

func TestAServerThatRefusesAllFailsTheCallsSoon(t *testing.T) {
	for name, header := range waitHeaders {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				server := &simulated{gate: func(time.Time) time.Duration { return time.Second }, header: header}
				if took, failed := work(t.Context(), offline(t, Config{}), 100, 100, server.request); failed != 100 || took > 15*time.Second {
					t.Errorf("%d calls failed, after %s", failed, took)
				}
			})
		})
	}
}

func TestACallThatIsAlwaysRefusedEndsWhileOthersPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, open := offline(t, Config{}), &simulated{gate: func(time.Time) time.Duration { return 0 }, latency: time.Second}
		closed := &simulated{gate: func(time.Time) time.Duration { return time.Second }, header: waitHeaders["seconds"]}
		var group sync.WaitGroup
		group.Go(func() { work(t.Context(), c, 1000, 4, open.request) })
		_, failed := work(t.Context(), c, 1, 1, closed.request)
		group.Wait()
		wantEqual(t, []int{failed, closed.refusals}, []int{1, maxRefusals + defaultRetries + 1})
	})
}

func TestTheRateRecoversWhenTheLimitGoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limited, lifted := gates["sliding window"](2, time.Second), time.Now().Add(10*time.Second)
		server := &simulated{header: waitHeaders["seconds"], latency: 100 * time.Millisecond, gate: func(now time.Time) time.Duration {
			if now.After(lifted) {
				return 0
			}
			return limited(now)
		}}
		took, failed := work(t.Context(), offline(t, Config{}), 5000, 8, server.request)
		if failed > 0 || took > 4*time.Minute {
			t.Errorf("%d calls failed, in %s", failed, took)
		}
	})
}

func TestRefusalsAtRandomDoNotSlowCallsWithoutEnd(t *testing.T) {
	for _, share := range []float64{0.01, 0.05, 0.1, 0.3} {
		synctest.Test(t, func(t *testing.T) {
			server := &simulated{header: waitHeaders["seconds"], latency: 200 * time.Millisecond, gate: func(time.Time) time.Duration {
				if rand.Float64() < share {
					return time.Second
				}
				return 0
			}}
			const calls, workers = 5000, 8
			took, failed := work(t.Context(), offline(t, Config{}), calls, workers, server.request)
			ratio := float64(took) / float64(calls*server.latency/workers+time.Duration(server.refusals)*time.Second)
			if t.Logf("with %v refused, it took %.1f times the calls and their waits", share, ratio); failed > 0 || ratio > 6 {
				t.Errorf("%d calls failed, or that is too slow", failed)
			}
		})
	}
}

func TestWaitersGoInTheirOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := offline(t, Config{Concurrency: 1})
		var order []int
		var group sync.WaitGroup
		for i := range 20 {
			group.Go(func() {
				_ = c.retry(t.Context(), func() error { order = append(order, i); time.Sleep(time.Second); return nil })
			})
			synctest.Wait()
		}
		if group.Wait(); len(order) != 20 || !slices.IsSorted(order) {
			t.Errorf("they went in the order %v", order)
		}
	})
}

func TestClientsOfOneModelShareALimiter(t *testing.T) {
	limiterOf := func(config Config) *limiter { return connect(t, "http://127.0.0.1:1", config).limiter() }
	first := limiterOf(Config{})
	wantEqual(t,
		[]bool{limiterOf(Config{Retries: new(1)}) == first, limiterOf(Config{Model: "openai/other"}) == first, limiterOf(Config{APIKey: "other"}) == first},
		[]bool{true, false, false})
}

func TestARefusalMayArriveAfterItsRoundHasEnded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := offline(t, Config{})
		refusedAfter := func(latency time.Duration) func() error {
			return func() error {
				time.Sleep(latency)
				return statusFailure(&http.Response{StatusCode: http.StatusTooManyRequests, Header: waitHeaders["seconds"](time.Second)}, nil)
			}
		}
		var group sync.WaitGroup
		for _, latency := range []time.Duration{100 * time.Millisecond, 1500 * time.Millisecond} {
			group.Go(func() { wantError(t, c.retry(t.Context(), refusedAfter(latency)), "429") })
		}
		group.Wait()
	})
}
