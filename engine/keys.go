package engine

import (
	"maps"
	"slices"
)

// An itemKey is the key under which an item's result is filed, or why it has none.
type itemKey struct {
	text string
	err  error
}

// itemKeys refuses a key that an earlier item has, since one result would be lost.
func itemKeys(node *Node, scope Scope, items []any) []itemKey {
	keys, taken := make([]itemKey, len(items)), make(map[string]int, len(items))
	for i := range items {
		scope.item, scope.index = items[i], i
		if runs, _ := evalCondition(node.When, &scope); !runs { // the task reports an error
			continue
		}
		text, err := evalKey(node, &scope)
		switch earlier, isTaken := taken[text]; {
		case err != nil:
		case text == "":
			err = failuref(kindType, "its `key` is empty")
		case isTaken:
			err = failuref(kindConflict, "its `key` is %.60q, as is that of item %d", text, earlier)
		default:
			taken[text] = i
		}
		keys[i] = itemKey{text, err}
	}
	return keys
}

func evalKey(node *Node, scope *Scope) (_ string, err error) {
	defer recoverAsFailure(&err)
	return node.Key(scope)
}

// WriteKeyed files v under the item's key in a map, when the step ends. All the
// items' entries go through the field's reducer together.
func (t *Task) WriteKeyed(field string, v any) error {
	if t.node.Key == nil || t.index == NoIndex {
		return failuref(kindOther, "only an item of a for_each with `key` has a key")
	}
	err := t.Write(field, map[string]any{t.list.keys[t.index].text: v})
	if err == nil {
		t.writes[len(t.writes)-1].keyed = true
	}
	return err
}

// gatherKeyed joins the keyed writes to each field into one. If no item has a result, a
// field that the results would replace is emptied, so that it does not keep earlier ones.
func (w *graphRun) gatherKeyed(node *Node, writes []write) []write {
	gathered := map[*Field]map[string]any{}
	writes = slices.DeleteFunc(writes, func(one write) bool {
		entries, _ := one.value.(map[string]any)
		if first := gathered[one.field]; one.keyed && first != nil {
			maps.Copy(first, entries)
			return true
		} else if one.keyed {
			gathered[one.field] = entries
		}
		return false
	})
	for _, name := range node.Keyed {
		if f := w.fields[name]; f != nil && gathered[f] == nil && f.Reducer == Replace && !w.inv.replayOnly {
			writes = append(writes, write{field: f, value: map[string]any{}, index: NoIndex})
		}
	}
	return writes
}
