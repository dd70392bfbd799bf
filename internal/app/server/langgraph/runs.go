package langgraph

import (
	"cmp"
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
