package server

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/service/runs"
)

// A threadQuery selects threads.
type threadQuery struct {
	metadata, values runs.Object
	status, user     string
	ids              []string
}

func (q *threadQuery) read(r *http.Request, others fields) error {
	maps.Copy(others, fields{"metadata": &q.metadata, "values": &q.values, "status": &q.status, "user_id": &q.user, "ids": &q.ids})
	err := readBody(r, others)
	return cmp.Or(err, oneOf("status", q.status, "idle", "busy", "interrupted", "error"))
}

// A match is a thread that a query found.
type match struct {
	engine.Thread
	busy bool
}

// findThreads returns the last updated first, and stops at limit unless that is 0.
func (s *server) findThreads(ctx context.Context, q threadQuery, limit int) (found []match, err error) {
	busy, err := s.queue.Busy(ctx, "")
	if err != nil {
		return nil, err
	}
	for t, err := range s.threads.List(ctx, engine.Filter{User: q.user}) {
		if err != nil && t.ID == "" {
			return nil, err
		}
		matches := false
		if err == nil {
			matches, err = s.matches(ctx, q, match{t, busy[t.ID]})
		}
		if err != nil && !errors.Is(err, engine.ErrRefused) {
			s.Log.Warn("a search passed over a thread", "thread", t.ID, "error", err)
		}
		if matches {
			if found = append(found, match{t, busy[t.ID]}); len(found) == limit {
				break
			}
		}
	}
	return found, nil
}

func (s *server) matches(ctx context.Context, q threadQuery, m match) (bool, error) {
	if (len(q.ids) > 0 && !slices.Contains(q.ids, m.ID)) || (q.status != "" && q.status != threadStatus(m.Status, m.busy)) ||
		!includes(metadataOf(m.Thread), q.metadata) {
		return false, nil
	}
	if len(q.values) == 0 {
		return true, nil
	}
	head, err := s.threads.Show(ctx, m.ID, "")
	return err == nil && includes(valuesOf(head.State), q.values), err
}

func (s *server) countThreads(r *http.Request) (any, error) {
	var q threadQuery
	if err := q.read(r, fields{}); err != nil {
		return nil, err
	}
	found, err := s.findThreads(r.Context(), q, 0)
	return len(found), err
}

func (s *server) searchThreads(r *http.Request) (any, error) {
	var q threadQuery
	p, sortBy, order := page{limit: defaultLimit}, "updated_at", "desc"
	err := q.read(r, p.with(fields{"sort_by": &sortBy, "sort_order": &order}))
	if err = cmp.Or(err, oneOf("sort_by", sortBy, "updated_at", "created_at", "thread_id", "status"), oneOf("sort_order", order, "asc", "desc")); err != nil {
		return nil, err
	}
	needed := 0
	if sortBy == "updated_at" && order == "desc" {
		needed = p.end()
	}
	found, err := s.findThreads(r.Context(), q, needed)
	if err != nil {
		return nil, err
	}
	sortThreads(found, sortBy, order)
	threads := each(cut(found, p), func(m match) object { return threadOf(m.Thread, m.busy) })
	if p.wants("values") || p.wants("interrupts") {
		// One that was deleted meanwhile, or is damaged, must not hide the rest.
		threads = slices.DeleteFunc(threads, func(thread object) bool { return s.withState(r.Context(), thread) != nil })
	}
	return p.selected(threads), nil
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
