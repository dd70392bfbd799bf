package queue

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// UserLimits bound the runs that one end user starts on this server.
type UserLimits struct {
	UserRuns int // at once, waiting ones included
	UserRate int // in any minute
}

// A LimitError refuses a run of a user who has reached a limit.
type LimitError struct {
	text string
	Wait time.Duration // after which it is worth trying again
}

func (e LimitError) Error() string { return e.text }

// Is matches ErrFull.
func (LimitError) Is(target error) bool { return target == ErrFull }

// userCounts holds only the users who are active. The queue's lock guards it.
type userCounts struct {
	open   map[string]int
	starts map[string][]time.Time // the oldest first
	swept  time.Time
}

func (u *userCounts) add(r *Record, runs int) {
	if !r.EndUser {
		return
	}
	if u.open == nil {
		u.open = map[string]int{}
	}
	if u.open[r.User] += runs; u.open[r.User] == 0 {
		delete(u.open, r.User)
	}
}

// admit counts a start, unless it refuses it.
func (u *userCounts) admit(user string, limits UserLimits, now time.Time) error {
	isRecent := func(start time.Time) bool { return now.Sub(start) < time.Minute }
	if u.starts == nil {
		u.starts = map[string][]time.Time{}
	}
	if !isRecent(u.swept) {
		u.swept = now
		maps.DeleteFunc(u.starts, func(_ string, starts []time.Time) bool { return !isRecent(starts[len(starts)-1]) })
	}
	var recent []time.Time
	if first := slices.IndexFunc(u.starts[user], isRecent); first >= 0 {
		recent = u.starts[user][first:]
	}
	switch {
	case u.open[user] >= limits.UserRuns:
		return LimitError{fmt.Sprintf("a user may have %d runs at once; wait for one to end", limits.UserRuns), time.Second}
	case len(recent) >= limits.UserRate:
		return LimitError{fmt.Sprintf("a user may start %d runs a minute", limits.UserRate), time.Minute - now.Sub(recent[0])}
	}
	u.starts[user] = append(recent, now)
	return nil
}
