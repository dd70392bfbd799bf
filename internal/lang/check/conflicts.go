package check

import (
	"fmt"
	"iter"
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/routing"
	"github.com/graphrun/graphrun/nodes"
)

// parallelSteps yields the nodes of each step that has several, while the budget lasts.
func (c *Checker) parallelSteps(work *budget) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		for _, s := range c.exploreAll().steps {
			if len(s.nodes) > 1 && work.spend(len(s.nodes)) && !yield(s.nodes) {
				return
			}
		}
	}
}

// mayBothRun reports whether the conditions of two nodes can hold together.
func (c *Checker) mayBothRun(a, b int, work *budget) bool {
	const cost = 20
	return work.spend(cost) && !c.Nodes[a].When.Excludes(c.Nodes[b].When)
}

// A replacement is a write that sets a whole field. Two in one step fail the run.
type replacement struct {
	node int
	*Use
}

func (c *Checker) replacements(node int) []replacement {
	if node == c.Start {
		return nil
	}
	var found []replacement
	for i := range c.Nodes[node].Uses {
		use := &c.Nodes[node].Uses[i]
		if f := c.field(use.Field); f != nil && (use.Access == Overwrite || use.Access == Write && f.Reducer == engine.Replace) {
			found = append(found, replacement{node, use})
		}
	}
	return found
}

// isCertain reports whether the write happens whenever the run goes past its node.
func (c *Checker) isCertain(r replacement) bool {
	part := &c.Nodes[r.node]
	return !r.Optional && !c.continues(r.node) && !part.Faulty && !part.has("when") && !part.has("on_error") && (!part.has("for_each") || part.ForEach.HasSeveralElements())
}

func (c *Checker) checkCertainConflicts() {
	writers, contested := map[string]int{}, false
	for node := range c.Nodes {
		for _, r := range c.replacements(node) {
			if !c.reachable[node] || !c.isCertain(r) {
				continue
			}
			if c.Nodes[node].has("for_each") {
				c.reportItems(r, true)
			}
			writers[r.Field]++
			contested = contested || writers[r.Field] > 1
		}
	}
	if !contested {
		return
	}
	work := c.newBudget()
	for _, r := range c.Routes {
		for _, edge := range r.Edges {
			if c.reachable[r.Vertex] {
				c.followCertainly(c.Targets[edge], &work)
			}
		}
	}
	for _, intercept := range c.Flow.Intercepts {
		c.followCertainly(c.indexes(intercept.To), &work)
	}
	if !c.Incomplete {
		for _, s := range c.explore(true).steps {
			if s.certain {
				c.checkTogether(s.nodes, true, &work)
			}
		}
	}
}

// followCertainly checks nodes that start together, and then each set of nodes that
// must follow them in the same step, whatever else the run is doing.
func (c *Checker) followCertainly(nodes []int, work *budget) {
	nodes = slices.Sorted(slices.Values(nodes))
	for steps := 0; len(nodes) > 1 && steps <= c.Start && *work > 0; steps++ {
		c.checkTogether(nodes, true, work)
		var next []int
		arrivals := map[*routing.Route]int{}
		for _, node := range nodes {
			for _, r := range c.RoutesFrom[node] {
				if c.OnError[node] == routing.None && !c.continues(node) && len(r.Edges) == 1 && !c.mayLackAnEdge(r) {
					arrivals[r]++
				}
				if work.spend(1); arrivals[r] == len(r.Members) {
					next = append(next, c.Targets[r.Edges[0]]...)
				}
			}
		}
		slices.Sort(next)
		nodes = slices.Compact(next)
	}
}

func (c *Checker) checkPossibleConflicts() {
	for node := range c.Nodes {
		if part := &c.Nodes[node]; part.has("for_each") && !part.Faulty {
			for _, r := range c.replacements(node) {
				c.reportItems(r, false)
			}
		}
	}
	work := c.newBudget()
	for _, s := range c.exploreAll().steps {
		c.checkTogether(s.nodes, false, &work)
	}
}

// checkTogether reports each write that collides with an earlier node's.
func (c *Checker) checkTogether(nodes []int, certain bool, work *budget) {
	if len(nodes) < 2 || !work.spend(len(nodes)) {
		return
	}
	earlier := map[string][]replacement{}
	for _, node := range nodes {
		for _, r := range c.replacements(node) {
			if work.spend(1); certain && !c.isCertain(r) {
				continue
			}
			i := slices.IndexFunc(earlier[r.Field], func(other replacement) bool {
				return other.node != node && !c.Nodes[node].Faulty && !c.Nodes[other.node].Faulty &&
					(certain || c.mayBothRun(node, other.node, work))
			})
			if i >= 0 {
				first := earlier[r.Field][i]
				c.reportConflict(r, certain, fmt.Sprintf("%s (line %d) and %s", c.name(first.node), first.Pos.Line, c.name(node)),
					"run one after the other, or write to different fields")
			}
			earlier[r.Field] = append(earlier[r.Field], r)
		}
	}
}

