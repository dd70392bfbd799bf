package flowtest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/exprs"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/text/textfile"
)

// This file tells an editor where a test or an evaluation names parts of its flow.

func (r *reader) isIndexing() bool { return r.index != nil && r.flow != nil }

// layoutOf also takes a flow with errors if only completion is wanted, since most of its names still hold.
func (r *reader) layoutOf(source dsl.Source) (*inspect.Layout, error) {
	if r.index == nil || r.index.Completing == "" {
		return layoutOf(source, r.fsys)
	}
	var flow inspect.Flow
	options := lookOnly(r.fsys)
	inspect.Capture(&options, &flow)
	dsl.Check(source, options)
	return flow.Layout(), nil
}

func (r *reader) indexExpression(n *syntax.Node, scope *exprs.Scope, isTemplate bool) {
	if r.isIndexing() {
		r.index.Expression(inspect.Expression{Node: n, Scope: scope, IsTemplate: isTemplate, Of: r.flow.Names})
	}
}

// indexNodes takes a list of the flow's own nodes. A path may hold one twice.
func (r *reader) indexNodes(n *syntax.Node) {
	if !r.isIndexing() {
		return
	}
	for _, word := range n.OneOrMany() {
		r.index.Refer(r.flow.Names, inspect.Node, word)
		r.index.OfferWhole(word, func() []inspect.Choice { return inspect.All(r.flow.Names, inspect.Node) })
	}
}

func (r *reader) nodeChoices() []inspect.Choice {
	return inspect.Named(r.flow.Names, inspect.Node, allNodes(r.flow))
}

func (r *reader) indexAnswers(n *syntax.Node) {
	if n == nil || !r.isIndexing() {
		return
	}
	r.index.OfferKeys(n, r.nodeChoices)
	r.index.Resolve(func(refs *inspect.References) {
		for _, pair := range n.Pairs {
			refs.AddNode(r.flow.Names, pair.Key.Text, pair.Key, 0)
		}
	})
}

func (r *reader) indexMocks(n *syntax.Node) {
	if n == nil || !r.isIndexing() {
		return
	}
	r.index.OfferKeys(n, func() []inspect.Choice {
		return append(r.nodeChoices(), inspect.Words(inspect.Tool, lists.Map(r.flow.Tools, func(name string) string { return toolPrefix + name })...)...)
	})
	for _, pair := range n.Pairs {
		r.offerInAnswer(pair.Key.Text, pair.Value)
		r.index.Resolve(func(refs *inspect.References) {
			if strings.HasPrefix(pair.Key.Text, toolPrefix) {
				r.referToTool(refs, pair.Key)
				return
			}
			flows, node := refs.AddNode(r.flow.Names, pair.Key.Text, pair.Key, 0)
			for _, flow := range flows {
				referFromAnswer(refs, flow, node, pair.Value)
			}
		})
	}
}

func (r *reader) offerInAnswer(node string, answer *syntax.Node) {
	for _, item := range answer.Items {
		r.offerInAnswer(node, item)
	}
	r.index.OfferKeys(answer, func() []inspect.Choice {
		names, keys := r.flow.Names, inspect.Words(inspect.Key, "error")
		if !callsModel(r.flow.Graph, node) {
			return keys
		}
		filled := slices.DeleteFunc(names.Declared(inspect.Field), func(field string) bool { return field == r.flow.Graph.Conversation || !fills(names, node, field) })
		return slices.Concat(inspect.Named(names, inspect.Field, filled), inspect.Words(inspect.Key, "tool_calls"), keys)
	})
	for _, call := range answer.Get("tool_calls").OneOrMany() {
		r.index.OfferWhole(call.Get("name"), func() []inspect.Choice {
			return inspect.Named(r.flow.Names, inspect.Tool, append(sortedKeys(r.flow.Names.Callees()), r.flow.Tools...))
		})
	}
}

// referToTool takes NAME or ENTRY/NAME, perhaps after tool:. A subflow's tool of that name is meant too.
func (r *reader) referToTool(refs *inspect.References, n *syntax.Node) {
	written := strings.TrimLeft(strings.TrimPrefix(n.Text, toolPrefix), " ")
	name, _, _ := strings.Cut(written, "/")
	for _, flow := range inspect.WithSubflows(r.flow.Names) {
		refs.Add(flow, inspect.Tool, name, n, len(n.Text)-len(written))
		refs.AddCall(flow, name, n, len(n.Text)-len(written), nil)
	}
}

