package langgraph

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/app/server/web"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/service/catalog"
	"github.com/graphrun/graphrun/internal/service/queue"
)

func assistantOf(flow *catalog.Flow) object {
	name := flow.Graph.Name
	return object{
		"assistant_id": name, "graph_id": name, "name": name, "description": web.OrNull(flow.Graph.Description),
		"config": object{}, "context": object{}, "metadata": object{"created_by": "system"}, "version": 1,
		"created_at": flow.LoadedAt, "updated_at": flow.LoadedAt,
	}
}

func findAssistants(r *web.Request, others web.Fields) ([]object, error) {
	var graph, name string
	var metadata queue.Object
	others["graph_id"], others["name"], others["metadata"] = &graph, &name, &metadata
	if err := r.ReadBody(others); err != nil {
		return nil, err
	}
	var found []object
	for _, flow := range r.Flows().Served() {
		assistant, own := assistantOf(flow), flow.Graph.Name
		if cmp.Or(graph, own) == own && strings.Contains(strings.ToLower(own), strings.ToLower(name)) && includes(assistant["metadata"].(object), metadata) {
			found = append(found, assistant)
		}
	}
	return found, nil
}

func searchAssistants(r *web.Request) (any, error) {
	p := web.Page{Limit: web.DefaultLimit}
	var sortBy, order string
	found, err := findAssistants(r, p.With(web.Fields{"sort_by": &sortBy, "sort_order": &order}))
	err = cmp.Or(err, web.OneOf("sort_by", sortBy, "assistant_id", "graph_id", "name", "created_at", "updated_at"), web.OneOf("sort_order", order, "asc", "desc"))
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(found, func(a, b object) int { return cmp.Compare(value.Text(a[sortBy]), value.Text(b[sortBy])) })
	if order == "desc" {
		slices.Reverse(found)
	}
	if p.End() < len(found) {
		r.Writer.Header().Set("X-Pagination-Next", strconv.Itoa(p.End()))
	}
	return p.Selected(web.Cut(found, p)), nil
}

func countAssistants(r *web.Request) (any, error) {
	found, err := findAssistants(r, web.Fields{})
	return len(found), err
}

// The protocol's names for the ends of a graph.
const (
	startID = "__start__"
	endID   = "__end__"
)

func nodeID(name string) string {
	return cmp.Or(map[string]string{engine.Start: startID, engine.End: endID}[name], name)
}

func graphOf(flow *catalog.Flow) object {
	nodes, edges, left := []object{{"id": startID}}, []object{}, map[string]bool{}
	connect := func(from, to []string, conditional bool, label string) {
		if len(to) == 0 {
			to = []string{engine.End}
		}
		for _, source := range from {
			for _, target := range to {
				edges = append(edges, object{"source": nodeID(source), "target": nodeID(target), "conditional": conditional, "data": web.OrNull(label)})
			}
		}
	}
	for _, intercept := range flow.Graph.Intercepts {
		connect([]string{engine.Start}, intercept.To, true, intercept.Label)
	}
	for _, edge := range flow.Graph.Edges {
		chosen := slices.ContainsFunc(flow.Graph.Edges, func(e engine.Edge) bool { return e.When != nil && slices.Equal(e.From, edge.From) })
		connect(edge.From, edge.To, chosen, edge.Label)
		for _, source := range edge.From {
			left[source] = true
		}
	}
	for _, node := range flow.Graph.Nodes {
		nodes = append(nodes, object{"id": node.Name, "type": "runnable", "data": object{"name": node.Name, "type": node.Type, "description": node.Description}})
		if node.OnError != "" && node.OnError != engine.Continue {
			connect([]string{node.Name}, []string{node.OnError}, true, "on_error")
		}
		if len(node.Handoffs) > 0 {
			connect([]string{node.Name}, node.Handoffs, true, "handoff")
		}
		if !left[node.Name] {
			connect([]string{node.Name}, nil, false, "")
		}
	}
	return object{"nodes": append(nodes, object{"id": endID}), "edges": edges}
}

// StateType returns the state as the type of an object.
func StateType(graph *engine.Graph) value.Type { return objectOf(graph.Fields) }

func objectOf(fields []engine.Field) value.Type {
	return value.Type{Kind: value.Object, Fields: lists.Map(fields, func(f engine.Field) value.Field { return f.Field })}
}

// settableVars returns none for an end user.
func settableVars(r *web.Request, graph *engine.Graph) []value.Field {
	if r.EndUser() != "" {
		return nil
	}
	return graph.Vars
}

func getSchemas(r *web.Request) (any, error) {
	flow, err := r.Flows().Find(r.PathValue("assistant"))
	if err != nil {
		return nil, err
	}
	readable, writable := r.Fields(flow.Graph)
	state, vars := objectOf(readable).Schema(), value.Type{Kind: value.Object, Fields: settableVars(r, flow.Graph)}.Schema()
	return object{
		"graph_id": flow.Graph.Name, "input_schema": objectOf(writable).Schema(), "output_schema": state, "state_schema": state,
		"config_schema": vars, "context_schema": vars,
	}, nil
}
