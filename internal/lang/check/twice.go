package check

import (
	"slices"

	"github.com/graphrun/graphrun/internal/routing"
)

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
