package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/internal/routing"
)

// linkEdges builds the routes. The nodes' names must have been indexed.
func (p *program) linkEdges() error {
	p.routes = routing.NewGraph(len(p.Nodes), len(p.Edges))
	for i, edge := range p.Edges {
		members, err := p.resolveMembers(edge.From)
		if err != nil {
			return err
		}
		targets, err := p.resolve(edge.To)
		if err != nil {
			return err
		}
		p.routes.AddEdge(p.routes.AddRoute(edge.From, members), i, targets)
	}
	for i := range p.Nodes {
		if node := &p.Nodes[i]; node.diverts() && node.OnError != End {
			handler, err := p.resolve([]string{node.OnError})
			if err != nil {
				return err
			}
			p.routes.AddHandler(i, handler[0])
		}
	}
	return nil
}

// resolveMembers is resolve for the from of an edge, which may hold START. The
// result is sorted, and has no repeats.
func (p *program) resolveMembers(names []string) (members []int, err error) {
	if at := slices.Index(names, Start); at < 0 {
		members, err = p.resolve(names)
	} else {
		members, err = p.resolveMembers(slices.Concat(names[:at], names[at+1:]))
		members = append(members, p.start())
	}
	slices.Sort(members)
	return slices.Compact(members), err
}

// resolveJoins returns the waiting joins that a checkpoint has stored by name.
func (p *program) resolveJoins(arrivals []arrival) ([]routing.Join, error) {
	var joins []routing.Join
	for _, a := range arrivals {
		r := p.routes.Route(a.from)
		if r == nil {
			return nil, fmt.Errorf("flow %q has no join from [%s]", p.Name, strings.Join(a.from, ", "))
		}
		arrived, err := p.resolveMembers(a.arrived)
		if err != nil {
			return nil, err
		}
		joins = append(joins, routing.Join{Route: r, Arrived: arrived})
	}
	slices.SortFunc(joins, func(a, b routing.Join) int { return cmp.Compare(a.Vertex, b.Vertex) })
	return joins, nil
}
