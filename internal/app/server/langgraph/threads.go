package langgraph

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/app/report"
	"github.com/graphrun/graphrun/internal/app/server/web"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/service"
	"github.com/graphrun/graphrun/internal/service/queue"
	"github.com/graphrun/graphrun/internal/text/media"
)

func threadStatus(status engine.Status, busy bool) string {
	switch {
	case busy, status == engine.Running:
		return "busy"
	case status == engine.Failed:
		return "error"
	case status == engine.Done, status == engine.Cancelled:
		return "idle"
	default:
		return "interrupted"
	}
}

func metadataOf(t engine.Thread) object {
	metadata := object{}
	maps.Copy(metadata, t.Metadata)
	if t.Flow != "" {
		metadata["graph_id"], metadata["assistant_id"] = t.Flow, t.Flow
	}
	return metadata
}

// threadOf leaves out what needs the state; withState adds it.
func threadOf(t engine.Thread, busy bool) object {
	return object{
		"thread_id": t.ID, "created_at": t.CreatedAt, "updated_at": t.UpdatedAt, "metadata": metadataOf(t),
		"status": threadStatus(t.Status, busy), "config": object{}, "user_id": web.OrNull(t.User), "usage": report.OfUsage(t.Usage),
	}
}

func withState(r *web.Request, thread object) error {
	head, err := r.Threads.Show(r.Context(), thread["thread_id"].(string), "")
	if err != nil {
		return err
	}
	interrupts := object{}
	for _, task := range tasksOf(head) {
		if asked := task["interrupts"].([]object); len(asked) > 0 {
			interrupts[task["id"].(string)] = asked
		}
	}
	thread["values"], thread["interrupts"] = valuesOf(head.State), interrupts
	return nil
}

func describeThread(r *web.Request, id string) (any, error) {
	busy, err := r.Runs.Busy(r.Context(), id) // first, so that a thread which is not busy has its runs' results
	if err != nil {
		return nil, err
	}
	t, err := r.Threads.Get(r.Context(), id)
	if busy[id] && errors.Is(err, store.ErrNotFound) { // its first run has yet to create it
		now := time.Now().UTC()
		thread := threadOf(engine.Thread{ID: id, CreatedAt: now, UpdatedAt: now}, true)
		thread["values"], thread["interrupts"] = object{}, object{}
		return thread, nil
	}
	if err != nil {
		return nil, err
	}
	thread := threadOf(t, busy[id])
	return thread, withState(r, thread)
}

func getThread(r *web.Request) (any, error) {
	return describeThread(r, r.PathValue("thread"))
}

// checkNewID names the body's field in the engine's error.
func checkNewID(id string) error {
	if err := (engine.Target{Thread: id}).Check(); err != nil {
		return fmt.Errorf("thread_id: %w", err)
	}
	return nil
}

func createThread(r *web.Request) (any, error) {
	var id, user, ifExists string
	var metadata queue.Object
	err := r.ReadBody(web.Fields{"thread_id": &id, "user_id": &user, "metadata": &metadata, "if_exists": &ifExists})
	if err = cmp.Or(err, checkNewID(id), web.OneOf("if_exists", ifExists, "raise", "do_nothing")); err != nil {
		return nil, err
	}
	// Creating would wait for a run on a thread that is already there.
	if id == "" {
		id = service.NewThreadID()
	} else if _, err = r.Threads.Get(r.Context(), id); err == nil {
		err = web.Errorf(http.StatusConflict, "there is already a thread %q", id)
	}
	if web.StatusOf(err) != http.StatusConflict {
		err = r.Threads.Create(r.Context(), id, user, metadata)
	}
	if err != nil && (ifExists != "do_nothing" || web.StatusOf(err) != http.StatusConflict) {
		return nil, err
	}
	return describeThread(r, id)
}

func annotateThread(r *web.Request) (any, error) {
	var metadata queue.Object
	if err := r.ReadBody(web.Fields{"metadata": &metadata}); err != nil {
		return nil, err
	}
	if err := r.Threads.Annotate(r.Context(), r.PathValue("thread"), metadata); err != nil {
		return nil, err
	}
	return getThread(r)
}

func deleteThread(r *web.Request) (any, error) {
	return nil, r.Threads.Delete(r.Context(), r.PathValue("thread"))
}

func copyThread(r *web.Request) (any, error) {
	var at checkpointRef
	var id string
	err := r.ReadBody(web.Fields{"checkpoint_id": &at, "thread_id": &id})
	if err = cmp.Or(err, checkNewID(id)); err != nil {
		return nil, err
	}
	id = cmp.Or(id, service.NewThreadID())
	if err := r.Threads.Fork(r.Context(), r.PathValue("thread"), string(at), id); err != nil {
		return nil, err
	}
	return describeThread(r, id)
}

