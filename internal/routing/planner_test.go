package routing_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/routing"
)

// Nodes are letters. "ab>cd" is an edge from a and b to c and d, and "a!b" sends
// a's failure to b. Of the edges with one from, the first is taken.
func TestAJoinWaitsOnlyForMembersThatCanStillRun(t *testing.T) {
	for _, c := range []struct {
		name, edges, first, failing string
		want                        string // the steps; a * for each join that waits during one
	}{
		{name: "all arrive together", edges: "ab>z", first: "ab", want: "ab z"},
		{name: "a longer branch", edges: "b>c c>d ad>z", first: "ab", want: "ab c* d* z"},
		{name: "a member that never started", edges: "ab>z", first: "a", want: "a z"},
		{name: "an unrelated branch", edges: "ab>z x>y", first: "ax", want: "ax yz"},
		{name: "until the branch turns away", edges: "b>c c>x c>d ad>z", first: "ab", want: "ab c* xz"},
		{name: "no member arrives", edges: "a>x a>b bc>z", first: "a", want: "a x"},
		{name: "a member that only a handler reaches", edges: "b>c ad>z c!d", first: "ab", failing: "c", want: "ab c* d* z"},
		{name: "a member that fails", edges: "ab>z b!x", first: "ab", failing: "b", want: "ab xz"},
		{name: "a member behind another join", edges: "ad>z bc>d", first: "ab", want: "ab d* z"},
		{name: "a member that arrives twice", edges: "x>a b>c c>d ad>z", first: "abx", want: "abx ac* d* z"},
		{name: "a path through the join itself", edges: "ab>z ab>b x>y y> y>a", first: "ax", want: "ax yz"},
		{name: "joins that wait for each other", edges: "ab>d cd> cd>b", first: "ac", want: "ac d*"},
	} {
		t.Run(c.name, func(t *testing.T) {
			g, next, steps := graphOf(c.edges), nodesOf(c.first), []string{}
			firstEdge := func(r *routing.Route) (int, error) { return r.Edges[0], nil }
			var p routing.Planner
			for ; len(next) > 0 && len(steps) < 10; next = slices.Clone(p.Next) {
				letters := lists.Map(next, func(node int) byte { return byte('a' + node) })
				steps = append(steps, string(letters)+strings.Repeat("*", len(p.Waiting)))
				p.Begin(g, p.Waiting)
				for _, node := range next {
					if slices.Contains(nodesOf(c.failing), node) {
						p.Fail(node)
					} else if err := p.Finish(node, firstEdge); err != nil {
						t.Fatal(err)
					}
				}
				if err := p.FireJoins(firstEdge); err != nil {
					t.Fatal(err)
				}
			}
			if got := strings.Join(steps, " "); got != c.want || len(p.Waiting) > 0 {
				t.Errorf("ran %q and left %d joins waiting, want %q and none", got, len(p.Waiting), c.want)
			}
		})
	}
}

func graphOf(edges string) *routing.Graph {
	written := strings.Fields(edges)
	g := routing.NewGraph(26, len(written))
	for i, edge := range written {
		if from, to, isEdge := strings.Cut(edge, ">"); isEdge {
			g.AddEdge(g.AddRoute(strings.Split(from, ""), nodesOf(from)), i, nodesOf(to))
		} else {
			g.AddHandler(nodesOf(edge)[0], nodesOf(edge)[2])
		}
	}
	return g
}

func nodesOf(letters string) []int {
	return lists.Map([]byte(letters), func(letter byte) int { return int(letter) - 'a' })
}
