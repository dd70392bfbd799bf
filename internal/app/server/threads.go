package server

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/app/report"
	"github.com/graphrun/graphrun/internal/service/runs"
)

// newThreadID sorts by time, so that new threads are stored side by side.
func newThreadID() string { return uuid.Must(uuid.NewV7()).String() }

func checkThreadID(field, id string) error {
	const maxLength = 256
	if len(id) > maxLength || !utf8.ValidString(id) || strings.ContainsFunc(id, unicode.IsControl) || id == "." || id == ".." {
		return invalidf("%s must be text of at most %d bytes, with no control characters, and not . or ..", field, maxLength)
	}
	return nil
}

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
		"status": threadStatus(t.Status, busy), "config": object{}, "user_id": orNull(t.User), "usage": report.OfUsage(t.Usage),
	}
}

func (s *server) withState(ctx context.Context, thread object) error {
	head, err := s.threads.Show(ctx, thread["thread_id"].(string), "")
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

func (s *server) describeThread(ctx context.Context, id string) (any, error) {
	busy, err := s.queue.Busy(ctx, id) // first, so that a thread which is not busy has its runs' results
	if err != nil {
		return nil, err
	}
	t, err := s.threads.Get(ctx, id)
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
	return thread, s.withState(ctx, thread)
}

func (s *server) getThread(r *http.Request) (any, error) {
	return s.describeThread(r.Context(), r.PathValue("thread"))
}

func (s *server) createThread(r *http.Request) (any, error) {
	var id, user, ifExists string
	var metadata runs.Object
	err := readBody(r, fields{"thread_id": &id, "user_id": &user, "metadata": &metadata, "if_exists": &ifExists})
	if err = cmp.Or(err, checkThreadID("thread_id", id), oneOf("if_exists", ifExists, "raise", "do_nothing")); err != nil {
		return nil, err
	}
	// Creating would wait for a run on a thread that is already there.
	if id == "" {
		id = newThreadID()
	} else if _, err = s.threads.Get(r.Context(), id); err == nil {
		err = problemf(http.StatusConflict, "there is already a thread %q", id)
	}
	if statusOf(err) != http.StatusConflict {
		err = s.threads.Create(r.Context(), id, user, metadata)
	}
	if err != nil && (ifExists != "do_nothing" || statusOf(err) != http.StatusConflict) {
		return nil, err
	}
	return s.describeThread(r.Context(), id)
}

func (s *server) annotateThread(r *http.Request) (any, error) {
	var metadata runs.Object
	if err := readBody(r, fields{"metadata": &metadata}); err != nil {
		return nil, err
	}
	if err := s.threads.Annotate(r.Context(), r.PathValue("thread"), metadata); err != nil {
		return nil, err
	}
	return s.getThread(r)
}

func (s *server) deleteThread(r *http.Request) (any, error) {
	id := r.PathValue("thread")
	promised := s.queue.Has(id)
	if _, err := s.threads.Get(r.Context(), id); !promised && statusOf(err) == http.StatusNotFound {
		return nil, err
	}
	return nil, s.queue.DeleteThread(r.Context(), id)
}

func (s *server) copyThread(r *http.Request) (any, error) {
	var at checkpointRef
	var id string
	if err := readBody(r, fields{"checkpoint_id": &at, "thread_id": &id}); err != nil {
		return nil, err
	}
	id = cmp.Or(id, newThreadID())
	if err := checkThreadID("thread_id", id); err != nil {
		return nil, err
	}
	if err := s.threads.Fork(r.Context(), r.PathValue("thread"), string(at), id); err != nil {
		return nil, err
	}
	return s.describeThread(r.Context(), id)
}
