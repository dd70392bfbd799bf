package nodes

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/toolcall"
)

// A Tool is something that a model or a call node can call.
type Tool struct {
	ToolSpec
	Approve bool

	// Check returns the arguments as the tool will get them, or what is wrong with them.
	Check func(args map[string]any) (map[string]any, error)
	// Target identifies this definition, with all that it reads besides its
	// arguments. It starts with "local:" if the tool reaches nothing outside.
	Target func(env Env) string

	// Run makes the call. The key is for idempotency.
	Run func(ctx context.Context, env Env, args map[string]any, key string) (any, error)
	// RunIn replaces Run in a tool that journals its own calls, as a flow does.
	RunIn func(ctx context.Context, task *engine.Task, args map[string]any) (any, error)
}

// A Toolset is what one name in a flow stands for: a tool, or an MCP server's.
type Toolset interface {
	// Known returns the tool with this name, if no server need be asked for it.
	Known(name string) *Tool
	// Tools returns all the tools. It may ask a server, through the task's journal.
	Tools(ctx context.Context, task *engine.Task) ([]*Tool, error)
}

// A ToolChoice is the one tool that an option names.
type ToolChoice struct {
	Name       string
	From       Toolset
	Parameters []value.Field // nil if only a server knows them
}

// call runs the tool through the journal. The caller sets only the request's
// KeepFailure and Uncertain.
func (t *Tool) call(ctx context.Context, task *engine.Task, written map[string]any, request engine.Request) (any, error) {
	if text, malformed := written[toolcall.MalformedArgs]; malformed {
		return nil, toolFailure("type", "the arguments are not a JSON object: %.200s", value.Text(text))
	}
	if written[toolcall.Unoffered] != nil {
		return nil, toolFailure("tool", "the tool %s was not offered", t.Name)
	}
	args, err := t.Check(written)
	if err != nil {
		return nil, toolFailure("type", "wrong arguments: %v", err)
	}
	request.Kind, request.Name, request.Body = engine.ToolCall, t.Name, args
	request.Target, request.Approve = t.Target(task), t.Approve
	result, err := task.Do(ctx, request, func(ctx context.Context, call engine.Call) (engine.Response, error) {
		if t.RunIn != nil {
			return engine.Response{Value: toolcall.FlowStart()}, nil
		}
		result, err := t.Run(ctx, task, args, call.Key)
		return engine.Response{Value: result}, err
	})
	if t.RunIn == nil || !toolcall.StartsFlow(result) {
		return result, err
	}
	if !request.KeepFailure {
		return t.RunIn(ctx, task, args)
	}
	err = task.KeepFailure(ctx, func() (err error) {
		result, err = t.RunIn(ctx, task, args)
		return err
	})
	return result, err
}

func toolFailure(kind, format string, args ...any) error {
	return &engine.Failure{Index: engine.NoIndex, Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// findTool asks MCP servers for their tools only if no set knows the name already.
func findTool(ctx context.Context, task *engine.Task, sets []Toolset, name string) (*Tool, error) {
	for _, set := range sets {
		if tool := set.Known(name); tool != nil {
			return tool, nil
		}
	}
	var names []string
	var unlisted error // one server's failure must not hide another's tool
	for _, set := range sets {
		tools, err := set.Tools(ctx, task)
		unlisted = errors.Join(unlisted, err)
		for _, tool := range tools {
			if tool.Name == name {
				return tool, nil
			}
			names = append(names, tool.Name)
		}
	}
	if unlisted != nil {
		return nil, unlisted
	}
	return nil, toolFailure("tool", "there is no tool %q; the tools are %s", name, value.JSON(names))
}

// markUnoffered marks the calls to tools that this node did not offer, so that a tools
// node refuses them.
func markUnoffered(calls []value.ToolCall, sets []Toolset, offered []ToolSpec) []value.ToolCall {
	calls = slices.Clone(calls)
	for i, call := range calls {
		if !slices.ContainsFunc(offered, func(spec ToolSpec) bool { return spec.Name == call.Name }) &&
			!slices.ContainsFunc(sets, func(set Toolset) bool { return set.Known(call.Name) != nil }) {
			calls[i].Args = maps.Collect(maps.All(call.Args))
			calls[i].Args[toolcall.Unoffered] = true
		}
	}
	return calls
}

// describeTools returns what a model is told of the tools.
func describeTools(ctx context.Context, task *engine.Task, sets []Toolset) ([]ToolSpec, error) {
	var specs []ToolSpec
	seen := map[string]bool{}
	for _, set := range sets {
		tools, err := set.Tools(ctx, task)
		if err != nil {
			return nil, err
		}
		for _, tool := range tools {
			if seen[tool.Name] {
				return nil, toolFailure("tool", "two of the node's tools are called %s; leave one out with `only`", tool.Name)
			}
			seen[tool.Name] = true
			specs = append(specs, tool.ToolSpec)
		}
	}
	return specs, nil
}
