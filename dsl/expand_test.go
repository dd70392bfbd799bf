package dsl_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/testkit/modeltest"
	"github.com/graphrun/graphrun/nodes"
)

// toolLoop calls a model and its tools in turn.
var toolLoop = nodes.Spec{
	Type: "loop",
	Options: []nodes.Option{
		{Name: "system", Kind: nodes.Text},
		{Name: "tools", Kind: nodes.ToolName, Many: true, Required: true},
		{Name: "messages", Kind: nodes.EditField, Default: "messages", Accepts: []value.Kind{value.Messages}},
		{Name: "rounds", Kind: nodes.Constant, Type: value.Type{Kind: value.Int}, Default: 5},
		{Name: "spare", Kind: nodes.Text},
	},
	Expand: func(name string, options nodes.OptionReader) nodes.Expansion {
		more := fmt.Sprintf("has_tool_calls(state[%q]) && run.visits[%q] < %v", options.Field("messages").Name, name+".tools", options.Constant("rounds"))
		return nodes.Expansion{
			Nodes: []nodes.InnerNode{
				{Name: "model", Spec: nodes.Builtin("llm"), Forward: map[string]string{"system": "system", "tools": "tools", "messages": "messages"}},
				{Name: "tools", Spec: nodes.Builtin("tools"), Forward: map[string]string{"messages": "messages"}},
			},
			Edges: []nodes.InnerEdge{
				{From: []string{"model"}, To: []string{"tools"}, When: more},
				{From: []string{"model"}, To: []string{engine.End}},
				{From: []string{"tools"}, To: []string{"model"}},
			},
		}
	},
}

func withTypes(specs ...nodes.Spec) dsl.Options {
	return dsl.Options{Nodes: append(nodes.Catalogue(), specs...), Getenv: noEnvironment}
}

const loopHeader = "tools: {double: {parameters: {n: int}, expr: args.n * 2, approve: '${vars.careful}'}}\nvars: {careful: false}\n"

// startLoop's model calls the tool until it has two results, and fails if told to.
func startLoop(t *testing.T, flow string, vars map[string]string) conversation {
	server := modeltest.Start(t, func(r modeltest.Request) modeltest.Response {
		switch last := r.Last().Content; last {
		case "fail":
			return modeltest.Response{Status: 400}
		case "4":
			return modeltest.Response{Text: "It is 4."}
		case "2":
			return modeltest.Response{ToolCalls: []modeltest.ToolCall{{Name: "double", Args: `{"n":2}`}}}
		default:
			return modeltest.Response{ToolCalls: []modeltest.ToolCall{{Name: "double", Args: `{"n":1}`}}}
		}
	})
	options := withTypes(toolLoop)
	options.Model, options.BaseURL, options.Vars = "openai/x", server.URL, vars
	return start(t, sourceOf(completed(loopHeader+"state: {chat: messages}\n"+flow)), options)
}

func TestEdgesAreWiredToAnExpansionsEntryAndExit(t *testing.T) {
	const rounds, after = "a a.tools a a.tools a a.end", "\n  z: {type: set}\n"
	for _, c := range []struct{ name, flow, message, want string }{
		{"a chain", "a: {type: loop, tools: double}" + after, "go", rounds + " z"},
		{"an option that Expand reads", "a: {type: loop, tools: double, rounds: 1}" + after, "go", "a a.tools a a.end z"},
		{"when is tested once", "a: {type: loop, tools: double, when: len(state.chat) == 1}" + after, "go", "a.start " + rounds + " z"},
		{"a false when skips it all", "a: {type: loop, tools: double, when: input != 'go'}" + after, "go", "a.start a.end z"},
		{"continue goes on after it", "a: {type: loop, tools: double, on_error: continue}" + after, "fail", "a a.end z"},
		{
			"on_error replaces its edges", "a: {type: loop, tools: double, on_error: y}\n  y: {type: set}" + after + "edges: [{from: START, to: a}, {from: a, to: z}]\n",
			"fail", "a y",
		},
		{
			"a join waits for the exit", "a: {type: loop, tools: double}\n  b: {type: set}" + after + "edges: [{from: START, to: [a, b]}, {from: [a, b], to: z}]\n",
			"go", "a b a.tools a a.tools a a.end z",
		},
		{
			"an intercept leads to the entry", "a: {type: loop, tools: double, when: 'false'}" + after + "edges: [{from: START, to: z}]\nintercept: [{when: 'true', to: a}]\n",
			"go", "a.start a.end",
		},
		{
			"on_error leads to the entry", "a: {type: loop, tools: double, when: 'false'}\n  z: {type: llm, on_error: a}\nedges: [{from: START, to: z}]\n",
			"fail", "z a.start a.end",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			result := startLoop(t, "nodes:\n  "+c.flow, nil).send(c.message)
			if got := strings.Join(result.Path, " "); got != c.want || result.Status != engine.Done {
				t.Errorf("ran %s (%v), want %s", got, result.Failure, c.want)
			}
		})
	}
}

func TestAThreadWaitsAndResumesInsideAnExpansion(t *testing.T) {
	thread := startLoop(t, "nodes:\n  a: {type: loop, tools: double}\n", map[string]string{"careful": "true"})
	for _, message := range []string{"go", "yes"} {
		if result := thread.send(message); len(result.Questions) != 1 || result.Questions[0].Node != "a.tools" {
			t.Fatalf("after %q: %+v", message, result)
		}
	}
	if result := thread.send("yes"); result.Reply != "It is 4." {
		t.Errorf("got %+v", result)
	}
}

