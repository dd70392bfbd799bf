package server

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/diag"
	"github.com/graphrun/graphrun/internal/draw"
	"github.com/graphrun/graphrun/internal/memory"
	"github.com/graphrun/graphrun/internal/report"
	"github.com/graphrun/graphrun/internal/server/catalog"
)

// These routes are not LangGraph's. They show what the studio needs besides.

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
		"chat": graph.Conversation != "", "conversation": orNull(graph.Conversation),
		"fields": each(graph.Fields, func(f engine.Field) object {
			field := fieldOf(f.Field)
			field["reducer"], field["per_run"] = cmp.Or(f.Reducer, engine.Replace), f.PerRun
			return field
		}),
		"vars": each(graph.Vars, fieldOf),
		"nodes": each(graph.Nodes, func(n engine.Node) object {
			return object{"name": n.Name, "type": n.Type, "description": n.Description}
		}),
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

func (s *server) drawFlow(r *http.Request) (any, error) {
	file, err := s.Flows.Find(r.PathValue("assistant"))
	if err != nil {
		return nil, err
	}
	picture, err := draw.New(file.Flow.Graph, file.Flow.Source).Render("svg")
	if err != nil {
		return nil, invalidf("%v", err)
	}
	return reply(func(w http.ResponseWriter) {
		w.Header().Set("Content-Type", "image/svg+xml")
		_, _ = w.Write(picture)
	}), nil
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
	add := func(user string, remembered bool) {
		if !seen[user] && strings.Contains(strings.ToLower(user), wanted) {
			seen[user] = true
			users = append(users, object{"user": user, "namespace": memory.UserNamespace(user), "has_memories": remembered})
		}
	}
	for _, ns := range slices.DeleteFunc(spaces, func(ns store.Namespace) bool { return len(ns) == len(root) }) {
		add(ns[len(root)], true)
	}
	for thread, err := range s.Store.List(r.Context(), store.Filter{}) {
		if len(users) >= p.end() {
			break
		}
		if err == nil {
			add(thread.User, false)
		}
	}
	return cut(users, p), nil
}
