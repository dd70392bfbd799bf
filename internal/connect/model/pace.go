package model

import (
	"cmp"
	"time"
)

const (
	// A pace doubles its rate in its ramp time, which grows with each refusal, since the limit is then known better.
	firstRamp   = 2 * time.Second
	longestRamp = 60 // in seconds, or in intervals if those are longer
	rampGrowth  = 4

	leastProof = 5    // the requests that a round needs to show that a rate can be kept up
	minSlowing = 1.04 // what a refusal multiplies the interval by, at least

	// shortestWindow is the least time over which limits are counted, and what waits are rounded up to.
	shortestWindow = time.Second
)

// A pace is the learned interval between requests. As in TCP's CUBIC it holds
// for a while, and then shrinks ever faster, in case the limit has risen. The zero pace is no limit.
type pace struct {
	since    time.Time
	interval time.Duration
	ramp     time.Duration
}

func (p pace) at(now time.Time) time.Duration {
	if p.interval == 0 {
		return 0
	}
	t := max(float64(now.Sub(p.since))/float64(p.ramp), 0)
	return scaled(p.interval, 1/(1+t*t*t))
}

// A round is a stretch of requests, up to the first that is refused.
type round struct {
	start, end time.Time // end is zero until then
	passed     int
	pace       pace
	paced      bool          // its latest request had to wait
	proven     time.Duration // the shortest interval that earlier paced rounds have kept up, with their pauses; or 0
}

// next returns the round to go on with, after a pause that lasts until resumed.
func (r *round) next(resumed time.Time) *round {
	busy, pause := r.end.Sub(r.start), resumed.Sub(r.end)
	if !r.paced {
		return &round{pace: pace{resumed, (busy + pause) / time.Duration(r.passed), firstRamp}}
	}
	// The pace of a window ago still passed, and the pause shows how far ahead of the limit the round had run.
	passing := r.pace.at(r.end.Add(-shortestWindow))
	ahead := float64(pause-min(pause, shortestWindow)/2) / float64(max(busy, passing))
	interval := scaled(passing, max(1+ahead, minSlowing))
	ramp := min(r.pace.ramp*rampGrowth, longestRamp*max(interval, shortestWindow))

	// No limit explains a refusal at a rate that has been kept up. An overloaded server
	// refuses some requests at any rate, and slowing down for each would never end.
	proven := r.proven
	if kept := (busy + max(pause, shortestWindow, passing)) / time.Duration(r.passed); r.passed >= leastProof {
		proven = min(kept, cmp.Or(proven, kept))
	}
	if proven > 0 && scaled(passing, minSlowing) >= proven {
		ramp = max(r.pace.ramp/rampGrowth, firstRamp)
	}
	return &round{pace: pace{resumed, min(interval, cmp.Or(proven, interval)), ramp}, proven: proven}
}

func scaled(d time.Duration, factor float64) time.Duration { return time.Duration(float64(d) * factor) }
