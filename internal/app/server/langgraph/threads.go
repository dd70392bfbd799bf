package langgraph

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/app/report"
	"github.com/graphrun/graphrun/internal/app/server/web"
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
