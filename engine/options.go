package engine

import (
	"context"
	"time"
)

// Options adjust one call of a Runner. The zero Options are good.
type Options struct {
	MaxSteps    int      // in place of the graph's
	PauseBefore []string // nodes
	Trace       bool     // keep the requests and answers of calls

	// Key makes the call safe to repeat: if the thread has seen the key, its run
	// goes on if it was cut short, and nothing starts twice. A key that is a
	// version 7 UUID is also the id of the run that the call begins.
	Key string
	// Restartable is for a caller with a Key that shows only the final Result.
	// Repeating the call then also resumes a run that failed, and the Reply has
	// all that the run has said since the first.
	Restartable bool

	// Serial runs one task at a time, in the graph's order, so that Around sees
	// calls in the same order every time.
	Serial bool
	// Observe receives events, one at a time. The run waits for it.
	Observe func(Event)
	// Around wraps every call that is really made, to mock or record it.
	Around func(next Caller) Caller
	// Clock stands in for the system's.
	Clock Clock
}

// A Clock tells the time, and waits between attempts.
type Clock interface {
	Now() time.Time
	Sleep(ctx context.Context, d time.Duration) error
}

type systemClock struct{}

func (systemClock) Now() time.Time { return time.Now() }

func (systemClock) Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
