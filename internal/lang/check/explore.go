package check

import (
	"encoding/binary"
	"slices"

	"github.com/graphrun/graphrun/internal/routing"
)

// A step is a point that a run can reach: the nodes about to run together, and the
// joins that are waiting.
type step struct {
	nodes       []int // sorted
	waiting     []routing.Join
	certain     bool // every run from START comes here
	transitions []transition
}

// A transition is one way in which a step can end.
type transition struct {
	to         int
	taken      []int // the edges
	unfinished []int // the nodes that went to their on_error, continued or handed on
}

// An exploration holds the steps that any run can reach, for every outcome of the
// conditions.
type exploration struct {
	*Checker
	steps      []*step // the first is START's
	intercepts []int   // the step at which each begins
	partial    bool    // some steps or transitions are missing
	byKey      map[string]int
	budget     budget
	planner    routing.Planner
}

// maxTransitions is how many combinations of a step's conditions are tried.
const maxTransitions = 256

// exploreAll returns the full exploration, which is made on first use.
func (c *Checker) exploreAll() *exploration {
	if c.explored == nil {
		c.explored = c.explore(false)
	}
	return c.explored
}

// explore searches breadth first. With certainOnly it stops at the first condition.
func (c *Checker) explore(certainOnly bool) *exploration {
	e := &exploration{Checker: c, byKey: map[string]int{}, budget: c.newBudget()}
	e.add([]int{c.Start}, nil)
	e.steps[0].certain = true
	for _, intercept := range c.Flow.Intercepts {
		e.intercepts = append(e.intercepts, e.add(c.indexes(intercept.To), nil))
	}
	for i := 0; i < len(e.steps); i++ {
		if from := e.steps[i]; from.certain || !certainOnly {
			e.expand(from, certainOnly)
		}
	}
	return e
}

// add returns the index of a step, which it adds if it is new.
func (e *exploration) add(nodes []int, waiting []routing.Join) int {
	slices.Sort(nodes)
	nodes = slices.Compact(nodes)
	key := appendNumbers(nil, nodes)
	for _, join := range waiting {
		key = appendNumbers(binary.AppendUvarint(key, uint64(join.Vertex)), join.Arrived)
	}
	e.budget.spend(len(key))
	i, known := e.byKey[string(key)]
	if !known {
		i = len(e.steps)
		e.byKey[string(key)], e.steps = i, append(e.steps, &step{nodes: nodes, waiting: waiting})
	}
	return i
}

func appendNumbers(key []byte, numbers []int) []byte {
	for _, n := range numbers {
		key = binary.AppendUvarint(key, uint64(n+1))
	}
	return append(key, 0)
}

func (e *exploration) expand(from *step, certainOnly bool) {
	const costOfTransition = 10
	var decisions choiceCounter
	for more := true; more; more = decisions.advance() {
		if len(from.transitions) == maxTransitions || !e.budget.spend(costOfTransition) {
			e.partial = true
			return
		}
		t := e.plan(from, &decisions)
		if e.budget <= 0 { // the planner stopped early
			e.partial = true
			return
		}
		if certainOnly && len(decisions.choices) > 0 {
			return
		}
		t.to = e.add(slices.Clone(e.planner.Next), e.planner.Waiting)
		from.transitions = append(from.transitions, t)
		e.steps[t.to].certain = e.steps[t.to].certain || from.certain && len(decisions.choices) == 0
	}
}

// A choiceCounter counts through all combinations of a series of choices. It learns of
// each choice as it is made, since later ones may depend on earlier ones.
type choiceCounter struct {
	choices []choice
	at      int
}

type choice struct{ value, limit int }

func (c *choiceCounter) choose(n int) int {
	if n == 1 {
		return 0
	}
	if c.at == len(c.choices) {
		c.choices = append(c.choices, choice{0, n})
	}
	c.at++
	return c.choices[c.at-1].value
}

func (c *choiceCounter) advance() bool {
	for c.at = 0; len(c.choices) > 0; c.choices = c.choices[:len(c.choices)-1] {
		last := &c.choices[len(c.choices)-1]
		if last.value++; last.value < last.limit {
			return true
		}
	}
	return false
}

// plan works out how a step ends, given the decisions. It leaves the next nodes
// and the waiting joins in the planner.
func (e *exploration) plan(from *step, decisions *choiceCounter) (t transition) {
	choose := func(r *routing.Route) (int, error) {
		choices := len(r.Edges)
		if e.lastEdge(r).has("when") {
			choices++ // no edge may match
		}
		i := decisions.choose(choices)
		if i == len(r.Edges) {
			return routing.None, nil
		}
		t.taken = append(t.taken, r.Edges[i])
		return r.Edges[i], nil
	}
	waiting := slices.Clone(from.waiting)
	for i := range waiting {
		waiting[i].Arrived = slices.Clone(waiting[i].Arrived)
	}
	p := &e.planner
	p.Begin(e.Graph, waiting)
	p.MaxWork = int(e.budget)
	for _, node := range from.nodes {
		handoffs := e.handoffs(node)
		switch {
		case e.OnError[node] != routing.None && decisions.choose(2) == 1:
			p.Fail(node)
		case e.continues(node) && decisions.choose(2) == 1:
			p.Next = append(p.Next, node)
		case len(handoffs) > 0 && decisions.choose(2) == 1:
			p.Next = append(p.Next, handoffs[decisions.choose(len(handoffs))])
		default:
			exits := e.exitsOf(node)
			_ = p.Finish(exits[decisions.choose(len(exits))], choose) // choose never fails
			continue
		}
		t.unfinished = append(t.unfinished, node)
	}
	_ = p.FireJoins(choose)
	e.budget.spend(len(from.nodes) + p.Work)
	return t
}

// exitsOf returns the nodes whose edges may be followed after a node: its own, and
// if it has none, those of each node for which it may stand in.
func (c *Checker) exitsOf(node int) []int {
	if c.entries == nil && c.Handoffs != nil {
		c.entries = map[int][]int{}
		for entry := range c.Nodes {
			for _, standIn := range c.StandIns(entry) {
				if c.Exit(standIn, entry) == entry && len(c.RoutesFrom[entry]) > 0 {
					c.entries[standIn] = append(c.entries[standIn], entry)
				}
			}
		}
	}
	return append([]int{node}, c.entries[node]...)
}

// Stops returns where a stored thread can be: the nodes that can be next, and the
// joins, each by its first edge, that can be waiting.
func (c *Checker) Stops() (nodes, joins []int) {
	for i := range c.Nodes {
		if c.reachable[i] {
			nodes = append(nodes, i)
		}
	}
	e, canWait := c.exploreAll(), map[int]bool{}
	for _, s := range e.steps {
		for _, join := range s.waiting {
			canWait[join.Vertex] = true
		}
	}
	for _, r := range c.Routes {
		if len(r.Members) > 1 && (canWait[r.Vertex] || e.partial) {
			joins = append(joins, r.Edges[0])
		}
	}
	return nodes, joins
}

// A budget bounds an analysis to work in proportion to the flow's size.
type budget int

func (c *Checker) newBudget() budget {
	const least, perLink = 100_000, 40
	size := 0
	for _, targets := range c.Successors {
		size += 1 + len(targets)
	}
	return budget(least + perLink*size)
}

func (b *budget) spend(work int) bool {
	*b -= budget(work)
	return *b > 0
}
