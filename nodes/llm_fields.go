package nodes

import (
	"context"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lists"
)

// wantedFields returns the fields of into as a model is asked for them.
func (n *llmNode) wantedFields() []value.Field {
	wanted := make([]value.Field, len(n.into))
	for i, f := range n.into {
		wanted[i] = value.Field{Name: f.Name, Type: withRequired(f.Type, mustBeGiven), Description: f.Description, Required: !n.nullKeeps}
		if wanted[i].Type.Nullable = f.Type.Nullable || n.nullKeeps; f.Partial {
			wanted[i].Type.Fields = lists.Map(wanted[i].Type.Fields, optional)
		}
	}
	return wanted
}

func (n *llmNode) askForFields(ctx context.Context, task *engine.Task, prompt Prompt) error {
	object, err := generateObject(ctx, task, n.model, prompt, n.wantedFields())
	if err != nil {
		return err
	}
	return n.writeFields(task, object)
}

func (n *llmNode) writeFields(task *engine.Task, object map[string]any) error {
	for _, f := range n.into {
		v := object[f.Name]
		if v == nil && (n.nullKeeps || f.Partial) {
			continue
		}
		if f.Partial {
			v = withoutNullKeys(v)
		}
		if err := f.Write(task, v); err != nil {
			return err
		}
	}
	return nil
}

// mustBeGiven reports whether a model must give an object's field. If it could leave
// it out, a zero or an enum's first value would look like its answer.
func mustBeGiven(f value.Field) bool { return f.Default == nil && !f.Type.Nullable }