func TestInnerNodesInheritRetryAndTimeout(t *testing.T) {
	graph := startLoop(t, "nodes:\n  a: {type: loop, tools: double, timeout: 3s, retry: {attempts: 2}, description: Sums.}\n", nil).flow.Graph
	var got []string
	for _, n := range graph.Nodes {
		got = append(got, fmt.Sprint(n.Name, " ", n.Timeout, " ", n.Attempts, " ", n.Description))
	}
	if want := "a 3s 2 Sums.|a.tools 3s 2 |a.end 0s 0 "; strings.Join(got, "|") != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFindingsInAnExpansionPointAtWhatWasWritten(t *testing.T) {
	const bounded = "state: {messages: {type: messages, keep_last: 9}, n: {type: int, nullable: true}}\nnodes:\n"
	for name, text := range map[string]string{
		"none":                  bounded + "  a: {type: loop, tools: double}",
		"a forwarded option":    bounded + "  a:\n    type: loop\n    tools: [duble] ### unknown-tool «duble»\n    system: ${state.m} ### unknown-field «m»",
		"a missing option":      bounded + "  a: ### missing-key «a» needs `tools`\n    type: loop\n    system: ${state.m} ### unknown-field",
		"an option for Expand":  bounded + "  a: {type: loop, tools: double, rounds: many} ### type-mismatch «many»",
		"a field for Expand":    bounded + "  a: {type: loop, tools: double, messages: n} ### type-mismatch «n»",
		"an unused option":      bounded + "  a: {type: loop, tools: double, spare: x} ### unused-option «spare»",
		"an inherited option":   bounded + "  a: {type: loop, tools: double, timeout: soon} ### invalid-value «soon»",
		"for_each":              bounded + "  a: {type: loop, tools: double, for_each: 1..2} ### unknown-key «for_each»",
		"a cache not offered":   bounded + "  a: {type: loop, tools: double, cache: 1h} ### unknown-key «cache»",
		"an inner node's trait": "state: {messages: messages}\nnodes:\n  a: {type: loop, tools: double} ### untrimmed-messages «a»",
		"a null":                bounded + "  a: {type: loop, tools: double, system: '${state.n + 1}'} ### nullable-use",
		"a null under when":     bounded + "  a: {type: loop, tools: double, system: '${state.n + 1}', when: state.n != null}",
		"a name that is taken":  bounded + "  a: {type: loop, tools: double}\n  a.tools: {type: set} ### invalid-name «a.tools»",
		"an inner node's name":  bounded + "  a: {type: loop, tools: double}\nedges: [{from: START, to: a}, {from: a, to: a.tools}] ### unknown-node «a.tools»",
		"no path to it":         bounded + "  a: {type: loop, tools: double} ### unreachable «a»\n  z: {type: set}\nedges: [{from: START, to: z}]",
	} {
		t.Run(name, func(t *testing.T) {
			s := parseSample(name, loopHeader+text)
			s.text = completed(s.text)
			s.verify(t, dsl.Check(sourceOf(s.text), withTypes(toolLoop)))
		})
	}
}

func TestAFaultyExpansionIsReportedAtItsNode(t *testing.T) {
	idle := nodes.InnerNode{Name: "x", Spec: nodes.Builtin("set")}
	edge := func(from, to string) []nodes.InnerEdge {
		return []nodes.InnerEdge{{From: []string{from}, To: []string{to}}}
	}
	for want, plan := range map[string]nodes.Expansion{
		"has no nodes":      {},
		`a node called "x"`: {Nodes: []nodes.InnerNode{idle, idle}},
		`called "b.end"`:    {Nodes: []nodes.InnerNode{idle, {Name: "b.end", Spec: idle.Spec}}},
		"has no Build":      {Nodes: []nodes.InnerNode{{Name: "x", Spec: nodes.Builtin("sett")}}},
		"forwards `y`":      {Nodes: []nodes.InnerNode{{Name: "x", Spec: idle.Spec, Forward: map[string]string{"update": "y"}}}},
		"from [x] to [y]":   {Nodes: []nodes.InnerNode{idle}, Edges: edge("x", "y")},
		"has no way out":    {Nodes: []nodes.InnerNode{idle}, Edges: edge("x", "x")},
	} {
		spec := nodes.Spec{Type: "odd", Expand: func(string, nodes.OptionReader) nodes.Expansion { return plan }}
		found := dsl.Check(sourceOf(completed("nodes:\n  a: {type: odd}\n")), withTypes(spec))
		if !found.HasErrors() || found[0].Line != 2 || !strings.Contains(found.Error(), want) {
			t.Errorf("want %q, got %v", want, found)
		}
	}
}

// The checks must go by a type's traits, so renaming every type changes no finding.
func TestChecksDoNotDependOnTheNamesOfTypes(t *testing.T) {
	options, renames := dsl.Options{Getenv: noEnvironment, Nodes: nodes.Catalogue()}, []string{}
	for i := range options.Nodes {
		spec := &options.Nodes[i]
		renames = append(renames, "type: "+spec.Type+",", "type: "+strings.ToUpper(spec.Type)+",", "type: "+spec.Type+"\n", "type: "+strings.ToUpper(spec.Type)+"\n")
		options.Nodes = append(options.Nodes, *spec)
		options.Nodes[len(options.Nodes)-1].Type = strings.ToUpper(spec.Type)
	}
	findings := func(text string) (found []string) {
		for _, d := range dsl.Check(sourceOf(text), options) {
			found = append(found, fmt.Sprint(d.Pos, d.Code))
		}
		return found
	}
	all := samples(t)
	t.Chdir(neighbours(t))
	for _, s := range all {
		if want, got := findings(s.text), findings(strings.NewReplacer(renames...).Replace(s.text)); fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%s: got %v, want %v", s.name, got, want)
		}
	}
}