// referFromAnswer finds the tools that a model's answer calls, and the fields that it fills.
func referFromAnswer(refs *inspect.References, flow inspect.Names, node string, answer *syntax.Node) {
	for _, item := range answer.Items {
		referFromAnswer(refs, flow, node, item)
	}
	for _, call := range answer.Get("tool_calls").OneOrMany() {
		if name := call.Given("name"); name != nil {
			refs.AddCall(flow, name.Text, name, 0, call.Get("args"))
		}
	}
	if isError(answer) || answer.Given("tool_calls") != nil {
		return
	}
	for _, pair := range answer.Pairs {
		if fills(flow, node, pair.Key.Text) {
			refs.Add(flow, inspect.Field, pair.Key.Text, pair.Key, 0)
		}
	}
	asText, _ := value.ParseJSON(answer.Text)
	object, _ := asText.(map[string]any)
	for key := range object {
		if at := strings.Index(answer.Text, `"`+key+`"`); at >= 0 && fills(flow, node, key) {
			refs.Add(flow, inspect.Field, key, answer, at+1)
		}
	}
}

func fills(flow inspect.Names, node, field string) bool {
	writers, _ := flow.Accesses(field)
	return slices.Contains(writers, node)
}

// indexEvaluation reads the turns as they are written. What that finds is wrong, since no case has filled them in.
func (r *reader) indexEvaluation(root *syntax.Node, s *script, t *caseTable) {
	if !r.isIndexing() {
		return
	}
	unfilled := &reader{index: r.index, flow: r.flow, scope: r.scope, uploads: engine.Uploads{}}
	unfilled.settings(s.root)
	for _, turn := range slices.Concat(s.root.Get("turns").OneOrMany(), s.turnsInCases(t), []*syntax.Node{s.single}) {
		if turn == s.single || unfilled.mapping(turn, "a turn", turnOptions()) {
			unfilled.turn(turn)
		}
	}
	names := r.flow.Names
	r.index.OfferWhole(root.Get("live"), func() []inspect.Choice { return inspect.All(names, inspect.Tool) })
	for _, n := range root.Get("live").OneOrMany() {
		r.index.Resolve(func(refs *inspect.References) { r.referToTool(refs, n) })
	}
	scores := unfilled.entries(root.Given("scores"), "")
	r.index.OfferKeys(root.Get("min"), func() []inspect.Choice {
		return inspect.Words(inspect.Key, lists.Map(scores, func(pair syntax.Pair) string { return pair.Key.Text })...)
	})
	for _, pair := range scores {
		if model := pair.Value.Given("model"); model != nil {
			r.index.Refer(names, inspect.Model, model)
			r.index.OfferWhole(model, func() []inspect.Choice { return inspect.All(names, inspect.Model) })
		}
	}
}

// turnsInCases returns what cases in YAML give as whole turns, or as whole values of a turn's keys.
func (s *script) turnsInCases(t *caseTable) (turns []*syntax.Node) {
	for _, pair := range slices.Concat(s.root.Pairs, s.single.Pairs) {
		source, _ := soleExpression(pair.Value.Text)
		column, isColumn := strings.CutPrefix(strings.TrimSpace(source), "case.")
		for _, c := range t.rows {
			switch cell := c.cells[column]; {
			case !isColumn || cell == nil || cell.IsScalar() || cell.Pos.Column == 0:
			case pair.Key.Text == "turns":
				turns = append(turns, cell.Items...)
			default:
				turns = append(turns, &syntax.Node{Kind: syntax.Map, Pos: cell.Pos, Pairs: []syntax.Pair{{Key: pair.Key, Value: cell}}})
			}
		}
	}
	return turns
}

// indexRecording finds the nodes in a test file's recording. The recorded requests stay as they were made.
func (r *reader) indexRecording(testPath string) {
	if !r.isIndexing() {
		return
	}
	r.index.Resolve(func(refs *inspect.References) {
		data, _ := textfile.ReadFS(r.fsys, RecordingOf(testPath), syntax.MaxFileSize) // most tests have none
		file, _ := syntax.Parse(RecordingOf(testPath), data)
		for _, calls := range cmp.Or(file.Root.Given("recordings"), &syntax.Node{}).Pairs {
			for _, call := range calls.Value.OneOrMany() {
				if n := call.Given("node"); n != nil {
					refs.AddNode(r.flow.Names, n.Text, n, 0)
				}
			}
		}
	})
}
