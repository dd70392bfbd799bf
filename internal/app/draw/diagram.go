// Package draw turns a flow into a picture: Mermaid, DOT, SVG or PNG.
package draw

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/routing"
)

// A Diagram is a flow as boxes and the links between them.
type Diagram struct {
	name       string
	boxes      []*box
	links      []*link
	named      map[string]*box // the flow's nodes, START and END
	intercepts route
	marked     bool // with a thread's path
}

type shape string

const (
	shapeTerminal shape = "terminal"
	shapeNode     shape = "node"
	shapeJoin     shape = "join"
	shapeFork     shape = "fork"
)

type box struct {
	index int
	shape shape
	title string
	node  engine.Node // of a shapeNode
	notes []string

	routes   []*route // those whose from names it
	onError  *link
	handoffs map[string]*link

	progress progress
	visits   int
}

type linkKind string

const (
	linkPlain     linkKind = "plain"
	linkCondition linkKind = "condition"
	linkIntercept linkKind = "intercept"
	linkError     linkKind = "error"
	linkHandoff   linkKind = "handoff"
)

// noIndex is the index of a link that stands for no entry in the flow.
const noIndex = -1

type link struct {
	from, to *box
	kind     linkKind
	label    string
	index    int // in the graph's Edges, or in its Intercepts
	taken    bool
}

// A route is the edges with one from, of which a run takes the first that matches.
type route struct {
	origin   *box
	arrivals map[*box]*link // into a join, by member
	choices  []choice
}

type choice struct {
	to    []string
	links []*link
}

// New returns the diagram of g. A graph keeps no text of its nodes' options, so
// those are quoted from source, the flow's file, unless that is nil.
func New(g *engine.Graph, source []byte) *Diagram {
	d := &Diagram{name: g.Name, named: map[string]*box{}}
	var written *syntax.Node
	if file, _ := syntax.Parse(g.Name, source); file != nil {
		written = file.Root.Get("nodes")
	}
	d.named[engine.Start] = d.addBox(shapeTerminal, engine.Start)
	for _, node := range g.Nodes {
		b := d.addBox(shapeNode, node.Name)
		b.node, b.notes, d.named[node.Name] = node, describe(node, written.Get(node.Name)), b
	}
	d.addEdges(g.Edges)
	d.addIntercepts(g.Intercepts)
	standIns := map[string]bool{}
	for _, node := range g.Nodes {
		for _, to := range node.Handoffs {
			standIns[to] = true
		}
	}
	for _, node := range g.Nodes {
		d.addExits(d.named[node.Name], standIns[node.Name] && !d.isEdgeTarget(node.Name))
	}
	return d
}

// describe returns the lines under a node's name.
func describe(node engine.Node, written *syntax.Node) []string {
	quote := func(option, otherwise string) string {
		if n := written.Get(option); n.IsScalar() {
			return n.Text
		}
		return otherwise
	}
	notes := []string{node.Type}
	if node.Category == engine.CategorySubflow {
		notes[0] = strings.TrimSpace(node.Type + " " + quote("file", ""))
	}
	if node.ForEach != nil {
		notes = append(notes, "for each of "+quote("for_each", "a list"))
	}
	if node.When != nil {
		notes = append(notes, "when "+quote("when", "its condition holds"))
	}
	if node.Attempts > 1 {
		notes = append(notes, fmt.Sprintf("up to %d attempts", node.Attempts))
	}
	if node.OnError == engine.Continue {
		notes = append(notes, "on error: continue")
	}
	return notes
}

func (d *Diagram) addBox(s shape, title string) *box {
	b := &box{index: len(d.boxes), shape: s, title: title}
	d.boxes = append(d.boxes, b)
	return b
}

func (d *Diagram) addLink(l link) *link {
	d.links = append(d.links, &l)
	return &l
}

// target returns the named box. END is drawn only if something leads to it.
func (d *Diagram) target(name string) *box {
	if d.named[name] == nil {
		d.named[name] = d.addBox(shapeTerminal, name)
	}
	return d.named[name]
}

