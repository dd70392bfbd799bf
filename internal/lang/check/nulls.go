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
	f := &nullAnalysis{exploration: c.exploreAll(), bits: map[string]int{}, byField: map[string][]int{}}
	f.gatherGuards()
	atStep, atEdge := f.solve()
	atNode := make([]pathSet, c.Start+1)
	for i, s := range f.steps {
		for _, node := range s.nodes {
			intersect(&atNode[node], atStep[i])
		}
	}
	var known NotNull
	for i := range c.Nodes {
		known.Nodes = append(known.Nodes, f.relevant(&c.Nodes[i], atNode[i]))
	}
	for i := range c.Edges {
		known.Edges = append(known.Edges, f.relevant(&c.Edges[i], atEdge[i]))
	}
	return known
}

func (f *nullAnalysis) set(paths []string) pathSet {
	set := new(big.Int)
	for _, path := range paths {
		rest, inState := strings.CutPrefix(path, "state.")
		if !inState {
			continue
		}
		bit, known := f.bits[path]
		if !known {
			bit = len(f.paths)
			field := rest[:strings.IndexAny(rest+".", ".[")]
			f.bits[path], f.paths, f.byField[field] = bit, append(f.paths, path), append(f.byField[field], bit)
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

func (f *nullAnalysis) gatherGuards() {
	f.guards, f.tried = make([]pathSet, len(f.Edges)), make([]pathSet, len(f.Edges))
	for _, r := range f.Routes {
		tried := new(big.Int)
		for _, edge := range r.Edges {
			ifTrue, ifFalse := f.Edges[edge].When.Guards()
			f.tried[edge], f.guards[edge] = tried, union(tried, f.set(ifTrue))
			tried = union(tried, f.set(ifFalse))
		}
	}
	for i := range f.Nodes {
		f.effect(i, new(big.Int), false) // so that the paths of unreached nodes get bits too
	}
}

func (f *nullAnalysis) solve() (atStep, atEdge []pathSet) {
	atStep, atEdge = make([]pathSet, len(f.steps)), make([]pathSet, len(f.Edges))
	atStep[0] = new(big.Int)
	pending := []int{0}
	for i, first := range f.intercepts {
		ifTrue, _ := f.Intercepts[i].When.Guards()
		intersect(&atStep[first], f.set(ifTrue))
		pending = append(pending, first)
	}
	for work := f.newBudget() * 4; len(pending) > 0 && work > 0; pending = pending[1:] {
		s, before := f.steps[pending[0]], atStep[pending[0]]
		for _, m := range s.transitions {
			work.spend(len(s.nodes) + len(m.taken))
			written := f.afterWrites(s.nodes, m.failed, before)
			after := written
			for _, edge := range m.taken {
				intersect(&atEdge[edge], union(written, f.tried[edge]))
				after = union(after, f.guards[edge])
			}
			if intersect(&atStep[m.to], after) {
				pending = append(pending, m.to)
			}
		}
	}
	return atStep, atEdge
}

// afterWrites returns what is set once all the nodes have finished.
func (f *nullAnalysis) afterWrites(nodes, failed []int, before pathSet) pathSet {
	gained, lost := new(big.Int), new(big.Int)
	for _, node := range nodes {
		if node != f.Start {
			_, hasFailed := slices.BinarySearch(failed, node)
			after := f.effect(node, before, hasFailed)
			gained.Or(gained, after)
			lost.Or(lost, new(big.Int).AndNot(before, after))
		}
	}
	return gained.AndNot(gained.Or(gained, before), lost)
}

// effect returns what is set after one node, whether it runs or is skipped.
func (f *nullAnalysis) effect(node int, before pathSet, hasFailed bool) pathSet {
	part := &f.Nodes[node]
	ifTrue, ifFalse := part.When.Guards()
	entered := union(before, f.set(ifTrue))
	after := new(big.Int).Set(entered)
	for _, use := range part.Uses {
		sets := f.set(use.Sets)
		if use.Clears {
			for _, bit := range f.byField[use.Field] {
				after.SetBit(after, bit, 0)
			}
		}
		after.Or(after, sets)
	}
	switch {
	case hasFailed && !part.has("for_each"):
		return entered
	case part.has("for_each"):
		return after.And(after, before)
	case f.Flow.Nodes[node].OnError != "" && f.OnError[node] == routing.None:
		after.And(after, entered)
	}
	if part.has("when") {
		after.And(after, union(before, f.set(ifFalse)))
	}
	return after
}

// relevant returns the paths of the set that concern the fields a part reads.
func (f *nullAnalysis) relevant(part *Part, set pathSet) []string {
	var paths []string
	seen := map[string]bool{}
	for _, use := range part.Uses {
		if use.Access != Read || seen[use.Field] {
			continue
		}
		seen[use.Field] = true
		for _, bit := range f.byField[use.Field] {
			if set == nil || bit >= maxPaths || set.Bit(bit) == 1 {
				paths = append(paths, f.paths[bit])
			}
		}
	}
	return paths
}
