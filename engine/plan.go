package engine

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/graphrun/graphrun/internal/routing"
)

// A planner picks the nodes that follow a step. Package routing has the rules,
// and the planner evaluates the conditions.
type planner struct {
	routing.Planner
	run     *graphRun
	scope   Scope
	goingOn []int    // the next nodes that no edge chose: they continue, or were handed to
	choices []choice // kept only for a player
}

// plan sets c's next nodes and waiting joins, from the state as the step left it.
func (w *graphRun) plan(c *Checkpoint, finished []nodeResult, now time.Time) error {
	waiting, err := w.resolveJoins(w.state.joins)
	if err != nil {
		return err
	}
	p := &w.planner
	p.run, p.scope = w, w.scope(c.Step, now)
	p.Begin(w.routes, waiting)
	p.goingOn, p.choices = p.goingOn[:0], nil
	for i := range finished {
		if err := p.leave(c, &finished[i]); err != nil {
			return err
		}
	}
	p.Next = append(p.Next, p.goingOn...)
	if err := p.FireJoins(p.choose); err != nil {
		return err
	}
	if len(w.holdersAt(c)) > 0 {
		for i, node := range p.Next {
			if !slices.Contains(p.goingOn, node) {
				p.Next[i] = w.redirect(c, node, &p.scope)
			}
		}
		p.Next = slices.Compact(slices.Sorted(slices.Values(p.Next)))
	}
	c.Next, c.joins = w.names(p.Next), nil
	for _, join := range p.Waiting {
		c.joins = append(c.joins, arrival{from: join.From, arrived: w.names(join.Arrived)})
	}
	if w.inv.player != nil {
		w.inv.player.planned(w, finished, c.Next)
	}
	return nil
}

// leave works out what follows one node of the step.
func (p *planner) leave(c *Checkpoint, node *nodeResult) error {
	w := p.run
	chains := w.state.chainsTo(node.Name)
	switch {
	case len(node.Caught) > 0 && w.Nodes[node.index].diverts():
		p.Fail(node.index)
	case node.Continues:
		p.goingOn, c.chains = append(p.goingOn, node.index), append(c.chains, chains...)
	case node.HandedTo != "":
		p.goingOn = append(p.goingOn, w.nodeIndex[node.HandedTo])
		w.handOn(c, node.Name, node.HandedTo)
	case chains == nil:
		return p.Finish(node.index, p.choose)
	default:
		for _, chain := range chains {
			entry, exists := w.nodeIndex[chain[0]]
			if !exists {
				entry = node.index
			}
			if err := p.Finish(w.routes.Exit(node.index, entry), p.choose); err != nil {
				return err
			}
		}
	}
	return nil
}

// A choice is the edge that was taken among those of a route, or routing.None.
type choice struct {
	route *routing.Route
	edge  int
}

func (p *planner) choose(r *routing.Route) (int, error) {
	edge, err := p.firstMatch(r)
	if p.run.inv.player != nil {
		p.choices = append(p.choices, choice{r, edge})
	}
	return edge, err
}

// firstMatch returns the first edge of a route whose condition holds.
func (p *planner) firstMatch(r *routing.Route) (int, error) {
	for _, edge := range r.Edges {
		matched, err := evalCondition(p.run.Edges[edge].When, &p.scope)
		if err != nil {
			return routing.None, fmt.Errorf("the edge from %s: %w", strings.Join(r.From, ", "), err)
		}
		if matched {
			if p.run.inv.observed() && p.run.parentPath == "" {
				p.run.inv.emit(Event{Kind: EventEdge, Index: edge})
			}
			return edge, nil
		}
	}
	return routing.None, nil
}
