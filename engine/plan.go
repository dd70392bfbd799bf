package engine

import (
	"fmt"
	"strings"
	"time"

	"github.com/graphrun/graphrun/internal/routing"
)

// A planner picks the nodes that follow a step. Package routing has the rules,
// and the planner evaluates the conditions.
type planner struct {
	routing.Planner
	run   *graphRun
	scope Scope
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
	for i := range finished {
		node := &finished[i]
		if len(node.Caught) > 0 && w.Nodes[node.index].diverts() {
			p.Fail(node.index)
		} else if err := p.Finish(node.index, p.firstMatch); err != nil {
			return err
		}
	}
	if err := p.FireJoins(p.firstMatch); err != nil {
		return err
	}
	c.Next, c.joins = w.names(p.Next), nil
	for _, join := range p.Waiting {
		c.joins = append(c.joins, arrival{from: join.From, arrived: w.names(join.Arrived)})
	}
	return nil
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
