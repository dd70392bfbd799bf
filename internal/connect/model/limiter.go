package model

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/graphrun/graphrun/internal/timeout"
)

// limitWindow is the longest time over which rate limits are usually counted. A
// server that has answered within it is taken to be slowing us down, not to be down.
const limitWindow = time.Minute

// limits are what a flow states about a model. Zero is no limit.
type limits struct {
	interval    time.Duration // between the starts of requests
	concurrency int
}

// A limiter spaces out a process's requests to one model, in their order of arrival.
//
// It does nothing until the server refuses one. Then it holds all of them for the wait
// that the server names, and goes on at the rate at which requests have passed.
type limiter struct {
	queue chan struct{} // held by the first of those who wait
	ended chan struct{} // wakes that one when a request ends

	mu                    sync.Mutex
	waiting, inFlight     int
	lastStart, lastEnd    time.Time
	lastAnswer, lastNoted time.Time
	pausedUntil           time.Time
	stall                 *stall

	round   *round
	lastRun *round // the latest that has ended and in which a request passed
	futile  int    // the rounds since then
}

// A stall is a refusal while nothing was getting through. It counts against
// every call that waits, so that a server which refuses all fails them in a bounded time.
type stall struct {
	happened chan struct{}
	refusal  failure
}

func newLimiter() *limiter {
	return &limiter{queue: make(chan struct{}, 1), ended: make(chan struct{}, 1), stall: &stall{happened: make(chan struct{})}, round: &round{}}
}

// limiters holds a *limiter for each model, address and key that the process has called.
var limiters sync.Map

// await returns the round in which a request may start. That must be followed by end.
// slowed is called if the request has to wait for a rate.
func (l *limiter) await(ctx context.Context, stated limits, slowed func()) (*round, *failure) {
	l.mu.Lock()
	delay, full := l.delay(stated)
	if l.waiting == 0 && delay <= 0 && !full {
		defer l.mu.Unlock()
		return l.start(false), nil
	}
	l.waiting++
	stall, now := l.stall, time.Now()
	gettingThrough := l.inFlight > 0 || now.Sub(l.lastAnswer) < limitWindow || now.After(l.pausedUntil)
	note := delay > 0 && now.Sub(l.lastNoted) > 5*limitWindow
	if note {
		l.lastNoted = now
	}
	l.mu.Unlock()
	if note {
		slowed()
	}
	if gettingThrough {
		defer timeout.Pause(ctx)()
	}
	defer func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.waiting--
	}()

	queue, ended := l.queue, chan struct{}(nil)
	var due <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return nil, interrupted(ctx)
		case <-stall.happened:
			return nil, new(stall.refusal)
		case queue <- struct{}{}:
			defer func() { <-l.queue }()
			queue, ended = nil, l.ended
		case <-ended:
		case <-due:
		}
		l.mu.Lock()
		if delay, full = l.delay(stated); delay <= 0 && !full {
			defer l.mu.Unlock()
			return l.start(true), nil
		}
		l.mu.Unlock()
		if due = nil; delay > 0 {
			due = time.After(min(delay, shortestWindow)) // the pace may quicken meanwhile
		}
	}
}

// delay returns how long the next request must wait, and whether also for one to end.
func (l *limiter) delay(stated limits) (_ time.Duration, full bool) {
	next := l.lastStart.Add(max(l.round.pace.at(time.Now()), stated.interval))
	return max(time.Until(next), time.Until(l.pausedUntil)), stated.concurrency > 0 && l.inFlight >= stated.concurrency
}

func (l *limiter) start(waited bool) *round {
	now := time.Now()
	switch r, idle := l.round, l.waiting == 0 && l.inFlight == 0 && now.Sub(l.lastEnd) > shortestWindow; {
	case !r.end.IsZero():
		if l.futile++; r.passed > 0 {
			l.lastRun, l.futile = r, 0
		}
		// Refusals that arrive late may show that none of its requests passed after all.
		if l.round = (&round{}); l.lastRun != nil && l.lastRun.passed > 0 {
			l.round = l.lastRun.next(l.pausedUntil)
		}
		l.round.start = now
	case idle: // a quiet spell says nothing about the limit
		l.round = &round{start: now, pace: r.pace, proven: r.proven}
	}
	l.lastStart, l.inFlight = now, l.inFlight+1
	l.round.passed, l.round.paced = l.round.passed+1, waited && l.round.pace.interval > 0
	return l.round
}

// end notes a request that was not refused for its rate. answered says that it succeeded.
func (l *limiter) end(answered bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.release(); answered {
		l.lastAnswer = l.lastEnd
	}
}

// endRefused notes a request that was refused for its rate, and holds all others for the wait that
// was named, or else for a backoff. It reports whether calls are getting through all the same.
func (l *limiter) endRefused(r *round, refusal *failure, backoff time.Duration) (gettingThrough bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.release(); r.end.IsZero() {
		r.end, l.lastStart = l.lastEnd, time.Time{} // the pause stands for the interval
	}
	if r.passed--; r.passed <= 0 {
		backoff <<= min(l.futile+1, maxDoublings)
	}
	wait := cmp.Or(refusal.wait, withJitter(backoff/2))
	if until := l.lastEnd.Add(wait); until.After(l.pausedUntil) {
		l.pausedUntil = until
	}
	if l.inFlight > 0 || time.Since(l.lastAnswer) < limitWindow {
		return true
	}
	l.stall.refusal = *refusal
	close(l.stall.happened)
	l.stall = &stall{happened: make(chan struct{})}
	return false
}

func (l *limiter) release() {
	l.inFlight, l.lastEnd = l.inFlight-1, time.Now()
	select {
	case l.ended <- struct{}{}:
	default:
	}
}
