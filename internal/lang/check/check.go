// Package check finds the mistakes that show only in a flow as a whole: in the
// shape of its graph, and in how its nodes share the state.
//
// An error is certain whenever its part of the flow runs. Warnings mostly come
// from exploring the steps that a run can take, for every outcome of the
// conditions; that search is bounded, and what it did not reach is not reported.
package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/exprs"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/routing"
	"github.com/graphrun/graphrun/nodes"
)

// An Outline is a compiled graph, with where each part was written and which
// fields it uses. Its lists run parallel to the graph's.
type Outline struct {
	Flow       *engine.Graph
	Fields     []Field
	Nodes      []Part
	Edges      []Part
	Intercepts []Part

	// Incomplete says that errors have hidden some links, so that a node may
	// follow another though no edge here says so.
	Incomplete bool
	// Dropped holds, for each edge left out because of an error, what its from
	// probably meant, or nil.
	Dropped [][]string
}

// Drop records that an edge is left out because of an error.
func (o *Outline) Drop(from []string) { o.Incomplete, o.Dropped = true, append(o.Dropped, from) }

// A Field is a declaration under state.
type Field struct {
	Pos    diag.Pos
	Faulty bool // its type, reducer or options were not understood
}

// A Part is a node, an edge or an intercept, as the checks see it.
type Part struct {
	Pos     diag.Pos
	Spec    *nodes.Spec  // of a node
	Written *syntax.Node // its options
	Uses    []Use
	When    *exprs.Expr
	ForEach *exprs.Expr
	Memory  *MemoryUse // nil if it does not use long-term memory

	Waits  bool // it may wait for a person
	Faulty bool // an error may have hidden some of its options and uses
}

func (p *Part) has(option string) bool { return p.Written.Given(option) != nil }

// A Use is one mention of a state field.
type Use struct {
	Field  string        // "" if an expression reads the state whole
	Option *nodes.Option // that names the field; nil for an expression, and for the conversation that a node takes unasked
	Access Access
	Pos    diag.Pos

	Whole    bool     // a read that puts the whole field into text
	Position string   // the subscript with which a read picks one element of a list
	Element  bool     // a write in which each item of a for_each adds one element
	Keyed    bool     // one in which each gives one entry of a map
	Optional bool     // a write that the node may leave out
	Clears   bool     // a write that may put null anywhere but at Sets
	Sets     []string // the nullable paths, such as state.user.name, that it leaves not null
}

// Access says what is done with a field.
type Access uint8

// The kinds of access.
const (
	Read      Access = iota
	Write            // through the reducer
	Overwrite        // bypassing the reducer
)

// A Checker analyses one flow.
type Checker struct {
	*Outline
	*routing.Graph                // without the edges that can never be taken
	NodeIndex      map[string]int // vertices by name

	fields    map[string]int           // indexes by name
	reachable []bool                   // by vertex, from START or an intercept
	dead      map[*routing.Route][]int // the edges after one that has no condition
	uncertain map[*routing.Route]bool  // an error may have hidden an edge's condition

	entries map[int][]int // see exitsOf

	findings  diag.List
	conflicts map[diag.Pos]bool // the writes already reported
	explored  *exploration
}

// New returns a Checker for the outline, which must not change any more.
func New(o *Outline) *Checker {
	g := o.Flow
	c := &Checker{
		Outline: o, Graph: routing.NewGraph(len(g.Nodes), len(g.Edges)),
		fields: make(map[string]int, len(g.Fields)), NodeIndex: make(map[string]int, len(g.Nodes)+1),
		dead: map[*routing.Route][]int{}, uncertain: map[*routing.Route]bool{}, conflicts: map[diag.Pos]bool{},
	}
	for i := range g.Fields {
		c.fields[g.Fields[i].Name] = i
	}
	for i := range g.Nodes {
		c.NodeIndex[g.Nodes[i].Name] = i
	}
	c.NodeIndex[engine.Start] = c.Start
	c.link()
	c.reachable = make([]bool, len(c.Successors))
	c.Mark(c.reachable, []int{c.Start})
	for _, intercept := range g.Intercepts {
		c.Mark(c.reachable, c.indexes(intercept.To))
	}
	return c
}

// link adds the flow's edges and error handlers to the graph.
func (c *Checker) link() {
	for i, edge := range c.Flow.Edges {
		r := c.AddRoute(edge.From, c.indexes(edge.From))
		if len(r.Edges) > 0 && !c.lastEdge(r).has("when") && !c.lastEdge(r).Faulty {
			c.dead[r] = append(c.dead[r], i)
			continue
		}
		c.AddEdge(r, i, c.indexes(edge.To))
		if c.Edges[i].Faulty && !c.Edges[i].has("when") {
			c.uncertain[r] = true
		}
	}
	for i := range c.Flow.Nodes {
		name := c.Flow.Nodes[i].OnError
		if handler, ok := c.NodeIndex[name]; ok && name != engine.Continue {
			c.AddHandler(i, handler)
		}
	}
	if slices.ContainsFunc(c.Flow.Nodes, func(n engine.Node) bool { return len(n.Handoffs) > 0 }) {
		c.AddHandoffs(lists.Map(c.Flow.Nodes, func(n engine.Node) []int { return c.indexes(n.Handoffs) }))
	}
}

