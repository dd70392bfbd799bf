package flowtest

import (
	"context"
	"fmt"
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/toolcall"
)

const standIn = "(not kept)"

// infer works out the answer to a call that was not traced, from what its node
// wrote. When the step ends, compare checks that the answer wrote the same.
func (p *player) infer(v *visit, call engine.Call) (storedOutcome, error) {
	reply := func(text string) (storedOutcome, error) {
		return storedOutcome{result: value.Message{Content: text}}, nil
	}
	targets, isList := p.into.targetsOf(call.Node)
	isModel := call.Kind == engine.ModelCall
	v.guessed = true
	switch node := p.into.nodeOf(call.Node); {
	case node == nil:
	case node.Type == "extract-memory":
		p.notef("%s needs --trace: the history does not keep what its model answered, so {} stands in, and nothing is remembered", call.Node)
		return reply("{}")
	case node.Type == "retrieve":
		p.notef("%s needs --trace: the history does not keep how its model rewrote the question, so an empty answer stands in", call.Node)
		return reply("")
	case isModel && len(v.replies) > 0 && (targets == nil || call.Node == topNode(call.Node) || targets[0].Type.Kind == value.Messages):
		// A subflow's messages may also be those of its questions and reply nodes.
		for len(v.replies) > 1 && v.replies[0].Author != "" && v.replies[0].Author != node.Name && v.replies[0].Author != topNode(call.Node) {
			v.replies = v.replies[1:]
		}
		message := v.replies[0]
		v.replies, v.guessed = v.replies[1:], call.Node != topNode(call.Node)
		for _, t := range targets {
			v.inferred[t.stored] = v.inferred[t.stored] || v.guessed
		}
		return storedOutcome{result: message}, nil
	case node.Type == "call" && targets == nil:
		p.notef("%s needs --trace: the tool's result is written to no field, so %q stands in", call.Node, standIn)
		return storedOutcome{result: standIn}, nil
	case len(targets) == 1 && targets[0].stored == "" && targets[0].Type.Kind == value.String && !wantsObject(call) && !call.KeepFailure && len(v.Changes) > 0:
		p.notef("%s needs --trace: its answer stays inside the subflow, so %q stands in", call.Node, standIn)
		for _, c := range v.Changes {
			v.inferred[c.Field] = true
		}
		if isModel {
			return reply(standIn)
		}
		return storedOutcome{result: standIn}, nil
	}
	if !slices.ContainsFunc(targets, func(t target) bool { return t.stored != "" && t.Type.Kind != value.Messages }) || call.KeepFailure {
		return storedOutcome{}, needsTrace(call.Node, "the history keeps only what reached the thread's state, and its answer did not")
	}
	object := map[string]any{}
	for _, t := range targets {
		if written, found := p.valueFor(v, t, call.Index); found {
			object[t.Name] = written
		}
		place := fmt.Sprintln(t.stored, call.Index)
		if v.inferred[t.stored] = true; v.taken[place] {
			p.notef("%s needs --trace: state.%s keeps only the last of several answers, so that stands in for the others", topNode(call.Node), t.stored)
		}
		v.taken[place] = true
	}
	only, found := object[targets[0].Name]
	switch {
	case isModel && (isList || wantsObject(call)):
		return reply(value.JSON(object))
	case isList:
		return storedOutcome{result: object}, nil
	case !found:
		return storedOutcome{}, needsTrace(call.Node, "its answer left state."+targets[0].stored+" as it was")
	case isModel:
		return reply(value.Text(only))
	case targets[0].Type.IsFiles():
		return storedOutcome{result: toolcall.WithFiles("", value.ListOf(value.FileType()).Files(oneOrMany(only)))}, nil
	default:
		return storedOutcome{result: only}, nil
	}
}

func oneOrMany(v any) []any {
	if list, isList := v.([]any); isList {
		return list
	}
	return []any{v}
}

// wantsObject reports whether a model is asked for JSON. An agent with tools asks in a last system message.
func wantsObject(call engine.Call) bool {
	messages, _ := member(call.Body, "messages").([]value.Message)
	return outputShapeOf(call).structured || len(messages) > 1 && messages[len(messages)-1].Role == value.RoleSystem && member(call.Body, "tools") != nil
}

// valueFor returns what a node, or one of its items, sent through a field's reducer.
func (p *player) valueFor(v *visit, t target, index int) (_ any, found bool) {
	field, _ := p.graph.Field(t.stored)
	i := slices.IndexFunc(v.Changes, func(c engine.Change) bool { return c.Field == t.stored })
	if i < 0 { // adding nothing to a list makes no change
		return []any{}, field.Reducer == engine.Append || field.Reducer == engine.Union
	}
	if v.written[t.stored] == nil { // once, not for each item
		v.written[t.stored] = p.clean(v.Changes[i].Value)
	}
	written := v.written[t.stored]
	list, isList := written.([]any)
	_, wantsList := t.Type.Element()
	switch sum, isNumber := number(written); {
	case index != engine.NoIndex && isList:
		at := index
		for earlier := range v.silent {
			if earlier < index {
				at--
			}
		}
		if at >= len(list) {
			return nil, false
		}
		return list[at], true
	case index != engine.NoIndex && p.key != "":
		entries, _ := written.(map[string]any)
		written, found = entries[p.key]
		return written, found
	case isNumber && field.Reducer == engine.Add:
		before, _ := number(p.state[t.stored])
		return asJSON(sum - before), true
	case isList && len(list) == 1 && !wantsList && v.Changes[i].Op == engine.OpAppend:
		return list[0], true
	}
	return written, true
}

func number(v any) (float64, bool) {
	if n, isInt := v.(int); isInt {
		return float64(n), true
	}
	n, isFloat := v.(float64)
	return n, isFloat
}

// watchKeys has the nodes of a graph that has not run yet tell the keys of their items.
func (s *threadSource) watchKeys(graph *engine.Graph) {
	if s.watched[graph] {
		return
	}
	s.watched[graph] = true
	for i, node := range graph.Nodes {
		graph.Nodes[i].Action = func(ctx context.Context, task *engine.Task) error {
			if s.key = ""; node.Key != nil {
				s.key, _ = node.Key(&task.Scope) // an item whose key fails does not run
			}
			return node.Action(ctx, task)
		}
	}
}
