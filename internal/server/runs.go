package server

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"

	"github.com/graphrun/graphrun/internal/server/runs"
)

func runOf(r runs.Record) object {
	run := object{
		"run_id": r.ID, "thread_id": r.Thread, "assistant_id": r.Flow, "status": r.Status, "metadata": r.Metadata,
		"created_at": r.CreatedAt, "updated_at": r.UpdatedAt, "multitask_strategy": cmp.Or(r.Strategy, runs.Enqueue), "error": r.Failure,
	}
	if r.Metadata == nil {
		run["metadata"] = object{}
	}
	return run
}

func pathOf(thread, run string) string {
	return "/threads/" + url.PathEscape(thread) + "/runs/" + url.PathEscape(run)
}

func aboutRun(run *runs.Run, body any) reply {
	return func(w http.ResponseWriter) {
		w.Header().Set("Content-Location", pathOf(run.Thread, run.ID))
		writeJSON(w, http.StatusOK, body)
	}
}

// finalValues is the answer to those who wait for a run.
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

// cancelIfGone cancels a run whose client has left, if wanted. It is called as the response ends.
func (s *server) cancelIfGone(r *http.Request, wanted bool, thread, id string) {
	if wanted && r.Context().Err() != nil {
		_ = s.queue.Cancel(context.WithoutCancel(r.Context()), thread, id) // it may just have ended
	}
}

func (s *server) createRun(r *http.Request) (any, error) {
	run, _, err := s.startRun(r, "keep", true)
	if err != nil {
		return nil, err
	}
	return aboutRun(run, runOf(run.Record)), nil
}

func (s *server) waitRun(r *http.Request) (any, error) {
	run, b, err := s.startRun(r, "delete", false)
	if err != nil {
		return nil, err
	}
	defer s.cancelIfGone(r, b.onDisconnect == "cancel", run.Thread, run.ID)
	outcome, err := run.Wait(r.Context())
	if err == nil && outcome.Failure != nil && outcome.Failure.Kind == runs.Refused {
		err = invalidf("%s", outcome.Failure.Message)
	}
	return aboutRun(run, finalValues(outcome)), err
}

func (s *server) joinRun(r *http.Request) (any, error) {
	thread, id := r.PathValue("thread"), r.PathValue("run")
	defer s.cancelIfGone(r, queryFlag(r, "cancel_on_disconnect"), thread, id)
	outcome, err := s.queue.Join(r.Context(), thread, id)
	return finalValues(outcome), err
}

func (s *server) getRun(r *http.Request) (any, error) {
	record, err := s.queue.Get(r.Context(), r.PathValue("thread"), r.PathValue("run"))
	return runOf(record), err
}

func (s *server) deleteRun(r *http.Request) (any, error) {
	return nil, s.queue.Delete(r.Context(), r.PathValue("thread"), r.PathValue("run"))
}

func (s *server) listRuns(r *http.Request) (any, error) {
	thread, status := r.PathValue("thread"), runs.Status(r.URL.Query().Get("status"))
	p, err := queryPage(r, defaultLimit)
	if err = cmp.Or(err, oneOf("status", status, runs.Pending, runs.Running, runs.Success, runs.Error, runs.Interrupted, "timeout")); err != nil {
		return nil, err
	}
	latest := p.end()
	if status != "" {
		latest = 0
	}
	records, err := s.queue.List(r.Context(), thread, latest)
	if err == nil && len(records) == 0 {
		_, err = s.threads.Get(r.Context(), thread)
	}
	records = slices.DeleteFunc(records, func(record runs.Record) bool { return status != "" && record.Status != status })
	return p.selected(each(cut(records, p), runOf)), err
}

func (s *server) cancelRun(r *http.Request) (any, error) {
	thread, id := r.PathValue("thread"), r.PathValue("run")
	err := oneOf("action", r.URL.Query().Get("action"), "interrupt")
	if err == nil {
		err = s.queue.Cancel(r.Context(), thread, id)
	}
	if err != nil || !queryFlag(r, "wait") {
		return nil, err
	}
	if _, err := s.queue.Join(r.Context(), thread, id); err != nil && statusOf(err) != http.StatusNotFound {
		return nil, err
	}
	return nil, nil
}
