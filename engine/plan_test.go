package engine

import (
	"testing"

	"github.com/graphrun/graphrun/engine/store"
)

func TestEdgesAndJoinsPickTheNextNodes(t *testing.T) {
	graph := func(edges string) *Graph { return flow(edges, counters("a b c d e")...) }
	skipping := graph("START>a,b a,b>c")
	skipping.Nodes[1].When = never
	failing := func(edges, onError string) *Graph {
		g := graph(edges)
		g.Nodes[1].Action, g.Nodes[1].OnError = fails, onError
		return g
	}
	for _, c := range []struct {
		name  string
		graph *Graph
		want  string
	}{
		{"no edges", graph(""), ""},
		{"the first match", graph("START>a a>b a>c a>d").when(1, never), "a c"},
		{"an edge sees the whole step", graph("START>a,b a>c a>d").when(1, countBelow(2)), "a,b d"},
		{"a node picked twice", graph("START>b,a a>c b>c"), "a,b c"},
		{"a loop", graph("START>a a>a a>END").when(1, countBelow(3)), "a a a"},
		{"no join, so twice", graph("START>a,b b>c a>d c>d"), "a,b c,d d"},
		{"parallel", graph("START>a,b a,b>c"), "a,b c"},
		{"of unequal length", graph("START>a,b b>c c>d a,d>e"), "a,b c d e"},
		{"exclusive", graph("START>a START>b a,b>c").when(0, never), "b c"},
		{"optional", graph("START>a,b b>c b>END a,c>d").when(1, never), "a,b d"},
		{"a skipped member", skipping, "a c"},
		{"afresh in a loop", graph("START>a,b b>c a,c>d d>a,b d>END").when(3, countBelow(5)), "a,b c d a,b c d"},
		{"not for next time round", graph("START>a a,b>c c>b c>END").when(2, countBelow(3)), "a c b c"},
		{"for another join", graph("START>a,b,c a,d>e b,c>d"), "a,b,c d e"},
		{"for each other", graph("START>a,b a,d>c b,c>d").when(1, countBelow(3)).when(2, countBelow(4)), "a,b c d"},
		{"for a handler", failing("START>a,c c>b a,d>e", "d"), "a,c b d e"},
		{"a handler in place of the edges", failing("START>b b>c", "d"), "b d"},
		{"END as the handler", failing("START>b b>c", End), "b"},
		{"going on after a failure", failing("START>a,b a,b>c", Continue), "a,b c"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t, c.graph)
			r.expect(r.send(""), Done, "")
			same(t, "the steps", r.steps(), c.want)

			// The same must come of stopping after every step.
			r = newRig(t, c.graph)
			r.options.MaxSteps = 1
			for result := r.send(""); result.Status != Done; {
				r.expectFailure(result, kindMaxSteps, "")
				result = r.resume(nil)
			}
			same(t, "the steps, one at a time", r.steps(), c.want)
		})
	}
}

func TestMaxStepsNamesTheLoopAndCanBeResumed(t *testing.T) {
	g := flow("START>a a>b b>c c>b c>d", counters("a b c d")...).when(3, countBelow(7))
	g.MaxSteps = 5
	r := newRig(t, g)
	r.expectFailure(r.send(""), kindMaxSteps, "max_steps (5) in the loop of b, c")
	same(t, "the path", r.resume(nil).Path, []string{"b", "c", "d"})
}

func TestASubflowGoesOnWithAHigherLimit(t *testing.T) {
	child := flow("START>a a>a", counters("a")...).when(1, countBelow(150))
	r := newRig(t, flow("START>sub", node("sub", runs(child))))
	r.expectFailure(r.send(""), kindMaxSteps, "node sub: reached max_steps (100)")
	r.options.MaxSteps = 150
	r.expect(r.resume(nil), Done, "")
}

func TestAFaultyGraphIsRefused(t *testing.T) {
	badDefault := field("f", intType, Replace)
	badDefault.Default = "x"
	for text, g := range map[string]*Graph{
		`no node "frist"; did you mean "first"?`: flow("START>frist", counters("first")...),
		`no node "START"`:                        flow("START>a a>START", counters("a")...),
		`no node "b"`:                            flow("", Node{Name: "a", OnError: "b"}),
		`the name "a" twice`:                     flow("", counters("a a")...),
		`two fields called "count"`:              flow("").with(countField),
		"merge does not suit the type int":       flow("").with(field("f", intType, Merge)),
		"state.f: expected int":                  flow("").with(badDefault),
	} {
		newRig(t, g).refusesInput(text, Input{})
	}
}

// One operation is a round of three steps, after one of which a join waits.
func BenchmarkStepsWithAJoin(b *testing.B) {
	b.ReportAllocs()
	g := flow("START>a,b b>c a,c>d d>a,b d>END", counters("a b c d")...).when(3, countBelow(4*b.N))
	runToDone(b, NewRunner(g, store.InMemory()), Input{})
}
