package engine

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/graphrun/graphrun/engine/value"
)

// An edit is one item of a write to an add_messages field.
type edit struct {
	message   value.Message // only its ID counts when it is removed
	remove    bool
	removeAll bool
	fresh     bool // its id was made for this write, so the field cannot hold it yet
}

func isEdits(v any) bool {
	_, is := v.([]edit)
	return is
}

func parseEdits(v any) ([]edit, error) {
	items, isList := value.Elements(v)
	if !isList {
		items = []any{v}
	}
	edits := make([]edit, 0, len(items))
	for i, item := range items {
		var err error
		if edits, err = appendEdits(edits, item); err != nil {
			if isList {
				err = fmt.Errorf("message %d: %w", i+1, err)
			}
			return nil, err
		}
	}
	return edits, nil
}

func appendEdits(edits []edit, item any) ([]edit, error) {
	entries, _ := item.(map[string]any)
	if all, ok := entries["remove_all"]; ok {
		if all != true || len(entries) > 1 {
			return nil, errors.New("to clear the messages, write {remove_all: true} and nothing else")
		}
		return append(edits, edit{removeAll: true}), nil
	}
	if target, ok := entries["remove"]; ok {
		ids, err := acceptElements(value.ListOf(value.Type{Kind: value.String}), target)
		if err != nil || len(entries) > 1 {
			return nil, errors.New("to remove messages, write {remove: ID} or {remove: [IDS]} and nothing else")
		}
		for _, id := range ids.([]any) {
			edits = append(edits, edit{message: value.Message{ID: id.(string)}, remove: true})
		}
		return edits, nil
	}
	message, err := value.ToMessage(item)
	return append(edits, edit{message: message}), err
}

// An editor applies edits to a conversation without copying it. Positions
// past the end of old are those of appended messages.
type editor struct {
	old      []value.Message
	cleared  bool
	appended []value.Message
	replaced map[int]value.Message
	removed  map[string]bool
	position map[string]int // of appended messages, and of old ones once indexed
	lookups  int
}

// addMessages reduces writes to an add_messages field. atStart is the field as
// the step began: removing what an earlier node of the step removed is no error.
func (f *Field) addMessages(old, atStart any, writes []any, now time.Time) ([]Change, error) {
	e := editor{position: map[string]int{}}
	e.old, _ = old.([]value.Message)
	for _, w := range writes {
		for _, ed := range w.([]edit) {
			if e.apply(ed, now) {
				continue
			}
			earlier, _ := atStart.([]value.Message)
			if indexOfMessage(earlier, ed.message.ID) < 0 {
				return nil, fmt.Errorf("there is no message %q to remove", ed.message.ID)
			}
		}
	}
	return e.changes(f), nil
}

// apply reports false for the removal of an unknown message.
func (e *editor) apply(ed edit, now time.Time) bool {
	if ed.removeAll {
		*e = editor{cleared: true, position: map[string]int{}}
		return true
	}
	m := ed.message
	at := e.find(m.ID, ed.fresh)
	if ed.remove {
		if at >= 0 {
			setKey(&e.removed, m.ID, true)
		}
		return at >= 0
	}
	if m.CreatedAt.IsZero() {
		m.CreatedAt = now.UTC()
		if at >= 0 && at < len(e.old) {
			m.CreatedAt = e.old[at].CreatedAt
		}
	}
	delete(e.removed, m.ID)
	switch {
	case at < 0:
		e.position[m.ID] = len(e.old) + len(e.appended)
		e.appended = append(e.appended, m)
	case at < len(e.old):
		setKey(&e.replaced, at, m)
	default:
		e.appended[at-len(e.old)] = m
	}
	return true
}

func (e *editor) find(id string, fresh bool) int {
	const scansBeforeIndexing = 8
	if at, ok := e.position[id]; ok {
		return at
	}
	if fresh || e.lookups > scansBeforeIndexing {
		return -1
	}
	if e.lookups++; e.lookups > scansBeforeIndexing {
		for i := range e.old {
			e.position[e.old[i].ID] = i
		}
	}
	return indexOfMessage(e.old, id)
}

func (e *editor) changes(f *Field) []Change {
	var changes []Change
	if e.cleared {
		changes = f.change(OpSet, []value.Message{})
	}
	if len(e.replaced) > 0 {
		var replacements []value.Message
		for _, at := range slices.Sorted(maps.Keys(e.replaced)) {
			replacements = append(replacements, e.replaced[at])
		}
		changes = append(changes, f.change(OpReplace, replacements)...)
	}
	changes = append(changes, f.change(OpAppend, e.appended)...)
	if len(e.removed) > 0 {
		ids, _ := value.Elements(slices.Sorted(maps.Keys(e.removed)))
		changes = append(changes, f.change(OpRemove, ids)...)
	}
	return changes
}

func indexOfMessage(messages []value.Message, id string) int {
	for i := len(messages) - 1; i >= 0; i-- {
		if messages[i].ID == id {
			return i
		}
	}
	return -1
}
