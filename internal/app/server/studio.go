package server

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/app/report"
	"github.com/graphrun/graphrun/internal/app/server/studio"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/search/memory"
	"github.com/graphrun/graphrun/internal/service/catalog"
)

// These routes are not LangGraph's. They show what the studio needs besides.

func showPage(r *http.Request) (any, error) {
	return reply(func(w http.ResponseWriter) { studio.Serve(w, r) }), nil
}

func (s *server) listFlows(*http.Request) (any, error) { return each(s.Flows.Files(), fileOf), nil }

func fileOf(file catalog.File) object {
	type finding struct {
		diag.Diagnostic
		Source string `json:"source"`
	}
	out := object{"file": file.Path, "name": nil, "diagnostics": each(file.Diagnostics, func(d diag.Diagnostic) finding { return finding{d, d.Source} })}
	if file.Flow == nil {
		return out
	}
	graph := file.Flow.Graph
	maps.Copy(out, object{
		"name": graph.Name, "description": graph.Description, "loaded_at": file.Flow.LoadedAt, "unready": nil,
		"conversation": orNull(graph.Conversation), "fields": each(stateType(graph).Fields, fieldOf), "vars": each(graph.Vars, fieldOf),
		"per_run": each(slices.DeleteFunc(slices.Clone(graph.Fields), func(f engine.Field) bool { return !f.PerRun }), func(f engine.Field) string { return f.Name }),
	})
	if file.Flow.Unready != nil {
		out["unready"] = file.Flow.Unready.Error()
	}
	return out
}

func fieldOf(f value.Field) object {
	return object{
		"name": f.Name, "type": f.Type.String(), "description": f.Description, "required": f.Required,
		"default": shown(f.Start()), "schema": f.Type.Schema(),
	}
}

func (s *server) timeline(r *http.Request) (any, error) {
	p, err := queryPage(r, 200)
	if err != nil {
		return nil, err
	}
	thread, err := s.threads.Get(r.Context(), r.PathValue("thread"))
	if err != nil {
		return nil, err
	}
	history, err := s.threads.History(r.Context(), thread.ID, engine.HistoryFilter{All: true, Before: r.URL.Query().Get("before"), Limit: p.end()})
	if err != nil {
		return nil, err
	}
	exchanges, err := s.threads.Exchanges(r.Context(), thread.ID)
	steps := each(cut(history, p), func(c *engine.Checkpoint) report.Step { return report.OfStep(c, exchanges[c.ID]) })
	return object{"head": orNull(thread.Head), "steps": steps}, err
}

// listUsers names those who have memories, and then those who have only threads, the latest first.
func (s *server) listUsers(r *http.Request) (any, error) {
	p, err := queryPage(r, 100)
	if err != nil {
		return nil, err
	}
	root := store.Namespace{memory.UserNamespace("")[0]}
	spaces, err := s.memory().Namespaces(r.Context(), root)
	if err != nil {
		return nil, err
	}
	var users []object
	seen, wanted := map[string]bool{"": true}, strings.ToLower(r.URL.Query().Get("query"))
	add := func(user string) {
		if !seen[user] && strings.Contains(strings.ToLower(user), wanted) {
			seen[user] = true
			users = append(users, object{"user": user, "namespace": memory.UserNamespace(user)})
		}
	}
	for _, ns := range slices.DeleteFunc(spaces, func(ns store.Namespace) bool { return len(ns) == len(root) }) {
		add(ns[len(root)])
	}
	for thread, err := range s.Store.List(r.Context(), store.Filter{}) {
		if len(users) >= p.end() {
			break
		}
		if err == nil {
			add(thread.User)
		}
	}
	return cut(users, p), nil
}
