package engine

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/storage/codec"
)

// reduce turns accepted writes into changes to old. It takes all of a node's
// writes at once, so that a for_each costs one pass and one change.
func (f *Field) reduce(old any, writes []any, now time.Time) ([]Change, error) {
	switch f.Reducer {
	case Append:
		return f.change(OpAppend, concatAll(writes)), nil
	case Union:
		return f.change(OpAppend, withoutRepeats(old, concatAll(writes))), nil
	case Add:
		return f.add(old, writes)
	case Merge:
		return f.merge(old, writes)
	case Custom:
		return f.combine(old, writes, now)
	default:
		return f.change(OpSet, writes[len(writes)-1]), nil
	}
}

func (f *Field) change(op Op, v any) []Change {
	if op == OpAppend && length(v) == 0 {
		return nil
	}
	return []Change{{Field: f.Name, Op: op, Value: v}}
}

func (f *Field) add(old any, writes []any) ([]Change, error) {
	if f.Type.Kind == value.String {
		var text []byte
		for _, w := range writes {
			text = append(text, w.(string)...)
		}
		return f.change(OpAppend, string(text)), nil
	}
	if f.Type.Kind == value.Number {
		sum, _ := old.(float64)
		for _, w := range writes {
			sum += w.(float64)
		}
		checked, err := f.Type.Coerce(sum)
		return f.change(OpSet, checked), err
	}
	sum, _ := old.(int)
	for _, w := range writes {
		n := w.(int)
		if (sum+n > sum) != (n > 0) {
			return nil, errors.New("the sum does not fit in a 64-bit integer")
		}
		sum += n
	}
	return f.change(OpSet, sum), nil
}

func (f *Field) merge(old any, writes []any) ([]Change, error) {
	entries := map[string]any{}
	for _, w := range writes {
		maps.Copy(entries, w.(map[string]any))
	}
	if old == nil {
		whole, err := f.Type.Coerce(entries)
		return f.change(OpSet, whole), err
	}
	return f.change(OpPut, entries), nil
}

func (f *Field) combine(old any, writes []any, now time.Time) (_ []Change, err error) {
	defer recoverAsFailure(&err)
	for _, w := range writes {
		combined, err := f.Combine(old, w, now)
		if err != nil {
			return nil, err
		}
		if old, err = f.Type.Coerce(combined); err != nil {
			return nil, fmt.Errorf("the reducer's result: %w", err)
		}
	}
	return f.change(OpSet, old), nil
}

func concatAll(lists []any) any {
	if len(lists) == 1 {
		return lists[0]
	}
	var all any
	for _, list := range lists {
		all, _ = concat(all, list) // accepted writes are of one kind
	}
	return all
}

func withoutRepeats(old, written any) any {
	switch written := written.(type) {
	case []value.Document:
		// A passage found by two queries is the same passage, whatever it scored.
		return newElements(old, written, func(d value.Document) any { d.Score = 0; return []value.Document{d} })
	case []value.Memory:
		return newElements(old, written, func(m value.Memory) any { m.Score = 0; return []value.Memory{m} })
	case []value.Message:
		return newElements(old, written, func(m value.Message) any { return m.ID })
	default:
		return newElements(old, written.([]any), func(v any) any { return v })
	}
}

func newElements[T any](old any, written []T, identity func(T) any) []T {
	seen := map[string]bool{}
	isRepeat := func(element T) bool {
		key := string(codec.Encode(nil, identity(element)))
		repeat := seen[key]
		seen[key] = true
		return repeat
	}
	existing, _ := old.([]T)
	for _, element := range existing {
		isRepeat(element)
	}
	return slices.DeleteFunc(slices.Clone(written), isRepeat)
}

// overflow returns the changes that bring a list down to KeepLast elements, after a step of nodes.
func (f *Field) overflow(list any, nodes []NodeRun) []Change {
	excess := length(list) - f.KeepLast
	if excess <= 0 {
		return nil
	}
	messages, ok := list.([]value.Message)
	if !ok {
		return f.change(OpDrop, excess)
	}
	cut, spared := cutOf(messages, excess, unreadCall(messages, nodes))
	dropped := cut
	var removed []any
	if len(spared) > 0 {
		dropped = spared[0]
	}
	for i := dropped; i < cut; i++ {
		if !slices.Contains(spared, i) {
			removed = append(removed, messages[i].ID)
		}
	}
	var changes []Change
	if dropped > 0 {
		changes = f.change(OpDrop, dropped)
	}
	if removed = append(removed, resultsWithoutCalls(messages[cut:])...); len(removed) > 0 {
		changes = append(changes, f.change(OpRemove, removed)...)
	}
	return changes
}

// cutOf returns where the messages that stay begin, and the positions before it
// of the current request, which stays too: later rounds go in its place.
func cutOf(messages []value.Message, excess, unread int) (cut int, spared []int) {
	cut = min(excess, unread)
	for _, at := range value.CurrentRequest(messages) {
		// Only a turn that is still calling tools may go past the limit for it.
		if at < cut && (cut < len(messages)-1 || unread < len(messages)) {
			cut, spared = min(cut+1, unread), append(spared, at)
		}
	}
	return cut, spared
}

// unreadCall returns the position of the first call whose results no model has read,
// or else the messages' length. That is the call whose results end the messages, or
// the latest of an agent that is still at work beside others.
func unreadCall(messages []value.Message, nodes []NodeRun) int {
	first := len(messages) - 1
	for first > 0 && messages[first].Role == value.RoleTool {
		first--
	}
	if len(messages[first].ToolCalls) == 0 {
		first = len(messages)
	}
	for i := range nodes {
		for at := len(messages) - 1; nodes[i].Continues && at >= 0; at-- {
			if m := &messages[at]; m.Author == nodes[i].Name && len(m.ToolCalls) > 0 {
				first = min(first, at)
				break
			}
		}
	}
	return first
}

func resultsWithoutCalls(messages []value.Message) (ids []any) {
	called := map[string]bool{}
	for i := range messages {
		m := &messages[i]
		for _, call := range m.ToolCalls {
			called[call.ID] = true
		}
		if m.Role == value.RoleTool && !called[m.ToolCallID] {
			ids = append(ids, m.ID)
		}
	}
	return ids
}
