package server

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/graphrun/graphrun/internal/service/runs"
)

// heartbeat is how long a response may be silent, lest a proxy or the client drop it.
const heartbeat = 15 * time.Second

// A waiter returns how a run ended, unless its context ends first.
type waiter func(context.Context) (runs.Outcome, error)

// beating waits, and calls beat whenever that has taken another heartbeat.
func (wait waiter) beating(ctx context.Context, beat func()) (runs.Outcome, error) {
	for {
		brief, cancel := context.WithTimeout(ctx, heartbeat)
		outcome, err := wait(brief)
		due := err != nil && brief.Err() != nil && ctx.Err() == nil
		if cancel(); !due {
			return outcome, err
		}
		beat()
	}
}

func (s *server) joiner(run runs.Record) waiter {
	return func(ctx context.Context) (runs.Outcome, error) { return s.queue.Join(ctx, run.Thread, run.ID) }
}

func (s *server) waitRun(r *http.Request) (any, error) {
	run, b, err := s.startRun(r, "delete", false)
	if err != nil {
		return nil, err
	}
	return reply(func(w http.ResponseWriter) {
		defer s.cancelIfGone(r, b.onDisconnect == "cancel", run.Record)
		s.sendFinalValues(w, r, run.Record, func(ctx context.Context) (runs.Outcome, error) {
			outcome, err := run.Wait(ctx)
			if err == nil && outcome.Failure != nil && outcome.Failure.Kind == runs.Refused {
				err = invalidf("%s", outcome.Failure.Message)
			}
			return outcome, err
		})
	}), nil
}

func (s *server) joinRun(r *http.Request) (any, error) {
	run := runs.Record{Thread: r.PathValue("thread"), ID: r.PathValue("run")}
	return reply(func(w http.ResponseWriter) {
		defer s.cancelIfGone(r, queryFlag(r, "cancel_on_disconnect"), run)
		s.sendFinalValues(w, r, run, s.joiner(run))
	}), nil
}

// sendFinalValues answers those who wait for a run. A long wait gets its headers
// early, and line ends meanwhile, which JSON allows.
func (s *server) sendFinalValues(w http.ResponseWriter, r *http.Request, run runs.Record, wait waiter) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Location", pathOf(run))
	begun := false
	outcome, err := wait.beating(r.Context(), func() {
		if begun = true; rejoinable(run) {
			w.Header().Set("Location", pathOf(run)+"/join")
		}
		// A client that has gone ends the request's context.
		_, _ = io.WriteString(w, "\n")
		_ = http.NewResponseController(w).Flush()
	})
	if err != nil && !begun {
		s.fail(w, r, err)
		return
	}
	_ = encode(w, finalValues(orFailed(outcome, err)))
}

// orFailed puts an error in the outcome, for a response whose status is already sent.
func orFailed(o runs.Outcome, err error) runs.Outcome {
	switch {
	case err == nil, o.Failure != nil:
	case errors.Is(err, runs.ErrStopping):
		o.Failure = &runs.Failure{Kind: runs.Unavailable, Message: err.Error()}
	default:
		o.Status, o.Failure = runs.Error, &runs.Failure{Kind: "error", Message: err.Error()}
	}
	return o
}

func finalValues(o runs.Outcome) object {
	switch {
	case o.Failure != nil:
		return object{"__error__": o.Failure}
	case o.Result == nil:
		return object{"__error__": runs.Failure{Kind: "cancelled", Message: "the run was cancelled before it began"}}
	}
	values := valuesOf(o.Result.State)
	if len(o.Result.Questions) > 0 {
		values[interruptKey] = each(o.Result.Questions, interruptOf)
	}
	return values
}
