package check

import (
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
)

// A shape is the graph with its names resolved. A vertex is a node by its
// index, then START, then each route. Having routes as vertices keeps a join of
// n nodes that starts m at n+m links.
type shape struct {
	graph      *engine.Graph
	index      map[string]int
	start      int
	routes     []*route
	routesFrom [][]*route // by node
	targets    [][]int    // by edge
	onError    []int      // by node: where its failure leads, or none
	successors [][]int    // by vertex
	reachable  []bool     // by vertex, from START or an intercept
}

const none = -1

// A route is the edges that share one from. With several members it is a join.
type route struct {
	vertex        int
	key           string
	members       []int
	edges         []int // up to the first that has no condition
	dead          []int // those after it
	hasFaultyEdge bool
}

func routeKey(from []string) string { return strings.Join(slices.Sorted(slices.Values(from)), "\x00") }

func newShape(o *Outline) shape {
	g := o.Graph
	s := shape{graph: g, index: make(map[string]int, len(g.Nodes)+1), start: len(g.Nodes)}
	for i := range g.Nodes {
		s.index[g.Nodes[i].Name] = i
	}
	s.index[engine.Start] = s.start
	s.routesFrom, s.onError = make([][]*route, s.start+1), slices.Repeat([]int{none}, s.start+1)
	for i := range g.Nodes {
		if to, diverts := s.index[g.Nodes[i].OnError]; diverts && g.Nodes[i].OnError != engine.Continue {
			s.onError[i] = to
		}
	}
	s.groupEdges(o.Edges)
	s.link()
	s.reachable = make([]bool, len(s.successors))
	s.mark(s.reachable, []int{s.start})
	for _, intercept := range g.Intercepts {
		s.mark(s.reachable, s.indexes(intercept.To))
	}
	return s
}

func (s *shape) groupEdges(parts []Part) {
	byKey := make(map[string]*route, len(parts))
	for i, edge := range s.graph.Edges {
		s.targets = append(s.targets, s.indexes(edge.To))
		key := routeKey(edge.From)
		r := byKey[key]
		if r == nil {
			r = &route{vertex: s.start + 1 + len(s.routes), key: key, members: s.indexes(edge.From)}
			byKey[key], s.routes = r, append(s.routes, r)
			for _, member := range r.members {
				s.routesFrom[member] = append(s.routesFrom[member], r)
			}
		}
		if n := len(r.edges); n > 0 && !parts[r.edges[n-1]].has("when") && !parts[r.edges[n-1]].Faulty {
			r.dead = append(r.dead, i)
		} else {
			r.edges = append(r.edges, i)
			r.hasFaultyEdge = r.hasFaultyEdge || parts[i].Faulty && !parts[i].has("when")
		}
	}
}

func (s *shape) link() {
	s.successors = make([][]int, s.start+1+len(s.routes))
	for _, r := range s.routes {
		for _, member := range r.members {
			s.successors[member] = append(s.successors[member], r.vertex)
		}
		for _, edge := range r.edges {
			s.successors[r.vertex] = append(s.successors[r.vertex], s.targets[edge]...)
		}
	}
	for node, to := range s.onError {
		if to != none {
			s.successors[node] = append(s.successors[node], to)
		}
	}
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
	if node == s.start {
		return engine.Start
	}
	return s.graph.Nodes[node].Name
}

func (s *shape) routeAt(vertex int) *route { return s.routes[vertex-s.start-1] }

// mark marks all that can follow from, and counts the nodes newly marked.
func (s *shape) mark(marked []bool, from []int) (nodes int) {
	flood(s.successors, from, func(v int) bool {
		if marked[v] {
			return false
		}
		if marked[v] = true; v < s.start {
			nodes++
		}
		return true
	})
	return nodes
}
