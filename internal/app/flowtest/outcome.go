package flowtest

import (
	"strings"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/toolcall"
	"github.com/graphrun/graphrun/internal/lang/exprs"
	"github.com/graphrun/graphrun/internal/lang/inspect"
)

// An outcome is how a turn ended, and what its assertions see.
type outcome struct {
	engine.Result
	status string
	cause  string // of a failure or refusal

	now            time.Time
	vars           map[string]any
	nodes          []string
	memory         []value.Memory
	calls, prompts []*observedCall
}

func object(fields ...value.Field) value.Type { return value.Type{Kind: value.Object, Fields: fields} }

func assertScope(flow *inspect.Layout) *exprs.Scope {
	var prompts []value.Field
	for _, name := range allNodes(flow) {
		prompts = append(prompts, value.Field{Name: name, Type: stringType})
	}
	node, index := value.Field{Name: "node", Type: stringType}, value.Field{Name: "index", Type: anyType}
	return exprs.NewScope().
		With("state", object(stateFields(flow.Graph)...)).
		With("vars", object(flow.Graph.Vars...)).
		With("reply", stringType).
		With("path", textsType).
		With("memory", value.Type{Kind: value.Memories}).
		With("prompts", object(prompts...)).
		With("calls", value.ListOf(object(node, index,
			value.Field{Name: "name", Type: stringType},
			value.Field{Name: "args", Type: value.MapOf(anyType)},
			value.Field{Name: "result", Type: anyType},
			value.Field{Name: "error", Type: stringType},
		))).
		With("requests", value.ListOf(object(node, index,
			value.Field{Name: "messages", Type: value.Type{Kind: value.Messages}},
			value.Field{Name: "tools", Type: textsType},
		)))
}

func (o *outcome) Now() time.Time { return o.now }

func (o *outcome) Lookup(name string) any {
	switch name {
	case "state":
		return o.State
	case "vars":
		return o.vars
	case "reply":
		return o.Reply
	case "path":
		return listOf(o.Path, func(node string) any { return node })
	case "memory":
		return o.memory
	case "prompts":
		return o.promptTexts()
	case "calls":
		return listOf(o.calls, (*observedCall).asToolCall)
	default:
		return listOf(o.prompts, (*observedCall).asRequest)
	}
}

func listOf[T any](items []T, convert func(T) any) []any {
	list := make([]any, len(items))
	for i, item := range items {
		list[i] = convert(item)
	}
	return list
}

// promptTexts returns, for each node, all that it sent to its model.
func (o *outcome) promptTexts() map[string]any {
	sent := map[string][]string{}
	for _, call := range o.prompts {
		sent[call.Node] = append(sent[call.Node], value.Text(member(call.Body, "messages")))
	}
	texts := map[string]any{}
	for _, node := range o.nodes {
		texts[node] = strings.Join(sent[node], "\n\n")
	}
	return texts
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
		"tools": listOf(tools, func(tool any) any { return member(tool, "name") }),
	}
}
