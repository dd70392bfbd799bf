package model

import "time"

const (
	// A pace doubles its rate in its ramp time, which grows with each refusal, since the limit is then known better.
	firstRamp   = 2 * time.Second
	longestRamp = 60 // in seconds, or in intervals if those are longer
	rampGrowth  = 4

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
	paced      bool // its latest request had to wait
}

// nextPace returns the pace to go on with, after a pause that lasts until now.
func (r *round) nextPace(now time.Time) pace {
	busy, pause := r.end.Sub(r.start), now.Sub(r.end)
	if !r.paced {
		return pace{now, (busy + pause) / time.Duration(r.passed), firstRamp}
	}
	// The pace of a window ago still passed, and the pause shows how far ahead of the limit the round had run.
	passing := r.pace.at(r.end.Add(-shortestWindow))
	ahead := float64(pause-min(pause, shortestWindow)/2) / float64(max(busy, passing))
	interval := scaled(passing, max(1+ahead, minSlowing))
	return pace{now, interval, min(r.pace.ramp*rampGrowth, longestRamp*max(interval, shortestWindow))}
}

func scaled(d time.Duration, factor float64) time.Duration { return time.Duration(float64(d) * factor) }
