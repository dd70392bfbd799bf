package nodes

import (
	"context"
	"errors"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/search/memory"
)

type factKind struct{ name, description string }

// factKinds is what a model is to look for.
type factKinds []factKind

func buildKinds(b Builder) factKinds {
	written := b.Constant("kinds")
	if written == nil {
		return nil
	}
	kinds, ok := readKinds(written)
	if !ok || len(kinds) == 0 {
		b.Errorf("kinds", "invalid-value", "kinds must be one or more names, as in [location, goal], or names with descriptions, as in {goal: What the user plans}")
	}
	if slices.Contains(kinds.names(), memory.KindTurn) {
		b.Errorf("kinds", "invalid-value", "the kind %q is for whole messages; write turns: true to keep them", memory.KindTurn)
	}
	return kinds
}

// readKinds takes a name, a map of descriptions, or a list of either.
func readKinds(written any) (kinds factKinds, ok bool) {
	switch written := written.(type) {
	case string:
		return factKinds{{name: written}}, written != ""
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(written)) {
			description, isText := written[name].(string)
			if name == "" || (!isText && written[name] != nil) {
				return nil, false
			}
			kinds = append(kinds, factKind{name, strings.TrimSpace(description)})
		}
		return kinds, true
	case []any:
		for _, element := range written {
			more, ok := readKinds(element)
			if !ok {
				return nil, false
			}
			kinds = append(kinds, more...)
		}
		return kinds, true
	}
	return nil, false
}

func (kinds factKinds) names() []string {
	return lists.Map(kinds, func(kind factKind) string { return kind.name })
}

// fields returns the shape of the model's answer. kind is not an enum, so that a wrong
// kind drops one fact instead of causing another call.
func (kinds factKinds) fields() []value.Field {
	if len(kinds) == 0 {
		return nil
	}
	text := func(name, description string) value.Field {
		return value.Field{Name: name, Type: stringType, Required: true, Description: description}
	}
	list := func(name string, element value.Type) value.Field {
		return value.Field{Name: name, Type: value.Type{Kind: value.List, Elem: &element, Nullable: true}}
	}
	fact := func(label value.Field) value.Type {
		return value.Type{Kind: value.Object, Fields: []value.Field{label, text("text", "The fact, in the user's language.")}}
	}
	return []value.Field{
		list("add", fact(text("kind", "One of: "+strings.Join(kinds.names(), ", ")))),
		list("update", fact(text("key", "The key of a stored fact."))),
		list("delete", stringType),
	}
}

// changes returns the allowed part of the model's answer. A fact that it both deletes
// and states is kept.
func (kinds factKinds) changes(answer map[string]any, shown []value.Memory) []memory.Change {
	if len(kinds) == 0 {
		return nil
	}
	untouched, byGist := map[string]value.Memory{}, map[string]value.Memory{}
	for _, m := range shown {
		untouched[m.Key], byGist[memory.Gist(m.Text)] = m, m
	}
	var changes []memory.Change
	for key, text := range facts(answer["update"], "key") {
		if old, allowed := untouched[key]; allowed {
			delete(untouched, key)
			if memory.Gist(text) == memory.Gist(old.Text) {
				changes = append(changes, touchChange(old))
			} else {
				changes = append(changes, memory.Change{Op: memory.Correct, Key: key, Kind: old.Kind, Text: text})
				delete(byGist, memory.Gist(old.Text))
			}
		}
	}
	for name, text := range facts(answer["add"], "kind") {
		i := slices.IndexFunc(kinds, func(kind factKind) bool { return strings.EqualFold(kind.name, name) })
		if old, repeated := byGist[memory.Gist(text)]; repeated {
			delete(untouched, old.Key)
			changes = append(changes, touchChange(old))
		} else if i >= 0 {
			changes = append(changes, memory.Change{Kind: kinds[i].name, Text: text})
		}
	}
	deleted, _ := answer["delete"].([]any)
	for _, key := range texts(deleted) {
		if old, allowed := untouched[key]; allowed {
			changes = append(changes, memory.Change{Op: memory.Retract, Key: key, Text: old.Text})
		}
	}
	return changes
}

// touchChange returns a change that only updates m's time, or stores m again if it has
// been deleted meanwhile.
func touchChange(m value.Memory) memory.Change {
	return memory.Change{Kind: m.Kind, Text: m.Text, Value: m.Value}
}

// facts yields the label and text of each entry of a list that says something.
func facts(list any, label string) iter.Seq2[string, string] {
	return func(yield func(label, text string) bool) {
		entries, _ := list.([]any)
		for _, entry := range entries {
			fields, _ := entry.(map[string]any)
			name, text := strings.TrimSpace(value.Text(fields[label])), strings.TrimSpace(value.Text(fields["text"]))
			if memory.Gist(text) != "" && !yield(name, text) {
				return
			}
		}
	}
}

// A profile is typed fields for a model to fill. It may leave any of them null.
type profile []value.Field

// allOptional makes every field optional, in nested objects too, so that a model need
// not invent what it was not told.
func allOptional(declared []value.Field) []value.Field {
	fields := slices.Clone(declared)
	for i, f := range fields {
		f.Type.Fields = allOptional(f.Type.Fields)
		fields[i] = optional(f)
	}
	return fields
}

// stored returns the fields that have a record.
func (p profile) stored(ctx context.Context, mem *memoryAccess) ([]value.Memory, error) {
	if len(p) == 0 {
		return nil, nil
	}
	keys := lists.Map(p, func(f value.Field) string { return f.Name })
	return mem.do(ctx, engine.ReadCall, map[string]any{"keys": listOf(keys)}, func(ctx context.Context, _ string) ([]memory.Record, error) {
		var records []memory.Record
		for _, key := range keys {
			if record, err := mem.client.Get(ctx, mem.ns, key); err == nil {
				records = append(records, record)
			} else if !errors.Is(err, store.ErrNotFound) {
				return nil, err
			}
		}
		return records, nil
	})
}

func (p profile) changes(answer map[string]any, stored []value.Memory) []memory.Change {
	var changes []memory.Change
	for _, f := range p {
		v := answer[f.Name]
		if isBlank(v) {
			continue
		}
		if i := slices.IndexFunc(stored, func(m value.Memory) bool { return m.Key == f.Name }); i >= 0 {
			v = fillBlanks(f.Type, stored[i].Value, v)
		}
		changes = append(changes, memory.ProfileChange(f.Name, v))
	}
	return changes
}

// fillBlanks returns v, with the old value wherever v or a field of it is blank.
func fillBlanks(t value.Type, old, v any) any {
	if isBlank(v) && old != nil {
		return old
	}
	before, _ := old.(map[string]any)
	after, _ := v.(map[string]any)
	if t.Kind != value.Object || after == nil {
		return v
	}
	after = maps.Clone(after)
	for _, f := range t.Fields {
		after[f.Name] = fillBlanks(f.Type, before[f.Name], after[f.Name])
	}
	return after
}

func isBlank(v any) bool {
	switch v := v.(type) {
	case string:
		return strings.TrimSpace(v) == ""
	case []any:
		return !slices.ContainsFunc(v, func(element any) bool { return !isBlank(element) })
	case map[string]any:
		return isBlank(slices.Collect(maps.Values(v)))
	}
	return v == nil
}
