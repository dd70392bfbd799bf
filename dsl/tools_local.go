package dsl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/timeout"
	"github.com/graphrun/graphrun/nodes"
)

func compileExprTool(t toolCompiler) {
	result := converted{expression{t.expression("expr", anyType), t.pos("expr")}, anyType.Coerce, t.pos("expr")}
	t.entry.setRun(func(_ context.Context, call *toolCall) (any, error) { return result.Eval(call.env) })
}

func compileKnowledgeTool(t toolCompiler) {
	retriever, _ := t.Retriever("knowledge")
	t.entry.result = value.Type{Kind: value.Documents}
	text, topK, minScore := t.Template("query"), t.Template("top_k"), t.Template("min_score")
	where := t.withScope(t.scope.Without("args", "a model must not choose whose documents it searches")).Filter("where")
	t.entry.tool.Description = cmp.Or(t.entry.tool.Description, fmt.Sprintf("Searches the knowledge base %s.", t.value("knowledge").Text))
	t.entry.setRun(func(ctx context.Context, call *toolCall) (any, error) {
		query := nodes.Query{Text: value.Text(call.eval(text))}
		query.TopK, _ = call.eval(topK).(int)
		query.MinScore, _ = call.eval(minScore).(float64)
		query.Where, _ = call.eval(where).(map[string][]string)
		if call.err != nil {
			return nil, call.err
		}
		passages, err := retriever.Retrieve(ctx, query)
		if len(passages) == 0 {
			return []any{}, err // the model would get an empty list of documents as empty text
		}
		return passages, err
	})
}

func compileFlowTool(t toolCompiler) {
	e := t.entry
	if e.flow = subflowAt(t.section, "flow"); e.flow == nil {
		e.asks = true
		for _, option := range []string{"parameters", "with", "result"} {
			t.value(option) // so that they are not reported as unused
		}
		return
	}
	if !t.Has("with") || !t.Has("parameters") {
		e.argumentsOf, t.owner.argumentsOf = e.flow, e.flow
		for _, pair := range cmp.Or(t.node.Get("parameters"), &syntax.Node{}).Pairs {
			t.c.index.Refer(e.flow, inspect.Field, pair.Key)
		}
	}
	child := e.flow.graph
	fields := stateFields(child)
	t = t.withParameters(slices.DeleteFunc(slices.Clone(fields), func(f value.Field) bool { return !f.Required })...).local()
	e.tool.Description = cmp.Or(e.tool.Description, child.Description)
	run := flowRun{entry: e, graph: child}
	if t.Has("with") {
		run.with = nodeBuilder{t.section}.Arguments("with", fields)
	} else {
		checkPassable(t, e.parameters, fields)
		e.tool.Check = takingFormerNames(e.tool.Check, child.Fields)
	}
	var given bool
	if run.result, given = t.verbatim("result").(string); given {
		t.referToSubflowField(t.value("result"))
		if _, declared := child.Field(run.result); !declared {
			t.Errorf("result", "unknown-field", "that flow has no field %q%s", run.result, diag.Spelling(run.result, fieldNames(fields), "its fields are"))
		}
	}
	e.tool.RunIn = run.call
}

// takingFormerNames accepts the call of a run that was waiting when a field was renamed.
func takingFormerNames(check func(map[string]any) (map[string]any, error), fields []engine.Field) func(map[string]any) (map[string]any, error) {
	return func(args map[string]any) (map[string]any, error) {
		args = maps.Clone(args)
		for _, f := range fields {
			for _, former := range f.Was {
				if v, given := args[former.Name]; given && former.Convert == nil && args[f.Name] == nil {
					args[f.Name] = v
					delete(args, former.Name)
				}
			}
		}
		return check(args)
	}
}

// checkPassable checks that the parameters can be the first values of a flow with
// these fields.
func checkPassable(t toolCompiler, parameters, fields []value.Field) {
	for _, p := range parameters {
		switch f, declared := objectOf(fields...).Field(p.Name); {
		case !declared:
			t.c.Errorf(t.value("parameters").Key(p.Name).Pos, "unknown-field", "that flow has no field %q to take this argument, and there is no `with`%s",
				p.Name, diag.Spelling(p.Name, fieldNames(fields), "its fields are"))
		case t.Has("parameters") && !assignable(p.Type, []value.Type{f.Type}):
			t.c.Errorf(t.value("parameters").Key(p.Name).Pos, "type-mismatch", "this parameter is %s, and that flow's %s is %s", p.Type, f.Name, f.Type)
		}
	}
	for _, f := range fields {
		if _, given := objectOf(parameters...).Field(f.Name); f.Required && !given {
			t.Errorf("parameters", "missing-key", "that flow requires %s, which is no parameter", f.Name)
		}
	}
}

// A flowRun runs a flow as a tool.
type flowRun struct {
	entry  *toolEntry
	graph  *engine.Graph
	with   nodes.Template
	result string
}

func (r flowRun) call(ctx context.Context, task *engine.Task, args map[string]any) (any, error) {
	sub := engine.Subflow{Graph: r.graph, With: args, Quiet: true}
	if r.with != nil {
		call := toolCall{env: nodes.Bind(task, "args", args)}
		if sub.With = call.evalMap(r.with); call.err != nil {
			return nil, toolFailure("expression", call.err)
		}
	}
	ended, err := r.runWithTimeout(ctx, task, sub)
	if err != nil {
		return nil, err
	}
	var result any = ended.Reply
	if r.result != "" {
		result = ended.State[r.result]
	} else if ended.Reply == "" {
		result = ended.State
	}
	return r.entry.limits().Result(result), nil
}

func (r flowRun) runWithTimeout(ctx context.Context, task *engine.Task, sub engine.Subflow) (engine.SubflowResult, error) {
	limit := r.entry.guard.Timeout
	if limit == 0 {
		return task.RunSubflow(ctx, sub)
	}
	limited, cancel := timeout.With(ctx, limit, toolFailure("timeout", fmt.Errorf("timed out after %v", limit)))
	defer cancel()
	ended, err := task.RunSubflow(limited, sub)
	if err != nil && !errors.Is(err, engine.ErrWaiting) && limited.Err() != nil {
		err = context.Cause(limited)
	}
	return ended, err
}

// toolFailure marks an error from outside the journal as the tool's own, so
// that a tools node hands it to the model.
func toolFailure(kind string, err error) error {
	return &engine.Failure{Index: engine.NoIndex, Kind: kind, Message: err.Error()}
}
