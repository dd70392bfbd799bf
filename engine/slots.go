package engine

import (
	"sync"

	"github.com/graphrun/graphrun/engine/value"
)

// An itemList is the items of a for_each. The journal knows each by its slot,
// which is its index unless the list has changed since the step's first try, as
// when a failed item was removed. So no other item's call is made twice.
type itemList struct {
	items []any
	slots []int     // nil if each is its index
	keys  []itemKey // if the node has Key
	node  Task
	kept  sync.Once
}

func newItemList(node Task, items []any) *itemList {
	l := &itemList{items: items, node: node}
	journal := node.graph.inv.journal
	if journal.isEmpty() {
		return l
	}
	if e := journal.get(l.key()); e != nil {
		holders, _ := e.response.Value.([]any)
		l.slots, holders = assignSlots(fingerprints(items), holders)
		l.kept.Do(func() { l.put(holders) })
	}
	return l
}

func (l *itemList) slot(index int) int {
	if l.slots == nil {
		return index
	}
	return l.slots[index]
}

// journalSlots journals which item holds each slot. It is called before an item
// journals anything, so that items without effects do not pay for it.
func (l *itemList) journalSlots() {
	if l != nil {
		l.kept.Do(func() { l.put(fingerprints(l.items)) })
	}
}

func (l *itemList) key() string { return l.node.journalKey("items") }

func (l *itemList) put(holders []any) {
	l.node.graph.inv.journal.put(l.key(), &entry{response: Response{Value: holders}})
}

func fingerprints(items []any) []any {
	prints := make([]any, len(items))
	for i, item := range items {
		prints[i] = fingerprintOf(item)
	}
	return prints
}

// fingerprintOf goes by JSON, since an item may be a lone message, which is no value.
func fingerprintOf(item any) int { return fingerprint([]byte(value.JSON(item))) }

// assignSlots gives each item the slot of an equal one. An item without an equal
// is taken for an edit of the one in its place: it gets the slot after its
// predecessor's if that is free, and else a new one.
func assignSlots(items, holders []any) (slots []int, newHolders []any) {
	const none = -1
	equals := map[any][]int{}
	for slot, holder := range holders {
		equals[holder] = append(equals[holder], slot)
	}
	slots, taken := make([]int, len(items)), make([]bool, len(holders))
	for i, item := range items {
		slots[i] = none
		if free := equals[item]; len(free) > 0 {
			slots[i], taken[free[0]], equals[item] = free[0], true, free[1:]
		}
	}
	newHolders = append(newHolders, holders...)
	next := 0
	for i, item := range items {
		switch {
		case slots[i] != none:
		case next < len(taken) && !taken[next]:
			slots[i], taken[next], newHolders[next] = next, true, item
		default:
			slots[i], newHolders = len(newHolders), append(newHolders, item)
		}
		next = slots[i] + 1
	}
	return slots, newHolders
}
