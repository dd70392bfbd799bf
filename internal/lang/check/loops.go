package check

import (
	"slices"

	"github.com/graphrun/graphrun/internal/routing"
)

// checkEndlessLoops reports the loops that no run can leave.
//
// Everything outside a loop counts as escaped. A route is escaped if one of its edges
// starts only escaped nodes. A node is escaped if all its routes are, or if its
// on_error leads to an escaped node. What is still not escaped when these rules add
// nothing more runs for ever, unless it waits for a person on the way.
func (c *Checker) checkEndlessLoops() {
	loop := components(c.Successors)
	escaped := c.escapes(loop)
	leadsToPerson, backward := make([]bool, len(loop)), routing.Graph{Successors: reversed(c.Successors)}
	for i := range c.Nodes {
		if c.Nodes[i].Waits {
			backward.Mark(leadsToPerson, []int{i})
		}
	}
	names, closing := map[int][]string{}, map[int]int{}
	for v := range loop {
		switch {
		case escaped[v] || !c.reachable[v] || leadsToPerson[v]:
		case v < c.Start:
			names[loop[v]] = append(names[loop[v]], c.name(v))
		case v > c.Start:
			closing[loop[v]] = max(closing[loop[v]], slices.Max(c.RouteAt(v).Edges))
		}
	}
	for id, edge := range closing {
		c.findings.Errorf(c.Edges[edge].Pos, "endless-loop",
			"the loop through %s has no way out, so a run would go round until max_steps; put an edge with a `when` and `to: END` before this one",
			shortList(names[id]))
	}
}

// escapes returns, by vertex, whether a run can leave its loop from there.
func (c *Checker) escapes(loop []int) []bool {
	// A dependant is escaped once that many vertices of its own loop are.
	type dependant struct {
		vertex   int
		blockers *int
	}
	dependants := make([][]dependant, len(loop))
	var free []int
	depend := func(v int, on []int) {
		d := dependant{v, new(int)}
		for _, other := range on {
			if loop[other] == loop[v] {
				dependants[other] = append(dependants[other], d)
				*d.blockers++
			}
		}
		if *d.blockers == 0 {
			free = append(free, v)
		}
	}
	for _, r := range c.Routes {
		for _, edge := range r.Edges {
			depend(r.Vertex, c.Targets[edge])
		}
		if c.mayLackAnEdge(r) {
			free = append(free, r.Vertex)
		}
	}
	for node, to := range c.OnError {
		depend(node, c.Successors[node][:len(c.RoutesFrom[node])])
		if to != routing.None {
			depend(node, []int{to})
		}
		for _, to := range c.handoffs(node) {
			depend(node, []int{to})
		}
	}
	escaped := make([]bool, len(loop))
	for len(free) > 0 {
		v := free[len(free)-1]
		if free = free[:len(free)-1]; escaped[v] {
			continue
		}
		escaped[v] = true
		for _, d := range dependants[v] {
			if *d.blockers--; *d.blockers == 0 {
				free = append(free, d.vertex)
			}
		}
	}
	return escaped
}

// mayLackAnEdge reports whether an error may have cost a route one of its edges.
func (c *Checker) mayLackAnEdge(r *routing.Route) bool {
	return len(c.Dropped) > 0 || len(c.dead[r]) > 0 || c.uncertain[r] || c.lastEdge(r).has("when")
}

// withoutLoops splits links into forward links, which form no cycle, and those that
// lead back to the entry of a loop.
func withoutLoops(links [][]int) (forward, back [][]int) {
	const maxNesting = 8
	forward, back = slices.Clone(links), make([][]int, len(links))
	for depth, cut := 1, true; cut; depth++ {
		loop, isEntry := components(forward), make([]bool, len(links))
		for from, targets := range links {
			for _, to := range targets {
				isEntry[to] = isEntry[to] || loop[from] != loop[to] || depth == maxNesting
			}
		}
		cut = false
		for from, targets := range forward {
			forward[from] = nil
			for _, to := range targets {
				if loop[from] == loop[to] && isEntry[to] {
					back[from], cut = append(back[from], to), true
				} else {
					forward[from] = append(forward[from], to)
				}
			}
		}
	}
	return forward, back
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

// components numbers the strongly connected components, by Tarjan's algorithm.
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

// checkRunsTwice reports a node that runs while another branch can still reach it.
// Reaching it by going round a loop does not count.
func (c *Checker) checkRunsTwice() {
	if c.Incomplete {
		return
	}
	steps := c.exploreAll().steps
	if !slices.ContainsFunc(steps, func(s *step) bool { return len(s.nodes) > 1 }) {
		return
	}
	forward, back := withoutLoops(c.edgeLinks())
	t := twiceFinder{Checker: c, before: reversed(forward), again: reversed(back), work: c.newBudget()}
	follows := make([]bool, len(c.Successors)) // what runs twice only because something before it does
	for _, s := range steps {
		for _, node := range s.nodes {
			if len(s.nodes) > 1 && !follows[node] && t.report(node, s) {
				c.Mark(follows, []int{node})
			}
		}
	}
}

// edgeLinks returns the successors, with each on_error and intercept moved to START.
// They can enter a loop, but no join could wait for them.
func (c *Checker) edgeLinks() [][]int {
	links := slices.Clone(c.Successors)
	links[c.Start] = slices.Clone(links[c.Start])
	for node, to := range c.OnError {
		if to != routing.None {
			links[node], links[c.Start] = links[node][:len(c.RoutesFrom[node])], append(links[c.Start], to)
		}
	}
	for _, intercept := range c.Flow.Intercepts {
		links[c.Start] = append(links[c.Start], c.indexes(intercept.To)...)
	}
	return links
}

type twiceFinder struct {
	*Checker
	before, again [][]int // by vertex: what leads on to it, and what leads back to it
	work          budget
	seen          routing.Visited
}

func (t *twiceFinder) report(node int, s *step) bool {
	for _, sources := range [][]int{t.before[node], t.again[node]} {
		if !t.work.spend(len(sources)) {
			return false
		}
		routes := slices.Compact(slices.DeleteFunc(slices.Clone(sources), func(v int) bool { return v <= t.Start }))
		if len(routes) < 2 {
			continue
		}
		t.seen.Reset(len(t.Successors))
		t.seen.Add(node)
		for _, late := range routes {
			if t.canStillReach(late, s) {
				t.findings.Warnf(t.Nodes[node].Pos, "runs-twice",
					"%s may run twice: parallel branches reach it in different steps, the later from %s; to wait for all, replace the edges to it with one join, `from: [%s]`",
					t.name(node), t.fromText(t.RouteAt(late)), shortList(t.members(routes)))
				return true
			}
		}
	}
	return false
}

// canStillReach reports whether a node of the step, other than those seen, leads to the route.
func (t *twiceFinder) canStillReach(route int, s *step) bool {
	return t.seen.Search(t.before, []int{route}, func(v int) bool {
		_, isInStep := slices.BinarySearch(s.nodes, v)
		return !t.work.spend(1+len(t.before[v])) || isInStep
	}) && t.work > 0
}

func (t *twiceFinder) members(routes []int) []string {
	var names []string
	t.seen.Reset(len(t.Successors))
	for _, r := range routes {
		for _, member := range t.RouteAt(r).Members {
			if t.seen.Add(member) {
				names = append(names, t.name(member))
			}
		}
	}
	return names
}
