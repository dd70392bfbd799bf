package check

import (
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/routing"
)

// A shape is the flow's graph with its names resolved, and without the edges
// that can never be taken.
type shape struct {
	*routing.Graph
	nodes     []engine.Node
	index     map[string]int
	reachable []bool // by vertex, from START or an intercept

	dead      map[*routing.Route][]int // the edges after one that has no condition
	uncertain map[*routing.Route]bool  // an error may have hidden an edge's condition
}

func newShape(o *Outline) shape {
	g := o.Flow
	s := shape{
		Graph: routing.NewGraph(len(g.Nodes), len(g.Edges)), nodes: g.Nodes, index: make(map[string]int, len(g.Nodes)+1),
		dead: map[*routing.Route][]int{}, uncertain: map[*routing.Route]bool{},
	}
	for i := range g.Nodes {
		s.index[g.Nodes[i].Name] = i
	}
	s.index[engine.Start] = s.Start
	for i, edge := range g.Edges {
		r := s.AddRoute(edge.From, s.indexes(edge.From))
		if n := len(r.Edges); n > 0 && !o.Edges[r.Edges[n-1]].has("when") && !o.Edges[r.Edges[n-1]].Faulty {
			s.dead[r] = append(s.dead[r], i)
			continue
		}
		s.AddEdge(r, i, s.indexes(edge.To))
		if o.Edges[i].Faulty && !o.Edges[i].has("when") {
			s.uncertain[r] = true
		}
	}
	for i := range g.Nodes {
		if handler, ok := s.index[g.Nodes[i].OnError]; ok && g.Nodes[i].OnError != engine.Continue {
			s.AddHandler(i, handler)
		}
	}
	s.reachable = make([]bool, len(s.Successors))
	s.Mark(s.reachable, []int{s.Start})
	for _, intercept := range g.Intercepts {
		s.Mark(s.reachable, s.indexes(intercept.To))
	}
	return s
}

// indexes resolves names, leaving out END.
func (s *shape) indexes(names []string) []int {
	indexes := make([]int, 0, len(names))
	for _, name := range names {
		if i, ok := s.index[name]; ok && name != engine.End {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (s *shape) name(node int) string {
	if node == s.Start {
		return engine.Start
	}
	return s.nodes[node].Name
}
