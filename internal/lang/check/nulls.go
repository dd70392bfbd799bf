package check

import (
	"cmp"
	"math/big"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/internal/routing"
)

// NotNull lists, for each node and each edge, the nullable paths that are not null
// whenever it is evaluated.
type NotNull struct{ Nodes, Edges [][]string }

// A pathSet has a bit for each path that some condition or write establishes.
type pathSet = *big.Int

// maxPaths bounds the size of the sets. Further paths are assumed not to be null.
const maxPaths = 2048

type nullAnalysis struct {
	*exploration
	paths   []string
	bits    map[string]int
	byField map[string][]int
	guards  []pathSet // by edge: what is not null if it is taken
	tried   []pathSet // by edge: what is not null if the edges before it did not match
}

// NotNull is a data-flow analysis over the explored steps. A path is not null in a
// step if every transition that leads there has tested or written it. For a part
// that no explored step reaches, every known path is assumed not to be null.
func (c *Checker) NotNull() NotNull {
	a := &nullAnalysis{exploration: c.exploreAll(), bits: map[string]int{}, byField: map[string][]int{}}
	a.gatherGuards()
	atStep, atEdge := a.solve()
	atNode := make([]pathSet, c.Start+1)
	for i, s := range a.steps {
		for _, node := range s.nodes {
			intersect(&atNode[node], atStep[i])
		}
	}
	var known NotNull
	for i := range c.Nodes {
		known.Nodes = append(known.Nodes, a.relevant(&c.Nodes[i], atNode[i]))
	}
	for i := range c.Edges {
		known.Edges = append(known.Edges, a.relevant(&c.Edges[i], atEdge[i]))
	}
	return known
}

func (a *nullAnalysis) set(paths []string) pathSet {
	set := new(big.Int)
	for _, path := range paths {
		rest, inState := strings.CutPrefix(path, "state.")
		if !inState {
			continue
		}
		bit, known := a.bits[path]
		if !known {
			bit = len(a.paths)
			field := rest[:strings.IndexAny(rest+".", ".[")]
			a.bits[path], a.paths, a.byField[field] = bit, append(a.paths, path), append(a.byField[field], bit)
		}
		if bit < maxPaths {
			set.SetBit(set, bit, 1)
		}
	}
	return set
}

func union(a, b pathSet) pathSet { return new(big.Int).Or(a, b) }

// intersect narrows *known to other, and reports whether it changed. A nil set stands
// for all paths.
func intersect(known *pathSet, other pathSet) bool {
	before := *known
	if before == nil || other == nil {
		*known = cmp.Or(before, other)
		return *known != before
	}
	*known = new(big.Int).And(before, other)
	return before.Cmp(*known) != 0
}

func (a *nullAnalysis) gatherGuards() {
	a.guards, a.tried = make([]pathSet, len(a.Edges)), make([]pathSet, len(a.Edges))
	for _, r := range a.Routes {
		tried := new(big.Int)
		for _, edge := range r.Edges {
			ifTrue, ifFalse := a.Edges[edge].When.Guards()
			a.tried[edge], a.guards[edge] = tried, union(tried, a.set(ifTrue))
			tried = union(tried, a.set(ifFalse))
		}
	}
	for i := range a.Nodes {
		a.effect(i, new(big.Int), false) // so that the paths of unreached nodes get bits too
	}
}

func (a *nullAnalysis) solve() (atStep, atEdge []pathSet) {
	atStep, atEdge = make([]pathSet, len(a.steps)), make([]pathSet, len(a.Edges))
	atStep[0] = new(big.Int)
	pending := []int{0}
	for i, first := range a.intercepts {
		ifTrue, _ := a.Intercepts[i].When.Guards()
		intersect(&atStep[first], a.set(ifTrue))
		pending = append(pending, first)
	}
	for work := a.newBudget() * 4; len(pending) > 0 && work > 0; pending = pending[1:] {
		s, before := a.steps[pending[0]], atStep[pending[0]]
		for _, t := range s.transitions {
			work.spend(len(s.nodes) + len(t.taken))
			written := a.afterWrites(s.nodes, t.unfinished, before)
			after := written
			for _, edge := range t.taken {
				intersect(&atEdge[edge], union(written, a.tried[edge]))
				after = union(after, a.guards[edge])
			}
			if intersect(&atStep[t.to], after) {
				pending = append(pending, t.to)
			}
		}
	}
	return atStep, atEdge
}

// afterWrites returns what is set once all the nodes have finished.
func (a *nullAnalysis) afterWrites(nodes, unfinished []int, before pathSet) pathSet {
	gained, lost := new(big.Int), new(big.Int)
	for _, node := range nodes {
		if node != a.Start {
			_, isUnfinished := slices.BinarySearch(unfinished, node)
			after := a.effect(node, before, isUnfinished)
			gained.Or(gained, after)
			lost.Or(lost, new(big.Int).AndNot(before, after))
		}
	}
	return gained.AndNot(gained.Or(gained, before), lost)
}

// effect returns what is set after one node, whether it runs or is skipped.
func (a *nullAnalysis) effect(node int, before pathSet, isUnfinished bool) pathSet {
	part := &a.Nodes[node]
	ifTrue, ifFalse := part.When.Guards()
	entered := union(before, a.set(ifTrue))
	after := new(big.Int).Set(entered)
	for _, use := range part.Uses {
		sets := a.set(use.Sets)
		if use.Clears {
			for _, bit := range a.byField[use.Field] {
				after.SetBit(after, bit, 0)
			}
		}
		after.Or(after, sets)
	}
	switch {
	case isUnfinished && a.continues(node): // its tools may have written
		return after.And(after, entered)
	case isUnfinished && !part.has("for_each"):
		return entered
	case part.has("for_each"):
		return after.And(after, before)
	case a.Flow.Nodes[node].OnError != "" && a.OnError[node] == routing.None:
		after.And(after, entered)
	}
	if part.has("when") {
		after.And(after, union(before, a.set(ifFalse)))
	}
	return after
}

// relevant returns the paths of the set that concern the fields a part reads.
func (a *nullAnalysis) relevant(part *Part, set pathSet) []string {
	var paths []string
	seen := map[string]bool{}
	for _, use := range part.Uses {
		if use.Access != Read || seen[use.Field] {
			continue
		}
		seen[use.Field] = true
		for _, bit := range a.byField[use.Field] {
			if set == nil || bit >= maxPaths || set.Bit(bit) == 1 {
				paths = append(paths, a.paths[bit])
			}
		}
	}
	return paths
}
