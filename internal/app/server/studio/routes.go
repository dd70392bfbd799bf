package studio

import (
	"maps"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/app/draw"
	"github.com/graphrun/graphrun/internal/app/server/langgraph"
	"github.com/graphrun/graphrun/internal/app/server/web"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/search/memory"
	"github.com/graphrun/graphrun/internal/service/catalog"
)

type object = map[string]any

// Routes returns the endpoints that the page needs besides those of the LangGraph protocol.
func Routes() map[string]web.Endpoint {
	return map[string]web.Endpoint{
		"GET /flows":                            listFlows,
		"GET /users":                            listUsers,
		"GET /assistants/{assistant}/graph.svg": drawFlow,
		"GET /threads":                          listThreads,
		"GET /threads/{thread}/dialogue":        dialogue,
		"GET /threads/{thread}/timeline":        timeline,
		"GET /threads/{thread}/graph.svg":       drawThread,
	}
}

func listFlows(r *web.Request) (any, error) { return lists.Map(r.Flows().Files(), fileOf), nil }

func fileOf(file catalog.File) object {
	type finding struct {
		diag.Diagnostic
		Source string `json:"source"`
	}
	out := object{"file": file.Path, "name": nil, "diagnostics": lists.Map(file.Diagnostics, func(d diag.Diagnostic) finding { return finding{d, d.Source} })}
	if file.Flow == nil {
		return out
	}
	graph := file.Flow.Graph
	maps.Copy(out, object{
		"name": graph.Name, "description": graph.Description, "loaded_at": file.Flow.LoadedAt, "unready": nil,
		"conversation": web.OrNull(graph.Conversation), "fields": lists.Map(langgraph.StateType(graph).Fields, fieldOf), "vars": lists.Map(graph.Vars, fieldOf),
		"agents":  agentsOf(graph),
		"per_run": fieldsWhere(graph, func(f engine.Field) bool { return f.PerRun }),
		"reduced": fieldsWhere(graph, func(f engine.Field) bool { return f.Reducer != "" && f.Reducer != engine.Replace }),
	})
	if file.Flow.Unready != nil {
		out["unready"] = file.Flow.Unready.Error()
	}
	return out
}

func fieldsWhere(graph *engine.Graph, holds func(engine.Field) bool) []string {
	names := []string{}
	for _, f := range graph.Fields {
		if holds(f) {
			names = append(names, f.Name)
		}
	}
	return names
}

// agentsOf returns the nodes that take part in handoffs, whose messages show who speaks.
func agentsOf(graph *engine.Graph) []string {
	var agents []string
	for _, node := range graph.Nodes {
		if len(node.Handoffs) > 0 {
			agents = append(append(agents, node.Name), node.Handoffs...)
		}
	}
	return web.OrEmpty(slices.Compact(slices.Sorted(slices.Values(agents))))
}

func fieldOf(f value.Field) object {
	return object{
		"name": f.Name, "type": f.Type.String(), "description": f.Description, "required": f.Required,
		"default": langgraph.ValueOf(f.Start()), "schema": f.Type.Schema(),
	}
}

// listUsers names those who have memories, and then those who have only threads, the latest first.
func listUsers(r *web.Request) (any, error) {
	p, err := r.QueryPage(100)
	if err != nil {
		return nil, err
	}
	all, err := r.Users(r.Context())
	if err != nil {
		return nil, err
	}
	var users []object
	seen, wanted := map[string]bool{}, strings.ToLower(r.URL.Query().Get("query"))
	for user := range all {
		if len(users) >= p.End() {
			break
		}
		if !seen[user] && strings.Contains(strings.ToLower(user), wanted) {
			seen[user] = true
			users = append(users, object{"user": user, "namespace": memory.UserNamespace(user)})
		}
	}
	return web.Cut(users, p), nil
}

func drawFlow(r *web.Request) (any, error) {
	flow, err := r.Flows().Find(r.PathValue("assistant"))
	if err != nil {
		return nil, err
	}
	return nil, writePicture(r, draw.New(flow.Graph, flow.Source))
}

// drawThread draws a thread's flow with the path that led to a checkpoint.
func drawThread(r *web.Request) (any, error) {
	now, err := r.Threads.Show(r.Context(), r.PathValue("thread"), r.URL.Query().Get("checkpoint"))
	if err != nil {
		return nil, err
	}
	if now.Checkpoint == "" {
		return nil, web.Invalidf("thread %q has not run yet", now.Thread)
	}
	flow, err := r.Flows().Find(now.Flow)
	if err != nil {
		return nil, err
	}
	history, err := lineBackToInput(r, now.Thread, now.Checkpoint, 32)
	if err != nil {
		return nil, err
	}
	diagram := draw.New(flow.Graph, flow.Source)
	diagram.Mark(history, now)
	return nil, writePicture(r, diagram)
}

func writePicture(r *web.Request, diagram *draw.Diagram) error {
	picture, err := diagram.Render("svg")
	if err != nil {
		return web.Invalidf("%v", err)
	}
	r.WriteDocument("image/svg+xml", picture)
	return nil
}