func (c *Checker) reportItems(r replacement, certain bool) {
	if !r.Keyed {
		c.reportConflict(r, certain, "two items of "+c.name(r.node)+"'s for_each", "collect them in a list with `reducer: append`")
	}
}

func (c *Checker) reportConflict(r replacement, certain bool, who, fix string) {
	if c.conflicts[r.Pos] {
		return
	}
	c.conflicts[r.Pos] = true
	if r.Access == Write {
		fix = "give the field a reducer (`reducer: {expr: new}` lets the last write win), or " + fix
	}
	if certain {
		c.findings.Errorf(r.Pos, "write-conflict", "%s both replace state.%s in one step, which fails the run; %s", who, r.Field, fix)
	} else {
		c.findings.Warnf(r.Pos, "possible-conflict", "%s may both replace state.%s in one step, which would fail the run; %s", who, r.Field, fix)
	}
}

// checkLostWrites reports replacing a field in the same step in which an earlier node
// adds to it. Writes apply in the file's order, so the addition is lost.
func (c *Checker) checkLostWrites() {
	work, reported := c.newBudget(), map[*Use]bool{}
	for together := range c.parallelSteps(&work) {
		for _, node := range together {
			for _, r := range c.replacements(node) {
				if c.field(r.Field).Reducer == engine.Replace || c.Nodes[node].Faulty || reported[r.Use] || !work.spend(len(together)) {
					continue
				}
				i := slices.IndexFunc(together, func(other int) bool {
					return other < node && c.addsTo(other, r.Field) && c.mayBothRun(node, other, &work)
				})
				if i >= 0 {
					reported[r.Use] = true
					c.findings.Warnf(r.Pos, "lost-write", "%s replaces state.%s in the step in which %s (line %d) writes it, so that write is lost; run one after the other",
						c.name(node), r.Field, c.name(together[i]), c.Nodes[together[i]].Pos.Line)
				}
			}
		}
	}
}

// addsTo reports whether a node writes a field through its reducer. A node that uses
// memory takes the conversation only to read it, so that does not count.
func (c *Checker) addsTo(node int, field string) bool {
	part := &c.Nodes[node]
	return !part.Faulty && slices.ContainsFunc(part.Uses, func(use Use) bool {
		return use.Field == field && use.Access == Write && (use.Option != nil || part.Memory == nil)
	})
}

// A MemoryUse is what a node does with long-term memory.
type MemoryUse struct {
	nodes.MemoryUse
	Namespace []string // the segments as written
}

// sees reports whether this read certainly covers what the other writes. A read
// includes the namespaces beneath its own.
func (read *MemoryUse) sees(write *MemoryUse) bool {
	depth := len(read.Namespace)
	return write.Writes && (!read.Erases || !write.Erases) && (read.Facts && write.Facts || read.Turns && write.Turns) &&
		depth <= len(write.Namespace) && slices.Equal(read.Namespace, write.Namespace[:depth])
}

// checkMemoryRaces reports reading memory in the step that writes it. Unlike
// the state, memory changes at once, so the faster node decides what is read.
func (c *Checker) checkMemoryRaces() {
	work, reported := c.newBudget(), map[int]bool{}
	for together := range c.parallelSteps(&work) {
		users := slices.DeleteFunc(slices.Clone(together), func(node int) bool { return c.Nodes[node].Memory == nil || c.Nodes[node].Faulty })
		for _, node := range users {
			reader := &c.Nodes[node]
			if reader.Memory.Writes && !reader.Memory.Erases || reported[node] || !work.spend(len(users)) {
				continue
			}
			i := slices.IndexFunc(users, func(other int) bool {
				return reader.Memory.sees(c.Nodes[other].Memory) && c.mayBothRun(node, other, &work)
			})
			if i >= 0 {
				reported[node] = true
				verb := "reads"
				if reader.Memory.Erases {
					verb = "erases"
				}
				c.findings.Warnf(reader.Pos, "memory-race",
					"%s %s memory in the step in which %s (line %d) writes it, so it may or may not see that write; run one after the other",
					c.name(node), verb, c.name(users[i]), c.Nodes[users[i]].Pos.Line)
			}
		}
	}
}