func (d *Diagram) addEdges(edges []engine.Edge) {
	groups := map[string][]int{}
	for i, e := range edges {
		groups[routing.Key(e.From)] = append(groups[routing.Key(e.From)], i)
	}
	for first, e := range edges {
		group := groups[routing.Key(e.From)]
		if group[0] != first {
			continue
		}
		r := d.addRoute(e.From, first)
		for n, i := range group {
			l := link{kind: linkCondition, index: i}
			switch {
			case edges[i].When != nil:
				l.label = numbered(edges[i].Label, n, len(group) > 2)
			case n > 0:
				l.label = "else"
			default:
				l.kind = linkPlain
			}
			d.addChoice(r, l, edges[i].To)
		}
	}
}

// numbered shows the order in which conditions are tried, if there are several.
func numbered(condition string, n int, several bool) string {
	if several {
		return fmt.Sprintf("(%d) %s", n+1, condition)
	}
	return condition
}

func (d *Diagram) addRoute(from []string, edge int) *route {
	r := &route{origin: d.target(from[0])}
	if len(from) > 1 {
		r.origin, r.arrivals = d.addBox(shapeJoin, "join"), map[*box]*link{}
	}
	for _, name := range from {
		member := d.target(name)
		member.routes = append(member.routes, r)
		if r.arrivals != nil {
			r.arrivals[member] = d.addLink(link{from: member, to: r.origin, kind: linkPlain, index: edge})
		}
	}
	return r
}

// addChoice links a route to the targets of one of its edges. A label for
// several targets stands once, before a fork.
func (d *Diagram) addChoice(r *route, l link, to []string) {
	c := choice{to: to}
	l.from = r.origin
	if len(to) > 1 && l.label != "" {
		l.to = d.addBox(shapeFork, "")
		c.links = append(c.links, d.addLink(l))
		l.from, l.label = l.to, ""
	}
	for _, name := range to {
		l.to = d.target(name)
		c.links = append(c.links, d.addLink(l))
	}
	r.choices = append(r.choices, c)
}

func (d *Diagram) addIntercepts(intercepts []engine.Intercept) {
	if len(intercepts) > 0 {
		d.intercepts.origin = d.addBox(shapeTerminal, "intercept")
	}
	for i, intercept := range intercepts {
		l := link{kind: linkIntercept, index: i, label: numbered(intercept.Label, i, len(intercepts) > 1)}
		d.addChoice(&d.intercepts, l, intercept.To)
	}
}

func (d *Diagram) isEdgeTarget(name string) bool {
	return slices.ContainsFunc(d.links, func(l *link) bool { return l.to == d.named[name] && l.kind != linkHandoff })
}

// addExits adds the ways out of a node that are not among the flow's edges. One
// that only stands in for others leaves by their edges, so it gets none to END.
func (d *Diagram) addExits(b *box, onlyStandsIn bool) {
	if len(b.routes) == 0 && !onlyStandsIn {
		d.addChoice(d.addRoute([]string{b.title}, noIndex), link{kind: linkPlain, index: noIndex}, []string{engine.End})
	}
	b.handoffs = map[string]*link{}
	for _, to := range b.node.Handoffs {
		b.handoffs[to] = d.addLink(link{from: b, to: d.target(to), kind: linkHandoff, label: "handoff", index: noIndex})
	}
	if to := b.node.OnError; to != "" && to != engine.Continue {
		b.onError = d.addLink(link{from: b, to: d.target(to), kind: linkError, label: "on error", index: noIndex})
	}
}

// Formats returns the names that [Diagram.Render] takes.
func Formats() []string { return []string{"mermaid", "dot", "svg", "png"} }

// Render returns the diagram in a format. SVG and PNG refuse one too large to lay out.
func (d *Diagram) Render(format string) ([]byte, error) {
	switch format {
	case "mermaid":
		return d.mermaid(), nil
	case "dot":
		return d.dot(), nil
	case "svg", "png":
		s, err := d.scene()
		switch {
		case err != nil:
			return nil, err
		case format == "svg":
			return s.svg(), nil
		default:
			return s.png(systemFonts())
		}
	default:
		return nil, fmt.Errorf("there is no format %q", format)
	}
}
