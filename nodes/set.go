package nodes

import (
	"context"

	"github.com/graphrun/graphrun/engine"
)

func setSpec() Spec {
	return Spec{
		Type:    "set",
		Summary: "Writes to the state, with no model.",
		Description: "`reset` comes first, then `replace`, then `update`; every expression sees the state as the step began. " +
			"With no options the node does nothing, and is a place to branch from.",
		Options: []Option{
			{Name: "update", Kind: Updates, Description: "Values that go through the fields' reducers."},
			{Name: "replace", Kind: Overwrites, Description: "Values that take the fields' place, whatever their reducers."},
			{Name: "reset", Kind: ResetField, Many: true, Description: "Fields that return to their defaults."},
		},
		Computes: true,
		Example: `version: 1
state:
  turns: {type: int, reducer: add}
  last: string
nodes:
  count:
    type: set
    update:
      turns: 1
      last: ${input}
edges:
  - from: START
    to: count
`,
		Build: buildSet,
	}
}

func buildSet(b Builder) engine.Action {
	resets, _ := b.Fields("reset")
	replacements, updates := b.Assignments("replace"), b.Assignments("update")
	return func(_ context.Context, task *engine.Task) error {
		for _, field := range resets {
			if err := task.Overwrite(field.Name, field.Start()); err != nil {
				return err
			}
		}
		if err := assign(task, replacements, task.Overwrite); err != nil {
			return err
		}
		return assign(task, updates, task.Write)
	}
}

func assign(env Env, assignments []Assignment, write func(field string, v any) error) error {
	for _, a := range assignments {
		v, err := a.Value.Eval(env)
		if err == nil {
			err = write(a.Field, v)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
