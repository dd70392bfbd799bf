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

// flood visits vertices along links, and goes on from those for which visit is true.
func flood(links [][]int, from []int, visit func(v int) bool) {
	for stack := slices.Clone(from); len(stack) > 0; {
		v := stack[len(stack)-1]
		if stack = stack[:len(stack)-1]; visit(v) {
			stack = append(stack, links[v]...)
		}
	}
}

func reversed(links [][]int) [][]int {
	back := make([][]int, len(links))
	for from, targets := range links {
		for _, to := range targets {
			back[to] = append(back[to], from)
		}
	}
	return back
}

// components gives the vertices that can reach each other the same number (Tarjan).
func components(links [][]int) []int {
	component, low := make([]int, len(links)), make([]int, len(links))
	var stack []int
	var count int
	var visit func(v int)
	visit = func(v int) {
		count++
		order, depth := count, len(stack)
		low[v], stack = order, append(stack, v)
		for _, to := range links[v] {
			if low[to] == 0 {
				visit(to)
			}
			if component[to] == 0 {
				low[v] = min(low[v], low[to])
			}
		}
		if low[v] == order {
			for _, member := range stack[depth:] {
				component[member] = order
			}
			stack = stack[:depth]
		}
	}
	for v := range links {
		if low[v] == 0 {
			visit(v)
		}
	}
	return component
}

// A budget bounds an analysis to work in proportion to the flow's size.
type budget int

func (s *shape) newBudget() budget {
	const least, perLink = 100_000, 40
	size := 0
	for _, targets := range s.successors {
		size += 1 + len(targets)
	}
	return budget(least + perLink*size)
}

func (b *budget) spend(work int) bool {
	*b -= budget(work)
	return *b > 0
}

// A visited is a set of small numbers that is emptied in no time.
type visited struct {
	round int
	last  map[int]int
}

func (v *visited) reset() {
	if v.round++; v.last == nil {
		v.last = map[int]int{}
	}
}

// add reports whether i is new.
func (v *visited) add(i int) bool {
	isNew := v.last[i] != v.round
	v.last[i] = v.round
	return isNew
}
