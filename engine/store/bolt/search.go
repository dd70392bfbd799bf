package bolt

import (
	"bytes"
	"slices"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/pace"
)

// A search finds the threads that are in all the lists of a filter. Each list in turn
// skips to the position that the one before has reached, so the sparsest sets the pace.
type search struct {
	filter  store.Filter
	reverse bool // the last updated first
	ids     []string

	position []byte // nil at the start
	passed   bool   // the position itself has been dealt with
}

// A listReader reads ahead in one list, as a step costs far less than a seek.
type listReader struct {
	name  string
	ahead [][]byte // positions
}

const readAhead = 32

func (s *search) lists(root *tree) ([]listReader, error) {
	indexed, err := isIndexed(root)
	var lists []listReader
	if indexed {
		for _, name := range otherLists(s.filter.Flow, s.filter.Status, s.filter.Labels) {
			lists = append(lists, listReader{name: name})
		}
	}
	if s.filter.User != "" || lists == nil {
		lists = append(lists, listReader{name: userList(s.filter.User)})
	}
	return lists, err
}

// advance adds ids until there are limit of them or the budget ends. It reports whether there are no more.
func (s *search) advance(root *tree, limit int, budget *pace.Budget) (complete bool, err error) {
	lists, err := s.lists(root)
	if err != nil {
		return false, err
	}
	recent, err := root.require([]byte(recentBucket))
	if err != nil {
		return false, err
	}
	defer func() { s.position = slices.Clone(s.position) }() // to outlast the transaction
	for len(s.ids) < limit && !budget.Exhausted() {
		inAll := true
		for i := range lists {
			budget.Spend(pace.Read)
			next, err := s.seek(recent, &lists[i])
			if next == nil {
				return err == nil, err
			}
			inAll = inAll && (i == 0 || bytes.Equal(next, s.position))
			s.position, s.passed = next, false
		}
		if inAll {
			s.ids, s.passed = append(s.ids, idAt(s.position)), true
		}
	}
	return false, nil
}

// isBehind reports whether the search has left a position behind.
func (s *search) isBehind(position []byte) bool {
	order := bytes.Compare(position, s.position)
	return s.position != nil && (order == 0 && s.passed || order != 0 && order > 0 == s.reverse)
}

// seek returns the list's first position that is not behind, or nil.
func (s *search) seek(recent *tree, list *listReader) ([]byte, error) {
	for len(list.ahead) > 0 && s.isBehind(list.ahead[0]) {
		list.ahead = list.ahead[1:]
	}
	if len(list.ahead) == 0 {
		if err := s.fill(recent, list); err != nil || len(list.ahead) == 0 {
			return nil, err
		}
	}
	return list.ahead[0], nil
}

func (s *search) fill(recent *tree, list *listReader) error {
	rest := withPrefix(list.name)
	switch rest.reverse = s.reverse; {
	case s.position == nil:
	case s.reverse:
		rest.to = slices.Concat(rest.from, s.position, []byte{0})
	default:
		rest.from = slices.Concat(rest.from, s.position)
	}
	list.ahead = make([][]byte, 0, readAhead)
	for found, err := range recent.rows(rest) {
		if err != nil {
			return err
		}
		if position := found.key[len(list.name):]; !s.isBehind(position) {
			if list.ahead = append(list.ahead, position); len(list.ahead) == readAhead {
				break
			}
		}
	}
	return nil
}
