package dsl

import (
	"cmp"
	"context"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/tool"
	"github.com/graphrun/graphrun/internal/connect/toolcall"
	"github.com/graphrun/graphrun/internal/lang/check"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/nodes"
)

const defaultToolTimeout = time.Minute

// A toolEntry is one entry of tools: a tool, a server of tools, or a group of them.
type toolEntry struct {
	name        string // as declared, which for a member is its group's
	tool        *nodes.Tool
	parameters  []value.Field // nil if they are not known
	result      value.Type
	server      *mcpTools
	members     []*toolEntry
	flow        *compiler     // if it is a flow
	argumentsOf inspect.Names // that flow, if its fields name the arguments
	asks        bool          // it needs approval, or is a flow that could not be read and so may ask

	guard     tool.Guard
	secrets   func() *tool.Secrets
	env       map[string]any  // the variables that it reads
	variables []tool.Variable // the same, each with the key under which it is read
	unusable  error           // one of those is not set
	uses      []check.Use
}

// guarded runs work within the entry's limits, and removes secrets from its result and
// its error.
func (e *toolEntry) guarded(ctx context.Context, work tool.Work) (any, error) {
	if e.unusable != nil {
		return nil, e.unusable
	}
	return e.limits().Run(ctx, work)
}

// call is guarded, and stores the files that work gives.
func (e *toolEntry) call(ctx context.Context, task *engine.Task, work tool.Work) (any, error) {
	result, err := e.guarded(ctx, work)
	output, hasFiles := result.(tool.Output)
	if !hasFiles {
		return result, err
	}
	files, err := make([]value.File, len(output.Files)), output.Refused
	for i := 0; i < len(files) && err == nil; i++ {
		f := output.Files[i]
		files[i], err = task.StoreFile(context.WithoutCancel(ctx), f.Name, f.MediaType, f.Data)
	}
	if err != nil {
		return toolcall.FileLost(err), nil
	}
	return toolcall.WithFiles(output.Text, files), nil
}

func (e *toolEntry) limits() tool.Guard {
	guard := e.guard
	guard.Timeout, guard.Secrets = cmp.Or(guard.Timeout, defaultToolTimeout), e.secrets()
	return guard
}

// A toolCall is one call of a declared tool.
type toolCall struct {
	task *engine.Task
	args map[string]any
	env  nodes.Env
	key  string
	keep int   // see tool.Work
	err  error // of the first template that failed
}

func (c *toolCall) eval(t nodes.Template) (v any) {
	if t != nil && c.err == nil {
		v, c.err = t.Eval(c.env)
	}
	return v
}

func (c *toolCall) evalMap(t nodes.Template) map[string]any {
	entries, _ := c.eval(t).(map[string]any)
	return entries
}

// setRun makes work the tool's Run.
func (e *toolEntry) setRun(work func(context.Context, *toolCall) (any, error)) {
	e.tool.Run = func(ctx context.Context, task *engine.Task, args map[string]any, key string) (any, error) {
		return e.call(ctx, task, func(ctx context.Context, keep int) (any, error) {
			return work(ctx, &toolCall{task: task, args: args, env: nodes.Bind(nodes.Bind(task, "env", e.env), "args", args), key: key, keep: keep})
		})
	}
}
