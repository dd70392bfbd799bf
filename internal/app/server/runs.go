package server

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"

	"github.com/graphrun/graphrun/internal/service/runs"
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

func pathOf(run runs.Record) string {
	return "/threads/" + url.PathEscape(run.Thread) + "/runs/" + url.PathEscape(run.ID)
}

// rejoinable is false for a run whose thread goes with its end.
func rejoinable(run runs.Record) bool { return run.Request == nil || !run.Request.Temporary }

// cancelIfGone cancels a run whose client has left, if wanted. It is called as the response ends.
func (s *server) cancelIfGone(r *http.Request, wanted bool, run runs.Record) {
	if wanted && r.Context().Err() != nil {
		_ = s.queue.Cancel(context.WithoutCancel(r.Context()), run.Thread, run.ID) // it may just have ended
	}
}

func (s *server) createRun(r *http.Request) (any, error) {
	run, _, err := s.startRun(r, "keep", true)
	if err != nil {
		return nil, err
	}
	return reply(func(w http.ResponseWriter) {
		w.Header().Set("Content-Location", pathOf(run.Record))
		writeJSON(w, http.StatusOK, runOf(run.Record))
	}), nil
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
