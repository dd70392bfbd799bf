package flowtest

import (
	"fmt"
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/lang/syntax"
)

// A mockUsage has an entry for each mock that one run of a test has used. It counts
// the answers given from each list: under engine.NoIndex from the mock's own list,
// and under a for_each index from the list that stands at that index.
type mockUsage map[*mock]map[int]int

func (m *mock) list(index int) []*syntax.Node {
	if index == engine.NoIndex {
		return m.answers.Items
	}
	return m.answers.Items[index].Items
}

// answer returns a mock's answer to a call.
func (u mockUsage) answer(m *mock, call engine.Call) (*syntax.Node, error) {
	if u[m] == nil {
		u[m] = map[int]int{}
	}
	given, n, isResult := u[m], m.answers, false
	if n.Kind == syntax.List && call.Index != engine.NoIndex {
		if call.Index >= len(n.Items) {
			return nil, fmt.Errorf("its list has no answer at index %d; an item that is skipped needs a null in its place", call.Index)
		}
		given[engine.NoIndex] = max(given[engine.NoIndex], call.Index+1) // the node's `when` may have skipped earlier items
		n = n.Items[call.Index]
		isResult = call.Kind == engine.ToolCall && !slices.ContainsFunc(n.Items, isError)
	}
	if n.Kind != syntax.List || isResult || outputShapeOf(call).isOneAnswer(n) {
		return n, nil
	}
	next := given[call.Index]
	if next == len(n.Items) {
		return nil, fmt.Errorf("its list of %d is used up", next)
	}
	given[call.Index]++
	return n.Items[next], nil
}

// unused returns failures for the answers that were never asked for.
func (u mockUsage) unused(mocks []*mock) (failures []Failure) {
	for _, m := range mocks {
		if u[m] == nil {
			failures = append(failures, failuref(m.pos, "the mock for %s was never used", m.key))
		}
		for _, index := range sortedKeys(u[m]) {
			list := m.list(index)
			left := slices.DeleteFunc(slices.Clone(list[u[m][index]:]), func(n *syntax.Node) bool { return n.Kind == syntax.Null })
			if len(left) > 0 {
				failures = append(failures, failuref(left[0].Pos,
					"the mock for %s has %d of %d answers left; a list is used call by call, so an answer that is itself a list is written [[…]]",
					m.key, len(left), len(list)))
			}
		}
	}
	return failures
}
