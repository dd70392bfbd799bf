package flowtest

import (
	"fmt"
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/lang/syntax"
)

// A mockQueue hands out the answers of one mock, and tracks which were used.
type mockQueue struct {
	*mock
	used  bool
	lists map[int]*answerList // by for_each index, or engine.NoIndex for the mock's own list
}

// An answerList is a list of answers, and which of them have been given.
type answerList struct {
	answers []*syntax.Node
	given   []bool
}

func newMockQueues(mocks []*mock) []*mockQueue {
	list := make([]*mockQueue, len(mocks))
	for i, m := range mocks {
		list[i] = &mockQueue{mock: m, lists: map[int]*answerList{}}
	}
	return list
}

func (q *mockQueue) listAt(index int, list *syntax.Node) *answerList {
	if q.lists[index] == nil {
		q.lists[index] = &answerList{answers: list.Items, given: make([]bool, len(list.Items))}
	}
	return q.lists[index]
}

// answer returns the answer to a call.
func (q *mockQueue) answer(call engine.Call) (*syntax.Node, error) {
	q.used = true
	shape, list := outputShapeOf(call), q.answers
	if list.Kind != syntax.List || (call.Index == engine.NoIndex && shape.isOneAnswer(list)) {
		return list, nil
	}
	whole := q.listAt(engine.NoIndex, list)
	if call.Index == engine.NoIndex {
		return whole.next()
	}
	if call.Index >= len(list.Items) {
		return nil, fmt.Errorf("its list has no answer at index %d; an item that is skipped needs a null in its place", call.Index)
	}
	for i := call.Index; i >= 0 && !whole.given[i]; i-- { // the node'q when may have skipped earlier items
		whole.given[i] = true
	}
	item := list.Items[call.Index]
	isResult := call.Kind == engine.ToolCall && !slices.ContainsFunc(item.Items, isError)
	if item.Kind != syntax.List || isResult || shape.isOneAnswer(item) {
		return item, nil
	}
	return q.listAt(call.Index, item).next()
}

func (s *answerList) next() (*syntax.Node, error) {
	left := s.remaining()
	if len(left) == 0 {
		return nil, fmt.Errorf("its list of %d is used up", len(s.answers))
	}
	i := left[0]
	s.given[i] = true
	return s.answers[i], nil
}

func (s *answerList) remaining() (indexes []int) {
	for i, given := range s.given {
		if !given {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// unused returns a failure for the answers that were never asked for.
func (q *mockQueue) unused() (failures []Failure) {
	if !q.used {
		return []Failure{failuref(q.pos, "the mock for %s was never used", q.key)}
	}
	for _, index := range sortedKeys(q.lists) {
		list := q.lists[index]
		left := slices.DeleteFunc(list.remaining(), func(i int) bool { return list.answers[i].Kind == syntax.Null })
		if len(left) > 0 {
			failures = append(failures, failuref(list.answers[left[0]].Pos,
				"the mock for %s has %d of %d answers left; a list is used call by call, so an answer that is itself a list is written [[…]]",
				q.key, len(left), len(list.answers)))
		}
	}
	return failures
}
