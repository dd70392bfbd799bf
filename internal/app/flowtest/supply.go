package flowtest

import (
	"fmt"
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/lang/syntax"
)

// A supply hands out the answers of one mock, and knows which are left.
type supply struct {
	*mock
	used   bool
	series map[int]*series // by for_each index, or engine.NoIndex for the mock's own list
}

// A series is a list of answers, and which of them have been given.
type series struct {
	answers []*syntax.Node
	given   []bool
}

func supplies(mocks []*mock) []*supply {
	list := make([]*supply, len(mocks))
	for i, m := range mocks {
		list[i] = &supply{mock: m, series: map[int]*series{}}
	}
	return list
}

func (s *supply) seriesOf(index int, list *syntax.Node) *series {
	if s.series[index] == nil {
		s.series[index] = &series{answers: list.Items, given: make([]bool, len(list.Items))}
	}
	return s.series[index]
}

// take returns the answer to a call.
func (s *supply) take(call engine.Call) (*syntax.Node, error) {
	s.used = true
	shape, list := shapeOf(call), s.answers
	if list.Kind != syntax.List || (call.Index == engine.NoIndex && shape.isOneAnswer(list)) {
		return list, nil
	}
	whole := s.seriesOf(engine.NoIndex, list)
	if call.Index == engine.NoIndex {
		return whole.next()
	}
	if call.Index >= len(list.Items) {
		return nil, fmt.Errorf("its list has no answer at index %d; an item that is skipped needs a null in its place", call.Index)
	}
	for i := call.Index; i >= 0 && !whole.given[i]; i-- { // an earlier item may be one that its when skipped
		whole.given[i] = true
	}
	item := list.Items[call.Index]
	isResult := call.Kind == engine.ToolCall && !slices.ContainsFunc(item.Items, isError)
	if item.Kind != syntax.List || isResult || shape.isOneAnswer(item) {
		return item, nil
	}
	return s.seriesOf(call.Index, item).next()
}

func (s *series) next() (*syntax.Node, error) {
	left := s.left()
	if len(left) == 0 {
		return nil, fmt.Errorf("its list of %d is used up", len(s.answers))
	}
	i := left[0]
	s.given[i] = true
	return s.answers[i], nil
}

func (s *series) left() (indexes []int) {
	for i, given := range s.given {
		if !given {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// leftovers reports what the supply never gave.
func (s *supply) leftovers() (failures []Failure) {
	if !s.used {
		return []Failure{failuref(s.pos, "the mock for %s was never used", s.key)}
	}
	for _, index := range sortedKeys(s.series) {
		series := s.series[index]
		left := slices.DeleteFunc(series.left(), func(i int) bool { return series.answers[i].Kind == syntax.Null })
		if len(left) > 0 {
			failures = append(failures, failuref(series.answers[left[0]].Pos,
				"the mock for %s has %d of %d answers left; a list is used call by call, so an answer that is itself a list is written [[…]]",
				s.key, len(left), len(series.answers)))
		}
	}
	return failures
}
