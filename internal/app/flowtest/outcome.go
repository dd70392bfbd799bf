package flowtest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/toolcall"
	"github.com/graphrun/graphrun/internal/lang/exprs"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/search/memory"
)

// An outcome is how a turn ended. It is also the environment of the turn's assertions.
type outcome struct {
	engine.Result
	status string
	cause  string // of a failure or refusal

	clock
	names map[string]any // those of assertScope
}

func (o *outcome) Lookup(name string) any { return o.names[name] }

func object(fields ...value.Field) value.Type { return value.Type{Kind: value.Object, Fields: fields} }

func callsType() value.Type {
	return value.ListOf(object(
		value.Field{Name: "node", Type: stringType},
		value.Field{Name: "index", Type: anyType},
		value.Field{Name: "name", Type: stringType},
		value.Field{Name: "args", Type: value.MapOf(anyType)},
		value.Field{Name: "result", Type: anyType},
		value.Field{Name: "error", Type: stringType},
	))
}

func assertScope(flow *inspect.Layout) *exprs.Scope {
	prompts := lists.Map(allNodes(flow), func(name string) value.Field { return value.Field{Name: name, Type: stringType} })
	node, index := value.Field{Name: "node", Type: stringType}, value.Field{Name: "index", Type: anyType}
	return exprs.NewScope().
		With("state", object(stateFields(flow.Graph)...)).
		With("vars", object(flow.Graph.Vars...)).
		With("reply", stringType).
		With("path", textsType).
		With("memory", value.Type{Kind: value.Memories}).
		With("prompts", object(prompts...)).
		With("calls", callsType()).
		With("requests", value.ListOf(object(node, index,
			value.Field{Name: "messages", Type: value.Type{Kind: value.Messages}},
			value.Field{Name: "tools", Type: textsType},
		)))
}

func (r *testRun) outcomeOf(ctx context.Context, flow *inspect.Layout, calls []*observedCall, target engine.Target, refusal error) (*outcome, error) {
	o := &outcome{clock: r.clock}
	if t := r.threads[target.Thread]; t != nil {
		o.Result = *t.Result
	}
	switch o.status = string(o.Status); {
	case refusal != nil:
		o.status, o.cause, o.Reply, o.Path = refused, refusal.Error(), "", nil
	case o.Failure != nil:
		o.cause = o.Failure.Error()
	}
	vars := map[string]any{}
	for _, v := range flow.Graph.Vars {
		vars[v.Name] = v.Default
	}
	maps.Copy(vars, o.Vars)

	client := memory.Client{Store: r.backend.Store, Now: o.now, User: cmp.Or(o.User, target.User, engine.DefaultUser)}
	records, err := client.List(ctx, nil, memory.Filter{})
	if err != nil {
		return nil, fmt.Errorf("reading the test's memory: %w", err)
	}
	memories := []value.Memory{}
	for _, record := range slices.Backward(records) {
		memories = append(memories, record.Memory())
	}

	toolCalls, requests, sent := []any{}, []any{}, map[string][]string{}
	for _, call := range calls {
		if call.Kind == engine.ToolCall {
			toolCalls = append(toolCalls, call.asToolCall())
		} else {
			requests = append(requests, call.asRequest())
			sent[call.Node] = append(sent[call.Node], value.Text(member(call.Body, "messages")))
		}
	}
	prompts := map[string]any{}
	for _, node := range allNodes(flow) {
		prompts[node] = strings.Join(sent[node], "\n\n")
	}
	o.names = map[string]any{
		"state": o.State, "vars": vars, "reply": o.Reply, "path": lists.Map(o.Path, func(node string) any { return node }),
		"memory": memories, "prompts": prompts, "calls": toolCalls, "requests": requests,
	}
	return o, nil
}

func itemIndex(c engine.Call) any {
	if c.Index == engine.NoIndex {
		return nil
	}
	return c.Index
}

func (c *observedCall) asToolCall() any {
	cause := ""
	if c.err != nil {
		cause = c.err.Error()
	}
	result := c.result
	if toolcall.StartsFlow(result) {
		result = nil // a tool that is a flow runs only after its call has been let through
	}
	return map[string]any{"node": c.Node, "index": itemIndex(c.Call), "name": c.Name, "args": c.Body, "result": result, "error": cause}
}

func (c *observedCall) asRequest() any {
	tools, _ := member(c.Body, "tools").([]any)
	return map[string]any{
		"node": c.Node, "index": itemIndex(c.Call), "messages": member(c.Body, "messages"),
		"tools": lists.Map(tools, func(tool any) any { return member(tool, "name") }),
	}
}
