package dsl

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/text/spell"
	"github.com/graphrun/graphrun/nodes"
)

func (s *section) exprTool(e *toolEntry) {
	result := converted{expression{s.expression("expr", anyType), s.pos("expr")}, anyType.Coerce, s.pos("expr")}
	e.runs(func(_ context.Context, call *toolCall) (any, error) { return result.Eval(call.env) })
}

func (s *section) knowledgeTool(e *toolEntry) {
	retriever, _ := s.Retriever("knowledge")
	text, topK, minScore := s.Template("query"), s.Template("top_k"), s.Template("min_score")
	e.tool.Description = cmp.Or(e.tool.Description, fmt.Sprintf("Searches the knowledge base %s.", s.value("knowledge").Text))
	e.runs(func(ctx context.Context, call *toolCall) (any, error) {
		query := nodes.Query{Text: value.Text(call.eval(text))}
		query.TopK, _ = call.eval(topK).(int)
		query.MinScore, _ = call.eval(minScore).(float64)
		if call.err != nil {
			return nil, call.err
		}
		passages, err := retriever.Retrieve(ctx, query)
		if len(passages) == 0 {
			return []any{}, err // as documents it would read as no text at all
		}
		return passages, err
	})
}

func (s *section) flowTool(e *toolEntry) {
	if e.flow = s.subflow("flow"); e.flow == nil {
		e.asks = true
		return
	}
	child := e.flow.graph
	var fields, required []value.Field
	for _, f := range child.Fields {
		if fields = append(fields, f.Field); f.Required {
			required = append(required, f.Field)
		}
	}
	s = s.taking(e, required).local(e)
	e.tool.Description = cmp.Or(e.tool.Description, child.Description)
	run := flowRun{entry: e, graph: child}
	if s.Has("with") {
		run.with = s.Arguments("with", append([]value.Field{}, fields...))
	} else {
		s.checkPassable(e.parameters, fields)
	}
	var given bool
	if run.result, given = s.verbatim("result").(string); given {
		if _, declared := child.Field(run.result); !declared {
			s.Errorf("result", "unknown-field", "that flow has no field %q%s", run.result, spell.HintOrList(run.result, fieldNames(fields), "its fields are"))
		}
	}
	e.tool.RunIn = run.call
}

// checkPassable holds that the arguments can start a flow with these fields.
func (s *section) checkPassable(parameters, fields []value.Field) {
	for _, p := range parameters {
		switch f, declared := objectOf(fields...).Field(p.Name); {
		case !declared:
			s.c.Errorf(s.value("parameters").Key(p.Name).Pos, "unknown-field", "that flow has no field %q to take this argument, and there is no `with`%s",
				p.Name, spell.HintOrList(p.Name, fieldNames(fields), "its fields are"))
		case s.Has("parameters") && !assignable(p.Type, []value.Type{f.Type}):
			s.c.Errorf(s.value("parameters").Key(p.Name).Pos, "type-mismatch", "this parameter is %s, and that flow's %s is %s", p.Type, f.Name, f.Type)
		}
	}
	for _, f := range fields {
		if _, given := objectOf(parameters...).Field(f.Name); f.Required && !given {
			s.Errorf("parameters", "missing-key", "that flow requires %s, which is no parameter", f.Name)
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
			return nil, failureOfTool("expression", call.err)
		}
	}
	ended, err := r.runInTime(ctx, task, sub)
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

func (r flowRun) runInTime(ctx context.Context, task *engine.Task, sub engine.Subflow) (engine.SubflowResult, error) {
	timeout := r.entry.guard.Timeout
	if timeout == 0 {
		return task.RunSubflow(ctx, sub)
	}
	limited, cancel := context.WithTimeoutCause(ctx, timeout, failureOfTool("timeout", fmt.Errorf("timed out after %v", timeout)))
	defer cancel()
	ended, err := task.RunSubflow(limited, sub)
	if err != nil && !errors.Is(err, engine.ErrWaiting) && limited.Err() != nil {
		err = context.Cause(limited)
	}
	return ended, err
}

// failureOfTool marks an error from outside the journal as the tool's own, so
// that a tools node hands it to the model.
func failureOfTool(kind string, err error) error {
	return &engine.Failure{Index: engine.NoIndex, Kind: kind, Message: err.Error()}
}
