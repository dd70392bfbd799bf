package dsl

import (
	"fmt"
	"maps"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/nodes"
)

// seeingArgs returns a compiler for the options whose values reach the user or the state.
func (t toolCompiler) seeingArgs() toolCompiler {
	args := value.MapOf(anyType)
	if t.entry.parameters != nil {
		args = objectOf(t.entry.parameters...)
	}
	return t.withScope(t.c.running.With("args", args).Without("env", "env cannot be read here, since it would reach the state or the user"))
}

func (t toolCompiler) compileApproval() {
	e, n := t.entry, t.value("approve")
	e.asks = e.asks || n != nil && n.Value() != false // a var may turn it on
	if n != nil && n.Kind == syntax.List {
		t.Errorf("approve", "invalid-value", "`approve` is true, or a mapping of when, question and by; every approval may be accepted, edited or refused")
		return
	}
	if n == nil || n.Kind != syntax.Map {
		if t.static("approve") == true {
			e.tool.Approval = &nodes.Approval{}
		}
		return
	}
	s := t.seeingArgs().nested("approve", n, t.pos("approve"), "`approve`")
	approval := &nodes.Approval{}
	if when := s.expression("when", boolType); when != nil {
		guards, _ := when.Guards()
		approval.When = converted{expression{when, s.pos("when")}, boolType.Coerce, s.pos("when")}
		s = s.in(s.scope.Assuming(guards))
	}
	approval.Question = s.Template("question")
	approval.By, _ = s.Constant("by").(string)
	e.tool.Approval = approval
}

func (t toolCompiler) compileUpdates() {
	t = t.seeingArgs()
	before := len(t.owner.Uses)
	updates := nodeBuilder{t.in(t.scope.With("result", t.entry.result))}.Assignments("update")
	for i := before; i < len(t.owner.Uses); i++ {
		t.owner.Uses[i].Optional, t.owner.Uses[i].Sets = true, nil // a model may not call it
	}
	for i, update := range updates {
		if update.Value != nil {
			f := t.c.graph.Fields[t.c.fields[update.Field]]
			updates[i].Value = converted{update.Value, func(v any) (any, error) { return fitUpdate(&f, v) }, t.node.Get("update").Get(f.Name).Pos}
		}
	}
	t.entry.tool.Updates = updates
}

// fitUpdate reads a value that does not suit its field as a call node would read a result.
func fitUpdate(f *engine.Field, v any) (any, error) {
	misfit := f.CheckWrite(v)
	if misfit == nil {
		return v, nil
	}
	for _, t := range writableTypes(f) {
		read, err := nodes.ReadResult(v, t)
		if entries, isObject := read.(map[string]any); isObject && f.Reducer == engine.Merge { // it must not gain the keys that it lacked
			given, _ := v.(map[string]any)
			maps.DeleteFunc(entries, func(key string, _ any) bool { _, isGiven := given[key]; return !isGiven })
		}
		if err == nil && f.CheckWrite(read) == nil {
			return read, nil
		}
	}
	return nil, fmt.Errorf("state.%s: %w", f.Name, misfit)
}
