package langgraph

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/app/server/web"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/service/queue"
)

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

// statuses has the engine's statuses that threadStatus turns into each of the protocol's.
var statuses = map[string][]engine.Status{
	"":            {""},
	"busy":        {engine.Running},
	"error":       {engine.Failed},
	"idle":        {engine.Done, engine.Cancelled},
	"interrupted": {engine.Waiting, engine.Paused, engine.Unfinished},
}

// filters returns what the database can look up. Together they find every thread that matches, and few others.
func (q *threadQuery) filters(busy map[string]bool) (filters []engine.Filter) {
	if len(q.ids) > 0 {
		return []engine.Filter{{User: q.user, IDs: q.ids}}
	}
	choices := []engine.Filter{{User: q.user, Metadata: q.metadata}}
	// A thread's flow takes the place of these two keys, once it has one.
	graph, assistant := q.metadata["graph_id"], q.metadata["assistant_id"]
	if graph == nil {
		graph = assistant
	}
	flow, _ := graph.(string)
	if flow != "" && (assistant == nil || assistant == flow) {
		others := maps.Clone(q.metadata)
		delete(others, "graph_id")
		delete(others, "assistant_id")
		choices = append(choices, engine.Filter{Flow: flow, User: q.user, Metadata: others})
	}
	for _, filter := range choices {
		for _, filter.Status = range statuses[q.status] {
			filters = append(filters, filter)
		}
	}
	if q.status == "busy" && len(busy) > 0 { // a queued run has yet to change its thread
		filters = append(filters, engine.Filter{User: q.user, IDs: slices.Collect(maps.Keys(busy))})
	}
	return filters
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
	for t, err := range r.Threads.ListAny(r.Context(), q.filters(busy)...) {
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
	if (q.status != "" && q.status != threadStatus(m.Status, m.busy)) || !includes(metadataOf(m.Thread), q.metadata) {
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
