package engine

import (
	"bytes"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/storage/codec"
)

// asWrites returns as writes the changes that prepare must know of, and then the others.
func (p *program) asWrites(changes []Change) (writes []write, rest []Change) {
	for _, c := range changes {
		w, err := write{field: p.fields[c.Field], value: c.Value, overwrite: true, index: NoIndex}, errMisfit
		if c.Op == OpSet {
			err = nil
		} else if w.field.Required && (c.Op == OpAppend || c.Op == OpPut) {
			w, err = p.checkWrite(c.Field, c.Value, false)
		}
		if err == nil {
			writes = append(writes, w)
		} else {
			rest = append(rest, c)
		}
	}
	return writes, rest
}

// fitChanges returns an earlier version's changes under the present names of their fields, with
// whole values migrated. isFilledIn says that one gained something for which no migration was written.
func (p *program) fitChanges(changes []Change, now time.Time) (fitted []Change, isFilledIn bool, err error) {
	for _, c := range changes {
		for i := range p.Fields {
			f := &p.Fields[i]
			from, takes := f.takesFrom(c.Field)
			if !takes {
				continue
			}
			v := c.Value
			if c.Op == OpSet {
				if v, err = f.migrate(from, v, now); err != nil {
					return nil, false, err
				}
				isFilledIn = isFilledIn || from.Convert == nil && f.Migrate == nil && !sameValue(v, c.Value) && value.JSON(v) != value.JSON(withPresentKeys(f.Type, c.Value))
			}
			fitted = append(fitted, Change{Field: f.Name, Op: c.Op, Value: v})
		}
	}
	return fitted, isFilledIn, nil
}

func (f *Field) takesFrom(name string) (Former, bool) {
	if at := slices.IndexFunc(f.Was, func(former Former) bool { return former.Name == name }); at >= 0 {
		return f.Was[at], true
	}
	return Former{Name: name}, f.Name == name
}

// carryOver returns the old version's changes as the new one would store them. A migration
// needs a whole value, so a change that only adds to one is replaced by the result, from values.
func (s *segment) carryOver(changes []Change, values map[string]any, now time.Time) (_ []Change, isFilledIn bool, err error) {
	if !s.migrates() {
		return changes, false, nil
	}
	return s.after.fitChanges(lists.Map(changes, func(c Change) Change {
		isMigrated := func(f Field) bool {
			from, takes := f.takesFrom(c.Field)
			return takes && (from.Convert != nil || !reflect.DeepEqual(f.Type, s.before.fields[c.Field].Type))
		}
		if c.Op != OpSet && slices.ContainsFunc(s.after.Fields, isMigrated) {
			c.Op, c.Value = OpSet, values[c.Field]
		}
		return c
	}), now)
}

// baseOf returns the field's value if the change is right for that value alone, as a sum or a removal is.
func (w *graphRun) baseOf(c Change) (base any, depends bool) {
	reducer := w.fields[c.Field].Reducer
	return w.state.values[c.Field], c.Op == OpRemove || c.Op == OpSet && (reducer == Add || reducer == Custom)
}

// sameBase compares messages by their ids alone, since that is all that a removal names.
func sameBase(a, b any) bool {
	if messages, ok := a.([]value.Message); ok {
		others, _ := b.([]value.Message)
		return slices.EqualFunc(messages, others, func(x, y value.Message) bool { return x.ID == y.ID })
	}
	return sameValue(a, b)
}

// presentPath is presentName for a name such as parent/child.
func (p *program) presentPath(path string) string {
	name, child, nested := strings.Cut(path, "/")
	if name = p.presentName(name); !nested {
		return name
	}
	if i, exists := p.nodeIndex[name]; exists {
		for _, subflow := range p.Nodes[i].Subflows {
			if inner, err := subflow.link(); err == nil && inner.presentPath(child) != child {
				return name + "/" + inner.presentPath(child)
			}
		}
	}
	return name + "/" + child
}

func (p *program) withPresentNames(n NodeRun) NodeRun {
	if p.renamed != nil {
		n.Name, n.HandedTo = p.presentName(n.Name), p.presentName(n.HandedTo)
		n.Caught = lists.Map(n.Caught, func(f Failure) Failure { f.Node = n.Name; return f })
	}
	return n
}

// sameOutcome leaves out the messages of failures, which name the flow's file.
func sameOutcome(a, b NodeRun) bool {
	return a.Skipped == b.Skipped && a.Continues == b.Continues && a.HandedTo == b.HandedTo && sameValue(a.note, b.note) &&
		slices.EqualFunc(a.Caught, b.Caught, func(x, y Failure) bool { return x.Index == y.Index && x.Kind == y.Kind }) &&
		sameChanges(a.Changes, b.Changes)
}

// sameChanges lets changes to different fields come in any order.
func sameChanges(a, b []Change) bool {
	byField := func(changes []Change) []Change {
		if len(changes) < 2 {
			return changes
		}
		return slices.SortedStableFunc(slices.Values(changes), func(x, y Change) int { return strings.Compare(x.Field, y.Field) })
	}
	return slices.EqualFunc(byField(a), byField(b), func(x, y Change) bool { return x.Field == y.Field && x.Op == y.Op && sameValue(x.Value, y.Value) })
}

// sameValue leaves out the ids, times and authors of messages, which differ in a fork and after a renaming.
func sameValue(a, b any) bool {
	switch a := a.(type) {
	case nil, string, bool, int, float64:
		return a == b
	case []value.Message:
		others, ok := b.([]value.Message)
		if !ok || len(a) != len(others) {
			return false
		}
		for i := range a {
			if !sameMessage(&a[i], &others[i]) {
				return false
			}
		}
		return true
	case map[string]any:
		others, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, others, sameValue)
	case []any:
		others, ok := b.([]any)
		return ok && slices.EqualFunc(a, others, sameValue)
	case []edit:
		others, ok := b.([]edit)
		return ok && slices.EqualFunc(a, others, func(x, y edit) bool { return sameMessage(&x.message, &y.message) })
	case []value.Document, []value.Memory:
		return reflect.TypeOf(a) == reflect.TypeOf(b) && bytes.Equal(codec.Encode(nil, a), codec.Encode(nil, b))
	default:
		return reflect.DeepEqual(a, b)
	}
}

func sameMessage(a, b *value.Message) bool {
	return a.Role == b.Role && a.Content == b.Content && a.ToolCallID == b.ToolCallID && slices.Equal(a.Files, b.Files) && slices.Equal(a.Sources, b.Sources) &&
		slices.EqualFunc(a.ToolCalls, b.ToolCalls, func(x, y value.ToolCall) bool { return x.ID == y.ID && x.Name == y.Name && sameValue(x.Args, y.Args) })
}
