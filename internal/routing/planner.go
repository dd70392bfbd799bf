package routing

import (
	"cmp"
	"slices"
)

// A Join is a route of several members that is waiting for some of them.
type Join struct {
	*Route
	Arrived []int // the members that have finished, sorted
}

// A Chooser returns the edge of a route that is taken, or None.
type Chooser func(*Route) (edge int, err error)

// A Planner works out what follows one step. Call Begin, then Finish or Fail for
// each node of the step, then FireJoins. It can be used for step after step.
type Planner struct {
	Next    []int  // the nodes of the next step; sorted once FireJoins returns
	Waiting []Join // in the graph's order

	// Work counts the links followed since Begin. If MaxWork is set and Work
	// passes it, planning stops early and its result is of no use.
	Work, MaxWork int

	graph *Graph
	seen  Visited
}

// Begin starts a step before which the given joins were waiting. It takes them over.
func (p *Planner) Begin(g *Graph, waiting []Join) {
	p.graph, p.Next, p.Waiting, p.Work = g, p.Next[:0], waiting, 0
}

// Fail sends a node to its handler, if it has one, in place of its edges.
func (p *Planner) Fail(node int) {
	if handler := p.graph.OnError[node]; handler != None {
		p.Next = append(p.Next, handler)
	}
}

// Finish follows a node's own edges, and marks it as arrived at its joins.
func (p *Planner) Finish(node int, choose Chooser) error {
	for _, r := range p.graph.RoutesFrom[node] {
		if p.Work++; len(r.Members) == 1 {
			if err := p.follow(r, choose); err != nil {
				return err
			}
			continue
		}
		i, isWaiting := slices.BinarySearchFunc(p.Waiting, r.Vertex, func(j Join, vertex int) int { return cmp.Compare(j.Vertex, vertex) })
		if !isWaiting {
			p.Waiting = slices.Insert(p.Waiting, i, Join{Route: r})
		}
		if at, hasArrived := slices.BinarySearch(p.Waiting[i].Arrived, node); !hasArrived {
			p.Waiting[i].Arrived = slices.Insert(p.Waiting[i].Arrived, at, node)
		}
	}
	return nil
}

func (p *Planner) follow(r *Route, choose Chooser) error {
	edge, err := choose(r)
	if err == nil && edge != None {
		p.Next = append(p.Next, p.graph.Targets[edge]...)
		p.Work += len(p.graph.Targets[edge])
	}
	return err
}

// FireJoins fires every join that has nothing left to wait for.
//
// Firing a join settles which of its edges is taken, which may free another
// join, so the search repeats. If only joins are left, and they wait for each
// other, the first of them fires so that the run does not hang.
func (p *Planner) FireJoins(choose Chooser) error {
	for len(p.Waiting) > 0 && p.spend(0) {
		i := slices.IndexFunc(p.Waiting, p.isReady)
		if i < 0 && len(p.Next) > 0 {
			break
		}
		i = max(i, 0)
		r := p.Waiting[i].Route
		copy(p.Waiting[1:], p.Waiting[:i]) // moves only the joins that were searched, unlike slices.Delete
		p.Waiting = p.Waiting[1:]
		if err := p.follow(r, choose); err != nil {
			return err
		}
	}
	slices.Sort(p.Next)
	p.Next = slices.Compact(p.Next)
	return nil
}

// isReady reports whether no missing member of a join can still run: none can be
// reached from the next nodes or from another waiting join. A path through the
// join itself does not count, since in a loop that is the next iteration.
func (p *Planner) isReady(join Join) bool {
	if len(join.Arrived) == len(join.Members) {
		return true
	}
	if !p.spend(len(p.Next) + len(p.Waiting)) {
		return false
	}
	links := p.graph.Successors
	isMissing := func(v int) bool {
		_, hasArrived := slices.BinarySearch(join.Arrived, v)
		return !p.spend(1+len(links[v])) || v <= p.graph.Start && !hasArrived && slices.Contains(links[v], join.Vertex)
	}
	p.seen.Reset(len(links))
	p.seen.Add(join.Vertex)
	return !p.seen.Search(links, p.Next, isMissing) &&
		!slices.ContainsFunc(p.Waiting, func(other Join) bool { return p.seen.Search(links, []int{other.Vertex}, isMissing) })
}

func (p *Planner) spend(work int) bool {
	p.Work += work
	return p.MaxWork == 0 || p.Work <= p.MaxWork
}
