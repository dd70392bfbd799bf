package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A planner picks the nodes that follow a step.
type planner struct {
	*graphRun
	scope   Scope
	next    []int
	waiting []waitingJoin // in the graph's order
}

type waitingJoin struct {
	*route
	arrived []int
}

// plan sets c's next nodes and waiting joins, from the state as the step left it.
func (w *graphRun) plan(c *Checkpoint, finished []nodeResult, now time.Time) error {
	p := &w.planner
	*p = planner{graphRun: w, scope: w.scope(c.Step, now), next: p.next[:0]}
	var err error
	if p.waiting, err = w.resolveJoins(w.state.joins); err != nil {
		return err
	}
	for i := range finished {
		node := &finished[i]
		if len(node.Caught) > 0 && w.Nodes[node.index].diverts() {
			p.next = append(p.next, w.onError[node.index]...)
		} else if err := p.depart(node.index); err != nil {
			return err
		}
	}
	if err := p.fireJoins(); err != nil {
		return err
	}
	slices.Sort(p.next)
	c.Next, c.joins = w.names(slices.Compact(p.next)), nil
	for _, join := range p.waiting {
		c.joins = append(c.joins, arrival{from: join.from, arrived: w.names(join.arrived)})
	}
	return nil
}

func (p *program) resolveJoins(arrivals []arrival) ([]waitingJoin, error) {
	var joins []waitingJoin
	for _, a := range arrivals {
		r := p.routeByKey[routeKey(a.from)]
		if r == nil {
			return nil, fmt.Errorf("flow %q has no join from [%s]", p.Name, strings.Join(a.from, ", "))
		}
		arrived, err := p.resolveMembers(a.arrived)
		if err != nil {
			return nil, err
		}
		joins = append(joins, waitingJoin{r, arrived})
	}
	slices.SortFunc(joins, func(a, b waitingJoin) int { return cmp.Compare(a.order, b.order) })
	return joins, nil
}

// depart follows the edges of a finished node, and tells its joins of it.
func (p *planner) depart(node int) error {
	for _, r := range p.routesFrom[node] {
		if len(r.members) == 1 {
			if err := p.follow(r); err != nil {
				return err
			}
			continue
		}
		i, waiting := slices.BinarySearchFunc(p.waiting, r.order, func(j waitingJoin, order int) int { return cmp.Compare(j.order, order) })
		if !waiting {
			p.waiting = slices.Insert(p.waiting, i, waitingJoin{route: r})
		}
		if join := &p.waiting[i]; !slices.Contains(join.arrived, node) {
			join.arrived = append(join.arrived, node)
		}
	}
	return nil
}

func (p *planner) follow(r *route) error {
	for _, choice := range r.choices {
		matched, err := evalCondition(p.Edges[choice.edge].When, &p.scope)
		if err != nil {
			return fmt.Errorf("the edge from %s: %w", strings.Join(r.from, ", "), err)
		}
		if matched {
			p.next = append(p.next, choice.to...)
			if p.inv.observed() && p.parentPath == "" {
				p.inv.emit(Event{Kind: EventEdge, Index: choice.edge})
			}
			return nil
		}
	}
	return nil
}

// fireJoins fires every join that has nothing left to wait for.
//
// A member is worth waiting for only while it can still be reached, from the
// next nodes or from what other waiting joins may start, and not by way of this
// join itself: in a loop that would be next time round. Firing a join settles
// which of its edges is taken, which may free another, so the search repeats.
// Joins that are all that is left and wait for each other would wait for ever,
// so the first of them fires.
func (p *planner) fireJoins() error {
	for len(p.waiting) > 0 {
		i := slices.IndexFunc(p.waiting, p.isReady)
		if i < 0 && len(p.next) > 0 {
			break
		}
		i = max(i, 0)
		r := p.waiting[i].route
		p.waiting = slices.Delete(p.waiting, i, i+1)
		if err := p.follow(r); err != nil {
			return err
		}
	}
	return nil
}

func (p *planner) isReady(join waitingJoin) bool {
	if len(join.arrived) == len(join.members) {
		return true
	}
	from := slices.Clone(p.next)
	for _, other := range p.waiting {
		if other.route != join.route {
			from = other.appendTargets(from)
		}
	}
	canCome := p.reachable(from, join.route)
	for _, member := range join.arrived {
		canCome[member] = false
	}
	return !slices.ContainsFunc(join.members, func(member int) bool { return canCome[member] })
}

func (r *route) appendTargets(nodes []int) []int {
	for _, choice := range r.choices {
		nodes = append(nodes, choice.to...)
	}
	return nodes
}

// reachable marks the nodes in stack and all that can follow them, whatever
// the conditions, without taking the route avoid. It uses stack up.
func (p *program) reachable(stack []int, avoid *route) []bool {
	reached := make([]bool, len(p.Nodes)+1)
	for len(stack) > 0 {
		node := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if reached[node] {
			continue
		}
		reached[node] = true
		for _, r := range p.routesFrom[node] {
			if r != avoid {
				stack = r.appendTargets(stack)
			}
		}
		stack = append(stack, p.onError[node]...)
	}
	return reached
}
