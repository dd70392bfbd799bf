package nodes

import (
	"context"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lists"
)

func flowSpec() Spec {
	return Spec{
		Type:    "flow",
		Summary: "Runs another flow as one node.",
		Description: "The other flow has a fresh state of its own, and this run's user and `input`. It also has this flow's models: `default`, and any that it does not declare itself. " +
			"Its `messages` too start empty, unless `with` passes `messages: ${state.messages}`. " +
			"If you pass a field in `with` and take it back in `into`, only what the other flow added or edited is written back. " +
			"What it says reaches the user, and joins this flow's conversation if `into` takes its `messages`. Its questions reach the user, however deeply it is nested. A flow cannot run itself.",
		Options: []Option{
			{Name: "file", Kind: FlowFile, Required: true, Description: "The flow to run, relative to this file."},
			{Name: "with", Kind: Arguments, Description: "The first values of its fields, as `its field: value`."},
			{Name: "vars", Kind: Arguments, Description: "Values in place of its vars, as `its var: value`."},
			{Name: "quiet", Kind: Constant, Type: boolType, Description: "Keeps what it says from the user. Its questions are still asked."},
			{Name: "into", Kind: Copies, Description: "What to take from its final state, as `our field: its field`."},
		},
		Category:   engine.CategorySubflow,
		InRequests: []string{"file", "with", "vars", "quiet"},
		Example: `version: 1
state:
  topics: {type: list<string>, default: [tea, coffee]}
  drafts: {type: list<string>, reducer: append}
nodes:
  write_each:
    type: flow
    for_each: state.topics
    file: draft.yaml
    with:
      topic: ${item}
    into:
      drafts: draft
edges:
  - from: START
    to: write_each
`,
		Build: buildFlow,
	}
}

func buildFlow(b Builder) engine.Action {
	child := b.Flow("file")
	var fields []value.Field // nil if the file has errors, and any name is then accepted
	if child != nil {
		fields = lists.Map(child.Fields, func(f engine.Field) value.Field { return f.Field })
	}
	with, copies := b.Arguments("with", fields), b.Copies("into", fields)
	vars, quiet := b.Vars("vars"), b.Constant("quiet") == true
	return func(ctx context.Context, task *engine.Task) error {
		e := evaluator{env: task}
		sub := engine.Subflow{Graph: child, With: eval[map[string]any](&e, with), Vars: eval[map[string]any](&e, vars), Quiet: quiet}
		if e.err != nil {
			return e.err
		}
		result, err := task.RunSubflow(ctx, sub)
		if err != nil {
			return err
		}
		for _, c := range copies {
			if c.Passed {
				err = task.TakeBack(c.To.Name, result, c.From)
			} else {
				err = c.To.Write(task, result.State[c.From])
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
}
