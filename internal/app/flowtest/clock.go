package flowtest

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/graphrun/graphrun/internal/text/duration"
)

// A clock stands still during a turn, so that parallel nodes and recordings
// see the same time on every run. Waiting on it takes no time.
type clock struct{ now time.Time }

// turnLength passes before each turn that does not set the time.
const turnLength = time.Minute

var startTime = time.Date(2026, time.January, 1, 12, 0, 0, 0, time.UTC)

func (c clock) Now() time.Time { return c.now }

func (clock) Sleep(ctx context.Context, _ time.Duration) error { return context.Cause(ctx) }

// A clockChange sets the time or moves it forward.
type clockChange func(now time.Time) time.Time

func parseClockChange(text string) (clockChange, error) {
	if length, ok := strings.CutPrefix(text, "+"); ok {
		ahead, err := duration.Parse(length)
		return func(now time.Time) time.Time { return now.Add(ahead) }, err
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if at, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), time.UTC); err == nil {
			return func(time.Time) time.Time { return at }, nil
		}
	}
	return nil, fmt.Errorf("%q is not a time; write 2026-03-01, 2026-03-01 09:30, 2026-03-01T09:30:00+08:00, or a step forward such as +2d", text)
}