func (c *Checker) lastEdge(r *routing.Route) *Part { return &c.Edges[r.Edges[len(r.Edges)-1]] }

// indexes resolves names, leaving out END.
func (c *Checker) indexes(names []string) []int {
	indexes := make([]int, 0, len(names))
	for _, name := range names {
		if i, ok := c.NodeIndex[name]; ok && name != engine.End {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (c *Checker) name(node int) string {
	if node == c.Start {
		return engine.Start
	}
	return c.Flow.Nodes[node].Name
}

// Errors returns what stops the flow from running. It is cheap enough for every run.
func (c *Checker) Errors() diag.List {
	c.findings = nil
	c.checkEdgeGroups()
	c.checkEndlessLoops()
	c.checkCertainConflicts()
	return c.findings
}

// Warnings returns what is probably a mistake. Call Errors first, so that no conflict
// is reported as both.
func (c *Checker) Warnings() diag.List {
	c.findings = nil
	c.checkReachable()
	c.checkPossibleConflicts()
	c.checkLostWrites()
	c.checkLostSummaries()
	c.checkMemoryRaces()
	c.checkRunsTwice()
	c.checkEarlyReads()
	c.checkUnread()
	c.checkUntrimmed()
	c.checkGaps()
	return c.findings
}

// continues reports whether a node may take several steps.
func (c *Checker) continues(node int) bool {
	return node != c.Start && c.Nodes[node].Spec.Continues && !c.Nodes[node].has("for_each")
}

func (c *Checker) handoffs(node int) []int {
	if c.Handoffs == nil || node == c.Start {
		return nil
	}
	return c.Handoffs[node]
}

// field returns a field that was declared without errors, or nil.
func (c *Checker) field(name string) *engine.Field {
	if i, ok := c.fields[name]; ok && !c.Fields[i].Faulty {
		return &c.Flow.Fields[i]
	}
	return nil
}

// checkEdgeGroups checks that, of the edges with one from, the last has no condition
// and all the others have one.
func (c *Checker) checkEdgeGroups() {
	dropped := map[string]bool{}
	for _, from := range c.Dropped {
		dropped[routing.Key(from)] = true
	}
	for _, r := range c.Routes {
		from, last := c.fromText(r), c.lastEdge(r)
		if last.has("when") && !dropped[""] && !dropped[routing.Key(r.From)] && !c.uncertain[r] {
			c.findings.Errorf(last.Written.Key("when").Pos, "no-fallback",
				"the last edge from %s has a `when`; add one without, such as `to: END`, for when no condition holds", from)
		}
		for _, dead := range c.dead[r] {
			fix := "to start several nodes at once, list them in one `to: [a, b]`"
			if c.Edges[dead].has("when") {
				fix = "move it above that one"
			}
			c.findings.Errorf(c.Edges[dead].Pos, "dead-edge",
				"this edge is never taken: only the first match counts, and the edge from %s on line %d has no `when`; %s", from, last.Pos.Line, fix)
		}
	}
}

func (c *Checker) fromText(r *routing.Route) string {
	from := c.Flow.Edges[r.Edges[0]].From
	if len(from) == 1 {
		return from[0]
	}
	return "[" + shortList(from) + "]"
}

// checkReachable reports the first node of each part of the graph that no run reaches.
func (c *Checker) checkReachable() {
	if c.Incomplete {
		return
	}
	covered, follows := slices.Clone(c.reachable), make([]bool, len(c.reachable))
	for _, r := range c.Routes {
		for _, dead := range c.dead[r] { // an error already
			c.Mark(covered, c.indexes(c.Flow.Edges[dead].To))
		}
	}
	for from, targets := range c.Successors {
		for _, to := range targets {
			follows[to] = follows[to] || to != from
		}
	}
	for _, inLoop := range []bool{false, true} {
		for i := range c.Nodes {
			if covered[i] || follows[i] != inLoop {
				continue
			}
			others := ""
			if c.Mark(covered, []int{i}) > 1 {
				others = ", nor does what follows only it"
			}
			c.findings.Warnf(c.Nodes[i].Pos, "unreachable",
				"node %s never runs%s: no path leads to it from START; add an edge to it, or remove it", c.name(i), others)
		}
	}
}

// shortList lists the first few names.
func shortList(names []string) string {
	const maxListed = 6
	if len(names) > maxListed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxListed-1], ", "), len(names)-maxListed+1)
	}
	return strings.Join(names, ", ")
}
