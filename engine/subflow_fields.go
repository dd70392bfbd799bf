package engine

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine/value"
)

// passIn checks the first values of a subflow's fields. A list of messages that the
// caller's state holds needs no check, so it is lent and not written: passing a
// conversation then costs the same however long it is.
func (t *Task) passIn(p *program, with map[string]any) (writes []write, lent map[string]any, err error) {
	if inv := t.graph.inv; inv.run.checkpoint == "" && inv.player == nil {
		// A run from format 1 passed messages as JSON, and its journal has hashes of what that left.
		asJSON, _ := value.Type{}.Coerce(with) // a fault is reported with its field, below
		if entries, ok := asJSON.(map[string]any); ok {
			with = entries
		}
	}
	set := maps.Clone(with)
	for name, v := range with {
		if f := p.fields[name]; f != nil && f.Type.Kind == value.Messages {
			if held := t.lend(v); held != nil {
				setKey(&lent, name, held)
				set[name] = []value.Message{}
			}
		}
	}
	writes, err = p.checkEdits(Edits{Set: set})
	conversation, _ := t.Field(t.graph.Conversation).([]value.Message)
	for i := range writes {
		if field := writes[i].field; field.Type.Kind == value.Messages && lent[field.Name] == nil {
			writes[i].setAuthors(t.node.Name, with[field.Name], nil, slices.Concat(conversation, t.Added(t.graph.Conversation)))
		}
	}
	return writes, lent, err
}

// lend returns the messages in the state that v is, or else nil. A task that runs
// alone lends their spare capacity too; see appendMessages.
func (t *Task) lend(v any) any {
	given, _ := v.([]value.Message)
	w := t.graph
	for i := range w.Fields {
		f := &w.Fields[i]
		held, _ := t.state[f.Name].([]value.Message)
		if len(held) == 0 || len(held) != len(given) || &held[0] != &given[0] || f.Reducer == Custom { // whose messages may lack ids
			continue
		}
		if len(w.latest.nodes) == 1 && !t.IsItem() && t.branch == "" && w.inv.player == nil {
			return held
		}
		return slices.Clip(held)
	}
	return nil
}

// note keeps track of what a step of the subflow did to the values that it was given.
func (r *SubflowResult) note(c *Checkpoint) {
	for change := range c.allChanges() {
		if change.Op != OpAppend {
			setKey(&r.edited, change.Field, true)
		}
		if dropped, ok := change.Value.(int); ok && change.Op == OpDrop {
			r.passed[change.Field], _ = dropFirst(r.passed[change.Field], min(dropped, length(r.passed[change.Field])))
		}
	}
}

// TakeBack writes a subflow's field, from, to the field that it was passed.
// Only what the subflow added or edited is written, so that the reducer does not
// add the rest a second time, nor undo what another node of the step did to it.
func (t *Task) TakeBack(field string, result SubflowResult, from string) error {
	f, err := t.graph.field(field)
	if err != nil {
		return failuref(kindType, "%v", err)
	}
	held, passed, final := t.Field(field), result.passed[from], result.State[from]
	wasGivenAll := reflect.DeepEqual(passed, held)
	if wasGivenAll && reflect.DeepEqual(final, held) {
		return nil
	}
	if appends := f.Reducer == AddMessages || f.Reducer == Append || f.Reducer == Union; appends && wasGivenAll && !result.edited[from] {
		if appended, err := dropFirst(final, length(passed)); err == nil {
			return t.Write(field, appended)
		}
	}
	switch f.Reducer {
	case AddMessages:
		final = without(final, held)
	case Append, Union:
		final = without(final, without(passed, without(passed, held)))
	case Merge:
		final = changedEntries(final, passed, held)
	case Add:
		if wasGivenAll { // else the subflow was given something else, made from it
			final = increase(final, passed)
		}
	}
	return t.Write(field, final)
}

// without returns a list's elements, less one for each equal element of other.
func without(list, other any) any {
	messages, _ := list.([]value.Message)
	if otherMessages, ok := other.([]value.Message); ok && len(messages) > 0 {
		other = withIDsOf(otherMessages, messages)
	}
	elements, isList := value.Elements(list)
	if !isList {
		return list
	}
	others, _ := value.Elements(other)
	for len(elements) > 0 && len(others) > 0 && reflect.DeepEqual(elements[0], others[0]) {
		elements, others = elements[1:], others[1:]
	}
	if len(elements) == 0 || len(others) == 0 {
		return elements
	}
	count := make(map[string]int, len(others))
	for _, element := range others {
		count[value.JSON(element)]++
	}
	return slices.DeleteFunc(slices.Clone(elements), func(element any) bool {
		key := value.JSON(element)
		count[key]--
		return count[key] >= 0
	})
}

// withIDsOf returns the messages that have the id of one of others.
func withIDsOf(messages, others []value.Message) (found []any) {
	ids := make(map[string]bool, len(others))
	for i := range others {
		ids[others[i].ID] = true
	}
	for i := range messages {
		if ids[messages[i].ID] {
			found = append(found, messages[i])
		}
	}
	return found
}

func changedEntries(final, passed, held any) any {
	entries, isMap := final.(map[string]any)
	if !isMap {
		return final
	}
	given, _ := passed.(map[string]any)
	own, _ := held.(map[string]any)
	entries = maps.Clone(entries)
	maps.DeleteFunc(entries, func(key string, v any) bool {
		before, wasHeld := own[key]
		return wasHeld && reflect.DeepEqual(v, before) && reflect.DeepEqual(v, given[key])
	})
	return entries
}

// increase returns what must be added to before to get after.
func increase(after, before any) any {
	switch after := after.(type) {
	case int:
		n, _ := before.(int)
		return after - n
	case float64:
		n, _ := before.(float64)
		return after - n
	case string:
		return strings.TrimPrefix(after, value.Text(before))
	default:
		return after
	}
}
