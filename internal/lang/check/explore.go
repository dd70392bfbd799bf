package check

import (
	"encoding/binary"
	"maps"
	"slices"
)

// A step is a moment that a run can reach: the nodes about to run together, and
// the joins that wait meanwhile.
type step struct {
	nodes   []int         // sorted
	waiting map[int][]int // by a join's vertex: the members that have finished
	forced  bool          // every run from START comes here
	moves   []move
}

// A move is one way in which a step can end.
type move struct {
	to     int
	taken  []int // the edges
	failed []int // the nodes that went to their on_error
}

// An exploration is the steps of all runs, whatever the conditions turn out to
// be. It follows the engine's rules for edges and joins.
type exploration struct {
	*Checker
	steps      []*step // the first is START's
	intercepts []int   // the step at which each begins
	partial    bool    // some steps or moves are missing
	byKey      map[string]int
	budget     budget
	seen       visited
}

// maxMoves is how many combinations of a step's conditions are tried.
const maxMoves = 256

// exploreAll searches breadth first, once.
func (c *Checker) exploreAll() *exploration {
	if c.explored == nil {
		c.explored = c.explore(false)
	}
	return c.explored
}

func (c *Checker) explore(forcedOnly bool) *exploration {
	e := &exploration{Checker: c, byKey: map[string]int{}, budget: c.newBudget()}
	e.add([]int{c.start}, nil)
	e.steps[0].forced = true
	for _, intercept := range c.Graph.Intercepts {
		e.intercepts = append(e.intercepts, e.add(c.indexes(intercept.To), nil))
	}
	for i := 0; i < len(e.steps); i++ {
		if from := e.steps[i]; from.forced || !forcedOnly {
			e.expand(from, forcedOnly)
		}
	}
	return e
}

func (e *exploration) add(nodes []int, waiting map[int][]int) int {
	slices.Sort(nodes)
	nodes = slices.Compact(nodes)
	key := appendNumbers(nil, nodes)
	for _, join := range slices.Sorted(maps.Keys(waiting)) {
		key = appendNumbers(binary.AppendUvarint(key, uint64(join)), waiting[join])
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

func (e *exploration) expand(from *step, forcedOnly bool) {
	const costOfMove = 10
	var decisions odometer
	for more := true; more; more = decisions.advance() {
		if len(from.moves) == maxMoves || !e.budget.spend(costOfMove) {
			e.partial = true
			return
		}
		p := planner{exploration: e, decisions: &decisions}
		if p.plan(from); e.budget <= 0 { // a search for a join's members was cut short
			e.partial = true
			return
		}
		if forcedOnly && len(decisions.digits) > 0 {
			return
		}
		p.to = e.add(p.next, p.waiting)
		from.moves = append(from.moves, p.move)
		e.steps[p.to].forced = e.steps[p.to].forced || from.forced && len(decisions.digits) == 0
	}
}

// An odometer counts through the combinations of choices that are only
// discovered on the way, and of which later ones may depend on earlier ones.
type odometer struct {
	digits []digit
	at     int
}

type digit struct{ value, limit int }

func (o *odometer) choose(n int) int {
	if n == 1 {
		return 0
	}
	if o.at == len(o.digits) {
		o.digits = append(o.digits, digit{0, n})
	}
	o.at++
	return o.digits[o.at-1].value
}

func (o *odometer) advance() bool {
	for o.at = 0; len(o.digits) > 0; o.digits = o.digits[:len(o.digits)-1] {
		last := &o.digits[len(o.digits)-1]
		if last.value++; last.value < last.limit {
			return true
		}
	}
	return false
}

// A planner works out one move.
type planner struct {
	*exploration
	move
	decisions *odometer
	next      []int
	waiting   map[int][]int
}

func (p *planner) plan(from *step) {
	p.waiting = make(map[int][]int, len(from.waiting))
	for join, arrived := range from.waiting {
		p.waiting[join] = slices.Clone(arrived)
	}
	for _, node := range from.nodes {
		p.budget.spend(1 + len(p.routesFrom[node]))
		if p.onError[node] != none && p.decisions.choose(2) == 1 {
			p.next, p.failed = append(p.next, p.onError[node]), append(p.failed, node)
			continue
		}
		for _, r := range p.routesFrom[node] {
			if len(r.members) == 1 {
				p.follow(r)
			} else {
				p.waiting[r.vertex] = append(p.waiting[r.vertex], node)
			}
		}
	}
	for join, arrived := range p.waiting {
		slices.Sort(arrived)
		p.waiting[join] = slices.Compact(arrived)
	}
	p.fireJoins()
}

func (p *planner) follow(r *route) {
	choices := len(r.edges)
	if p.Edges[r.edges[choices-1]].has("when") {
		choices++ // the fallback that is missing
	}
	if choice := p.decisions.choose(choices); choice < len(r.edges) {
		edge := r.edges[choice]
		p.next, p.taken = append(p.next, p.targets[edge]...), append(p.taken, edge)
		p.budget.spend(len(p.targets[edge]))
	}
}

func (p *planner) fireJoins() {
	for joins := slices.Sorted(maps.Keys(p.waiting)); len(joins) > 0 && p.budget > 0; {
		i := slices.IndexFunc(joins, func(join int) bool { return p.isReady(join, joins) })
		if i < 0 && len(p.next) > 0 {
			return
		}
		i = max(i, 0)
		join := joins[i]
		copy(joins[1:], joins[:i]) // costs no more than the search did
		joins = joins[1:]
		delete(p.waiting, join)
		p.follow(p.routeAt(join))
	}
}

func (p *planner) isReady(join int, waiting []int) bool {
	members, arrived := p.routeAt(join).members, p.waiting[join]
	if len(arrived) == len(members) {
		return true
	}
	if !p.budget.spend(len(p.next) + len(waiting)) {
		return false
	}
	p.seen.reset()
	canCome := false
	flood(p.successors, slices.Concat(waiting, p.next), func(v int) bool {
		if canCome || v == join || !p.seen.add(v) || !p.budget.spend(1+len(p.successors[v])) {
			return false
		}
		_, hasArrived := slices.BinarySearch(arrived, v)
		canCome = v <= p.start && !hasArrived && slices.Contains(p.successors[v], join)
		return !canCome
	})
	return !canCome
}

// Stops returns the nodes before which a thread can stand, and the joins, each by
// its first edge, that can be waiting then.
func (c *Checker) Stops() (nodes, joins []int) {
	for i := range c.Nodes {
		if c.reachable[i] {
			nodes = append(nodes, i)
		}
	}
	e, canWait := c.exploreAll(), map[int]bool{}
	for _, s := range e.steps {
		for join := range s.waiting {
			canWait[join] = true
		}
	}
	for _, r := range c.routes {
		if len(r.members) > 1 && (canWait[r.vertex] || e.partial) {
			joins = append(joins, r.edges[0])
		}
	}
	return nodes, joins
}
