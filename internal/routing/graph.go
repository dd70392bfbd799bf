// Package routing decides which nodes follow a step, and when a join fires. The
// engine runs by these rules, and the checker explores a flow by the same ones.
package routing

import (
	"slices"
	"strings"
)

// A Graph is a flow's nodes and edges as numbered vertices: the nodes by their
// index, then START, then each route. With routes as vertices, a join of n nodes
// that starts m others takes n+m links instead of n×m.
type Graph struct {
	Start      int
	Routes     []*Route   // in the order of their first edges
	RoutesFrom [][]*Route // by node
	Targets    [][]int    // by edge: the nodes that it starts
	OnError    []int      // by node: the node that handles its failure, or None
	Successors [][]int    // by vertex; for a node, its routes, then its handler, then what follows from handoffs
	Handoffs   [][]int    // by node: those to which it may hand on; nil if no node has any

	byKey map[string]*Route
}

// None stands for no node and for no edge.
const None = -1

// A Route is the edges that share one from. With several members it is a join.
type Route struct {
	Vertex  int
	From    []string // sorted
	Members []int
	Edges   []int // in the order in which they are tried
}

// NewGraph returns a graph with no links, and room for that many nodes and edges.
func NewGraph(nodes, edges int) *Graph {
	return &Graph{
		Start: nodes, RoutesFrom: make([][]*Route, nodes+1), Targets: make([][]int, edges), OnError: slices.Repeat([]int{None}, nodes+1),
		Successors: make([][]int, nodes+1, nodes+1+edges), byKey: make(map[string]*Route, edges),
	}
}

// Key identifies the route of an edge by its from, in any order.
func Key(from []string) string { return strings.Join(sorted(from), "\x00") }

// sorted returns names in order and without repeats. Those of a checkpoint are
// so already, and are not copied.
func sorted(names []string) []string {
	for i := 1; i < len(names); i++ {
		if names[i-1] >= names[i] {
			names = slices.Clone(names)
			slices.Sort(names)
			return slices.Compact(names)
		}
	}
	return names
}

// Route returns the route with that from, or nil.
func (g *Graph) Route(from []string) *Route { return g.byKey[Key(from)] }

// RouteAt returns the route that is the given vertex.
func (g *Graph) RouteAt(vertex int) *Route { return g.Routes[vertex-g.Start-1] }

// AddRoute returns the route with that from, which it adds if it is new. members
// are the nodes that from names.
func (g *Graph) AddRoute(from []string, members []int) *Route {
	key := Key(from)
	r := g.byKey[key]
	if r == nil {
		r = &Route{Vertex: len(g.Successors), From: sorted(from), Members: members}
		g.byKey[key], g.Routes, g.Successors = r, append(g.Routes, r), append(g.Successors, nil)
		for _, member := range members {
			g.RoutesFrom[member] = append(g.RoutesFrom[member], r)
			g.Successors[member] = append(g.Successors[member], r.Vertex)
		}
	}
	return r
}

// AddEdge makes an edge the last choice of its route.
func (g *Graph) AddEdge(r *Route, edge int, targets []int) {
	r.Edges, g.Targets[edge] = append(r.Edges, edge), targets
	g.Successors[r.Vertex] = append(g.Successors[r.Vertex], targets...)
}

// AddHandler sends a node's failure to another node. Call it after adding all routes.
func (g *Graph) AddHandler(node, handler int) {
	g.OnError[node], g.Successors[node] = handler, append(g.Successors[node], handler)
}

// AddHandoffs links each node to those that it may hand on to. Call it last.
func (g *Graph) AddHandoffs(byNode [][]int) {
	g.Handoffs = byNode
	for node, targets := range byNode {
		g.Successors[node] = append(g.Successors[node], targets...)
		if len(targets) == 0 || len(g.RoutesFrom[node]) == 0 {
			continue
		}
		for _, standIn := range g.StandIns(node) {
			if g.Exit(standIn, node) == node {
				g.Successors[standIn] = append(g.Successors[standIn], g.Successors[node][:len(g.RoutesFrom[node])]...)
			}
		}
	}
}

// StandIns returns the other nodes that a node can hand on to, directly or through others.
func (g *Graph) StandIns(node int) []int {
	if g.Handoffs == nil {
		return nil
	}
	found, seen := []int{node}, map[int]bool{node: true}
	for i := 0; i < len(found); i++ {
		for _, target := range g.Handoffs[found[i]] {
			if !seen[target] {
				found, seen[target] = append(found, target), true
			}
		}
	}
	return found[1:]
}

// Exit returns the node whose edges are followed after one that stood in for
// entry: its own, or if it has none the entry's.
func (g *Graph) Exit(standIn, entry int) int {
	if len(g.RoutesFrom[standIn]) > 0 {
		return standIn
	}
	return entry
}

// Mark marks the vertices in from and all that can follow them, whatever the
// conditions. It returns how many nodes were not marked before.
func (g *Graph) Mark(marked []bool, from []int) (nodes int) {
	for _, v := range from {
		if marked[v] {
			continue
		}
		if marked[v] = true; v < g.Start {
			nodes++
		}
		nodes += g.Mark(marked, g.Successors[v])
	}
	return nodes
}

// A Visited is a set of vertices that is emptied in constant time.
type Visited struct {
	round int
	last  []int // by vertex: the round in which it was added
}

// Reset empties the set, and makes room for the vertices below size.
func (s *Visited) Reset(size int) {
	if s.round++; len(s.last) < size {
		s.last = make([]int, size)
	}
}

// Add reports whether v is new.
func (s *Visited) Add(v int) bool {
	isNew := s.last[v] != s.round
	s.last[v] = s.round
	return isNew
}

// Search reports whether match holds for a vertex in from, or for one that links
// lead to from there. It adds the vertices that it tries, and skips those in the set.
func (s *Visited) Search(links [][]int, from []int, match func(v int) bool) bool {
	for _, v := range from {
		if s.Add(v) && (match(v) || s.Search(links, links[v], match)) {
			return true
		}
	}
	return false
}