// A threadQuery selects threads.
type threadQuery struct {
	metadata, values queue.Object
	status, user     string
	ids              []string
}

func (q *threadQuery) read(r *web.Request, others web.Fields) error {
	maps.Copy(others, web.Fields{"metadata": &q.metadata, "values": &q.values, "status": &q.status, "user_id": &q.user, "ids": &q.ids})
	err := r.ReadBody(others)
	return cmp.Or(err, web.OneOf("status", q.status, "idle", "busy", "interrupted", "error"))
}

// A match is a thread that a query found.
type match struct {
	engine.Thread
	busy bool
}

// findThreads returns the last updated first, and stops at limit unless that is 0.
func findThreads(r *web.Request, q threadQuery, limit int) (found []match, err error) {
	busy, err := r.Runs.Busy(r.Context(), "")
	if err != nil {
		return nil, err
	}
	for t, err := range r.Threads.List(r.Context(), engine.Filter{User: q.user}) {
		if err != nil && t.ID == "" {
			return nil, err
		}
		selected := false
		if err == nil {
			selected, err = matches(r, q, match{t, busy[t.ID]})
		}
		if err != nil && !errors.Is(err, engine.ErrRefused) {
			r.Log.Warn("a search passed over a thread", "thread", t.ID, "error", err)
		}
		if selected {
			if found = append(found, match{t, busy[t.ID]}); len(found) == limit {
				break
			}
		}
	}
	return found, nil
}

func matches(r *web.Request, q threadQuery, m match) (bool, error) {
	if (len(q.ids) > 0 && !slices.Contains(q.ids, m.ID)) || (q.status != "" && q.status != threadStatus(m.Status, m.busy)) ||
		!includes(metadataOf(m.Thread), q.metadata) {
		return false, nil
	}
	if len(q.values) == 0 {
		return true, nil
	}
	head, err := r.Threads.Show(r.Context(), m.ID, "")
	return err == nil && includes(valuesOf(head.State), q.values), err
}

func countThreads(r *web.Request) (any, error) {
	var q threadQuery
	if err := q.read(r, web.Fields{}); err != nil {
		return nil, err
	}
	found, err := findThreads(r, q, 0)
	return len(found), err
}

func searchThreads(r *web.Request) (any, error) {
	var q threadQuery
	p, sortBy, order := web.Page{Limit: web.DefaultLimit}, "updated_at", "desc"
	err := q.read(r, p.With(web.Fields{"sort_by": &sortBy, "sort_order": &order}))
	if err = cmp.Or(err, web.OneOf("sort_by", sortBy, "updated_at", "created_at", "thread_id", "status"), web.OneOf("sort_order", order, "asc", "desc")); err != nil {
		return nil, err
	}
	needed := 0
	if sortBy == "updated_at" && order == "desc" {
		needed = p.End()
	}
	found, err := findThreads(r, q, needed)
	if err != nil {
		return nil, err
	}
	sortThreads(found, sortBy, order)
	threads := lists.Map(web.Cut(found, p), func(m match) object { return threadOf(m.Thread, m.busy) })
	if p.Wants("values") || p.Wants("interrupts") {
		// One that was deleted meanwhile, or is damaged, must not hide the rest.
		threads = slices.DeleteFunc(threads, func(thread object) bool { return withState(r, thread) != nil })
	}
	return p.Selected(threads), nil
}

func sortThreads(found []match, by, order string) {
	slices.SortStableFunc(found, func(a, b match) int {
		switch by {
		case "created_at":
			return b.CreatedAt.Compare(a.CreatedAt)
		case "thread_id":
			return cmp.Compare(b.ID, a.ID)
		case "status":
			return cmp.Compare(threadStatus(b.Status, b.busy), threadStatus(a.Status, a.busy))
		default:
			return 0
		}
	})
	if order == "asc" {
		slices.Reverse(found)
	}
}

// getFile sends bytes that no browser will run or show, since a client chose them.
func getFile(r *web.Request) (any, error) {
	data, err := r.Threads.File(r.Context(), r.PathValue("thread"), r.PathValue("file"))
	if err == nil {
		r.Writer.Header().Set("Content-Disposition", "attachment")
		r.Writer.Header().Set("X-Content-Type-Options", "nosniff")
		r.WriteDocument(media.Unknown, data)
	}
	return nil, err
}
