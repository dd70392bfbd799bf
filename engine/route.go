package engine

import (
	"slices"
	"strings"
)

// A route is the edges that share one From. With several members it is a join.
type route struct {
	order   int
	from    []string // sorted
	members []int
	choices []choice
}

type choice struct {
	edge int // index in Edges
	to   []int
}

func (p *program) linkEdges() error {
	p.routeByKey = make(map[string]*route, len(p.Edges))
	p.routesFrom = make([][]*route, len(p.Nodes)+1)
	for i, edge := range p.Edges {
		r, err := p.routeFor(edge.From)
		if err != nil {
			return err
		}
		to, err := p.resolve(edge.To)
		if err != nil {
			return err
		}
		r.choices = append(r.choices, choice{edge: i, to: to})
	}
	return nil
}

func routeKey(sortedFrom []string) string { return strings.Join(sortedFrom, "\x00") }

func (p *program) routeFor(from []string) (*route, error) {
	from = slices.Compact(slices.Sorted(slices.Values(from)))
	if r := p.routeByKey[routeKey(from)]; r != nil {
		return r, nil
	}
	members, err := p.resolveMembers(from)
	if err != nil {
		return nil, err
	}
	r := &route{order: len(p.routes), from: from, members: members}
	p.routes = append(p.routes, r)
	p.routeByKey[routeKey(from)] = r
	for _, member := range members {
		p.routesFrom[member] = append(p.routesFrom[member], r)
	}
	return r, nil
}

// resolveMembers is resolve for the names before an edge, which may hold START.
func (p *program) resolveMembers(names []string) ([]int, error) {
	at := slices.Index(names, Start)
	if at < 0 {
		return p.resolve(names)
	}
	others, err := p.resolve(slices.Concat(names[:at], names[at+1:]))
	return append(others, p.start()), err
}
