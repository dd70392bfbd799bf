package langgraph

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"

	"github.com/graphrun/graphrun/internal/app/server/web"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/service/queue"
)

func runOf(r queue.Record) object {
	run := object{
		"run_id": r.ID, "thread_id": r.Thread, "assistant_id": r.Flow, "status": r.Status, "metadata": r.Metadata,
		"created_at": r.CreatedAt, "updated_at": r.UpdatedAt, "multitask_strategy": cmp.Or(r.Strategy, queue.Enqueue), "error": r.Failure,
	}
	if r.Metadata == nil {
		run["metadata"] = object{}
	}
	return run
}

func pathOf(run queue.Record) string {
	return "/threads/" + url.PathEscape(run.Thread) + "/runs/" + url.PathEscape(run.ID)
}

// rejoinable is false for a run whose thread goes with its end.
func rejoinable(run queue.Record) bool { return run.Request == nil || !run.Request.Temporary }

func createRun(r *web.Request) (any, error) {
	run, _, err := startRun(r, "keep", true)
	if err != nil {
		return nil, err
	}
	r.Writer.Header().Set("Content-Location", pathOf(run.Record))
	return runOf(run.Record), nil
}

func getRun(r *web.Request) (any, error) {
	record, err := r.Runs.Get(r.Context(), r.PathValue("thread"), r.PathValue("run"))
	return runOf(record), err
}

func deleteRun(r *web.Request) (any, error) {
	return nil, r.Runs.Delete(r.Context(), r.PathValue("thread"), r.PathValue("run"))
}

func listRuns(r *web.Request) (any, error) {
	thread, status := r.PathValue("thread"), queue.Status(r.URL.Query().Get("status"))
	p, err := r.QueryPage(web.DefaultLimit)
	if err = cmp.Or(err, web.OneOf("status", status, queue.Pending, queue.Running, queue.Success, queue.Error, queue.Interrupted, "timeout")); err != nil {
		return nil, err
	}
	latest := p.End()
	if status != "" {
		latest = 0
	}
	records, err := r.Runs.List(r.Context(), thread, latest)
	records = slices.DeleteFunc(records, func(record queue.Record) bool { return status != "" && record.Status != status })
	return p.Selected(lists.Map(web.Cut(records, p), runOf)), err
}

func cancelRun(r *web.Request) (any, error) {
	thread, id := r.PathValue("thread"), r.PathValue("run")
	err := web.OneOf("action", r.URL.Query().Get("action"), "interrupt")
	if err == nil {
		err = r.Runs.Cancel(r.Context(), thread, id)
	}
	if err != nil || !r.QueryFlag("wait") {
		return nil, err
	}
	if _, err := r.Runs.Join(r.Context(), thread, id); err != nil && web.StatusOf(err) != http.StatusNotFound {
		return nil, err
	}
	return nil, nil
}

// A waiter returns how a run ended, unless its context ends first.
type waiter func(context.Context) (queue.Outcome, error)

// withHeartbeat waits, and calls beat whenever that has taken another heartbeat.
func (wait waiter) withHeartbeat(ctx context.Context, beat func()) (queue.Outcome, error) {
	for {
		brief, cancel := context.WithTimeout(ctx, web.Heartbeat)
		outcome, err := wait(brief)
		due := err != nil && brief.Err() != nil && ctx.Err() == nil
		if cancel(); !due {
			return outcome, err
		}
		beat()
	}
}

func joiner(r *web.Request, run queue.Record) waiter {
	return func(ctx context.Context) (queue.Outcome, error) { return r.Runs.Join(ctx, run.Thread, run.ID) }
}

func waitRun(r *web.Request) (any, error) {
	run, b, err := startRun(r, "delete", false)
	if err != nil {
		return nil, err
	}
	defer r.CancelIfGone(b.onDisconnect == "cancel", run.Record)
	return nil, sendFinalValues(r, run.Record, func(ctx context.Context) (queue.Outcome, error) {
		outcome, err := run.Wait(ctx)
		if err == nil && outcome.Failure != nil && outcome.Failure.Kind == queue.Refused {
			err = cmp.Or(outcome.Denial, web.Invalidf("%s", outcome.Failure.Message))
		}
		return outcome, err
	})
}

func joinRun(r *web.Request) (any, error) {
	run := queue.Record{Thread: r.PathValue("thread"), ID: r.PathValue("run")}
	defer r.CancelIfGone(r.QueryFlag("cancel_on_disconnect"), run)
	return nil, sendFinalValues(r, run, joiner(r, run))
}

// sendFinalValues answers those who wait for a run. A long wait gets its headers
// early, and line ends meanwhile, which JSON allows.
func sendFinalValues(r *web.Request, run queue.Record, wait waiter) error {
	w, begun := r.Writer, false
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Location", pathOf(run))
	outcome, err := wait.withHeartbeat(r.Context(), func() {
		if begun = true; rejoinable(run) {
			w.Header().Set("Location", pathOf(run)+"/join")
		}
		// A client that has gone ends the request's context.
		_, _ = io.WriteString(w, "\n")
		_ = http.NewResponseController(w).Flush()
	})
	if err != nil && !begun {
		return err
	}
	_ = web.Encode(w, finalValues(orFailed(r, outcome, err)))
	return nil
}

// orFailed puts an error in the outcome, for a response whose status is already sent.
func orFailed(r *web.Request, o queue.Outcome, err error) queue.Outcome {
	switch {
	case err == nil, o.Failure != nil:
	case errors.Is(err, queue.ErrStopping):
		o.Failure = &queue.Failure{Kind: queue.Unavailable, Message: err.Error()}
	default:
		o.Status, o.Failure = queue.Error, &queue.Failure{Kind: "error", Message: r.TextOf(err)}
	}
	return o
}

func finalValues(o queue.Outcome) object {
	switch {
	case o.Failure != nil:
		return object{"__error__": o.Failure}
	case o.Result == nil:
		return object{"__error__": queue.Failure{Kind: "cancelled", Message: "the run was cancelled before it began"}}
	}
	values := valuesOf(o.Result.State)
	if len(o.Result.Questions) > 0 {
		values[interruptKey] = lists.Map(o.Result.Questions, interruptOf)
	}
	return values
}
