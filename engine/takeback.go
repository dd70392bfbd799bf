package engine

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine/value"
)

// TakeBack writes a subflow's field, from, to the field that it was passed.
// Only what the subflow added or edited is written, so that the reducer does not
// add the rest a second time, nor undo what another node of the step did to it.
func (t *Task) TakeBack(field string, result SubflowResult, from string) error {
	f, err := t.graph.field(field)
	if err != nil {
		return failuref(kindType, "%v", err)
	}
	held, passed, final := t.Field(field), result.passed[from], result.State[from]
	if reflect.DeepEqual(final, held) && reflect.DeepEqual(passed, held) {
		return nil
	}
	switch f.Reducer {
	case AddMessages:
		final = without(final, held)
	case Append, Union:
		final = without(final, without(passed, without(passed, held)))
	case Merge:
		final = changedEntries(final, passed, held)
	case Add:
		if reflect.DeepEqual(passed, held) { // else the subflow was given something else, made from it
			final = increase(final, passed)
		}
	}
	return t.Write(field, final)
}

// without returns a list's elements, less one for each equal element of other.
func without(list, other any) any {
	elements, isList := value.Elements(list)
	if !isList {
		return list
	}
	others, _ := value.Elements(other)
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
