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
	"github.com/graphrun/graphrun/internal/lists"
)

// A Tool is something that a model or a call node can call.
type Tool struct {
	ToolSpec
	Approval *Approval    // nil if it needs none
	Updates  []Assignment // made after each call that succeeds; they see args and result

	// FileParameters are those of the type file or list<file>.
	FileParameters []string

	// Check returns the arguments as the tool will get them, or what is wrong with them.
	Check func(args map[string]any) (map[string]any, error)
	// Target identifies this definition, with all that it reads besides its
	// arguments. It starts with "local:" if the tool reaches nothing outside.
	Target func(env Env) string

	// Run makes the call. The key is for idempotency.
	Run func(ctx context.Context, task *engine.Task, args map[string]any, key string) (any, error)
	// RunIn replaces Run in a tool that journals its own calls, as a flow does.
	// A tool with neither only makes its Updates.
	RunIn func(ctx context.Context, task *engine.Task, args map[string]any) (any, error)
}

// An Approval says when and how a person is asked before a tool is called. Its templates see args.
type Approval struct {
	When, Question Template // nil always asks, and shows the arguments
	By             string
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

// A toolOutcome is what came of a call.
type toolOutcome struct {
	result any
	files  []value.File   // that the tool gave
	edited map[string]any // the arguments, if a person changed them
}

// call runs the tool through the journal, and makes its updates. The request says
// only how to deal with failures, refusals and the cache.
func (t *Tool) call(ctx context.Context, task *engine.Task, written map[string]any, request engine.Request) (o toolOutcome, err error) {
	if text, malformed := written[toolcall.MalformedArgs]; malformed {
		return o, toolFailure("type", "the arguments are not a JSON object: %.200s", value.Text(text))
	}
	if written[toolcall.Unoffered] != nil {
		return o, toolFailure("tool", "the tool %s was not offered", t.Name)
	}
	args, err := t.Check(written)
	if err != nil {
		return o, toolFailure("type", "wrong arguments: %v", err)
	}
	request.Kind, request.Name, request.Body, request.Target = engine.ToolCall, t.Name, args, t.Target(task)
	if err := t.requireApproval(task, args, &request); err != nil {
		return o, err
	}
	o.result, err = task.Do(ctx, request, func(ctx context.Context, call engine.Call) (_ engine.Response, err error) {
		var result any = "done"
		if t.RunIn != nil {
			result = toolcall.FlowStart()
		} else if t.Run != nil {
			result, err = t.Run(ctx, task, entriesOf(call.Body), call.Key)
		}
		return engine.Response{Value: result}, err
	})
	if edited, isEdited := task.Edited().(map[string]any); isEdited {
		o.edited, args = edited, edited
	}
	if t.RunIn != nil && toolcall.StartsFlow(o.result) {
		run := func() (err error) {
			o.result, err = t.RunIn(ctx, task, args)
			return err
		}
		if request.KeepFailure {
			err = task.KeepFailure(ctx, run)
		} else {
			err = run()
		}
	}
	if err != nil {
		return o, err
	}
	if cause := toolcall.WhyLost(o.result); cause != "" {
		return o, toolFailure("tool", "the call was made, but the file that it gave cannot be kept: %s", cause)
	}
	o.result, o.files = toolcall.SplitFiles(o.result)
	return o, t.update(task, args, o.result)
}

func (t *Tool) requireApproval(task *engine.Task, args map[string]any, request *engine.Request) error {
	request.Approval.Edit = func(body any, changes map[string]any) (any, error) {
		isWhole := changes[toolcall.WholeArgs] == true
		delete(changes, toolcall.WholeArgs)
		if whole, err := t.Check(changes); isWhole && err == nil {
			return whole, nil
		}
		edited := maps.Collect(maps.All(entriesOf(body)))
		maps.Copy(edited, changes)
		return t.Check(edited)
	}
	if t.Approval == nil {
		return nil
	}
	request.Approval.By = t.Approval.By
	request.Approval.Question = func(body any) (string, error) {
		e := evaluator{env: Bind(task, "args", body)}
		question := eval[string](&e, t.Approval.Question)
		return question, asFlowFault(e.err)
	}
	e := evaluator{env: Bind(task, "args", args)}
	request.Approve = t.Approval.When == nil || eval[bool](&e, t.Approval.When)
	return asFlowFault(e.err)
}

// update writes all the tool's updates, or none.
func (t *Tool) update(task *engine.Task, args map[string]any, result any) error {
	if len(t.Updates) == 0 {
		return nil
	}
	if text, isText := result.(string); isText {
		switch parsed, _ := value.ParseJSON(text); parsed.(type) {
		case map[string]any, []any:
			result = parsed
		}
	}
	e := evaluator{env: Bind(Bind(task, "args", args), "result", result)}
	values := lists.Map(t.Updates, func(a Assignment) any { return eval[any](&e, a.Value) })
	switch {
	case e.err != nil && t.Run == nil && t.RunIn == nil: // nothing has happened, so a model may try again
		return toolFailure("type", "%v", e.err)
	case e.err != nil:
		return asFlowFault(fmt.Errorf("the call was made, but its `update` failed: %w", e.err))
	}
	for i, a := range t.Updates {
		if err := task.Write(a.Field, values[i]); err != nil {
			return asFlowFault(err)
		}
	}
	return nil
}

// A flowFault is a mistake in a tool's definition. It fails the node, since a model
// that read it as the call's result could only repeat the call.
type flowFault struct{ error }

func (f flowFault) Unwrap() error { return f.error }

func asFlowFault(err error) error {
	if err == nil {
		return nil
	}
	return flowFault{err}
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

func unmarked(call value.ToolCall) value.ToolCall {
	if call.Args[toolcall.Unoffered] != nil {
		call.Args = maps.Clone(call.Args)
		delete(call.Args, toolcall.Unoffered)
	}
	return call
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
