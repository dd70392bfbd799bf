package engine

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/graphrun/graphrun/engine/value"
)

// An Op is one way in which a reducer can change a field.
type Op uint8

// The numbers of the operations are the stored format.
const (
	OpSet     Op = iota // Value is the field's new value
	OpAppend            // Value is more elements, or more text
	OpPut               // Value is keys to overwrite
	OpReplace           // Value is messages that replace those with their ids
	OpRemove            // Value is the ids of messages
	OpDrop              // Value is how many of the oldest elements go
	OpRename            // Value is the former name of the field, under which nothing stays
)

// String returns the operation's name.
func (op Op) String() string {
	names := [...]string{"set", "append", "put", "replace", "remove", "drop", "rename"}
	if int(op) >= len(names) {
		return fmt.Sprintf("op %d", uint8(op))
	}
	return names[op]
}

// A Change is what a reducer did. Applying it needs no flow.
type Change struct {
	Field string
	Op    Op
	Value any
}

var errMisfit = errors.New("a change does not fit the value before it")

// applyTo returns the changed value. Holders of old never see a difference: an
// append may use old's spare capacity, but only beyond its length, and every
// list enters a field without spare capacity, so no two fields share any.
func (c Change) applyTo(old any) (any, error) {
	switch c.Op {
	case OpSet:
		return clipped(c.Value), nil
	case OpAppend:
		return concat(old, c.Value)
	case OpPut:
		return put(old, c.Value)
	case OpReplace:
		return replaceMessages(old, c.Value)
	case OpRemove:
		return removeMessages(old, c.Value)
	case OpDrop:
		if n, ok := c.Value.(int); ok && n >= 0 && n <= length(old) {
			return dropFirst(old, n)
		}
	}
	return nil, errMisfit
}

func put(old, written any) (any, error) {
	entries, wasMap := old.(map[string]any)
	more, isMap := written.(map[string]any)
	if !wasMap || !isMap {
		return nil, errMisfit
	}
	entries = maps.Clone(entries)
	maps.Copy(entries, more)
	return entries, nil
}

func replaceMessages(old, written any) (any, error) {
	messages, _ := old.([]value.Message)
	replacements, ok := written.([]value.Message)
	if !ok {
		return nil, errMisfit
	}
	messages = slices.Clone(messages)
	finder := messageFinder{messages: messages}
	for _, m := range replacements {
		if at := finder.find(m.ID); at >= 0 {
			messages[at] = m
		}
	}
	return messages, nil
}

func removeMessages(old, written any) (any, error) {
	messages, wasMessages := old.([]value.Message)
	ids, isList := written.([]any)
	if !wasMessages || !isList {
		return nil, errMisfit
	}
	return deleteMessages(slices.Clone(messages), ids), nil
}

func deleteMessages(messages []value.Message, ids []any) []value.Message {
	gone := make(map[string]bool, len(ids))
	for _, id := range ids {
		gone[value.Text(id)] = true
	}
	return slices.DeleteFunc(messages, func(m value.Message) bool { return gone[m.ID] })
}
